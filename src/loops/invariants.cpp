#include "loops/invariants.hpp"

#include <algorithm>
#include <set>

namespace ricci::loops {

Body take_invariant_loads(Instruction& loop, const Function& function) {
  using Kind = Instruction::Kind;
  constexpr int most_loads = 90;
  std::set<Value> varying{loop.result}, wanted;
  for (const Instruction& it : loop.body) {
    const Buffer* buffer = it.kind == Kind::Load ? &function.buffers[it.buffer] : nullptr;
    const bool is_fixed_load =
        buffer != nullptr && buffer->space == Buffer::Space::Global && buffer->restricted && !buffer->written;
    const bool is_pure = is_fixed_load || it.kind == Kind::Literal || it.kind == Kind::Compute;
    if (!is_pure || std::ranges::any_of(it.arguments, [&](Value argument) {
          return argument != none && varying.contains(argument);
        }))
      varying.insert(it.result);
    else if (is_fixed_load)
      wanted.insert(it.result);
  }
  if (std::ssize(wanted) > most_loads) return {};
  for (auto it = loop.body.rbegin(); it != loop.body.rend(); ++it)
    if (it->result != none && wanted.contains(it->result))
      wanted.insert(it->arguments.begin(), it->arguments.end());
  Body taken, left;
  for (Instruction& it : loop.body)
    (it.result != none && wanted.contains(it.result) ? taken : left).push_back(std::move(it));
  loop.body = std::move(left);
  return taken;
}

}  // namespace ricci::loops
