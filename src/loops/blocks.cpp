#include "loops/blocks.hpp"

#include <algorithm>

#include "graph/build.hpp"
#include "graph/linear.hpp"

namespace ricci::loops {
namespace {

// Where the slot is a lane's number divided by the lanes of an element, that division need not be done.
Expr is_at_most(Expr slot, Expr last) {
  const graph::Linear sum = graph::Linear::of(slot);
  if (sum.terms.size() != 1 || sum.terms[0].factor != 1 || sum.terms[0].atom->op != Op::FloorDiv)
    return less_equal(slot, last);
  const Exprs& division = sum.terms[0].atom->operands;
  return less(division[0] + division[1] * sum.offset, (last + 1) * division[1]);
}

}  // namespace

Blocks::Blocks(Function& function, const schedule::Schedule& schedule,
               const schedule::Arrangement& arrangement, Environment& environment)
    : graph_(*schedule.kernel.tensors[0]->graph),
      function_(function),
      kernel_(schedule.kernel),
      schedule_(schedule),
      arrangement_(arrangement),
      target_(environment.target),
      batch_(kernel_.batch()),
      builder_(graph_, function, target_.has_fma),
      memory_(builder_, environment, schedule.depth_first),
      steps_(builder_, memory_, schedule, arrangement, target_) {
  if (!kernel_.sort_count) return;
  builder_.operand(kernel_.sources.begin()->second);
  builder_.operand(kernel_.destinations.begin()->second[0]);
}

Expr Blocks::variable(Expr variable, Instruction::Kind kind) {
  builder_.bind(variable, kind);
  return variable;
}

Elements Blocks::all_present(std::function<Exprs(Expr)> coordinates, int count) {
  return {std::move(coordinates), [this](Expr /*slot*/) { return graph_.boolean(true); }, {}, count};
}

// Whether an element that is done twice at once comes out as if it were done once.
bool Blocks::is_repeatable() const {
  const auto accumulates = [](const auto& written) {
    return written.first->combine && !written.first->atomic;
  };
  const auto is_overwritten = [&](const auto& source) { return kernel_.overwrites(source.second); };
  return std::ranges::none_of(kernel_.destinations, accumulates) &&
         std::ranges::none_of(kernel_.sources, is_overwritten);
}

Elements Blocks::elements_of(Expr block) {
  const Expr count = volume(graph_, batch_), first = block * schedule_.elements;
  // It fits 32 bits, and so does all arithmetic with it.
  const Expr last = make(Op::Max, make(Op::Min, count - first - 1, graph_.integer(schedule_.elements - 1)),
                         graph_.integer(0));
  const auto exists = [=, this](Expr slot) {
    return is_true(less(first + slot, count)) ? graph_.boolean(true) : is_at_most(slot, last);
  };
  Elements elements{
      [=, this](Expr slot) { return unflatten(first + slot, batch_); }, exists, {}, schedule_.elements};
  // A branch would cost more than doing the last element again: one between every two barriers, the use of
  // the warp's uniform registers, and the compiler's freedom to move loads.
  const bool reduces =
      std::ranges::any_of(kernel_.tensors, [](Tensor tensor) { return tensor->body->reduces; });
  if (target_.is_gpu() && is_repeatable() && (reduces || function_.local_bytes > 0))
    elements.stand_in = [=](Expr slot) { return is_true(exists(slot)) ? slot : make(Op::Min, slot, last); };
  return elements;
}

}  // namespace ricci::loops
