// Compiles, checks and times candidates. Trial number t tries candidate number t of every launch at once.
#pragma once

#include <chrono>
#include <map>

#include "tune/checker.hpp"
#include "tune/trial.hpp"

namespace ricci::tune {

using Recipes = std::vector<schedule::Recipe>;

class Search {
 public:
  /// `request` is complete for compiling. The budget runs from now.
  Search(const Subject& subject, const runtime::Request& request, Device device, const TuneOptions& options);

  const graph::Program& program() const { return program_; }
  const std::vector<passes::Kernel>& launches() const { return launches_; }

  /// Tries `incumbents` first, if there are any, so that a short search loses nothing that is known. Fills in
  /// all of the report but its key, and returns the winners; none if it ended before any could be compared.
  std::optional<Recipes> run(const Recipes& incumbents, TuneReport& report);

 private:
  using Candidate = TuneReport::Candidate;

  void enumerate(const Recipes& incumbents);
  pipeline::Compilation compile(const Recipes& recipes) const;
  void build_in_parallel(std::size_t first, std::size_t end);
  void build(std::size_t trial);
  void prune_repeats(std::size_t trial, const pipeline::Compilation& compilation);
  void note_resources(std::size_t trial, const runtime::Plan& plan);
  void calibrate();
  void measure(std::size_t trial);
  Recipes hold_finals();

  /// The launches whose candidate in this trial has no outcome yet.
  std::vector<std::size_t> open_launches(std::size_t trial) const;
  void reject(std::size_t trial, Candidate::Outcome outcome, const std::string& detail);
  /// The trials that were timed for this launch, the fastest first.
  std::vector<std::size_t> ranking(std::size_t launch) const;
  double share_of_budget() const;
  void report_progress();

  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  const Subject& subject_;
  const runtime::Request& request_;
  const Device device_;
  const TuneOptions& options_;
  const runtime::Specialisation specialisation_;
  const graph::Program program_;
  const pipeline::Compilation untuned_;
  std::vector<passes::Kernel> launches_;

  std::vector<Recipes> recipes_;             ///< for each launch
  std::vector<TuneReport::Launch> records_;  ///< for each launch
  std::vector<std::unique_ptr<Trial>> trials_;
  std::mutex mutex_;
  std::map<std::string, std::string> recipe_of_source_;

  std::optional<Problem> problem_;
  std::optional<Checker> checker_;
  std::vector<int> repeats_;

  TuneProgress progress_;
  std::atomic<int> steps_done_ = 0;  ///< two for each trial
  std::atomic<bool> is_stopped_ = false;
};

}  // namespace ricci::tune
