#include "emit/uses.hpp"

namespace ricci::emit {

using loops::Instruction;
using loops::none;
using Kind = Instruction::Kind;

bool calls_library(const Instruction& compute) {
  return compute.op == Op::Abs || is_math_function(compute.op);
}

Uses::Uses(const loops::Function& function) : counts_(function.values.size()) {
  add(function, function.body);
}

bool Uses::is_dead(const Instruction& instruction) const {
  return instruction.result != none && instruction.kind != Kind::For && counts_[instruction.result] == 0;
}

/// Backwards, so that what only dead code uses is dead too.
void Uses::add(const loops::Function& function, const loops::Body& body) {
  for (auto instruction = body.rbegin(); instruction != body.rend(); ++instruction) {
    if (is_dead(*instruction)) continue;
    add(function, instruction->body);
    const bool goes_lane_by_lane =
        instruction->active_lanes > 1 || (instruction->kind == Kind::Compute && calls_library(*instruction));
    const loops::Value stored = instruction->kind == Kind::Store ? instruction->arguments[2] : none;
    for (const loops::Value argument : instruction->arguments) {
      if (argument == none) continue;
      const bool is_read_for_each_lane =
          goes_lane_by_lane && function.values[argument].lanes > 1 && argument != stored;
      counts_[argument] += is_read_for_each_lane ? 2 : 1;
    }
  }
}

}  // namespace ricci::emit
