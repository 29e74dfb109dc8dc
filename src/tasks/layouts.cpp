// Arrays in any space and layout.
#include <numeric>
#include <utility>

#include "ricci/memory.hpp"
#include "runtime/copies.hpp"
#include "runtime/overlap.hpp"
#include "runtime/owners.hpp"
#include "support/fail.hpp"

namespace ricci {
namespace {

/// Without gaps, for axes that are listed from the slowest to the fastest.
Shape strides_in_order(const Shape& shape, const Shape& axes) {
  Shape extents, strides = shape;
  for (const i64 axis : axes) extents.push_back(shape[axis]);
  const View packed(nullptr, Type::Bool, extents);
  for (std::size_t place = 0; place < axes.size(); ++place) strides[axes[place]] = packed.strides()[place];
  return strides;
}

}  // namespace

Shape Layout::strides(const Shape& shape) const {
  const int rank = View(nullptr, Type::Bool, shape).rank();  // The view refuses a bad shape.
  std::vector<i64> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  switch (kind_) {
    case Kind::Right: break;
    case Kind::Left: std::ranges::reverse(axes); break;
    case Kind::Interleaved:
      if (numbers_[0] < 0 || numbers_[0] >= rank)
        fail("the shape {} has no axis {} to interleave", to_string(shape), numbers_[0]);
      std::rotate(axes.begin() + numbers_[0], axes.begin() + numbers_[0] + 1, axes.end());
      break;
    case Kind::Strided:
      if (std::ranges::any_of(numbers_, [](i64 stride) { return stride <= 0; }) ||
          runtime::may_overlap_itself(View(nullptr, Type::Bool, shape, numbers_)))
        fail("the strides {} must be positive, and keep the entries of {} apart", to_string(numbers_),
             to_string(shape));
      return numbers_;
  }
  return strides_in_order(shape, axes);
}

Array allocate(Space space, Type type, const Shape& shape, const Layout& layout) {
  const Shape strides = layout.strides(shape);
  const auto bytes = static_cast<i64>(runtime::region_of(View(nullptr, type, shape, strides)).bytes);
  runtime::Backend& backend = space.device.backend();
  runtime::Memory memory = space.is_pinned ? backend.allocate_pinned(bytes) : backend.allocate(bytes);
  if (!memory) memory = Device::host().backend().allocate(bytes);
  const View entries(memory.get(), type, shape, strides);
  return {space.is_pinned ? entries : entries.on(space.device),
          runtime::registered(std::move(memory), bytes)};
}

Array mirror(const View& original, Space space) {
  Shape axes = runtime::axes_by_stride(original);
  // The first axis of a stack has no stride.
  if (!original.slice_offsets().empty()) {
    const Shape sorted = std::exchange(axes, {0});
    for (const i64 axis : sorted)
      if (axis != 0) axes.push_back(axis);
  }
  const Array array = allocate(space, original.type(), original.shape(),
                               Layout::strided(strides_in_order(original.shape(), axes)));
  return original.index_base() != 0 ? subview(array.one_based()) : array;
}

Array mirror(const View& original) { return mirror(original, Space::pinned(original.device())); }

bool may_share_memory(const View& a, const View& b) { return runtime::may_overlap(a, b); }

Array subview(const View& part) {
  auto owners = std::make_shared<std::vector<runtime::Memory>>();
  if (part.size() > 0)
    runtime::for_each_piece(part, [&](const View& piece) {
      if (!owners->emplace_back(runtime::owner_of(piece.data())))
        fail("a subview must lie in an Array, but this memory is borrowed");
    });
  return {part, owners};
}

void release_unused_memory(Device device) { device.backend().release_unused_memory(); }

}  // namespace ricci
