// All that differs between the C-family languages of the targets.
#pragma once

#include <string_view>

#include "target/target.hpp"

namespace ricci::emit {

/// Where OpenCL C parts from the dialects of C++, whose spellings are the defaults.
struct Language {
  std::string_view scalar_types = R"(using i32 = int;
using i64 = long long;
using u32 = unsigned;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;
)";
  /// Comes before all else, in a translation unit that computes in f64.
  std::string_view f64_prelude;
  /// The type of a bool in an array or a parameter.
  std::string_view stored_bool = "bool";
  std::string_view long_suffix = "ll";
  std::string_view f32_function_suffix = "f";
  /// Of a type and a value.
  std::string_view cast = "{}({})";
  std::string_view fence = R"(asm volatile("" ::: "memory");)";
  std::string_view global_space;
  std::string_view restricted = " __restrict__";
  /// Of a type, a name and an offset in the block's memory.
  std::string_view local_array = "{0}* const {1} = ({0}*)(local + {2});";
  /// Of a type, a count and a name. Tables are passed by value, which puts them in a GPU's constant bank.
  std::string_view table_parameter = "const __grid_constant__ table<{}, {}> {}";
  /// Of a type and a count, unless the prelude has a template.
  std::string_view table_declaration;
  /// Whether arrays arrive in buffers, as runtime::has_start_in_buffer describes, and not as addresses.
  bool has_buffers = false;
};

struct Dialect {
  /// Comes first in every translation unit. It needs no header.
  std::string_view prelude;
  /// With fields `name`, `parameters`, `bounds` and `threads`.
  std::string_view signature;
  /// Whether operands are parameters, and not entries of an array `operands`.
  bool has_parameters = false;
  /// Whether 32 bits address all but global memory.
  bool has_narrow_local_addresses = false;
  /// Whether the prelude has `load_pair` and `store_pair`, which move a complex number whole.
  bool has_pairs = false;
  /// Declares the block's memory, unless the signature does. With the field `bytes`.
  std::string_view local_memory;
  std::string_view thread;
  std::string_view block;
  std::string_view block_end;
  std::string_view barrier;
  /// What precedes the name of a function of C's math library.
  std::string_view math_prefix;
  /// Whether the prelude has `exponential`, which takes an f64 or a whole vector of them.
  bool has_exponential = false;
  /// Defines `reciprocal` and `root`, for Function::refines_estimates; empty where the usual ones never
  /// branch.
  std::string_view refinements;
  Language language;

  static const Dialect& of(const Target& target);
};

extern const Dialect opencl;

}  // namespace ricci::emit
