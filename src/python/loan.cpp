#include "python/loan.hpp"

#include <bit>
#include <unordered_map>

#include "python/errors.hpp"
#include "python/types.hpp"

namespace ricci::python {
namespace {

using Protocol = Library::Protocol;

Library describe(nb::handle object) {
  if (nb::isinstance<Array>(object)) return {Protocol::Own};
  const nb::module_ libraries = nb::module_::import_("ricci._libraries");
  if (nb::cast<bool>(libraries.attr("is_number")(object.type()))) return {Protocol::Scalar};
  const nb::object library = libraries.attr("library_of")(object.type());
  if (library.is_none()) return {PyObject_CheckBuffer(object.ptr()) ? Protocol::Buffer : Protocol::None};
  const auto part = [&](const char* name) {
    nb::object function = library.attr(name);
    return function.is_none() ? nb::handle() : function.release();
  };
  const nb::handle current_stream = part("current_stream");
  return {.protocol = Protocol::DLPack,
          .is_jax = nb::cast<bool>(library.attr("is_jax")),
          .is_traced = nb::cast<bool>(library.attr("is_traced")),
          .check = part("check"),
          .lend = part("lend"),
          .adopt = part("adopt"),
          .current_stream = current_stream,
          .empty = part("empty"),
          .describer = current_stream ? describer_of(object.type()) : nullptr};
}

/// From a format of the `struct` module.
std::optional<Type> type_of_buffer(const Py_buffer& buffer) {
  using Code = nb::dlpack::dtype_code;
  constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
  std::string_view format = buffer.format;
  if (format.starts_with('@') || format.starts_with('=') || format.starts_with(native_order))
    format.remove_prefix(1);
  if (format.size() != 1) return std::nullopt;
  constexpr std::pair<std::string_view, Code> codes[] = {
      {"df", Code::Float}, {"ilqn", Code::Int}, {"ILQN", Code::UInt}, {"?", Code::Bool}};
  for (const auto& [letters, code] : codes)
    if (letters.find(format[0]) != letters.npos)
      return type_from({static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * buffer.itemsize), 1});
  return std::nullopt;
}

}  // namespace

const Library& Library::of(nb::handle object) {
  // The references are never released, so no other type can come to lie at a key's address.
  static auto& known = *new std::unordered_map<PyObject*, Library>;
  const auto found = known.find(object.type().ptr());
  if (found != known.end()) return found->second;
  const Library library = describe(object);
  return known.emplace(object.type().inc_ref().ptr(), library).first->second;
}

View packed(std::span<const View> arrays, Packing packing, std::string_view name) try {
  const View view = packing.is_stack ? View::stack({arrays.begin(), arrays.end()}) : arrays.front();
  return packing.is_one_based ? view.one_based() : view;
} catch (const Error& error) {
  fail("'{}': {}", name, error.what());
}

Loan::Loan(nb::handle array, std::string_view name)
    : array_(nb::borrow(array)), library_(Library::of(array)) {
  if (library_.protocol == Protocol::Buffer) {
    view_ = borrow_buffer(name);
  } else if (library_.protocol == Protocol::Own) {
    view_ = nb::cast<const Array&>(array);
  } else if (library_.protocol == Protocol::DLPack) {
    if (library_.is_traced)
      refuse(
          "'{}' is traced by JAX, so it can only be an argument of a kernel, an einsum or a function of "
          "ricci.jit",
          name);
    if (library_.check) library_.check(array, name);
    if (!library_.describer) capsule_ = library_.lend(array);
    view_ = capsule_ ? view_of_capsule(capsule_, array, name) : view_by(library_.describer, array, name);
    if (!library_.is_mutable()) view_ = view_.read_only();
  } else {
    refuse("'{}' must be an array, not {}", name, nb::inst_name(array).c_str());
  }
}

View Loan::borrow_buffer(std::string_view name) {
  if (PyObject_GetBuffer(array_.ptr(), &buffer_, PyBUF_RECORDS_RO) != 0) {
    nb::python_error error;
    // NumPy has no buffer of dates, for one.
    if (nb::hasattr(array_, "dtype")) refuse_entries(array_, name);
    throw error;
  }
  lease_.reset(&buffer_);
  const std::optional<Type> type = type_of_buffer(buffer_);
  if (!type) refuse_entries(array_, name);
  Shape shape, strides;
  for (int axis = 0; axis < buffer_.ndim; ++axis) {
    shape.push_back(buffer_.shape[axis]);
    if (buffer_.strides == nullptr) continue;  // as for ctypes
    strides.push_back(buffer_.strides[axis] / buffer_.itemsize);
    if (strides[axis] * buffer_.itemsize != buffer_.strides[axis] && shape[axis] > 1)
      fail("'{}' has a stride of {} bytes, which is no whole number of entries", name, buffer_.strides[axis]);
  }
  const View view =
      strides.empty() ? View(buffer_.buf, *type, shape) : View(buffer_.buf, *type, shape, strides);
  return buffer_.readonly != 0 ? view.read_only() : view;
}

nb::object numpy_of(const Array& array) {
  std::array<std::size_t, max_rank> shape{};
  std::ranges::copy(array.shape(), shape.begin());
  const nb::capsule owner(new Array(array), [](void* kept) noexcept { delete static_cast<Array*>(kept); });
  return nb::ndarray<nb::numpy>(array.data(), array.rank(), shape.data(), owner, nullptr,
                                dlpack_type(array.type()))
      .cast();
}

nb::any numpy_copy(const View& view) { return nb::borrow<nb::any>(numpy_of(Array(Device::host(), view))); }

}  // namespace ricci::python
