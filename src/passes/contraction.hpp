// Sums of products, and those among them that are best seen as products of matrices.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "passes/variables.hpp"

namespace ricci::passes {

void collect_factors(Expr expr, Exprs& factors);
Expr product_of(const Exprs& factors);
/// Reduces over each of the indices, the first outermost.
Expr nest(Op combine, const Exprs& indices, Expr body);

/// A product as the data that is summed, and the coefficients that bring in further variables. Each entry of
/// the data is used once for every value of those.
struct Sides {
  Exprs data;
  Exprs coefficients;

  static Sides of(const Exprs& factors);
};

/// A sum of the product of two factors. Its lists leave out the variables that take a single value.
struct Contraction {
  struct Side {
    Expr factor;
    Exprs order;  ///< the factor's variables as memory has them, slowest first
    Exprs own;    ///< those of the result that the other factor lacks: a matrix's rows, or its columns

    /// Whether storing the factor takes no more memory than an array that it reads. A function of pairs of
    /// particles, say, would.
    bool can_be_stored() const;
  };
  std::array<Side, 2> sides;  ///< the larger first
  Exprs summed;
  Exprs batch;   ///< the result's other variables
  Exprs result;  ///< slowest first

  /// `sum` over the variables `result`, if it is a contraction that reuses both of its factors.
  static std::optional<Contraction> of(Expr sum, const Exprs& result);
  /// The same, unless it is small, or local to an element and so fuses with its neighbours.
  static std::optional<Contraction> large(Expr sum, const Exprs& result);

  Type type() const { return sides[0].factor->type; }
  /// The unit of time, here and in the estimates that build on these, is that of moving one entry.
  double time_to_move() const;
  /// At the speed of a vendor's library on large matrices.
  double time_to_multiply() const;
};

/// Makes a map's body from the value of the contraction at the same point.
using Epilogue = std::function<Expr(Expr value)>;

}  // namespace ricci::passes
