#include "frontend/coverage.hpp"

#include <algorithm>

namespace ricci::frontend {

void Coverage::add(const Region& region) {
  if (complete_) return;
  regions_.push_back(region);
  Graph& graph = *region.condition->graph;
  if (const auto slice = slice_written_by(region)) {
    add_slice(*slice);
  } else if (is_true(region.condition) &&
             volume(graph, extents_of(region.variables)) == volume(graph, shape_)) {
    // As many points as entries, and no two alike: a permutation or a reshaping.
    complete_ = is_injective(region);
  }
}

bool Coverage::covers(Exprs subscripts, Expr condition) {
  if (complete_ || is_false(condition) || holds_slice_of(subscripts)) return true;
  if (regions_when_last_asked_ < regions_.size()) {
    regions_when_last_asked_ = regions_.size();
    complete_ = is_covered(wanted({}, condition->graph->boolean(true)), regions_);
  }
  return complete_ || is_covered(wanted(std::move(subscripts), condition), regions_);
}

std::optional<Coverage::Slice> Coverage::slice_written_by(const Region& region) const {
  Slice slice;
  Exprs running;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    const Expr subscript = region.subscripts[axis];
    slice.push_back(constant(subscript));
    if (slice.back() ? !is_true(in_range(subscript, shape_[axis])) : subscript->extent != shape_[axis])
      return std::nullopt;
    if (!slice.back()) running.push_back(subscript);
  }
  if (!is_true(region.condition) || !std::ranges::is_permutation(running, region.variables))
    return std::nullopt;
  return slice;
}

void Coverage::add_slice(const Slice& slice) {
  if (!slices_.insert(slice).second) return;
  std::vector<std::size_t> pinned;
  for (std::size_t axis = 0; axis < slice.size(); ++axis) {
    if (!slice[axis]) continue;
    pinned.push_back(axis);
    Slice wider = slice;
    wider[axis].reset();
    if (++parts_written_[{wider, axis}] == constant(shape_[axis])) add_slice(wider);
  }
  if (pinned.empty()) complete_ = true;
  pinned_axes_.insert(std::move(pinned));
}

bool Coverage::holds_slice_of(const Exprs& subscripts) const {
  return std::ranges::any_of(pinned_axes_, [&](const std::vector<std::size_t>& axes) {
    Slice slice(shape_.size());
    for (const std::size_t axis : axes)
      if (axis < subscripts.size() && subscripts[axis]) slice[axis] = constant(subscripts[axis]);
    return slices_.contains(slice);
  });
}

Region Coverage::wanted(Exprs subscripts, Expr condition) const {
  subscripts.resize(shape_.size());
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    if (!subscripts[axis]) subscripts[axis] = condition->graph->index(shape_[axis]);
    // A subscript that strays is another fault, which is reported as such.
    condition = both(condition, in_range(subscripts[axis], shape_[axis]));
  }
  std::set<Expr> variables;
  for (const Expr expr : joined(subscripts, {condition}))
    variables.insert(expr->variables.begin(), expr->variables.end());
  // An index of an enclosing block has one value for the writes and the read.
  for (const Region& region : regions_)
    for (const Expr expr : joined(region.subscripts, {region.condition}))
      for (const Expr variable : expr->variables)
        if (std::ranges::count(region.variables, variable) == 0) variables.erase(variable);
  return {{variables.begin(), variables.end()}, condition, std::move(subscripts)};
}

}  // namespace ricci::frontend
