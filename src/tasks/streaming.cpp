// Host arrays through a device, in double-buffered blocks.
#include "ricci/memory.hpp"
#include "runtime/overlap.hpp"
#include "support/fail.hpp"
#include "tasks/nvtx.hpp"

namespace ricci {
namespace {

using Operand = Streamed::Operand;

/// The extent that all the arrays share.
i64 checked_extent(const Streamed& data) {
  std::optional<i64> extent;
  for (const auto* operands : {&data.in, &data.out})
    for (const auto& [array, axis] : *operands) {
      if (axis < 0 || axis >= array.rank())
        fail("an array of shape {} has no axis {} to cut into blocks", to_string(array.shape()), axis);
      if (extent && extent != array.shape()[axis])
        fail("the arrays must have one extent to cut into blocks, but have {} and {}", *extent,
             array.shape()[axis]);
      extent = array.shape()[axis];
    }
  if (!extent) fail("there are no arrays to cut into blocks");
  if (data.block < 0) fail("a block cannot have the extent {}", data.block);
  for (const Operand& out : data.out) {
    if (out.array.is_read_only()) fail("an output of the blocks is read-only");
    for (const auto* operands : {&data.in, &data.out})
      for (const Operand& other : *operands) {
        const bool is_in_place =
            operands == &data.in && other.axis == out.axis && runtime::is_same_array(out.array, other.array);
        if (&other != &out && !is_in_place && runtime::may_overlap(out.array, other.array))
          fail("an output of the blocks overlaps another array; it may only be the very same as an input");
      }
  }
  return *extent;
}

i64 usual_block(const Streamed& data, i64 extent) {
  constexpr i64 block_bytes = 32 << 20;
  i64 bytes = 0;
  for (const auto* operands : {&data.in, &data.out})
    for (const Operand& operand : *operands) bytes += operand.array.bytes() / extent;
  return std::max<i64>(block_bytes / std::max<i64>(bytes, 1), 1);
}

/// Room for one block of each array.
class Buffers {
 public:
  Buffers(Device device, const std::vector<Operand>& operands, i64 block) : operands_(operands) {
    for (const Operand& operand : operands)
      arrays_.emplace_back(device, operand.array.type(),
                           Shape{operand.array.slice(operand.axis, 0, block).size()});
  }

  /// Calls `copy` with each array's part on the host and its place here.
  std::vector<View> place(i64 first, i64 end,
                          const std::function<void(const View&, const View&)>& copy = {}) const {
    std::vector<View> places;
    for (const auto& [array, axis] : operands_) {
      const View part = array.slice(axis, first, end);
      const View place = arrays_[places.size()].slice(0, 0, part.size()).reshape(part.shape());
      places.push_back(array.index_base() != 0 ? place.one_based() : place);
      if (copy) copy(part, place);
    }
    return places;
  }

  /// When the work that last used the buffers, and the work that last filled them, is done.
  runtime::Mark used, filled;

 private:
  const std::vector<Operand>& operands_;
  std::vector<Array> arrays_;
};

}  // namespace

void for_each_block(Device device, const Streamed& data, const std::function<void(const Block&)>& compute) {
  if (!compute) fail("there is no function for the blocks");
  const i64 extent = checked_extent(data);
  if (extent == 0) return;
  const i64 block = std::min(data.block > 0 ? data.block : usual_block(data, extent), extent);
  const tasks::NvtxRange range("for_each_block");
  device.wait();
  const auto side_stream = [&] { return Stream(device.backend().create_side_queue()); };
  const Stream up = side_stream(), work = side_stream(), down = side_stream();
  std::array<Buffers, 2> inputs{{{device, data.in, block}, {device, data.in, block}}};
  std::array<Buffers, 2> outputs{{{device, data.out, block}, {device, data.out, block}}};
  const auto follow = [](const Stream& stream, const Stream& marked, const runtime::Mark& mark) {
    if (mark) stream.queue()->follow(*marked.queue(), mark);
  };
  const auto end_of = [&](i64 number) { return std::min((number + 1) * block, extent); };

  const auto send = [&](i64 number) {
    Buffers& in = inputs[number % 2];
    follow(up, work, in.used);
    in.place(number * block, end_of(number),
             [&](const View& part, const View& place) { deep_copy(place, part, up); });
    in.filled = up.queue()->mark();
  };
  const auto process = [&](i64 number) {
    Buffers &in = inputs[number % 2], &out = outputs[number % 2];
    follow(work, up, in.filled);
    follow(work, down, out.used);
    const i64 first = number * block;
    compute({in.place(first, end_of(number)), out.place(first, end_of(number)), first, work});
    in.used = out.filled = work.queue()->mark();
  };
  const auto fetch = [&](i64 number) {
    Buffers& out = outputs[number % 2];
    follow(down, work, out.filled);
    out.place(number * block, end_of(number),
              [&](const View& part, const View& place) { deep_copy(part, place, down); });
    out.used = down.queue()->mark();
  };
  const auto finish_copies = [&] {
    up.wait();
    down.wait();
  };
  try {
    // A fetch to memory that is not pinned holds the host up, so the next block is started before it.
    for (i64 number = 0, count = (extent + block - 1) / block; number <= count; ++number) {
      if (number < count) {
        send(number);
        process(number);
      }
      if (number > 0) fetch(number - 1);
    }
  } catch (...) {
    finish_copies();
    work.queue()->await(work.queue()->mark());
    throw;
  }
  finish_copies();
  work.wait();
}

}  // namespace ricci
