#include "frontend/coverage.hpp"

#include <algorithm>

namespace ricci::frontend {

void Coverage::add(const Region& region) {
  if (complete_) return;
  regions_.push_back(region);
  Graph& graph = *region.condition->graph;
  if (const auto prefix = slice_written_by(region)) {
    add_slice(*prefix);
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

/// The leading subscripts, if they are constants and the region is all that lies under them.
std::optional<Coverage::Prefix> Coverage::slice_written_by(const Region& region) const {
  if (!is_true(region.condition) || region.variables.size() > shape_.size()) return std::nullopt;
  const std::size_t length = shape_.size() - region.variables.size();
  const Exprs rest(region.subscripts.begin() + static_cast<std::ptrdiff_t>(length), region.subscripts.end());
  if (!std::ranges::is_permutation(rest, region.variables) ||
      !std::ranges::equal(extents_of(rest), std::span(shape_).subspan(length)))
    return std::nullopt;
  Prefix prefix;
  for (std::size_t axis = 0; axis < length; ++axis) {
    const auto position = constant(region.subscripts[axis]);
    if (!position || !is_true(in_range(region.subscripts[axis], shape_[axis]))) return std::nullopt;
    prefix.push_back(*position);
  }
  return prefix;
}

void Coverage::add_slice(Prefix prefix) {
  while (!prefix.empty()) {
    if (!slices_.insert(prefix).second) return;
    prefix.pop_back();
    if (++slices_within_[prefix] != constant(shape_[prefix.size()])) return;
  }
  complete_ = true;
}

bool Coverage::holds_slice_of(const Exprs& subscripts) const {
  Prefix prefix;
  for (const Expr subscript : subscripts) {
    const auto position = subscript ? constant(subscript) : std::nullopt;
    if (!position) return false;
    prefix.push_back(*position);
    if (slices_.contains(prefix)) return true;
  }
  return false;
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
