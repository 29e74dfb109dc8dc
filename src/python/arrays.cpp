// Devices, and arrays that Ricci owns.
#include <nanobind/operators.h>

#include "python/call.hpp"
#include "python/custom_call.hpp"
#include "python/dlpack.hpp"
#include "python/errors.hpp"
#include "python/types.hpp"

namespace ricci::python {
namespace {

using IntPair = std::pair<int, int>;

Array copy_of(const nb::any& source, const std::optional<Place>& place) {
  Call call;
  const View view = call.borrow(source, "source");
  const Device device = place ? device_at(*place) : view.device();
  return call.when_complete([&] { return Array(device, view); });
}

Array moved_to(const Array& array, Device device) {
  return without_gil([&] { return array.to(device); });
}

nb::any as_numpy(const Array& array) {
  return nb::borrow<nb::any>(numpy_of(array.device().is_host() ? array : moved_to(array, Device::host())));
}

nb::any export_array(Array array, std::optional<std::int64_t> stream, std::optional<IntPair> max_version,
                     std::optional<IntPair> place, std::optional<bool> copy) {
  constexpr std::int64_t unordered = -1, legacy = 1;
  const bool moves = place && *place != dlpack_device(array.device());
  if (moves && (copy == false || *place != dlpack_device(Device::host())))
    throw nb::buffer_error("an array can be exported only where it is, or as a copy on the host");
  without_gil([&] {
    if (moves || copy == true) array = Array(moves ? Device::host() : array.device(), array);
    // Whatever is still writing it runs on the default stream, or on the consumer's own.
    if (stream && *stream != unordered && *stream != legacy) array.device().wait();
  });
  return nb::borrow<nb::any>(capsule_of(array, max_version && max_version->first >= 1));
}

std::string describe(Device device) {
  return fmt::format("Device('{}'{})", device.target(),
                     device.index() == 0 ? "" : fmt::format(", index={}", device.index()));
}

void define_device(nb::module_& module) {
  nb::class_<Device>(module, "Device", "A place where arrays live and kernels run.")
      .def(
          "__init__",
          [](Device* self, std::string_view target, int index, int threads) {
            without_gil([&] { new (self) Device(target, {index, threads}); });
          },
          "target"_a, nb::kw_only(), "index"_a = 0, "threads"_a = 0,
          "`target` is cpu, cuda, hip, opencl, sim or reference, with an optional architecture.")
      .def_static(
          "best", [] { return without_gil(Device::best); }, "RICCI_TARGET, or else a GPU, or else the CPU.")
      .def_static("host", Device::host, "Where calls on the host's memory run.")
      .def_static(
          "all", [] { return without_gil(Device::list); }, "Every device of this machine, the best first.")
      .def_prop_ro("name", &Device::name)
      .def_prop_ro("target", &Device::target)
      .def_prop_ro("index", &Device::index)
      .def_prop_ro("is_host", &Device::is_host)
      .def_prop_ro("threads", &Device::threads)
      .def_prop_ro("cache_bytes", &Device::cache_bytes)
      .def_prop_ro("memory_bytes", &Device::memory_bytes)
      .def(nb::self == nb::self, nb::sig("def __eq__(self, other: object, /) -> bool"))
      .def("__hash__", [](Device device) { return std::hash<void*>()(&device.backend()); })
      .def("__repr__", describe);
}

void define_array(nb::module_& module) {
  nb::class_<Array>(module, "Array",
                    "A packed array that Ricci owns. Other libraries take it through DLPack.")
      .def(
          "__init__",
          [](Array* self, const nb::any& source, const std::optional<Place>& device) {
            new (self) Array(copy_of(source, device));
          },
          "source"_a, "device"_a = nb::none(), "A copy of any array, by default on the device where that is.")
      .def_prop_ro("shape", [](const Array& array) { return tuple_of(array.shape()); })
      .def_prop_ro("ndim", [](const Array& array) { return array.rank(); })
      .def_prop_ro(
          "dtype",
          [](const Array& array) {
            return nb::borrow<nb::any>(nb::module_::import_("numpy").attr("dtype")(numpy_name(array.type())));
          })
      .def_prop_ro("device", [](const Array& array) { return array.device(); })
      .def(
          "to", [](const Array& array, const Place& device) { return moved_to(array, device_at(device)); },
          "device"_a, "The same entries if it lives on that device, and otherwise a copy.")
      .def("numpy", as_numpy, "A NumPy array: of the same entries on the host, and otherwise of a copy.")
      .def(
          "__array__",
          [](const Array& array, const nb::any& dtype, std::optional<bool> copy) {
            if (copy == false && !array.device().is_host()) fail("NumPy needs a copy of an array on a GPU");
            return nb::borrow<nb::any>(
                nb::module_::import_("numpy").attr("array")(as_numpy(array), dtype, "copy"_a = copy));
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack__", export_array, nb::kw_only(), "stream"_a = nb::none(), "max_version"_a = nb::none(),
           "dl_device"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack_device__", [](const Array& array) { return dlpack_device(array.device()); })
      .def("__repr__", [](const Array& array) {
        return fmt::format("<ricci.Array {}{} on {}>", name_of(array.type()), to_string(array.shape()),
                           describe(array.device()));
      });
}

}  // namespace

Device device_at(const Place& place) {
  if (const Device* device = std::get_if<Device>(&place)) return *device;
  return without_gil([&] { return Device(std::get<std::string>(place)); });
}

nb::typed<nb::tuple, int, nb::ellipsis> tuple_of(const Shape& shape) {
  nb::list extents;
  for (const std::int64_t extent : shape) extents.append(extent);
  return nb::borrow<nb::typed<nb::tuple, int, nb::ellipsis>>(nb::tuple(extents));
}

Shape shape_of(nb::handle tuple) {
  Shape shape;
  for (Py_ssize_t axis = 0, rank = PyTuple_Size(tuple.ptr()); axis < rank; ++axis) {
    const nb::handle item = PyTuple_GetItem(tuple.ptr(), axis);
    std::int64_t extent = 0;
    if (!nb::try_cast(item, extent, false)) fail("the extent {} is no whole number", nb::repr(item).c_str());
    shape.push_back(extent);
  }
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return shape;
}

void define_arrays(nb::module_& module) {
  define_device(module);
  define_array(module);
  nb::class_<OneBased>(module, "OneBased", "What one_based returns.");
  module.def(
      "one_based",
      [](const nb::any& array) {
        if (nb::isinstance<OneBased>(array)) return nb::cast<OneBased>(array);
        return OneBased{array};
      },
      "array"_a, "Says that the array's entries are indices that count from 1. Nothing is copied.");
  module.def(
      "device_of", [](const nb::any& array) { return Call().borrow(array, "array").device(); }, "array"_a,
      "Where any library's array lives.");
  module.def(
      "wait",
      [](const nb::any& array) {
        Call call;
        const Device device = call.borrow(array, "array").device();
        const bool follows_xla = Library::of(array).is_jax && !device.is_host();
        call.when_complete([&] {
          if (follows_xla) report_checks_of_xla(device);
        });
      },
      "array"_a,
      "Waits for the stream on which a call with this array would run, and raises if a kernel there\n"
      "met a subscript out of range.");
}

}  // namespace ricci::python
