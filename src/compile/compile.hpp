#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "database/database.hpp"
#include "graph/program.hpp"
#include "graph/reference.hpp"
#include "loops/ir.hpp"
#include "runtime/plan.hpp"
#include "schedule/pinned.hpp"
#include "target/target.hpp"

namespace ricci::pipeline {

struct Options {
  /// Unless 0, seeds arbitrary but legal choices in place of the good ones, to test that every schedule is
  /// right.
  std::uint64_t scramble = 0;
  /// One for each launch of the untuned plan, or else one for all. With neither, the tuning database gives
  /// them. Where a recipe's schedule does not fit a block, the untuned one stands in.
  std::vector<schedule::Recipe> recipes;
  std::optional<schedule::Recipe> recipe;
  /// The user's own schedules, in place of all the above.
  std::optional<schedule::Pinned> pinned;
  /// Whose entries of the database to use.
  database::DeviceName device;

  bool leaves_choice_to_database() const { return scramble == 0 && recipes.empty() && !recipe && !pinned; }
};

/// What one generated function computes, and how.
struct ScheduledKernel {
  passes::Kernel kernel;
  schedule::Recipe recipe;
  schedule::Schedule schedule;
};

struct Compilation {
  runtime::Plan plan;
  std::vector<loops::Function> functions;  ///< what Plan::source prints, and `sim` runs
  std::vector<ScheduledKernel> kernels;    ///< one for each function
  graph::Program program;                  ///< after the graph's passes

  std::vector<graph::Tensor> tables;      ///< one for each of Plan::tables
  std::optional<database::Match> tuning;  ///< the entry that gave the recipes, if one did
  bool is_pinned = false;

  /// A file that pins these very schedules.
  std::string schedule_text() const;

  /// The contents of Plan::tables, from a packed host array for each `const` parameter (null for the others).
  std::vector<graph::Bytes> evaluate_tables(std::span<const void* const> parameters) const {
    return graph::evaluate(tables, {}, parameters).values;
  }
};

/// The whole pipeline after the front end, for any target but `reference`.
Compilation compile(graph::Program program, const runtime::Signature& signature,
                    const runtime::Specialisation& specialisation, const Target& target,
                    const Options& options = {});

}  // namespace ricci::pipeline
