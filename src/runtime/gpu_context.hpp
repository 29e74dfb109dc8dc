#pragma once

#include <atomic>
#include <memory>

#include "runtime/gpu_driver.hpp"

namespace ricci::runtime {

/// A device's primary context, which Ricci shares with the host program. It is retained on first use, as
/// that takes time and memory on the device.
class GpuContext {
 public:
  using Handle = GpuDriver::Handle;
  using Owned = std::shared_ptr<void>;

  GpuContext(const GpuDriver& driver, int device) : driver_(driver), device_(device) {}

  const GpuDriver& driver() const { return driver_; }
  int device() const { return device_; }
  /// Null before the first call.
  Handle handle() const { return handle_; }

  /// Calls the driver with this context current, and puts the caller's own back.
  template <class Function, class... Arguments>
  GpuDriver::Result try_call(Function function, Arguments... arguments) {
    Handle own = handle_, current = nullptr;
    if (own == nullptr) {
      if (const auto result = driver_.retain_primary_context(&own, device_)) return result;
      handle_ = own;
    }
    if (const auto result = driver_.current_context(&current)) return result;
    if (current == own) return function(arguments...);
    if (const auto result = driver_.push_context(own)) return result;
    const auto result = function(arguments...);
    driver_.pop_context(&current);
    return result;
  }

  template <class Function, class... Arguments>
  void call(std::string_view action, Function function, Arguments... arguments) {
    driver_.check(try_call(function, arguments...), action);
  }

  /// Leaves this context current on a thread that has none, as the first call of CUDA's runtime does.
  void attach_thread() {
    Handle current = nullptr;
    driver_.check(driver_.current_context(&current), "give its context");
    if (current != nullptr) return;
    call("start", [] { return 0; });
    driver_.check(driver_.push_context(handle_), "take its context");
  }

  /// Makes an object by `create(&handle, arguments...)`. Failure to destroy it is ignored, because static
  /// handles die after the driver has shut down.
  template <class Create, class... Arguments>
  Owned make(std::string_view action, GpuDriver::Result (*destroy)(Handle), Create create,
             Arguments... arguments) {
    Handle handle = nullptr;
    call(action, create, &handle, arguments...);
    return {handle, [this, destroy](Handle object) { try_call(destroy, object); }};
  }

  /// The same object, kept until the work that is queued when its last owner dies has finished.
  Owned outlasting_work(Owned object) {
    Handle handle = object.get();
    return {handle, [this, kept = std::move(object)](Handle) { try_call(driver_.synchronise_context); }};
  }

 private:
  const GpuDriver& driver_;
  int device_;
  std::atomic<Handle> handle_ = nullptr;
};

}  // namespace ricci::runtime
