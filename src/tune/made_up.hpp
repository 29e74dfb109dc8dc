// Data in place of the arrays that a user did not give.
#pragma once

#include <map>

#include "graph/program.hpp"
#include "ricci/array.hpp"
#include "runtime/inference.hpp"

namespace ricci::tune {

/// For each parameter whose entries are used as subscripts, the least value that is too large for one.
std::map<int, i64> index_bounds(const graph::Program& program, std::span<const i64> sizes);

// These fill a packed array of one axis, on any device.

/// With positive numbers near 1, which suit most formulas. Equal seeds give equal entries.
void fill_at_random(const View& array, unsigned seed);
/// With `base`, `base` + 1 and so on, starting again after `bound` values.
void fill_with_indices(const View& array, i64 bound, int base);
/// With NaN, or an integer as unlikely, so that an entry which is not written cannot pass for right.
void fill_with_poison(const View& array);
void fill_with(const View& array, const runtime::Encoded& entry);

}  // namespace ricci::tune
