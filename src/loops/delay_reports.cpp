#include "loops/delay_reports.hpp"

#include <algorithm>

namespace ricci::loops {

void delay_reports(Body& body) {
  using Kind = Instruction::Kind;
  constexpr std::size_t most_waiting = 16;  // each holds its subscript in registers
  Body ordered, waiting;
  const auto flush = [&] {
    std::ranges::move(waiting, std::back_inserter(ordered));
    waiting.clear();
  };
  for (Instruction& instruction : body) {
    delay_reports(instruction.body);
    const auto is_changed = [&](const Instruction& report) {
      return instruction.kind == Kind::Assign &&
             std::ranges::count(report.arguments, instruction.arguments[0]) > 0;
    };
    if (!instruction.body.empty() || instruction.kind == Kind::Barrier || waiting.size() == most_waiting ||
        std::ranges::any_of(waiting, is_changed))
      flush();
    (instruction.kind == Kind::Report ? waiting : ordered).push_back(std::move(instruction));
  }
  flush();
  body = std::move(ordered);
}

}  // namespace ricci::loops
