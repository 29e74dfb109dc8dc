// One of the caller's arrays, borrowed without a copy.
#pragma once

#include "python/dlpack.hpp"

namespace ricci::python {

/// How objects of one Python type are borrowed, and how results are made like them.
struct Library {
  enum class Protocol { None, Scalar, Buffer, Own, DLPack };

  static const Library& of(nb::handle object);
  bool has_arrays() const { return protocol != Protocol::None && protocol != Protocol::Scalar; }

  bool is_mutable() const { return !is_jax; }

  Protocol protocol = Protocol::None;
  // For DLPack, the parts of a Library of _libraries.py. Those that it lacks are null.
  bool is_jax = false, is_traced = false;
  nb::handle is_grad_enabled, lend, adopt, current_stream, empty;
  Describer describer = nullptr;  ///< quicker than `lend`
  std::string cupy_gpu;
};

/// An array whose entries are indices that count from 1.
struct OneBased {
  nb::object array;
};

/// How an argument holds its arrays.
struct Packing {
  bool is_stack = false, is_one_based = false;
};

/// Takes an array, one that is one_based, or a list of them. Anything else is handed on as it is.
Packing for_each_array(nb::handle argument, const auto& use) {
  if (Library::of(argument).has_arrays()) return use(argument), Packing();
  const bool is_one_based = nb::isinstance<OneBased>(argument);
  if (is_one_based) argument = nb::cast<const OneBased&>(argument).array;
  const bool is_stack = PyList_Check(argument.ptr()) || PyTuple_Check(argument.ptr());
  for (const nb::handle array : is_stack ? nb::tuple(argument) : nb::make_tuple(argument)) use(array);
  return {is_stack, is_one_based};
}

/// The view of an argument, from those of its arrays.
View packed(std::span<const View> arrays, Packing packing, std::string_view name);

class Loan {
 public:
  /// `name` stands for the array in messages.
  Loan(nb::handle array, std::string_view name);
  Loan(const Loan&) = delete;

  const View& view() const { return view_; }
  nb::handle array() const { return array_; }
  const Library& library() const { return library_; }
  /// Whether its library reads, writes and frees it in the order of a stream that Ricci knows.
  bool is_stream_ordered() const {
    return library_.protocol == Library::Protocol::Own || library_.current_stream.is_valid();
  }

 private:
  View borrow_buffer(std::string_view name);

  nb::object array_;
  const Library& library_;
  nb::object capsule_;
  Py_buffer buffer_;
  std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> lease_{nullptr, PyBuffer_Release};
  View view_;
};

/// A NumPy array that shares the entries of a host array.
nb::object numpy_of(const Array& array);
nb::any numpy_copy(const View& view);

}  // namespace ricci::python
