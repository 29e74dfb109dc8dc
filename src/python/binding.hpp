// What every part of the extension module shares. Each file must see the same conversions of standard types.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>
#include <nanobind/typing.h>

#include "ricci/device.hpp"
#include "ricci/shape.hpp"

namespace ricci::python {

namespace nb = nanobind;
using namespace nb::literals;

/// A device, or the name of one.
using Place = std::variant<Device, std::string>;

/// A name that is quick to look up, and is never released.
inline nb::handle interned(const char* name) { return PyUnicode_InternFromString(name); }

Device device_at(const Place& place);
nb::typed<nb::tuple, int, nb::ellipsis> tuple_of(const Shape& shape);
/// From a tuple of whole numbers.
Shape shape_of(nb::handle tuple);

void define_arrays(nb::module_& module);
void define_communicator(nb::module_& module);
void define_custom_calls(nb::module_& module);
void define_dg(nb::module_& module);
void define_einsum(nb::module_& module);
void define_errors(nb::module_& module);
void define_exchange(nb::module_& module);
void define_fem(nb::module_& module);
void define_forms(nb::module_& module);
void define_kernels(nb::module_& module);
void define_lagrange(nb::module_& module);
void define_lazy(nb::module_& module);
void define_reports(nb::module_& module);
void define_shapes(nb::module_& module);
void define_solving(nb::module_& module);
void define_tracing(nb::module_& module);

}  // namespace ricci::python
