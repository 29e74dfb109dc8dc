#include "frontend/packing.hpp"

#include <algorithm>

#include "frontend/limits.hpp"
#include "graph/rewrite.hpp"
#include "support/fail.hpp"

namespace ricci::frontend {
namespace {

[[noreturn]] void fail_too_large(const std::string& text) {
  fail("the packed axis {} is too large: the box round it may have {} points, with indices from -{} to {}",
       text, max_packed_points, max_packed_points, max_packed_points);
}

}  // namespace

Packing::Packing(std::vector<Range> ranges, std::string text)
    : ranges_(std::move(ranges)), text_(std::move(text)), coordinates_(ranges_.size()) {
  Graph& graph = *ranges_[0].variable->graph;
  std::vector<i64> point;
  i64 visits = 0, points_of_box = 1;
  scan(point, visits);
  const i64 count = std::ssize(coordinates_[0]);
  extent_ = graph.packed_extent(count);
  for (const std::vector<i64>& values : coordinates_) {
    const auto [low, high] = count == 0 ? std::ranges::minmax_result<i64>{} : std::ranges::minmax(values);
    box_.push_back({low, high});
    if (box_.size() == rank()) row_starts_.resize(points_of_box);
    if ((points_of_box *= high - low + 1) > max_packed_points) fail_too_large(text_);
  }
  for (i64 place = 0; place < count; ++place) {
    Exprs at;
    for (const std::vector<i64>& values : coordinates_) at.push_back(graph.integer(values[place]));

    row_starts_[row_of(at)->value.bits] = place - at.back()->value.bits;
  }
}

Exprs Packing::variables() const {
  Exprs all;
  for (const Range& range : ranges_) all.push_back(range.variable);
  return all;
}

void Packing::scan(std::vector<i64>& point, i64& visits) {
  if (point.size() == rank()) {
    for (std::size_t index = 0; index < rank(); ++index) coordinates_[index].push_back(point[index]);
    return;
  }
  Exprs values = variables();
  for (std::size_t index = 0; index < point.size(); ++index)
    values[index] = values[index]->graph->integer(point[index]);
  graph::Substitution at_point(variables(), values);
  const Range& range = ranges_[point.size()];
  const i64 first = constant(at_point(range.first)).value(), end = constant(at_point(range.end)).value();
  for (point.push_back(first); point.back() < end; ++point.back()) {
    if (++visits > std::ssize(ranges_) * max_packed_points || point.back() < -max_packed_points ||
        point.back() > max_packed_points)
      fail_too_large(text_);
    scan(point, visits);
  }
  point.pop_back();
}

Exprs Packing::point_at(Expr place) const {
  Exprs point;
  for (const std::vector<i64>& values : coordinates_) point.push_back(entry_of(values, place));
  return point;
}

Expr Packing::contains(const Exprs& point) const {
  Expr inside = extent_->graph->boolean(true);
  for (const auto& [variable, first, end] : ranges_)
    inside = both(inside, both(less_equal(first, variable), less(variable, end)));
  return substitute(inside, variables(), point);
}

Expr Packing::row_of(const Exprs& point) const {
  Expr row = extent_->graph->integer(0);
  for (std::size_t index = 0; index + 1 < rank(); ++index)
    row = row * (box_[index].high - box_[index].low + 1) + (point[index] - box_[index].low);
  return row;
}

Expr Packing::place_of(const Exprs& point) const {
  return tabulated(tabulated(entry_of(row_starts_, row_of(point))) + point.back());
}

Packings common_packings(const Value& left, const Value& right) {
  Packings common;
  for (std::size_t axis = 0; axis < std::max(left.packings.size(), right.packings.size()); ++axis) {
    const Packing *own = left.packing(axis), *other = right.packing(axis);
    common.push_back(!own ? other : !other || own->has_points_of(*other) ? own : nullptr);
  }
  return common;
}

}  // namespace ricci::frontend
