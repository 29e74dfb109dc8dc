#include "tune/search.hpp"

#include <omp.h>

#include <cmath>
#include <future>

#include "emit/emit.hpp"
#include "runtime/resources.hpp"
#include "schedule/text.hpp"
#include "support/fail.hpp"
#include "tune/finals.hpp"

namespace ricci::tune {
namespace {

using Outcome = TuneReport::Candidate::Outcome;

// Shares of the budget, after which no compilation and no measurement begins.
constexpr double last_build = 0.75;
constexpr double last_measurement = 0.9;

constexpr double seconds_of_a_sample = 2e-3;
constexpr double most_repeats = 200;
constexpr int most_samples = 3;
constexpr int harmless_spill_bytes = 512;
constexpr std::size_t most_challengers = 4;
constexpr int fewest_rounds = 5;
constexpr int most_rounds = 15;

}  // namespace

Search::Search(const Subject& subject, const runtime::Request& request, Device device,
               const TuneOptions& options)
    : subject_(subject),
      request_(request),
      device_(device),
      options_(options),
      specialisation_(request.specialisation()),
      program_(subject.elaborate(specialisation_)),
      untuned_(compile({})) {
  for (const pipeline::ScheduledKernel& scheduled : untuned_.kernels) launches_.push_back(scheduled.kernel);
}

std::optional<Recipes> Search::run(const Recipes& incumbents, TuneReport& report) {
  enumerate(incumbents);
  problem_.emplace(request_, program_, sizes_to_time(request_, untuned_.plan, device_), device_);
  for (std::size_t size = 0; size < problem_->sizes().size(); ++size)
    report.sizes.emplace_back(request_.signature->sizes[size].name, problem_->sizes()[size]);
  // An entry that rests on no timing could replace one that does.
  const auto can_be_timed = [&](const runtime::Launch& launch) {
    return !launch.once && launch.blocks.evaluate(problem_->sizes()) > 0;
  };
  if (std::ranges::none_of(untuned_.plan.launches, can_be_timed)) return std::nullopt;
  prune_repeats(0, untuned_);

  // Nothing is timed while compilers run. Waves keep every core busy, and still give results early.
  const std::size_t wave = 2 * static_cast<std::size_t>(omp_get_num_procs());
  for (std::size_t first = 0; first < trials_.size() && !is_stopped_; first += wave) {
    const std::size_t end = std::min(first + wave, trials_.size());
    build_in_parallel(first, end);
    for (std::size_t trial = first; trial < end && !is_stopped_; ++trial) {
      if (trial == 0) calibrate();
      if (trials_[trial] && (trial == 0 || share_of_budget() < last_measurement)) measure(trial);
      ++steps_done_;
      report_progress();
    }
  }

  std::optional<Recipes> winners;
  if (checker_) {
    winners = hold_finals();
    report.unchecked = checker_->unchecked();
    const bool is_cut_short = is_stopped_ || share_of_budget() >= last_build;
    if (is_cut_short && progress_.timed <= 1) winners.reset();
  }
  for (const TuneReport::Launch& launch : records_) {
    report.seconds += launch.seconds;
    report.untuned_seconds += launch.untuned_seconds;
  }
  report.launches = records_;
  return winners;
}

void Search::enumerate(const Recipes& incumbents) {
  std::size_t most = 1;
  for (std::size_t launch = 0; launch < launches_.size(); ++launch) {
    Recipes& recipes = recipes_.emplace_back(1);
    if (!launches_[launch].once) recipes = subject_.candidates(launches_[launch], device_.backend().target());
    if (!incumbents.empty() && incumbents[launch] != recipes[0]) {
      std::erase(recipes, incumbents[launch]);
      recipes.insert(recipes.begin() + 1, incumbents[launch]);
    }
    records_.push_back({untuned_.functions[launch].name, to_string(recipes[0])});
    for (const schedule::Recipe& recipe : recipes) records_.back().candidates.push_back({to_string(recipe)});
    most = std::max(most, recipes.size());
  }
  trials_.resize(most);
}

pipeline::Compilation Search::compile(const Recipes& recipes) const {
  return pipeline::compile(subject_.elaborate(specialisation_), *request_.signature, specialisation_,
                           device_.backend().target(), {.recipes = recipes, .recipe = schedule::Recipe{}});
}

void Search::build_in_parallel(std::size_t first, std::size_t end) {
  std::atomic<std::size_t> next = first;
  const auto work = [&] {
    for (std::size_t trial = next++; trial < end && !is_stopped_; trial = next++, ++steps_done_)
      if (trial == 0 || share_of_budget() < last_build) build(trial);
  };
  std::vector<std::future<void>> workers(std::min<std::size_t>(omp_get_num_procs(), end - first));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
  for (std::future<void>& worker : workers) {
    while (worker.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) report_progress();
    worker.get();
  }
  report_progress();
  // Ctrl-C reaches the compilers too, and is no fault of their candidates.
  for (TuneReport::Launch& launch : records_)
    for (std::size_t trial = first; is_stopped_ && trial < std::min(end, launch.candidates.size()); ++trial)
      if (Candidate& candidate = launch.candidates[trial]; candidate.outcome == Outcome::Failed)
        candidate = {candidate.recipe};
}

void Search::build(std::size_t trial) try {
  Recipes recipes;
  for (const Recipes& list : recipes_) recipes.push_back(list[trial < list.size() ? trial : 0]);
  pipeline::Compilation compilation = compile(recipes);
  if (trial > 0) prune_repeats(trial, compilation);
  if (trial > 0 && open_launches(trial).empty()) return;
  note_resources(trial, compilation.plan);
  auto built = std::make_unique<Trial>(*request_.signature, subject_.load(std::move(compilation)));
  built->load_on(device_);
  trials_[trial] = std::move(built);
} catch (const std::exception& error) {
  reject(trial, Outcome::Failed, error.what());
}

void Search::prune_repeats(std::size_t trial, const pipeline::Compilation& compilation) {
  ensure(compilation.kernels.size() == launches_.size(), "a recipe changed the number of launches");
  // `sim` runs what CUDA would.
  const Target& target = device_.backend().target();
  const Target printed = target.kind == Target::Kind::Sim ? Target::parse("cuda") : target;
  for (const std::size_t launch : open_launches(trial)) {
    Candidate& candidate = records_[launch].candidates[trial];
    const runtime::Launch& planned = compilation.plan.launches[launch];
    const std::string source = fmt::format("{} {}\n{}", planned.threads, planned.local_bytes,
                                           emit::print({compilation.functions[launch]}, printed));
    const std::lock_guard lock(mutex_);
    const auto [earlier, is_new] = recipe_of_source_.emplace(source, candidate.recipe);
    if (compilation.kernels[launch].recipe != recipes_[launch][trial])
      candidate.outcome = Outcome::TooLarge;
    else if (!is_new)
      candidate = {candidate.recipe, Outcome::Duplicate, earlier->second};
  }
}

void Search::note_resources(std::size_t trial, const runtime::Plan& plan) {
  const Target& target = device_.backend().target();
  if (!runtime::ResourceReport::exists_for(target) || plan.launches.empty()) return;
  const runtime::ResourceReport report(plan.source, target);
  for (const std::size_t launch : open_launches(trial)) {
    Candidate& candidate = records_[launch].candidates[trial];
    const runtime::Resources resources = report.of(records_[launch].name);
    candidate.registers = resources.registers;
    candidate.spill_bytes = resources.spill_bytes;
  }
}

void Search::calibrate() {
  if (!trials_[0]) fail("{}", records_.at(0).candidates[0].detail);
  checker_.emplace(subject_, request_, program_, *problem_, *trials_[0]);
  const auto call = problem_->prepare(*trials_[0]);
  problem_->run(*call);
  for (const double seconds : trials_[0]->time(*problem_, *call, std::vector(launches_.size(), 1)))
    repeats_.push_back(static_cast<int>(std::min(std::ceil(seconds_of_a_sample / seconds), most_repeats)));
}

void Search::measure(std::size_t trial) try {
  for (const std::size_t launch : open_launches(trial)) {
    std::vector<Candidate>& candidates = records_[launch].candidates;
    if (candidates[trial].spill_bytes > harmless_spill_bytes + 2 * candidates[0].spill_bytes)
      candidates[trial].outcome = Outcome::Spills;
  }
  const std::vector<std::size_t> open = open_launches(trial);
  if (open.empty()) return;
  const auto call = problem_->prepare(*trials_[trial]);
  if (trial == 0) problem_->run(*call);
  if (const std::string fault = trial == 0 ? "" : checker_->fault_of(*trials_[trial], *call); !fault.empty())
    return reject(trial, Outcome::Wrong, fault);

  Seconds least(launches_.size(), HUGE_VAL);
  const auto is_promising = [&](std::size_t launch) {
    return trial == 0 || least[launch] < 2 * records_[launch].candidates[0].seconds;
  };
  for (int sample = 0; sample == 0 || (sample < most_samples && std::ranges::any_of(open, is_promising));
       ++sample)
    std::ranges::transform(least, trials_[trial]->time(*problem_, *call, repeats_), least.begin(),
                           std::ranges::min);
  for (const std::size_t launch : open) {
    records_[launch].candidates[trial].outcome = Outcome::Timed;
    records_[launch].candidates[trial].seconds = least[launch];
  }

  double untuned = 0, best = 0;
  for (std::size_t launch = 0; launch < launches_.size(); ++launch) {
    untuned += records_[launch].candidates[0].seconds;
    best += records_[launch].candidates[ranking(launch)[0]].seconds;
  }
  progress_.speedup = best > 0 ? untuned / best : 1;
  ++progress_.timed;
} catch (const std::exception& error) {
  if (trial == 0) throw;
  reject(trial, Outcome::Failed, error.what());
  try {
    device_.wait();
  } catch (const Error&) {
    std::string recipes;
    for (const TuneReport::Launch& launch : records_)
      if (trial < launch.candidates.size()) recipes += fmt::format(" '{}'", launch.candidates[trial].recipe);
    bug(fmt::format("the device is lost after trying{}: {}", recipes, error.what()));
  }
}

Recipes Search::hold_finals() {
  std::vector<std::vector<std::size_t>> finalists(launches_.size(), {0});
  std::map<std::size_t, std::unique_ptr<runtime::PreparedCall>> calls;
  for (std::size_t launch = 0; launch < launches_.size(); ++launch) {
    for (const std::size_t trial : ranking(launch))
      if (trial != 0 && finalists[launch].size() <= most_challengers) finalists[launch].push_back(trial);
    for (const std::size_t trial : finalists[launch])
      if (!calls.contains(trial)) problem_->run(*(calls[trial] = problem_->prepare(*trials_[trial])));
  }

  std::map<std::size_t, std::vector<Seconds>> samples;
  for (int round = 0; round < fewest_rounds || (round < most_rounds && share_of_budget() < 1 && !is_stopped_);
       ++round) {
    for (const auto& [trial, call] : calls)
      samples[trial].push_back(trials_[trial]->time(*problem_, *call, repeats_));
    report_progress();
  }

  Recipes winners;
  for (std::size_t launch = 0; launch < launches_.size(); ++launch) {
    std::vector<Samples> times;
    for (const std::size_t trial : finalists[launch]) {
      times.emplace_back();
      for (const Seconds& round : samples[trial]) times.back().push_back(round[launch]);
    }
    const std::size_t winner = winner_among(times);
    winners.push_back(recipes_[launch][finalists[launch][winner]]);
    records_[launch].recipe = to_string(winners.back());
    records_[launch].seconds = median(times[winner]);
    records_[launch].untuned_seconds = median(times[0]);
  }
  return winners;
}

std::vector<std::size_t> Search::open_launches(std::size_t trial) const {
  std::vector<std::size_t> open;
  for (std::size_t launch = 0; launch < records_.size(); ++launch)
    if (const auto& all = records_[launch].candidates;
        trial < all.size() && all[trial].outcome == Outcome::Untried)
      open.push_back(launch);
  return open;
}

void Search::reject(std::size_t trial, Outcome outcome, const std::string& detail) {
  for (const std::size_t launch : open_launches(trial)) {
    records_[launch].candidates[trial].outcome = outcome;
    records_[launch].candidates[trial].detail = detail;
  }
}

std::vector<std::size_t> Search::ranking(std::size_t launch) const {
  const std::vector<Candidate>& candidates = records_[launch].candidates;
  std::vector<std::size_t> trials;
  for (std::size_t trial = 0; trial < candidates.size(); ++trial)
    if (candidates[trial].outcome == Outcome::Timed) trials.push_back(trial);
  std::ranges::sort(trials, {}, [&](std::size_t trial) { return candidates[trial].seconds; });
  return trials;
}

double Search::share_of_budget() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count() /
         options_.budget_seconds;
}

void Search::report_progress() {
  const double share_of_steps = steps_done_ / (2.0 * static_cast<double>(trials_.size()));
  progress_.fraction = std::min(std::max(share_of_steps, share_of_budget()), 1.0);
  if (options_.progress && !options_.progress(progress_)) is_stopped_ = true;
}

}  // namespace ricci::tune
