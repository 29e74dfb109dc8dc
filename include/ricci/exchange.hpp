// Messages that are planned once and sent many times, at once or as tasks of a graph. Making a plan is
// collective, and so is each use. Copies of a plan share its buffers, so one stream may use them at a time.
#pragma once

#include "ricci/communicator.hpp"
#include "ricci/kernel.hpp"

namespace ricci {

/// From one buffer on a device to the same on other ranks.
class Exchange {
 public:
  /// How many entries, by rank. In a buffer they lie in that order.
  using Counts = std::map<int, std::int64_t>;

  /// A rank may send to itself. The name appears in timelines and errors.
  Exchange(const Communicator& communicator, Device device, Type type, const Counts& sent, std::string name);

  /// The same messages, from buffers of their own. Not collective: other ranks may go on with the original.
  Exchange on(Device device) const;

  const Counts& received() const;
  const Array& outgoing() const;
  const Array& incoming() const;

  /// Sends `outgoing` after the stream's work so far. Both buffers must then be left alone until finish().
  void start(const Stream& stream) const;
  /// The stream's later work sees what has arrived in `incoming`.
  void finish(const Stream& stream) const;

 private:
  class Plan;
  std::shared_ptr<Plan> plan_;
};

/// Fetches entries of other ranks' arrays, which are called ghosts.
class Halo {
 public:
  struct Ghost {
    int rank = 0;
    std::int64_t index = 0;
  };

  /// For arrays [fields,size], or [size] if there is one field. Each rank has a size of its own.
  Halo(const Communicator& communicator, Device device, Type type, std::int64_t fields, std::int64_t size,
       const std::vector<Ghost>& ghosts);

  /// See Exchange::on.
  Halo on(Device device) const;

  /// The entries of this rank that go out. start() reads no others, so they may be computed first.
  const std::vector<std::int32_t>& wanted() const { return wanted_; }

  /// The array is free again at once, in the stream's order. It may be cut off after its last wanted entry.
  void start(const View& values, const Stream& stream) const;
  /// Fills [fields,G] or [G], in the order in which the ghosts were listed.
  void finish(const View& ghosts, const Stream& stream) const;

 private:
  View by_field(std::string_view name, const View& array, Stretch lengths) const;

  std::int64_t fields_;
  Stretch sizes_;
  std::vector<std::int32_t> wanted_;
  std::optional<Exchange> exchange_;
  Kernel pack_, unpack_;
};

/// Takes an array that is shared out among the ranks along one axis, by share_of(), to the same along
/// another.
class Transpose {
 public:
  /// `shape` is that of the whole array.
  Transpose(const Communicator& communicator, Device device, Type type, const Shape& shape, int from_axis,
            int to_axis);

  /// Of this rank's part. The axes keep their order: permute a view to have another in memory.
  Shape shape_before() const { return shape_along(from_axis_); }
  Shape shape_after() const { return shape_along(to_axis_); }

  /// The part is free again at once, in the stream's order.
  void start(const View& before, const Stream& stream) const;
  void finish(const View& after, const Stream& stream) const;
  void operator()(const View& before, const View& after, const Stream& stream) const {
    start(before, stream);
    finish(after, stream);
  }

 private:
  Shape shape_along(int axis) const;

  Communicator communicator_;
  Shape shape_;
  int from_axis_, to_axis_;
  std::optional<Exchange> exchange_;
};

}  // namespace ricci
