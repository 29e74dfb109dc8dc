#include "python/dlpack.hpp"

#include <bit>
#include <map>

#include "python/errors.hpp"
#include "python/types.hpp"

namespace ricci::python {
namespace {

using Tensor = nb::dlpack::dltensor;

/// DLManagedTensor
struct Unversioned {
  static constexpr const char* name = "dltensor";
  Tensor tensor;
  void* owner = nullptr;
  void (*release)(Unversioned*) = nullptr;
};

/// DLManagedTensorVersioned
struct Versioned {
  static constexpr const char* name = "dltensor_versioned";
  static constexpr std::uint64_t read_only_flag = 1, copied_flag = 2;
  std::uint32_t major = 1, minor = 0;
  void* owner = nullptr;
  void (*release)(Versioned*) = nullptr;
  std::uint64_t flags = 0;
  Tensor tensor;
};

/// DLPackExchangeAPI
struct Exchange {
  static constexpr const char* name = "dlpack_exchange_api";
  std::uint32_t major, minor;
  void *older, *allocate, *export_owning, *import_owning;
  Describer describe;
};

/// Null unless the capsule holds such a thing, and nobody has consumed it.
template <class Managed>
Managed* contents_of(PyObject* capsule) {
  if (!PyCapsule_IsValid(capsule, Managed::name)) return nullptr;
  return static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::name));
}

View placed(const View& view, nb::dlpack::device place, std::string_view name) {
  switch (place.device_type) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value:
    case nb::device::rocm_host::value: return view;
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value: return view.on(gpu_at("cuda", place.device_id));
    case nb::device::rocm::value: return view.on(gpu_at("hip", place.device_id));
    default: fail("'{}' is on a device of DLPack's kind {}, which Ricci cannot use", name, place.device_type);
  }
}

View view_of(const Tensor& tensor, nb::handle array, std::string_view name) {
  const std::optional<Type> type = type_from(tensor.dtype);
  if (!type) refuse_entries(array, name);
  const Shape shape(std::span<const std::int64_t>(tensor.shape, tensor.ndim));
  void* data = std::bit_cast<void*>(std::bit_cast<std::uintptr_t>(tensor.data) + tensor.byte_offset);
  if (tensor.strides == nullptr) return placed(View(data, *type, shape), tensor.device, name);
  const Shape strides(std::span<const std::int64_t>(tensor.strides, tensor.ndim));
  return placed(View(data, *type, shape, strides), tensor.device, name);
}

template <class Managed>
nb::object export_as(const Array& array) {
  struct Export {
    Array array;
    Managed managed;
  };
  const auto [kind, index] = dlpack_device(array.device());
  auto* owner = new Export{array};
  owner->managed.owner = owner;
  owner->managed.release = [](Managed* managed) { delete static_cast<Export*>(managed->owner); };
  owner->managed.tensor = {.data = array.data(),
                           .device = {kind, index},
                           .ndim = array.rank(),
                           .dtype = dlpack_type(array.type()),
                           .shape = const_cast<std::int64_t*>(owner->array.shape().begin()),
                           .strides = const_cast<std::int64_t*>(owner->array.strides().begin())};
  return nb::steal(PyCapsule_New(&owner->managed, Managed::name, [](PyObject* capsule) {
    if (Managed* managed = contents_of<Managed>(capsule)) managed->release(managed);
  }));
}

}  // namespace

Device gpu_at(std::string_view kind, int index) {
  static std::map<std::pair<std::string_view, int>, Device> known;
  const auto found = known.find({kind, index});
  if (found != known.end()) return found->second;
  return known.try_emplace({kind, index}, kind, DeviceOptions{.index = index}).first->second;
}

View view_of_capsule(nb::handle capsule, nb::handle array, std::string_view name) {
  if (const auto* managed = contents_of<Unversioned>(capsule.ptr()))
    return view_of(managed->tensor, array, name);
  const auto* managed = contents_of<Versioned>(capsule.ptr());
  if (managed == nullptr || managed->major != 1) refuse("'{}' gave no capsule of DLPack 0 or 1", name);
  const View view = view_of(managed->tensor, array, name);
  // What is written to a copy would be lost.
  return (managed->flags & (Versioned::read_only_flag | Versioned::copied_flag)) != 0 ? view.read_only()
                                                                                      : view;
}

Describer describer_of(nb::handle type) {
  const auto* table = contents_of<Exchange>(nb::getattr(type, "__dlpack_c_exchange_api__", nb::none()).ptr());
  return table != nullptr && table->major == 1 ? table->describe : nullptr;
}

View view_by(Describer describe, nb::handle array, std::string_view name) {
  Tensor tensor;
  if (describe(array.ptr(), &tensor) != 0) throw nb::python_error();
  return view_of(tensor, array, name);
}

std::pair<int, int> dlpack_device(Device device) {
  if (device.is_host()) return {nb::device::cpu::value, 0};
  const std::string target = device.target();
  if (target.starts_with("cuda")) return {nb::device::cuda::value, device.index()};
  if (target.starts_with("hip")) return {nb::device::rocm::value, device.index()};
  throw nb::buffer_error("no other library can use an array on opencl: copy it with numpy()");
}

nb::object capsule_of(const Array& array, bool is_versioned) {
  return is_versioned ? export_as<Versioned>(array) : export_as<Unversioned>(array);
}

}  // namespace ricci::python
