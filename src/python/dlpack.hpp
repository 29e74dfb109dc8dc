// DLPack's capsules, read and written. nanobind's own import cannot name a stream, nor say why it failed.
#pragma once

#include <nanobind/ndarray.h>

#include "python/binding.hpp"
#include "ricci/array.hpp"

namespace ricci::python {

/// The array in a capsule that `array` gave. It is not consumed, so the view is valid while the capsule
/// lives.
View view_of_capsule(nb::handle capsule, nb::handle array, std::string_view name);

/// A library's own C function that describes one of its arrays, and waits for no stream.
using Describer = int (*)(void* array, nb::dlpack::dltensor* tensor);
/// Null unless the type offers one, through the exchange table of DLPack 1.3.
Describer describer_of(nb::handle type);
View view_by(Describer describe, nb::handle array, std::string_view name);

/// Remembers the devices, as opening one by its name takes longer than a small call. `kind` must last for
/// ever.
Device gpu_at(std::string_view kind, int index);

/// DLPack's number for the kind of device, and its index.
std::pair<int, int> dlpack_device(Device device);
/// Its owner may release it on any thread, without the GIL.
nb::object capsule_of(const Array& array, bool is_versioned);

}  // namespace ricci::python
