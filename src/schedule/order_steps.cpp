#include <algorithm>
#include <limits>
#include <set>

#include "schedule/arrangement.hpp"
#include "schedule/axis_roles.hpp"

namespace ricci::schedule {
namespace {

// Whether the layouts give the same jobs to the same axes, counting from the last.
bool lie_alike(const Task& a, const Task& b) {
  const auto spread = [](const Task& task) {
    std::vector<Digit> digits = task.layout.digits;
    std::erase_if(digits, [](const Digit& digit) { return digit.place == Place::Register; });
    for (Digit& digit : digits)
      digit.axis = digit.axis == element_axis ? 0 : digit.axis - static_cast<int>(task.tensor->domain.size());
    return digits;
  };
  return share_loops(a.layout, b.layout) && spread(a) == spread(b);
}

class Orderer {
 public:
  Orderer(const Schedule& schedule, const Target& target)
      : kernel_(schedule.kernel),
        separates_results_(schedule.depth_first),
        keeps_phases_apart_(std::ranges::any_of(schedule.stages, &Stage::uses_mma)) {
    for (const Stage& stage : schedule.stages) {
      Task task(stage, kernel_, target);
      std::map<std::size_t, bool> operands;
      for (const LocalRead& read : task.local_reads) {
        const auto producer = std::ranges::find(tasks_, read.read->tensor, &Task::tensor);
        if (!producer->fetches_ahead)
          operands[producer - tasks_.begin()] |= !task.is_aligned(read, producer->layout);
      }
      tasks_.push_back(std::move(task));
      operands_.push_back(std::move(operands));
    }
    phases_.resize(tasks_.size());
  }

  /// Each conversion starts a new phase. Tasks of one phase need no barrier between them.
  void assign_earliest_phases() {
    for (std::size_t t = 0; t < tasks_.size(); ++t)
      for (const auto& [operand, converted] : operands_[t])
        phases_[t] = std::max(phases_[t], phases_[operand] + (converted ? 1 : 0));
  }

  /// These contractions wait for the step that reads them.
  void delay(const std::function<bool(const Task&)>& is_delayed) {
    std::vector<int> latest(tasks_.size(), never);
    for (std::size_t t = tasks_.size(); t-- > 0;) {
      if (is_delayed(tasks_[t]) && latest[t] != never) phases_[t] = latest[t];
      for (const auto& [operand, converted] : operands_[t])
        latest[operand] = std::min(latest[operand], phases_[t] - (converted ? 1 : 0));
    }
  }

  /// The kernel's own order finishes one chain of tensors before it starts the next, which holds the least
  /// memory.
  void follow_kernel_order() {
    keeps_phases_apart_ = false;
    for (std::size_t t = 0; t < tasks_.size(); ++t) {
      // Transforms of the same data share their work, and so stay together.
      const bool may_have_twin = is_transform(tasks_[t].tensor);
      const auto is_twin = [&](std::size_t u) {
        return tasks_[u].tensor->shape == tasks_[t].tensor->shape && !operands_[t].empty() &&
               operands_[u] == operands_[t];
      };
      std::size_t first = may_have_twin ? 0 : t;
      while (first < t && !is_twin(first)) ++first;
      phases_[t] = static_cast<int>(first);
    }
  }

  std::vector<Step> steps() {
    for (std::size_t t = 0; t < tasks_.size(); ++t)
      if (kernel_.stored_last.contains(tasks_[t].tensor)) phases_[t] = never;
    std::set<std::size_t> waiting;
    for (std::size_t t = 0; t < tasks_.size(); ++t)
      if (tasks_[t].fetches_ahead)
        steps_.push_back({{{tasks_[t]}}});
      else
        waiting.insert(t);
    while (!waiting.empty()) {
      const auto urgency = [&](std::size_t t) {
        const bool is_blocked =
            std::ranges::any_of(operands_[t], [&](auto operand) { return waiting.contains(operand.first); });
        return std::tuple(is_blocked, phases_[t], !joins_step(t));
      };
      const std::size_t next = std::ranges::min(waiting, {}, urgency);
      append(next);
      waiting.erase(next);
    }
    return std::move(steps_);
  }

 private:
  static constexpr int never = std::numeric_limits<int>::max();

  bool joins_step(std::size_t t) const {
    if (in_step_.empty() || !lie_alike(tasks_[t], tasks_[in_step_[0]])) return false;
    if ((phases_[t] == never) != (phases_[in_step_[0]] == never)) return false;
    if (keeps_phases_apart_ && phases_[t] != phases_[in_step_[0]]) return false;
    if (separates_results_ && kernel_.destinations.contains(tasks_[in_step_.back()].tensor)) return false;
    return std::ranges::none_of(operands_[t], [&](auto operand) {
      return operand.second && std::ranges::count(in_step_, operand.first) > 0;
    });
  }

  static bool joins_wave(const Task& task, const std::vector<Task>& wave) {
    if (task.layout != wave[0].layout || task.tensor->domain != wave[0].tensor->domain || task.uses_mma ||
        wave[0].uses_mma)
      return false;
    return std::ranges::all_of(task.local_reads, [&](const LocalRead& local) {
      return std::ranges::count(wave, local.read->tensor, &Task::tensor) == 0 ||
             (passes::is_pointwise(local.read, task.tensor) && !task.expanded->body->reduces);
    });
  }

  void append(std::size_t t) {
    if (!joins_step(t)) {
      steps_.emplace_back();
      in_step_.clear();
    }
    auto& waves = steps_.back().waves;
    if (waves.empty() || !joins_wave(tasks_[t], waves.back())) waves.emplace_back();
    waves.back().push_back(tasks_[t]);
    in_step_.push_back(t);
  }

  const passes::Kernel& kernel_;
  bool separates_results_;
  bool keeps_phases_apart_;
  std::vector<Task> tasks_;
  std::vector<std::map<std::size_t, bool>>
      operands_;  ///< for each task, its operands and whether they are converted
  std::vector<int> phases_;
  std::vector<Step> steps_;
  std::vector<std::size_t> in_step_;
};

}  // namespace

std::vector<Step> order_steps(const Schedule& schedule, const Target& target, bool depth_first) {
  Orderer orderer(schedule, target);
  orderer.assign_earliest_phases();
  // On a CPU a loop nest ends a value's life in registers, and tiles give a lane too many values to hold.
  orderer.delay(
      [&](const Task& task) { return target.is_gpu() ? task.uses_mma : is_reduction(task.tensor); });
  if (depth_first) orderer.follow_kernel_order();
  return orderer.steps();
}

}  // namespace ricci::schedule
