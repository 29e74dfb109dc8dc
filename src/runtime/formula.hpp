#pragma once

#include <span>
#include <vector>

#include "support/scalar.hpp"

namespace ricci::runtime {

/// An integer or boolean function of a kernel's sizes, in postfix order.
///
/// Only the extent of a packed axis has sums. A Reduce takes a first value and an end, and adds up its next
/// `value` terms over that range. There an Index is the variable of sum number `value`, from the outermost.
struct Formula {
  struct Term {
    Op op = Op::Literal;  ///< Literal, Size, Reduce, Index, or an operation on integers or bools
    i64 value = 0;        ///< the literal, or an index into Signature::sizes
  };
  std::vector<Term> terms;

  /// Throws an Error if a step overflows 64 bits.
  i64 evaluate(std::span<const i64> sizes) const;
};

}  // namespace ricci::runtime
