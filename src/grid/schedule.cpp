#include "ricci/grid/schedule.hpp"

#include <deque>
#include <set>

#include "grid/fetch.hpp"
#include "grid/task.hpp"
#include "ricci/memory.hpp"
#include "support/fail.hpp"
#include "support/lists.hpp"
#include "support/scalar.hpp"

namespace ricci::grid {
namespace {

/// A need of the patches of a level.
struct Demand {
  Demand(const Need& its_need, const Level& its_level)
      : need(its_need), level(need.whole ? need.variable.level() : its_level) {}

  /// The variable's own patches meet it.
  bool is_free() const { return !need.whole && level == need.variable.level() && need.ghosts == Triple(); }
  bool covers(const Demand& other) const {
    return need.variable == other.need.variable && need.whole == other.need.whole && level == other.level &&
           std::ranges::equal(need.ghosts, other.need.ghosts, std::greater_equal());
  }

  Need need;
  Level level;
};

/// The cells for one call of a task's function.
struct Call {
  Box cells, block;
};

/// Fetches, and the task that waits for them, if there is one.
struct Step {
  std::vector<const Fetch*> fetches;
  const Task* task = nullptr;
  std::vector<Call> early, late;  ///< while the messages fly, and after
  std::vector<Array> identities;  ///< of the task's totals
};

Array identity_of(const Total& total) {
  constexpr std::array operations{Op::Add, Op::Mul, Op::Min, Op::Max};
  const Type type = total.values.type();
  i64 entry = 0;
  store_scalar(&entry, 0, type, ricci::identity_of(operations.at(static_cast<int>(total.reduction)), type));
  return {total.values.device(), View(&entry, type, {}).broadcast(total.values.shape())};
}

void order_calls(Step& step, const std::vector<Need>& awaited) {
  const Task& task = *step.task;
  for (const Box& block : task.level.tiling().blocks) {
    std::vector<Box> early, late;
    for (const Tiling::Overlap& patch : task.level.tiling().overlaps(block)) {
      const auto waits = [&](const Need& need) { return is_remote(need, task.level, patch.cells); };
      (std::ranges::any_of(awaited, waits) ? late : early).push_back(patch.cells);
    }
    for (const auto& [boxes, calls] : {std::pair(&early, &step.early), std::pair(&late, &step.late)})
      for (const Box& cells : task.joins_patches ? joined(*boxes) : *boxes) calls->push_back({cells, block});
  }
}

/// Adds what a phase writes to what has been computed.
void account_for(const Phase& phase, std::set<Variable>& computed) {
  for (const Task& task : phase.tasks) {
    for (const Variable& variable : read_by(task))
      if (!computed.contains(variable))
        fail("task '{}' of phase '{}' reads '{}', which nothing has computed", task.name, phase.name,
             variable.name());
    computed.insert(task.computes.begin(), task.computes.end());
  }
}

Communicator communicator_of(const std::vector<Phase>& phases) {
  for (const Phase& phase : phases)
    if (!phase.tasks.empty()) return phase.tasks[0].level.communicator();
  fail("a schedule must have a task");
}

}  // namespace

class Schedule::Plan {
 public:
  Plan(Device device, std::vector<Phase> phases)
      : communicator_(communicator_of(phases)), device_(device), phases_(std::move(phases)) {
    communicator_.together([&] {
      allocate();
      const std::vector<Demand> constants = demands_on_constants();
      for (const Phase& phase : phases_) {
        const auto [entry, is_new] = steps_.try_emplace(phase.name);
        if (!is_new) fail("two phases are named '{}'", phase.name);
        const bool is_first = &phase == phases_.data();
        std::vector<Demand> met = is_first ? std::vector<Demand>() : constants;
        for (const Task& task : phase.tasks) entry->second.push_back(step_for(task, met));
        if (!is_first) continue;
        for (Step& last = entry->second.emplace_back(); const Demand& demand : constants)
          meet(demand, met, last);
      }
    });
  }

  void run(std::string_view name, const Stream& stream) {
    communicator_.together([&] {
      const auto phase = std::ranges::find(phases_, name, &Phase::name);
      if (phase == phases_.end()) fail("the schedule has no phase '{}'", name);
      if (stream.device() != device_)
        fail("the schedule is on {}, but the stream is on {}", device_.target(), stream.device().target());
      std::set<Variable> computed = computed_;
      account_for(*phase, computed);
      for (const Step& step : steps_.at(phase->name)) run(step, stream);
      computed_ = std::move(computed);
    });
  }

  View values(const Variable& variable, const Box& cells) const {
    if (!computed_.contains(variable)) fail("nothing has computed '{}'", variable.name());
    const Store& store = stores_.at(variable);
    return store.view(store.home_of(cells), cells).read_only();
  }

 private:
  void allocate() {
    for (std::set<Variable> computed; const Phase& phase : phases_) {
      account_for(phase, computed);
      for (const Task& task : phase.tasks) {
        require_valid(task, communicator_, device_);
        for (const Variable& variable : task.computes) stores_.try_emplace(variable, variable);
        for (const Need& need : task.needs)
          for (const Box& core : cores_of(need, task.level))
            stores_.at(need.variable).reserve(core, need.ghosts);
      }
    }
    for (auto& [variable, store] : stores_) store.allocate(device_);
  }

  /// Those of the later phases, on what none of them writes.
  std::vector<Demand> demands_on_constants() const {
    std::vector<Demand> demands;
    std::vector<Variable> written;
    for (const Phase& phase : std::span(phases_).subspan(1))
      for (const Task& task : phase.tasks) {
        written = ricci::joined(written, written_by(task));
        for (const Need& need : task.needs) demands.emplace_back(need, task.level);
      }
    std::erase_if(demands, [&](const Demand& demand) { return has(written, demand.need.variable); });
    return demands;
  }

  /// Gives the step a fetch, unless what has been `met` is enough. Declarations alone decide that, so all
  /// ranks agree.
  bool meet(const Demand& demand, std::vector<Demand>& met, Step& step) {
    if (demand.is_free() || std::ranges::any_of(met, [&](const Demand& old) { return old.covers(demand); }))
      return false;
    met.push_back(demand);
    auto known = std::ranges::find_if(fetches_, [&](const auto& fetch) {
      return fetch.first.covers(demand) && demand.covers(fetch.first);
    });
    if (const Need& need = demand.need; known == fetches_.end())
      known = fetches_.emplace(known, demand,
                               Fetch(stores_.at(need.variable), cores_of(need, demand.level), need.ghosts));
    step.fetches.push_back(&known->second);
    return true;
  }

  Step step_for(const Task& task, std::vector<Demand>& met) {
    Step step{.task = &task};
    std::vector<Need> awaited;
    for (const Need& need : task.needs)
      if (meet({need, task.level}, met, step)) awaited.push_back(need);
    order_calls(step, awaited);
    for (const Total& total : task.reduces) step.identities.push_back(identity_of(total));
    std::erase_if(met, [&](const Demand& old) { return has(written_by(task), old.need.variable); });
    return step;
  }

  Patch patch_for(const Task& task, const Call& call, const Stream& stream) const {
    std::vector<Patch::Part> parts;
    for (const Need& need : task.needs) {
      const Store& store = stores_.at(need.variable);
      const Store::Room& room = store.room_for(core_of(need, task.level, call.block), need.ghosts);
      const Box cells = core_of(need, task.level, call.cells).grown(need.ghosts);
      parts.push_back({need.variable, cells, store.view(room, cells).read_only()});
    }
    for (const Variable& variable : written_by(task)) {
      const Store& store = stores_.at(variable);
      parts.push_back({variable, call.cells, store.view(store.home_of(call.block), call.cells)});
    }
    return {call.cells, stream, std::move(parts)};
  }

  void run(const Step& step, const Stream& stream) const {
    const Task* const task = step.task;
    for (const Fetch* fetch : step.fetches) fetch->start(stream);
    for (std::size_t k = 0; k < step.identities.size(); ++k)
      deep_copy(task->reduces[k].values, step.identities[k], stream);
    for (const Call& call : step.early) task->function(patch_for(*task, call, stream));
    for (const Fetch* fetch : step.fetches) fetch->finish(stream);
    for (const Call& call : step.late) task->function(patch_for(*task, call, stream));
    if (task == nullptr) return;
    for (const auto& [values, reduction] : task->reduces) communicator_.all_reduce(values, reduction, stream);
  }

  Communicator communicator_;
  Device device_;
  std::vector<Phase> phases_;
  std::map<Variable, Store> stores_;
  std::deque<std::pair<Demand, Fetch>> fetches_;
  std::map<std::string, std::vector<Step>> steps_;  ///< by phase
  std::set<Variable> computed_;                     ///< by the phases that have been run or recorded
};

Schedule::Schedule(Device device, std::vector<Phase> phases)
    : plan_(std::make_shared<Plan>(device, std::move(phases))) {}

void Schedule::run(std::string_view phase, const Stream& stream) const { plan_->run(phase, stream); }

View Schedule::values(const Variable& variable, const Box& cells) const {
  return plan_->values(variable, cells);
}

}  // namespace ricci::grid
