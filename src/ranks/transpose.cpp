#include "ricci/exchange.hpp"
#include "ricci/memory.hpp"
#include "support/fail.hpp"

namespace ricci {
namespace {

/// Pairs the pieces into which the ranks cut an axis of `part` with their places in a buffer. Pieces of one
/// length go together, so that there are at most two copies however many ranks there are.
template <class Visitor>
void for_each_run(const View& part, int axis, int ranks, const View& buffer, Visitor visit) {
  if (part.size() == 0) return;
  const std::int64_t extent = part.shape()[axis], across = part.size() / extent, longer = extent % ranks;
  for (std::int64_t first = 0; const auto& [pieces, length] :
                               {std::pair{longer, extent / ranks + 1}, {ranks - longer, extent / ranks}}) {
    if (pieces * length == 0) continue;
    const View run = part.slice(axis, first, first + pieces * length);
    Shape shape{pieces}, strides{length * run.strides()[axis]};
    for (int k = 0; k < run.rank(); ++k) {
      shape.push_back(k == axis ? length : run.shape()[k]);
      strides.push_back(run.strides()[k]);
    }
    visit(View(run.data(), run.type(), shape, strides).on(run.device()),
          buffer.slice(0, first * across, (first + pieces * length) * across).reshape(shape));
    first += pieces * length;
  }
}

void require_part(const View& part, Type type, const Shape& shape) {
  if (part.type() != type || part.shape() != shape)
    fail("this rank's part of the transpose is {}{}, not {}{}", name_of(type), to_string(shape),
         name_of(part.type()), to_string(part.shape()));
  if (!part.slice_offsets().empty()) fail("a transpose takes no stack of separate arrays");
}

}  // namespace

Transpose::Transpose(const Communicator& communicator, Device device, Type type, const Shape& shape,
                     int from_axis, int to_axis)
    : communicator_(communicator), shape_(shape), from_axis_(from_axis), to_axis_(to_axis) {
  communicator.together([&] {
    const std::string name =
        fmt::format("transpose of {} from axis {} to {}", to_string(shape), from_axis, to_axis);
    if (from_axis == to_axis || std::min(from_axis, to_axis) < 0 ||
        std::max(from_axis, to_axis) >= std::ssize(shape) || std::ssize(shape) >= max_rank)
      fail("there is no {}: it takes two different axes, of at most {}", name, max_rank - 1);
    if (const std::string first = communicator.broadcast(name); first != name)
      fail("this is a {}, but rank 0 has a {}", name, first);
    Exchange::Counts sent;
    for (int rank = 0; rank < communicator.size(); ++rank) {
      Shape piece = shape_before();
      piece[to_axis] = share_of(shape[to_axis], rank, communicator.size()).size();
      sent[rank] = View(nullptr, type, piece).size();
    }
    exchange_.emplace(communicator, device, type, sent, name);
  });
}

Shape Transpose::shape_along(int axis) const {
  Shape part = shape_;
  part[axis] = share_of(shape_[axis], communicator_.rank(), communicator_.size()).size();
  return part;
}

void Transpose::start(const View& before, const Stream& stream) const {
  require_part(before, exchange_->outgoing().type(), shape_before());
  for_each_run(before, to_axis_, communicator_.size(), exchange_->outgoing(),
               [&](const View& pieces, const View& buffer) { deep_copy(buffer, pieces, stream); });
  exchange_->start(stream);
}

void Transpose::finish(const View& after, const Stream& stream) const {
  require_part(after, exchange_->incoming().type(), shape_after());
  if (after.is_read_only()) fail("the result of a transpose is read-only");
  exchange_->finish(stream);
  for_each_run(after, from_axis_, communicator_.size(), exchange_->incoming(),
               [&](const View& pieces, const View& buffer) { deep_copy(pieces, buffer, stream); });
}

}  // namespace ricci
