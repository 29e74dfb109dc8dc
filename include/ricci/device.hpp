#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace ricci {

namespace runtime {
class Backend;
class Queue;
}  // namespace runtime

class Stream;

struct DeviceOptions {
  int index = 0;    ///< which GPU, if there are several
  int threads = 0;  ///< of a CPU; 0 follows OpenMP, and so OMP_NUM_THREADS
};

/// A place where arrays live and kernels run. Devices stay open until the program ends, so this handle is
/// as cheap as a pointer, and never dangles.
class Device {
 public:
  /// `target` is "cpu", "cuda", "hip", "opencl", "sim" or "reference", with an optional architecture, as in
  /// "cpu:avx2".
  explicit Device(std::string_view target, DeviceOptions options = {});
  explicit Device(runtime::Backend& backend) : backend_(&backend) {}

  /// The device that RICCI_TARGET names, or else a GPU if there is one, or else the CPU.
  static Device best() { return dealt({}, 0); }
  /// The device of this target, or else the best. Those of `cuda` and `hip` are dealt out in turn.
  static Device dealt(std::string_view target, int turn);
  /// Where calls on plain host memory run: the CPU, unless RICCI_TARGET names another host device.
  static Device host();
  /// Every device of this machine, the best first.
  static std::vector<Device> list();

  const std::string& name() const;  ///< such as "NVIDIA H100"
  std::string target() const;       ///< such as "cuda:sm_90"
  int index() const;
  /// Whether its memory is the host's, as for `cpu`, `sim` and `reference`.
  bool is_host() const;
  std::int64_t cache_bytes() const;  ///< of the last level
  std::int64_t memory_bytes() const;
  /// The most threads that run at once.
  int threads() const;

  /// The stream of calls that name none. On CUDA it is the legacy default stream.
  Stream stream() const;
  /// The same as stream().wait().
  void wait() const;

  runtime::Backend& backend() const { return *backend_; }
  bool operator==(const Device&) const = default;

 private:
  runtime::Backend* backend_;
};

/// Work that a device does in order. Host devices finish each call before it returns.
class Stream {
 public:
  /// A new stream. Copies between arrays wait for it, as they do for the device's own.
  explicit Stream(Device device);
  explicit Stream(std::shared_ptr<runtime::Queue> queue) : queue_(std::move(queue)) {}
  /// Uses the caller's CUstream or cudaStream_t, which must outlive the calls made on it.
  static Stream borrow(Device device, void* handle);

  Device device() const;
  /// The CUstream, or null on a host device.
  void* handle() const;

  /// Returns when all work so far is done. Throws, once, if a kernel met a subscript out of range.
  void wait() const;
  /// Calls `enqueue`, waits, and returns the seconds that the device spent on what it put on this stream.
  double time(const std::function<void()>& enqueue) const;

  const std::shared_ptr<runtime::Queue>& queue() const { return queue_; }

 private:
  std::shared_ptr<runtime::Queue> queue_;
};

}  // namespace ricci
