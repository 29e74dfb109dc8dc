// Work that XLA's programs call. It runs on XLA's threads, and so touches no Python object.
#pragma once

#include "python/binding.hpp"
#include "ricci/einsum.hpp"

namespace ricci::python {

/// A program names it by its key. Each executable that is compiled from that program shares its ownership.
struct CustomCall {
  /// On a GPU, it enqueues on the stream.
  using Work = std::function<void(Views operands, Views results, const std::optional<Stream>&)>;

  static std::shared_ptr<CustomCall> make(std::string_view name, Work work);
  ~CustomCall();

  std::string key;
  Work work;
};

/// Throws, once, if a kernel that has finished on one of XLA's streams met a subscript out of range.
void report_checks_of_xla(Device device);

}  // namespace ricci::python
