// Operations that move entries, and compute none.
#include <fmt/ranges.h>

#include <set>

#include "lazy/node.hpp"
#include "support/fail.hpp"
#include "support/scalar.hpp"

namespace ricci {
namespace {

using lazy::Words;

Shape with_inferred_extent(const Lazy& array, Shape shape) {
  const Shape wanted = shape;
  const auto open = static_cast<std::size_t>(std::ranges::find(shape, -1) - shape.begin());
  if (open < shape.size()) shape[open] = 1;
  const i64 known =
      std::ranges::any_of(shape, [](i64 extent) { return extent < 0; }) ? -1 : lazy::entries_of(shape);
  if (open < shape.size() ? known <= 0 || array.size() % known != 0 : known != array.size())
    fail("an array of shape {} cannot be reshaped to {}", to_string(array.shape()), to_string(wanted));
  if (open < shape.size()) shape[open] = array.size() / known;
  return shape;
}

/// Each run of axes that holds the same entries in both shapes is treated apart, so that an axis of elements
/// stays one.
Words reshaped_subscripts(const Shape& from, const Shape& to) {
  const Words indices = lazy::indices(to.size());
  Words subscripts(from.size(), "0");
  for (std::size_t old_axis = 0, new_axis = 0; old_axis < from.size();) {
    const std::size_t first = old_axis;
    i64 old_count = from[old_axis++], new_count = 1;
    std::string place;
    while (old_count != new_count) {
      if (old_count < new_count) {
        old_count *= from[old_axis++];
        continue;
      }
      const i64 extent = to[new_axis];
      if (extent > 1)
        place = place.empty() ? indices[new_axis]
                              : fmt::format("({} * {} + {})", place, extent, indices[new_axis]);
      new_count *= extent;
      ++new_axis;
    }
    for (std::size_t axis = first; axis < old_axis && !place.empty(); ++axis) {
      old_count /= from[axis];
      subscripts[axis] = old_count > 1 ? fmt::format("{} / {}", place, old_count) : place;
      if (axis > first) subscripts[axis] += fmt::format(" % {}", from[axis]);
    }
  }
  return subscripts;
}

std::vector<Lazy> in_common_type(std::vector<Lazy> arrays, std::string_view what) {
  if (arrays.empty()) fail("{} needs at least one array", what);
  const Type type = lazy::common_type(arrays);
  for (Lazy& array : arrays) {
    lazy::require_fit(array, type);
    array = array.astype(type);
  }
  return arrays;
}

/// The entry of whichever array covers index `axis`, found by halving. Array k starts at starts[k].
std::string choose_among(std::size_t first, std::size_t end, const std::vector<i64>& starts, Words subscripts,
                         std::size_t axis) {
  if (end - first == 1) {
    subscripts[axis] += fmt::format(" - {}", starts[first]);
    return lazy::entry(first, subscripts);
  }
  const std::size_t middle = (first + end) / 2;
  return fmt::format("where({} < {}, {}, {})", subscripts[axis], starts[middle],
                     choose_among(first, middle, starts, subscripts, axis),
                     choose_among(middle, end, starts, subscripts, axis));
}

}  // namespace

Lazy Lazy::reshape(const Shape& shape) const {
  const Shape result = with_inferred_extent(*this, shape);
  if (size() == 0) return lazy::zeros(type(), result, {*this});
  return lazy::rearranged(result, lazy::entry(0, reshaped_subscripts(node_->shape, result)), {*this});
}

Lazy Lazy::transpose(const Shape& axes) const {
  const Words indices = lazy::indices(rank());
  Words subscripts(rank());
  Shape result;
  for (int axis = 0; axis < rank() && (axes.empty() || std::ssize(axes) == rank()); ++axis) {
    const std::size_t old =
        lazy::axis_among(axes.empty() ? rank() - 1 - axis : axes[axis], rank(), "transpose");
    subscripts[old] = indices[axis];
    result.push_back(shape()[old]);
  }
  if (std::ssize(axes) > rank() || std::ranges::count(subscripts, "") > 0)
    fail("transpose: {} is not an order of the axes of {}", to_string(axes), to_string(shape()));
  return lazy::rearranged(result, lazy::entry(0, subscripts), {*this});
}

Lazy Lazy::broadcast_to(const Shape& shape) const {
  const Shape& own = node_->shape;
  const auto fits = [](i64 extent, i64 wanted) { return extent == 1 || extent == wanted; };
  if (own.size() > shape.size() || !std::equal(own.begin(), own.end(), shape.end() - own.size(), fits))
    fail("an array of shape {} does not broadcast to {}", to_string(own), to_string(shape));
  return lazy::rearranged(shape, lazy::entry(0, lazy::broadcast_subscripts(own, lazy::indices(shape.size()))),
                          {*this});
}

Lazy full(const Shape& shape, const Lazy& value) { return value.broadcast_to(shape); }

Lazy stack(const std::vector<Lazy>& arrays, int axis) {
  const std::vector<Lazy> slices = in_common_type(arrays, "stack");
  const Shape& each = slices[0].shape();
  const auto place = static_cast<std::ptrdiff_t>(lazy::axis_among(axis, each.size() + 1, "stack"));
  std::vector<i64> extents(each.begin(), each.end());
  extents.insert(extents.begin() + place, std::ssize(slices));
  Words subscripts = lazy::indices(extents.size()), entries;
  const std::string own = subscripts[place];
  subscripts.erase(subscripts.begin() + place);
  for (const Lazy& slice : slices) {
    if (slice.shape() != each)
      fail("stack: the shapes {} and {} differ", to_string(each), to_string(slice.shape()));
    entries.push_back(lazy::entry(entries.size(), subscripts));
  }
  return lazy::rearranged(extents, fmt::format("[{}][{}]", fmt::join(entries, ", "), own), slices);
}

Lazy concatenate(const std::vector<Lazy>& arrays, int axis) {
  std::vector<Lazy> parts, empty;
  std::vector<i64> starts{0};
  const std::vector<Lazy> all = in_common_type(arrays, "concatenate");
  Shape shape = all[0].shape();
  const std::size_t along = lazy::axis_among(axis, shape.size(), "concatenate");
  for (const Lazy& part : all) {
    if (part.rank() == all[0].rank()) shape[along] = part.shape()[along];
    if (part.shape() != shape)
      fail("concatenate: the shapes {} and {} differ in more than axis {}", to_string(all[0].shape()),
           to_string(part.shape()), along);
    (shape[along] > 0 ? parts : empty).push_back(part);
    if (shape[along] > 0) starts.push_back(starts.back() + shape[along]);
  }
  if (parts.empty()) return lazy::without_reading(empty, all[0]);
  shape[along] = starts.back();
  return lazy::without_reading(
      empty, lazy::rearranged(
                 shape, choose_among(0, parts.size(), starts, lazy::indices(shape.size()), along), parts));
}

Lazy roll(const Lazy& array, std::int64_t shift, int axis) {
  const std::size_t along = lazy::axis_among(axis, array.rank(), "roll");
  const i64 extent = array.shape()[along];
  if (extent == 0) return array;
  Words subscripts = lazy::indices(array.rank());
  const i64 rest = shift % extent;
  subscripts[along] =
      fmt::format(fmt::runtime(rest > 0 ? "({0} + {2} - {1}) % ({2})" : "({0} + {1}) % ({2})"),
                  subscripts[along], std::abs(rest), lazy::extent_text(extent));
  return lazy::rearranged(array.shape(), lazy::entry(0, subscripts), {array});
}

}  // namespace ricci
