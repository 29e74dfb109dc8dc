#include "lazy/cuts.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "lazy/source.hpp"
#include "passes/locality.hpp"

namespace ricci::lazy {
namespace {

using Pointer = std::shared_ptr<const Node>;

bool is_computed(const Pointer& node) { return node->kind == Node::Kind::Computed; }
bool is_large(const Pointer& node) { return entries_of(node->shape) > passes::longest_local_axis; }

/// A sum over all elements takes a launch of its own wherever it stands.
bool is_total(const Pointer& node) {
  return node->is_dear && !is_large(node) && std::ranges::any_of(node->operands, is_large);
}

class Cutter {
 public:
  void add_step(const Pointer& step) {
    const Lazy operand(step->operands[0]);
    const Pointer& node = operand.node();
    if (!stored_.contains(node.get()) && homes_.contains(node.get())) store(node);
    if (!stored_.contains(node.get()) && (is_computed(node) || node->kind == Node::Kind::Constant)) {
      add_kernel({operand});
      stored_.insert(node.get());
    }
    finish();
    stages_.push_back({Stage::Kind::Start, {operand}, {Lazy(step)}});
    open_ = step;
  }

  std::vector<Stage> end_with(const std::vector<Lazy>& results) {
    add_kernel(results);
    finish();
    // Only now is it known what each kernel has to write.
    std::unordered_set<const Node*> written;
    for (Stage& stage : stages_) {
      if (stage.kind != Stage::Kind::Kernel) continue;
      for (const Pointer& node :
           nodes_of(stage.writes, [&](const Node& node) { return written.contains(&node); }))
        if (node->kind == Node::Kind::Input || node->kind == Node::Kind::Step || written.contains(node.get()))
          stage.reads.emplace_back(node);
      for (const Lazy& array : stage.writes) written.insert(array.node().get());
    }
    return std::move(stages_);
  }

 private:
  /// The open step is finished only for the work that needs it.
  void add_kernel(const std::vector<Lazy>& writes) {
    std::unordered_set<const Node*> waiting;
    std::vector<Lazy> totals;
    for (const Pointer& node : nodes_of(writes, [&](const Node& node) { return homes_.contains(&node); })) {
      if (homes_.contains(node.get())) continue;
      const auto waits = [&](const Pointer& operand) { return waiting.contains(operand.get()); };
      if (node == open_ || std::ranges::any_of(node->operands, waits))
        waiting.insert(node.get());
      else if (is_total(node))
        totals.emplace_back(node);
    }
    if (!waiting.empty()) {
      if (!totals.empty()) place(totals);
      for (const Lazy& total : totals) stored_.insert(total.node().get());
      finish();
    }
    place(writes);
  }

  void finish() {
    if (open_) stages_.push_back({Stage::Kind::Finish, {}, {Lazy(std::exchange(open_, nullptr))}});
  }

  /// Adds a kernel, and has earlier ones store what it should not compute again.
  void place(const std::vector<Lazy>& writes) {
    const std::size_t here = stages_.size();
    stages_.push_back({Stage::Kind::Kernel, {}, writes});
    const Nodes nodes = nodes_of(writes, [&](const Node& node) { return stored_.contains(&node); });
    std::unordered_set<const Node*> shared;
    for (const Lazy& array : writes) shared.insert(array.node().get());
    for (const Pointer& node : nodes)
      if (is_computed(node) && homes_.try_emplace(node.get(), here).first->second == here)
        for (const Pointer& operand : node->operands) shared.insert(operand.get());

    // For each cheap formula, the first stage whose arithmetic it repeats.
    std::unordered_map<const Node*, std::size_t> origins;
    const auto is_at_hand = [&](const Pointer& node) {
      return !is_computed(node) || stored_.contains(node.get()) || origins.contains(node.get());
    };
    for (const Pointer& node : nodes) {
      if (is_at_hand(node) || homes_.at(node.get()) == here) continue;
      const std::size_t home = homes_.at(node.get());
      std::size_t origin = node->operation.empty() || node->is_weak ? here : home;
      for (const Pointer& operand : node->operands)
        if (origins.contains(operand.get())) origin = std::min(origin, origins.at(operand.get()));
      // Formulas of several stages' formulas would grow with each stage.
      if (!node->is_dear && origin >= home && std::ranges::all_of(node->operands, is_at_hand))
        origins[node.get()] = origin;
      else if (shared.contains(node.get()))
        store(least_behind(node, is_at_hand));
    }
  }

  /// A formula that spreads a smaller array is not worth storing, but that array is.
  static Pointer least_behind(const Pointer& node, const auto& is_at_hand) {
    const auto lacking = std::ranges::find_if_not(node->operands, is_at_hand);
    const bool spreads = !node->is_dear && lacking != node->operands.end() &&
                         std::all_of(lacking + 1, node->operands.end(), is_at_hand) &&
                         entries_of((*lacking)->shape) < entries_of(node->shape);
    return spreads ? least_behind(*lacking, is_at_hand) : node;
  }

  void store(const Pointer& node) {
    stored_.insert(node.get());
    stages_[homes_.at(node.get())].writes.emplace_back(node);
  }

  std::vector<Stage> stages_;
  std::unordered_map<const Node*, std::size_t> homes_;  ///< the first stage that computes each
  std::unordered_set<const Node*> stored_;
  Pointer open_;  ///< the step that has started, but not finished
};

}  // namespace

std::vector<Stage> cut(const std::vector<Lazy>& results, const Nodes& steps) {
  Cutter cutter;
  for (const Pointer& step : steps) cutter.add_step(step);
  return cutter.end_with(results);
}

}  // namespace ricci::lazy
