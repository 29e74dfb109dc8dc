// Ricci's types as NumPy and DLPack name them.
#pragma once

#include <nanobind/ndarray.h>

#include "python/binding.hpp"

namespace ricci::python {

/// Such as "float64".
const char* numpy_name(Type type);
nb::dlpack::dtype dlpack_type(Type type);

/// Nothing for a type that Ricci lacks.
std::optional<Type> type_from(nb::dlpack::dtype type);
/// From a name such as "f32" or "float32", or from a dtype. `name` stands for it in messages.
Type type_from(nb::handle object, std::string_view name);

/// Says that the array has entries which Ricci lacks.
[[noreturn]] void refuse_entries(nb::handle array, std::string_view name);
/// Of an array whose `dtype` is NumPy's.
Type type_of_entries(nb::handle array, std::string_view name);

}  // namespace ricci::python
