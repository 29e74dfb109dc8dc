// The limits that keep absurd input from exhausting the stack, memory or patience. docs/language.md lists
// them.
#pragma once

#include <cstddef>

namespace ricci::frontend {

inline constexpr std::size_t max_source_bytes = 4 << 20;
/// Of brackets, prefix operators and blocks, within one definition.
inline constexpr int max_nesting = 64;
/// Of one statement or reduction.
inline constexpr std::size_t max_indices = 64;
inline constexpr std::size_t max_packed_indices = 4;
/// Of the box round a packed axis's domain.
inline constexpr long long max_packed_points = 32768;
inline constexpr std::size_t max_arguments = 256;
inline constexpr std::size_t max_import_depth = 32;
inline constexpr std::size_t max_call_depth = 32;
/// The numbers that a `while` carries from turn to turn.
inline constexpr long long max_loop_states = 256;
/// Unless the loop gives its own.
inline constexpr long long default_turn_limit = 1'000'000;

// For one kernel, with its functions inlined.
inline constexpr int max_inlined_nesting = 256;
inline constexpr int max_inlined_calls = 50'000;
inline constexpr int max_inlined_expressions = 2'000'000;
inline constexpr int max_fourier_length = 1 << 24;

}  // namespace ricci::frontend
