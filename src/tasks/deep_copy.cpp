// Copies in the order of a stream: by the device's copy engines, by a kernel, or else by the host.
#include "ricci/function.hpp"
#include "ricci/memory.hpp"
#include "runtime/copies.hpp"
#include "runtime/gpu.hpp"
#include "runtime/overlap.hpp"
#include "support/fail.hpp"
#include "tasks/recording.hpp"

namespace ricci {
namespace {

using runtime::Queue;
using tasks::RecordingQueue;

/// A copy as stretches that are contiguous on both sides.
class Stretches {
 public:
  Stretches(const View& destination, const View& source)
      : to_(destination.permute(runtime::axes_by_stride(destination))),
        from_(source.permute(runtime::axes_by_stride(destination))),
        outer_axes_(to_.rank()) {
    const auto continues = [&](int axis) {
      return to_.shape()[axis] == 1 || (to_.strides()[axis] == entries_ && from_.strides()[axis] == entries_);
    };
    while (outer_axes_ > 0 && continues(outer_axes_ - 1)) entries_ *= to_.shape()[--outer_axes_];
  }

  i64 count() const { return to_.size() / entries_; }
  /// Whether starting each costs little.
  bool are_few_or_long() const { return count() <= 16 || bytes() >= 256 << 10; }
  void operator()(Queue& queue) const { enqueue(to_, from_, outer_axes_, queue); }

 private:
  i64 bytes() const { return entries_ * size_of(to_.type()); }
  void enqueue(const View& to, const View& from, int axes, Queue& queue) const {
    if (axes == 0) return queue.copy(to.data(), from.data(), bytes());
    for (i64 index = 0; index < to.shape()[0]; ++index) enqueue(to[index], from[index], axes - 1, queue);
  }

  View to_;
  View from_;
  int outer_axes_;
  i64 entries_ = 1;
};

/// A graph cannot hold a copy that the driver stages through buffers of its own.
bool is_capturable(Device device, const View& destination, const View& source) {
  const runtime::GraphDriver* driver = tasks::graph_driver_of(device);
  bool is_known = false;
  if (driver != nullptr)
    runtime::gpu_context_of(device.backend())->call("describe an address", [&] {
      return is_known = driver->knows(destination.data()) && driver->knows(source.data()), 0;
    });
  return is_known;
}

void copy_by_engine(const View& destination, const View& source, const Stream& stream) {
  const Stretches stretches(destination, source);
  tasks::Recording* recording = RecordingQueue::recording_of(stream);
  if (recording == nullptr) return stretches(*stream.queue());
  const Device device = stream.device();
  recording->add(
      {"copy", device, {{source}, {destination}}, stretches, is_capturable(device, destination, source)});
}

void copy_by_kernel(const View& destination, const View& source, const Stream& stream) {
  static const Function identity = compile([](const Lazy& x) { return x; });
  const auto as_numbers = [&](const View& view) {
    const View ordered = view.permute(runtime::axes_by_stride(destination));
    Shape shape = ordered.shape(), strides = ordered.strides();
    if (is_complex(view.type())) {
      strides = ordered.real().strides();
      shape.push_back(2);
      strides.push_back(1);
    }
    return View(view.data(), part_type(view.type()), shape, strides).on(stream.device());
  };
  identity({as_numbers(source)}, {as_numbers(destination)}, stream);
}

void copy_by_host(const View& destination, const View& source, const Stream& stream) {
  const auto copy = [=](Queue&) { source.copy_to(destination); };
  if (tasks::Recording* recording = RecordingQueue::recording_of(stream))
    return recording->add({"copy",
                           stream.device().is_host() ? stream.device() : Device::host(),
                           {{source}, {destination}},
                           copy});
  stream.wait();
  copy(*stream.queue());
}

}  // namespace

void deep_copy(const View& destination, const View& source, const Stream& stream) {
  runtime::require_copyable(source, destination);
  if (source.size() == 0 || runtime::is_same_array(destination, source)) return;
  const Device device = stream.device(), to = destination.device(), from = source.device();
  const bool is_within = to == device && from == device;
  const bool is_transfer = (to == device && from.is_host()) || (from == device && to.is_host());
  if (device.is_host() || (!is_within && !is_transfer)) return copy_by_host(destination, source, stream);

  const auto copy_through = [&](const Array& between) {
    deep_copy(between, source, stream);
    deep_copy(destination, between, stream);
  };
  if (runtime::may_overlap(destination, source)) return copy_through(mirror(destination, device));
  if (!destination.slice_offsets().empty() || !source.slice_offsets().empty()) {
    for (i64 slice = 0; slice < source.shape()[0]; ++slice)
      deep_copy(destination[slice], source[slice], stream);
    return;
  }
  const Stretches stretches(destination, source);
  if (is_within ? stretches.count() == 1 : stretches.are_few_or_long())
    return copy_by_engine(destination, source, stream);
  if (is_within) return copy_by_kernel(destination, source, stream);
  // The entries cross in the host's order, and the device rearranges them.
  const View& on_host = to == device ? source : destination;
  const Array staged = mirror(on_host, device);
  Stretches(on_host, staged).are_few_or_long() ? copy_through(staged)
                                               : copy_by_host(destination, source, stream);
}

void order_after(const Stream& stream, const Stream& earlier) {
  Queue &first = *earlier.queue(), &second = *stream.queue();
  // A graph finds its order by itself.
  if (first.recorder() != nullptr &&
      RecordingQueue::recording_of(stream) == RecordingQueue::recording_of(earlier))
    return;
  if (second.recorder() != nullptr) fail("a graph's stream cannot wait for a stream outside the graph");
  second.follow(first, first.mark());
}

}  // namespace ricci
