#include "schedule/tile_product.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "graph/build.hpp"

namespace ricci::schedule {
namespace {

bool varies_along(Expr expr, Tensor tensor, int axis) {
  const Exprs axes = tensor->graph->axes(tensor->domain);
  const Exprs own = axis == element_axis ? passes::batch_part(tensor, axes) : Exprs{axes[axis]};
  return std::ranges::find_first_of(expr->variables, own) != expr->variables.end();
}

}  // namespace

std::optional<TileProduct> TileProduct::match(Tensor tensor, int row_axis, int column_axis) {
  if (tensor->type != Type::F64 || tensor->collides || row_axis == column_axis) return std::nullopt;
  TileProduct product;
  Expr term = tensor->body;
  for (; term->op == Op::Reduce && term->combine == Op::Add && term->operands[0]->extent;
       term = term->operands[2])
    product.indices.push_back(term->operands[0]);
  if (product.indices.empty() || term->reduces) return std::nullopt;

  for (Exprs pending{term}; !pending.empty();) {
    const Expr factor = pending.back();
    pending.pop_back();
    const bool is_right = varies_along(factor, tensor, column_axis);
    if (is_right && varies_along(factor, tensor, row_axis)) {
      if (factor->op != Op::Mul) return std::nullopt;
      pending.insert(pending.end(), factor->operands.rbegin(), factor->operands.rend());
      continue;
    }
    Expr& side = is_right ? product.right : product.left;
    side = side ? side * factor : factor;
  }
  return product.left && product.right ? std::optional(product) : std::nullopt;
}

bool TileProduct::can_unroll() const {
  return std::ranges::all_of(indices, [](Expr index) { return index->extent->op == Op::Literal; });
}

double TileProduct::terms(i64 depth) const {
  auto count = static_cast<double>(round_up(static_cast<i64>(passes::extent_of(indices.back())), depth));
  for (std::size_t i = 0; i + 1 < indices.size(); ++i) count *= passes::extent_of(indices[i]);
  return count;
}

std::optional<TileDigits> TileDigits::find(const Layout& layout, const Target& target) {
  std::vector<std::size_t> lanes;
  for (std::size_t d = 0; d < layout.digits.size(); ++d)
    if (layout.digits[d].place == Place::Lane) lanes.push_back(d);
  if (target.atoms.empty() || lanes.size() < 2) return std::nullopt;
  const MmaAtom& atom = target.atoms[0];
  TileDigits tile{lanes[lanes.size() - 2], lanes.back(), layout.digits.size(), atom.has_rows_fastest};
  if (atom.has_rows_fastest) std::swap(tile.row, tile.column);
  const Digit& column = layout.digits[tile.column];
  for (std::size_t d = 0; d < layout.digits.size(); ++d)
    if (layout.digits[d].axis == column.axis && layout.digits[d].place == Place::Register) tile.copy = d;
  const bool fits = layout.digits[tile.row].extent == atom.rows && column.extent == atom.depth &&
                    tile.copy < layout.digits.size() &&
                    layout.digits[tile.copy].extent * atom.depth == atom.columns;
  return fits ? std::optional(tile) : std::nullopt;
}

std::string why_no_mma(Tensor tensor, const Layout& layout, const Target& target) {
  if (target.atoms.empty()) return "the target has no tensor cores for f64";
  const auto tile = TileDigits::find(layout, target);
  if (const MmaAtom& atom = target.atoms[0]; !tile)
    return fmt::format(
        "a tile is {} rows by {} columns in the last two lane digits, the {} last, and {} more columns in "
        "the last register digit of that axis",
        atom.rows, atom.depth, atom.has_rows_fastest ? "rows" : "columns", atom.sums());
  if (!TileProduct::match(tensor, layout.digits[tile->row].axis, layout.digits[tile->column].axis))
    return "it is not an f64 sum of products whose factors each keep to the tile's rows or to its columns";
  return {};
}

}  // namespace ricci::schedule
