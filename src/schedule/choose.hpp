// The styles that turn a recipe into a schedule, and what they share.
#pragma once

#include "schedule/axis_roles.hpp"
#include "schedule/schedule.hpp"
#include "support/lists.hpp"

namespace ricci::schedule {

Schedule choose_for_gpu(const passes::Kernel& kernel, const Target& target, const Recipe& recipe,
                        int most_elements);
Schedule choose_for_cpu(const passes::Kernel& kernel, const Target& target, const Recipe& recipe);

/// The styles of a GPU, for a kernel that has its copies already.
Schedule in_lines(const passes::Kernel& kernel, const Target& target, const Recipe& recipe,
                  int most_elements);
Schedule in_tiles(const passes::Kernel& kernel, const Target& target, const Recipe& recipe,
                  int most_elements);

/// Whether it is a contraction whose coefficients, and not its data, vary along the last axis.
bool is_dense_product(Tensor tensor, const AxisRoles& roles);
Schedule in_register_blocks(const passes::Kernel& kernel, const Target& target, const Recipe& recipe);

/// How many blocks fit a multiprocessor if each thread has so many registers.
int blocks_with_registers(int registers, int lanes, const Target& target);
/// The same for half the registers that a thread may have. Left alone,
/// compilers aim for many threads, which then have few loads in flight each and crowd out the cache.
int blocks_with_many_registers(int lanes, const Target& target);

using Axes = std::vector<int>;

/// The bytes of the largest numbers that the kernel computes with, other than subscripts; at least 4.
int widest_entry(const passes::Kernel& kernel);

/// Whether the points of an element come from other elements, through an index array.
bool gathers_points(const passes::Kernel& kernel);
/// Whether every contraction has lines for lanes to share, as a tensor product has, and a dense matrix has
/// not.
bool has_lines(const passes::Kernel& kernel);

/// How many operations each stage's unrolled code may have, if it is written out `versions` times.
double code_budget(const passes::Kernel& kernel, int versions);

/// Puts `lanes` across lanes, as much of `unrolled` in registers as the code's size allows, and the rest in
/// loops.
Stage make_stage(Tensor tensor, const AxisRoles& roles, const Axes& lanes, const Axes& unrolled, i64 rounds,
                 double budget);

/// Lanes take the points of the block's elements in the order of memory.
Stage in_memory_order(Tensor tensor, const Schedule& schedule);

/// Whether even-odd applies to a stage whose layout and unrolling are settled, and pays.
bool gains_from_even_odd(const Stage& stage);

}  // namespace ricci::schedule
