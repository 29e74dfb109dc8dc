// What identifies a program in the database. Keys are taken before any pass, whose ties might fall otherwise
// for a copy in another order.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/program.hpp"

namespace ricci::database {

/// Begins every key. Stored entries rely on all that goes into a key, so any change to that needs another
/// version, and a way to find the entries of this one.
inline constexpr std::string_view key_version = "v1-";

struct ProgramKey {
  std::string text;
  std::vector<int> ranks;  ///< for each parameter that is used, its place in the canonical order
  bool ignores_numbers = false;
};

/// Whole numbers above 256 mostly count elements. Entries were once stored under keys that cover them.
enum class LongNumbers { Ignored, Covered };

/// Equal for programs that differ only in names, and in the order of parameters, statements, summed indices
/// and operands that commute. The values of `const` tables are no part of it. A huge program has none.
std::optional<ProgramKey> key_of(const graph::Program& program, const runtime::Specialisation& specialisation,
                                 LongNumbers long_numbers = LongNumbers::Ignored);

/// The same for the contractions alone, without whatever is done to their operands and results point by
/// point. Empty if there is none.
std::string key_of_contractions(const graph::Program& program);

/// Whether each output is a sum of products of inputs, and nothing more.
bool is_einsum(const graph::Program& program);

}  // namespace ricci::database
