#include "schedule/layout.hpp"

#include <algorithm>
#include <array>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"

namespace ricci::schedule {
namespace {

// The numbers of the digits that are not in registers, lanes first.
std::vector<std::size_t> spread_digits(const Layout& layout) {
  std::vector<std::size_t> numbers;
  for (const Place place : {Place::Lane, Place::Serial})
    for (std::size_t d = 0; d < layout.digits.size(); ++d)
      if (layout.digits[d].place == place) numbers.push_back(d);
  return numbers;
}

}  // namespace

i64 Layout::count(Place place) const {
  i64 count = 1;
  for (const Digit& digit : digits)
    if (digit.place == place) count *= digit.extent;
  return count;
}

i64 Layout::weight(std::size_t digit) const {
  i64 weight = 1;
  for (std::size_t later = digit + 1; later < digits.size(); ++later)
    if (digits[later].axis == digits[digit].axis) weight *= digits[later].extent;
  return weight;
}

bool Layout::is_in_registers(int axis) const {
  return std::ranges::all_of(
      digits, [&](const Digit& digit) { return digit.axis != axis || digit.place == Place::Register; });
}

i64 Layout::cover(int axis) const {
  i64 cover = 1;
  for (const Digit& digit : digits)
    if (digit.axis == axis) cover *= digit.extent;
  return cover;
}

bool Layout::is_plain(Tensor tensor) const {
  return std::ranges::all_of(digits, [&](const Digit& digit) {
    return digit.axis != element_axis && cover(digit.axis) == constant(tensor->domain[digit.axis]);
  });
}

Exprs Layout::digit_values(Expr lane, Expr turn, i64 copy) const {
  graph::Graph& graph = *lane->graph;
  Exprs values(digits.size());
  std::array<Expr, 3> numbers{lane, turn, graph.integer(copy)};
  for (std::size_t d = digits.size(); d-- > 0;) {
    Expr& number = numbers.at(static_cast<std::size_t>(digits[d].place));
    values[d] = mod(number, graph.integer(digits[d].extent));
    number = floor_div(number, digits[d].extent);
  }
  return values;
}

Expr Layout::coordinate(int axis, const Exprs& values, Expr start) const {
  for (std::size_t d = digits.size(); d-- > 0;)
    if (digits[d].axis == axis) start = start + values[d] * weight(d);
  return start;
}

bool share_loops(const Layout& a, const Layout& b) {
  return a.loops_rounds == b.loops_rounds && a.cover(element_axis) == b.cover(element_axis) &&
         std::ranges::equal(spread_digits(a), spread_digits(b), [&](std::size_t i, std::size_t j) {
           return a.digits[i].place == b.digits[j].place && a.digits[i].extent == b.digits[j].extent;
         });
}

bool is_aligned(Expr read, const Layout& reader, const Layout& owner) {
  if (!share_loops(reader, owner)) return false;
  const auto theirs = spread_digits(owner), ours = spread_digits(reader);
  for (std::size_t d = 0; d < ours.size(); ++d) {
    const int axis = owner.digits[theirs[d]].axis, own_axis = reader.digits[ours[d]].axis;
    const bool is_same_axis =
        axis == element_axis || own_axis == element_axis
            ? axis == own_axis
            : read->operands[axis]->op == Op::Axis && read->operands[axis]->value.bits == own_axis &&
                  passes::is_as_long(read->operands[axis]->extent, read->tensor->shape[axis]);
    if (!is_same_axis || reader.weight(ours[d]) != owner.weight(theirs[d])) return false;
  }
  const std::vector<bool> batch = passes::batch_axes(read->tensor);
  const auto is_unrolled = [&](Expr variable) {
    const int axis = static_cast<int>(variable->value.bits);
    return variable->op == Op::Axis && reader.is_in_registers(axis) &&
           (constant(variable->extent) == 1 || std::ranges::count(reader.digits, axis, &Digit::axis) > 0);
  };
  for (int axis = 0; axis < read->tensor->rank(); ++axis) {
    const bool is_part = owner.cover(axis) == 1 && constant(read->tensor->shape[axis]) != 1;
    if (batch[axis] || is_part || !owner.is_in_registers(axis)) continue;
    const Expr subscript = read->operands[axis];
    if (!folds(subscript) || !std::ranges::all_of(subscript->variables, is_unrolled)) return false;
  }
  return true;
}

}  // namespace ricci::schedule
