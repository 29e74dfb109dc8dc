#include "ricci/device.hpp"

#include <map>

#include "runtime/gpu.hpp"
#include "runtime/host.hpp"
#include "runtime/opencl.hpp"
#include "runtime/system.hpp"
#include "support/fail.hpp"

namespace ricci {
namespace {

using runtime::Backend;

Backend& open_once(const std::string& key, const std::function<std::unique_ptr<Backend>()>& open) {
  struct Registry {
    std::mutex mutex;
    std::map<std::string, std::unique_ptr<Backend>> backends;
  };
  // It is never destroyed, because static arrays and kernels may outlive any other static.
  static Registry& registry = *new Registry;
  const std::lock_guard lock(registry.mutex);
  std::unique_ptr<Backend>& backend = registry.backends[key];
  if (!backend) backend = open();
  return *backend;
}

/// Null unless the target is a GPU that gpu.cpp serves.
const runtime::GpuDriver* driver_of(const Target& target) {
  return target.kind == Target::Kind::Cuda  ? &runtime::cuda_driver()
         : target.kind == Target::Kind::Hip ? &runtime::hip_driver()
                                            : nullptr;
}

Backend& open(std::string_view text, DeviceOptions options) {
  constexpr int most_threads = 4096;
  const Target target = Target::parse(text);
  if (const runtime::GpuDriver* driver = driver_of(target)) {
    Backend& gpu = open_once(fmt::format("{} {}", text.substr(0, text.find(':')), options.index),
                             [&] { return open_gpu(*driver, options.index); });
    if (text == target.name() && target.architecture != gpu.target().architecture)
      fail("{} is {}, not {}", gpu.name(), gpu.target().name(), text);
    return gpu;
  }
  if (target.kind == Target::Kind::OpenCl)
    return open_once(fmt::format("opencl {}", options.index),
                     [&] { return open_opencl(runtime::opencl_driver(), options.index); });
  constexpr int simulators = 16;
  if (target.kind == Target::Kind::Sim && (options.index < 0 || options.index >= simulators))
    fail("the index of a simulator is 0 to {}, not {}", simulators - 1, options.index);
  if (target.kind != Target::Kind::Sim && options.index != 0)
    fail("there is only one {}, so its index is 0, not {}", target.name(), options.index);
  if (options.threads < 0 || options.threads > most_threads)
    fail("a device can have up to {} threads, not {}", most_threads, options.threads);
  return open_once(fmt::format("{} {} {}", target.name(), options.index, options.threads),
                   [&] { return runtime::open_host(target, options); });
}

constexpr const char* gpu_kinds[] = {"cuda", "hip"};

int usable_gpus(const char* kind) try {
  return count_gpus(*driver_of(Target::parse(kind)));
} catch (const Error&) {
  return 0;
}

/// One driver that is broken must not hide the other devices.
void add_opencl_devices(std::vector<Device>& devices) try {
  const auto count = std::ssize(runtime::opencl_driver().all_devices());
  for (int index = 0; index < count; ++index) try {
      devices.emplace_back("opencl", DeviceOptions{.index = index});
    } catch (const Error&) {
    }
} catch (const Error&) {
}

}  // namespace

Device::Device(std::string_view target, DeviceOptions options) : backend_(&open(target, options)) {}

Device Device::dealt(std::string_view target, int turn) {
  const std::string chosen = target.empty() ? runtime::environment("RICCI_TARGET") : std::string(target);
  for (const char* kind : gpu_kinds)
    if (const int count = chosen.empty() || chosen.starts_with(kind) ? usable_gpus(kind) : 0; count > 0)
      return Device(chosen.empty() ? kind : chosen, {.index = turn % count});
  return Device(chosen.empty() ? "cpu" : chosen);
}

Device Device::host() {
  static const Device device = [] {
    const std::string chosen = runtime::environment("RICCI_TARGET");
    const Target target = Target::parse(chosen.empty() ? "cpu" : chosen);
    const bool is_host = !target.is_accelerator() && target.runs_on_this_processor();
    return Device(is_host ? target.name() : "cpu");
  }();
  return device;
}

std::vector<Device> Device::list() {
  std::vector<Device> devices;
  for (const char* kind : gpu_kinds)
    for (int index = 0, count = usable_gpus(kind); index < count; ++index)
      devices.emplace_back(kind, DeviceOptions{.index = index});
  devices.emplace_back("cpu");
  add_opencl_devices(devices);
  for (const char* target : {"sim", "reference"}) devices.emplace_back(target);
  return devices;
}

const std::string& Device::name() const { return backend_->name(); }
std::string Device::target() const { return backend_->target().name(); }
int Device::index() const { return backend_->index(); }
bool Device::is_host() const { return backend_->is_host(); }
std::int64_t Device::cache_bytes() const { return backend_->cache_bytes(); }
std::int64_t Device::memory_bytes() const { return backend_->memory_bytes(); }
int Device::threads() const { return backend_->threads(); }
Stream Device::stream() const { return Stream(backend_->default_queue()); }
void Device::wait() const { backend_->default_queue()->wait(); }

Stream::Stream(Device device) : queue_(device.backend().create_queue()) {}
Stream Stream::borrow(Device device, void* handle) { return Stream(device.backend().borrow_queue(handle)); }
Device Stream::device() const { return Device(queue_->backend()); }
void* Stream::handle() const { return queue_->handle(); }
void Stream::wait() const { queue_->wait(); }

double Stream::time(const std::function<void()>& enqueue) const {
  const double seconds = queue_->time(enqueue);
  wait();
  return seconds;
}

}  // namespace ricci
