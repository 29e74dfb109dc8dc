#include "schedule/even_odd.hpp"

#include <gtest/gtest.h>

#include "graph/build.hpp"
#include "graph/reference.hpp"
#include "random.hpp"

namespace ricci::test {
namespace {

using graph::Expr;
using graph::Tensor;
using schedule::MirroredProduct;

struct Product {
  Product(i64 rows, i64 columns, int sign, bool transposed) : matrix(rows * columns), vector(columns) {
    Random random(rows * 10 + columns);
    for (std::size_t i = 0; i < matrix.size(); ++i) {
      const auto part = static_cast<double>(random.between(1, 90));
      matrix[i] += part;
      matrix[matrix.size() - 1 - i] += sign * part;
    }
    for (double& entry : vector) entry = static_cast<double>(random.between(1, 90));

    const Expr i = graph.axis(0, graph.integer(rows)), l = graph.index(graph.integer(columns));
    const graph::Exprs at = transposed ? graph::Exprs{l, i} : graph::Exprs{i, l};
    const std::vector<i64> shape{at[0]->extent->value.bits, at[1]->extent->value.bits};
    const Tensor A = graph.input({.shape = {at[0]->extent, at[1]->extent},
                                  .parameter = 0,
                                  .variability = graph::Variability::Const,
                                  .structure = runtime::structure_of(matrix.data(), Type::F64, shape)});
    const Tensor x = graph.input({.shape = {l->extent}, .parameter = 1});
    tensor = graph.map({i->extent}, reduce(Op::Add, l, l->extent, read(A, at) * read(x, {l})));
  }

  graph::Bytes value_of(Expr body) {
    const std::array<const void*, 2> inputs{matrix.data(), vector.data()};
    // Adding zero turns -0 into 0.
    return graph::evaluate({graph.map(tensor->shape, body + graph.number(0, Type::F64))}, {}, inputs)
        .values[0];
  }

  std::vector<double> matrix, vector;
  graph::Graph graph;
  Tensor tensor;
};

TEST(EvenOdd, GivesTheSameProductForEveryParity) {
  for (i64 rows = 2; rows <= 7; ++rows)
    for (i64 columns = 2; columns <= 7; ++columns)
      for (const int sign : {1, -1})
        for (const bool transposed : {false, true}) {
          Product product(rows, columns, sign, transposed);
          const auto match = MirroredProduct::match(product.tensor);
          ASSERT_TRUE(match);
          EXPECT_EQ(product.value_of(match->expand()), product.value_of(product.tensor->body))
              << rows << " by " << columns << ", sign " << sign << ", transposed " << transposed;
        }
}

TEST(EvenOdd, LeavesOtherMatricesAlone) {
  EXPECT_FALSE(MirroredProduct::match(Product(4, 5, 0, false).tensor));
}

}  // namespace
}  // namespace ricci::test
