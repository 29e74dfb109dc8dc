#pragma once

#include <span>
#include <vector>

#include "support/scalar.hpp"

namespace ricci::runtime {

/// An integer or boolean function of a kernel's sizes, in postfix order.
struct Formula {
  struct Term {
    Op op = Op::Literal;  ///< Literal, Size, or an operation on integers or bools
    i64 value = 0;        ///< the literal, or an index into Signature::sizes
  };
  std::vector<Term> terms;

  /// Throws an Error if a step overflows 64 bits.
  i64 evaluate(std::span<const i64> sizes) const;
};

}  // namespace ricci::runtime
