// All that differs between the C-family languages of the targets.
#pragma once

#include <string_view>

#include "target/target.hpp"

namespace ricci::emit {

struct Dialect {
  /// Comes first in every translation unit. It needs no header.
  std::string_view prelude;
  /// With fields `name`, `parameters` and `bounds`.
  std::string_view signature;
  /// Whether operands are parameters, and not entries of an array `operands`.
  bool has_parameters = false;
  /// Declares `local`, the block's memory, unless the signature does.
  std::string_view local_memory;
  std::string_view thread;
  std::string_view block;
  std::string_view block_end;
  std::string_view barrier;
  /// What precedes the name of a function of C's math library.
  std::string_view math_prefix;

  static const Dialect& of(const Target& target);
};

}  // namespace ricci::emit
