#include "lazy/step.hpp"

#include <algorithm>
#include <atomic>
#include <unordered_set>
#include <utility>

namespace ricci::lazy {
namespace {

thread_local StepLog* current_log = nullptr;

}  // namespace

View front_of(const View& array, const Shape& shape) {
  Shape strides = View(nullptr, array.type(), shape).strides();
  for (int axis = 0; axis + 1 < array.rank(); ++axis) strides[axis] = array.strides()[axis];
  return View(array.data(), array.type(), shape, strides).on(array.device());
}

Lazy after_step(std::shared_ptr<Step> step, const Lazy& operand, const Shape& shape) {
  static std::atomic<std::int64_t> made = 0;
  // What has no axes may be a number, of which a kernel must first make an array.
  Lazy result = make({.kind = Node::Kind::Step,
                      .type = operand.type(),
                      .shape = shape,
                      .operands = {(operand.rank() == 0 ? operand.reshape({}) : operand).node()},
                      .step = std::move(step),
                      .serial = made++});
  if (current_log != nullptr) current_log->steps.push_back(result.node());
  return result;
}

StepLog::StepLog() : outer_(std::exchange(current_log, this)) {}
StepLog::~StepLog() { current_log = outer_; }

Nodes claim_steps(const std::vector<Lazy>& results, Nodes steps) {
  Nodes pending = std::exchange(steps, {});
  for (const Lazy& result : results) pending.push_back(result.node());
  std::unordered_set<const Node*> seen;
  while (!pending.empty()) {
    const std::shared_ptr<const Node> node = std::move(pending.back());
    pending.pop_back();
    if (!node->follows_step || !seen.insert(node.get()).second) continue;
    if (node->kind == Node::Kind::Step) steps.push_back(node);
    for (const Nodes* list : {&node->operands, &node->unread})
      pending.insert(pending.end(), list->begin(), list->end());
  }
  std::ranges::sort(steps, {}, [](const auto& step) { return step->serial; });
  if (current_log != nullptr)
    std::erase_if(current_log->steps, [&](const auto& step) { return seen.contains(step.get()); });
  return steps;
}

}  // namespace ricci::lazy
