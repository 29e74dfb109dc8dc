// Borrows an mdspan: the standard's, Kokkos's or CUDA's. None of their headers is needed here.
#pragma once

#include <array>
#include <tuple>

#include "ricci/error.hpp"
#include "ricci/view.hpp"

namespace ricci {

/// An mdspan whose entries lie in plain memory, and whose layout can give strides.
template <class Span>
concept StridedSpan = requires(const Span& span) {
  requires AnyEntry<typename Span::element_type>;
  requires std::same_as<typename Span::data_handle_type, typename Span::element_type*>;
  requires std::same_as<typename Span::reference, typename Span::element_type&>;
  requires Span::rank()
  == 0 || requires { span.mapping().stride(0); };
};

/// The same entries at the same indices, whatever the layout. An mdspan does not say where its memory is, so
/// add on(device) for a GPU's.
template <StridedSpan Span>
View borrow(const Span& span) {
  if (!span.is_strided()) throw Error("an mdspan that is not strided cannot be borrowed: copy it first");
  Shape shape, strides;
  if constexpr (Span::rank() > 0) {
    for (std::size_t axis = 0; axis < Span::rank(); ++axis) {
      shape.push_back(static_cast<std::int64_t>(span.extent(axis)));
      strides.push_back(static_cast<std::int64_t>(span.stride(axis)));
    }
  }
  if (span.empty()) return {span.data_handle(), shape};
  const std::array<typename Span::index_type, Span::rank()> origin{};
  return {span.data_handle() + std::apply(span.mapping(), origin), shape, strides};
}

}  // namespace ricci
