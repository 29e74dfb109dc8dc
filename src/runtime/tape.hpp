// Arrays to be computed one point at a time, as plain data. `reference` runs whole kernels so, and a kernel
// that was built ahead of time derives its tables so, with no graph.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "runtime/formula.hpp"

namespace ricci::runtime {

struct Tape {
  /// A node of an expression, which graph/expr.hpp describes. It reads slots and fills one.
  struct Step {
    Op op = Op::Literal;
    Type type = Type::I64;
    Type operand_type = Type::I64;  ///< of the first
    Op combine = Op::Add;
    i64 number = 0;  ///< of a size, a check, or the array that is read or searched
    int result = 0;
    std::vector<int> operands;
    std::vector<Step> body;  ///< of a Reduce; or of a While, where the first `number` find the condition
  };

  struct Array {
    enum class Kind : std::uint8_t { Input, Points, Sort };
    Kind kind = Kind::Points;
    Type type = Type::F64;
    std::vector<Formula> shape;
    int source = -1;  ///< the parameter of an Input; for the others, any array that they start as a copy of
    Part part = Part::Whole;  ///< of that parameter

    // At each point of the domain the steps run, and where `guard` holds `body` goes to entry `targets`.
    std::vector<Formula> domain;
    std::vector<Scalar> slots;  ///< the point's coordinates come first, and literals are in place
    std::vector<Step> steps;
    int body = 0;
    int guard = 0;
    std::vector<int> targets;
    std::optional<Op> combine;

    std::vector<int> last_reads;  ///< the arrays that nothing needs after this one
  };

  struct Outcome {
    std::vector<std::vector<std::byte>> values;  ///< packed, one for each result
    i64 status = 0;                              ///< the first failed check, as failure_bits describes
  };

  std::vector<Array> arrays;  ///< each reads only earlier ones
  std::vector<int> results;

  /// `sizes` has one entry for each of Signature::sizes. `inputs` has one packed host array for each
  /// parameter; those that are not read may be null.
  Outcome play(std::span<const i64> sizes, std::span<const void* const> inputs) const;
};

}  // namespace ricci::runtime
