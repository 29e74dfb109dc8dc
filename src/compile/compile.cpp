#include "compile/compile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "emit/emit.hpp"
#include "emit/spelling.hpp"
#include "graph/build.hpp"
#include "loops/lower.hpp"
#include "passes/passes.hpp"
#include "runtime/opencl_calls.hpp"
#include "schedule/text.hpp"
#include "schedule/tiling.hpp"
#include "support/fail.hpp"

namespace ricci::pipeline {
namespace {

struct Scheduled {
  schedule::Schedule schedule;
  schedule::Arrangement arrangement;
};

void park_less(Scheduled& scheduled, const Target& target) {
  const i64 excess = scheduled.arrangement.local_bytes - target.local_bytes;
  if (excess <= 0 || excess >= scheduled.schedule.parked_entries * size_of(Type::F64)) return;
  scheduled.schedule.parked_entries -= static_cast<int>(ceil_div(excess, size_of(Type::F64)));
  scheduled.arrangement = arrange(scheduled.schedule, target);
}

// Takes fewer elements at once until several blocks fit a multiprocessor, or at least one does.
std::optional<Scheduled> fit(const passes::Kernel& kernel, const Target& target,
                             const schedule::Recipe& recipe, std::uint64_t seed) {
  for (int most_elements = std::max(target.max_block_threads, 1);;) {
    Scheduled result;
    result.schedule = seed == 0 ? schedule::choose(kernel, target, recipe, most_elements)
                                : schedule::scramble(kernel, target, most_elements, seed);
    result.arrangement = arrange(result.schedule, target);
    // Fewer elements would lose the tensor cores, where less of a parked matrix only costs some loads.
    if (result.schedule.elements == schedule::elements_of_a_warp) park_less(result, target);
    const i64 bytes = result.arrangement.local_bytes;
    const bool can_shrink = target.is_gpu() && most_elements > 1;
    const bool is_one_tile =
        result.schedule.has_elements_in_tiles() && result.schedule.elements == target.atoms[0].rows;
    const bool is_roomy = is_one_tile || bytes <= target.local_bytes / 4 || !can_shrink ||
                          recipe.elements > 0 || result.schedule.buffers > 0 ||
                          result.schedule.elements == 1 || result.schedule.lanes <= target.warp_lanes;
    if (bytes <= target.local_bytes && is_roomy) return result;
    if (!can_shrink) return std::nullopt;
    most_elements = std::max(std::min(result.schedule.elements, most_elements) / 2, 1);
  }
}

bool has_room_for_operands(const loops::Function& function, const Target& target) {
  constexpr i64 word = 8;
  i64 bytes = std::ssize(function.operands) * word;
  for (const loops::Buffer& buffer : function.buffers)
    if (buffer.space == loops::Buffer::Space::Constant)
      bytes += round_up(buffer.count * size_of(buffer.type), word) - word;
  if (target.kind == Target::Kind::OpenCl)
    bytes += std::ranges::count_if(function.operands, runtime::has_start_in_buffer) * word;
  return !target.is_gpu() || bytes <= target.parameter_bytes;
}

// Halves a group, or has its only tensor go through a temporary where it was held in the block.
void lighten(std::vector<passes::Group>& groups, int number) {
  std::vector<graph::Tensor>& tensors = groups[number].tensors;
  if (tensors.size() == 1) {
    if (std::exchange(groups[number].may_store_last, false)) return;
    fail("the statement that computes '{}' uses too many arrays for one kernel: split it", tensors[0]->name);
  }
  passes::Group second{{tensors.begin() + std::ssize(tensors) / 2, tensors.end()}, groups[number].once};
  tensors.resize(tensors.size() / 2);
  groups.insert(groups.begin() + number + 1, std::move(second));
}

// Some scrambled schedules make do with little local memory, as those of large elements must.
Target with_scrambled_limits(Target target, std::uint64_t seed) {
  if (seed % 3 == 2) target.local_bytes = 256 << (seed % 7);
  return target;
}

// Adds launch number `k` to the result, unless it has too many operands.
bool add_launch(const passes::Kernel& kernel, std::size_t k, const schedule::Recipe& recipe,
                const Scheduled& scheduled, loops::Environment& environment, Compilation& result) {
  const std::string name = fmt::format("{}_kernel{}", emit::identifier(environment.signature.name), k);
  const std::size_t tables = environment.tables.size();
  auto [function, launch] = lower(name, scheduled.schedule, scheduled.arrangement, environment);
  if (!has_room_for_operands(function, environment.target)) {
    environment.tables.resize(tables);
    return false;
  }
  result.kernels.push_back({kernel, recipe, scheduled.schedule});
  result.functions.push_back(std::move(function));
  result.plan.launches.push_back(std::move(launch));
  return true;
}

Scheduled follow(const schedule::PinnedLaunch& pinned, const passes::Kernel& kernel, const Target& target) {
  const std::optional<Scheduled> fitted = fit(kernel, target, pinned.recipe, 0);
  Scheduled result{
      pinned.applied_to(fitted ? fitted->schedule : choose(kernel, target, pinned.recipe, 1), target)};
  result.arrangement = arrange(result.schedule, target);
  if (result.arrangement.local_bytes > target.local_bytes)
    pinned.refuse(fmt::format("it needs {} bytes of {} memory, and a block may have {}",
                              result.arrangement.local_bytes, target.is_gpu() ? "shared" : "scratch",
                              target.local_bytes));
  return result;
}

std::optional<database::Match> look_up(const graph::Program& program,
                                       const runtime::Specialisation& specialisation, const Target& target,
                                       const Options& options) {
  if (!options.leaves_choice_to_database() || !database::Database::is_switched_on()) return std::nullopt;
  return database::Database::from_environment().find(program, specialisation, target.name(), options.device);
}

// Recipes for another number of launches wait until the untuned plan has been split that far.
std::vector<schedule::Recipe> recipes_for(const std::vector<passes::Kernel>& launches, const Options& options,
                                          const std::optional<database::Match>& tuning) {
  const std::vector<schedule::Recipe> recipes = tuning ? tuning->recipes_for(launches) : options.recipes;
  if (recipes.size() == launches.size()) return recipes;
  return {launches.size(), options.recipe.value_or(schedule::Recipe{})};
}

// Returns the groups that overflow a block's resources, last first. If there is none, `result` is complete.
std::vector<int> generate(const passes::MemoryPlan& memory, loops::Environment environment,
                          const Options& options, Compilation& result) {
  std::vector<int> overflowing;

  const std::vector<schedule::Recipe> recipes = recipes_for(memory.kernels, options, result.tuning);
  for (std::size_t k = 0; k < memory.kernels.size(); ++k) {
    const auto add = [&](const schedule::Recipe& recipe) {
      const auto scheduled = fit(memory.kernels[k], environment.target, recipe,
                                 options.scramble == 0 ? 0 : options.scramble * 1000003 + k);
      return scheduled && add_launch(memory.kernels[k], k, recipe, *scheduled, environment, result);
    };
    const bool fits = add(recipes[k]) || (recipes[k] != schedule::Recipe{} && add({}));
    if (!fits && (overflowing.empty() || overflowing[0] != memory.origins[k]))
      overflowing.insert(overflowing.begin(), memory.origins[k]);
  }
  result.tables = std::move(environment.tables);
  return overflowing;
}

// The same by the user's schedules.
std::vector<int> generate_pinned(const passes::MemoryPlan& memory, const loops::Environment& start,
                                 const schedule::Pinned& pinned, Compilation& result) try {
  loops::Environment environment = start;
  if (const auto beyond = pinned.lower_bound(memory.kernels.size()); beyond != pinned.end())
    beyond->second.refuse(fmt::format("there is no launch {}: the kernel has {}, counted from 0",
                                      beyond->first, memory.kernels.size()));
  for (std::size_t k = 0; k < memory.kernels.size(); ++k) {
    const schedule::PinnedLaunch own = pinned.contains(k) ? pinned.at(k) : schedule::PinnedLaunch{};
    if (!add_launch(memory.kernels[k], k, own.recipe, follow(own, memory.kernels[k], environment.target),
                    environment, result))
      own.refuse(fmt::format("its arguments and tables take more than {} bytes",
                             environment.target.parameter_bytes));
  }
  result.tables = std::move(environment.tables);
  return {};
} catch (const Error&) {
  // They may be for the launches that there will be once the untuned plan fits.
  std::vector<int> overflowing = generate(memory, start, {}, result);
  if (overflowing.empty()) throw;
  return overflowing;
}

}  // namespace

std::string Compilation::schedule_text() const {
  std::string text = fmt::format("{}\n", schedule::schedule_heading);
  if (tuning)
    text += fmt::format("# Tuned, by {} entry for {}\n", tuning->is_shipped ? "the shipped" : "your",
                        tuning->entry.note);
  for (std::size_t k = 0; k < kernels.size(); ++k)
    text +=
        fmt::format("launch {}  # {}: {} bytes of local memory\n  recipe {}\n{}", k, functions[k].name,
                    functions[k].local_bytes, to_string(kernels[k].recipe), to_string(kernels[k].schedule));
  return text;
}

Compilation compile(graph::Program program, const runtime::Signature& signature,
                    const runtime::Specialisation& specialisation, const Target& target,
                    const Options& options) {
  const std::optional<database::Match> tuning = look_up(program, specialisation, target, options);
  passes::pad_triangles(program);
  passes::order_scatters(program, target);
  const passes::Purposes purposes = passes::split_reductions(program, target);
  passes::inline_maps(program, purposes, target);
  passes::resize_elements(program);
  passes::hoist_invariants(program, target);
  passes::repack_coefficients(program, target);
  passes::separate_outputs(program);
  passes::tile_permutations(program);
  // Schedules are printed without a device, and so for a plan with no library call.
  Target present = target;
  if (options.pinned) present.has_blas = nullptr;
  const passes::LibraryCalls calls = passes::split_large_contractions(program, specialisation, present);
  std::vector<passes::Group> groups = passes::partition(program, calls);

  const Target limits = with_scrambled_limits(target, options.scramble);
  while (true) {
    Compilation result{.program = program, .tuning = tuning, .is_pinned = options.pinned.has_value()};
    const passes::MemoryPlan memory = plan_memory(program, groups, specialisation);
    const loops::Environment environment{signature, specialisation, limits};
    const std::vector<int> overflowing = options.pinned
                                             ? generate_pinned(memory, environment, *options.pinned, result)
                                             : generate(memory, environment, options, result);
    for (const int group : overflowing) lighten(groups, group);
    if (!overflowing.empty()) continue;

    if (tuning && tuning->recipes_for(memory.kernels).size() != memory.kernels.size()) {
      database::warn_of_ignoring(
          tuning->entry.key,
          "it is for another number of launches, as when tuned by another release or with a BLAS");
      result.tuning.reset();
    }

    result.plan.contract = program.contract;
    if (target.kind != Target::Kind::Sim) result.plan.source = emit::print(result.functions, target);
    for (const graph::Expr bytes : memory.temporary_bytes)
      result.plan.temporary_bytes.push_back(formula_of(bytes));
    for (const passes::LibraryCall& call : memory.library_calls)
      result.plan.library_calls.push_back(call.for_plan(result.tables));
    for (const graph::Tensor table : result.tables)
      result.plan.tables.push_back({table->type, volume(*program.graph, table->shape)->value.bits});
    return result;
  }
}

}  // namespace ricci::pipeline
