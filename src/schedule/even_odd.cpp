#include "schedule/even_odd.hpp"

#include <algorithm>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"

namespace ricci::schedule {

using graph::Expr;
using graph::Exprs;
using graph::Tensor;

std::optional<MirroredProduct> MirroredProduct::match(Tensor tensor) {
  const Expr sum = tensor->body;
  if (tensor->base || sum->op != Op::Reduce || sum->combine != Op::Add || sum->operands[2]->op != Op::Mul)
    return std::nullopt;
  const Expr column = sum->operands[0], entry = sum->operands[2]->operands[0],
             data = sum->operands[2]->operands[1];
  if (entry->op != Op::Read || entry->tensor->structure.mirror_sign == 0 || !is_true(entry->guard()))
    return std::nullopt;
  const int summed = entry->operands[0] == column ? 0 : 1;
  const Expr row = entry->operands[1 - summed];
  const Exprs& shape = entry->tensor->shape;
  if (entry->operands[summed] != column || column->extent != shape[summed] || row->op != Op::Axis ||
      row->extent != shape[1 - summed] || depends_on(data, row) || data->reduces)
    return std::nullopt;
  return MirroredProduct{entry, data, row, column};
}

double MirroredProduct::density() const {
  const auto& entries = entry->tensor->structure.entries;
  const auto zeros = std::ranges::count(entries, runtime::TableStructure::Entry::Zero);
  return entries.empty() ? 1 : 1 - static_cast<double>(zeros) / static_cast<double>(entries.size());
}

Expr MirroredProduct::expand() const {
  graph::Graph& graph = *entry->graph;
  const i64 rows = row->extent->value.bits, columns = column->extent->value.bits;
  const Expr last_column = graph.integer(columns - 1), mirrored_row = graph.integer(rows - 1) - row;
  const Expr upper_row = make(Op::Min, row, mirrored_row);

  const auto half = [&](Op parity) {
    const Exprs shape{graph.integer((rows + 1) / 2),
                      graph.integer((columns + (parity == Op::Add ? 1 : 0)) / 2)};
    const Exprs at = graph.axes(shape);
    const Expr near = substitute(entry, {row, column}, at),
               far = substitute(entry, {row, column}, {at[0], last_column - at[1]});
    const Tensor table = graph.map(shape, make(parity, near, far) * graph.number(0.5, entry->type),
                                   entry->tensor->name + (parity == Op::Add ? "_even" : "_odd"));
    Expr total = graph.absorbing_zero(entry->type);
    for (i64 l = 0; l < shape[1]->value.bits; ++l) {
      const Expr left = substitute(data, {column}, {graph.integer(l)}),
                 right = substitute(data, {column}, {last_column - l});
      total = total + read(table, {upper_row, graph.integer(l)}) *
                          (2 * l + 1 == columns ? left : make(parity, left, right));
    }
    return total;
  };
  const Expr even = half(Op::Add), odd = half(Op::Sub);
  const bool symmetric = entry->tensor->structure.mirror_sign > 0;
  const Expr lower = symmetric ? even - odd : odd - even, middle = symmetric ? even : odd;
  return select(less(row, mirrored_row), even + odd, select(less(mirrored_row, row), lower, middle));
}

}  // namespace ricci::schedule
