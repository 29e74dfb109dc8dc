// A matrix with A[i,l] = ±A[m-1-i,n-1-l] acts separately on the even and odd parts of a vector, in half the
// multiplications. Rows i and m-1-i share their work, so it pays where one thread computes both.
#pragma once

#include <optional>

#include "graph/expr.hpp"

namespace ricci::schedule {

/// The parts of sum(l, A[i,l] * data), or of the same with A transposed.
struct MirroredProduct {
  graph::Expr entry;  ///< the read of A
  graph::Expr data;
  graph::Expr row;     ///< i, an axis of the result on which the data does not depend
  graph::Expr column;  ///< l

  static std::optional<MirroredProduct> match(graph::Tensor tensor);

  /// The share of the matrix's entries that are not known to be zero.
  double density() const;
  /// The same sum, unrolled, over two derived tables.
  graph::Expr expand() const;
};

}  // namespace ricci::schedule
