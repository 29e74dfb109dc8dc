#include "passes/library_call.hpp"

#include <cmath>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "passes/hoister.hpp"
#include "passes/tile_permutations.hpp"

namespace ricci::passes {
namespace {

using Matrix = MatrixProduct::Matrix;
using Side = Contraction::Side;

/// Where an array's entries lie, as a function of variables.
class Strides {
 public:
  /// Each subscript is a variable of its own, or has no variable.
  Strides(std::span<const Expr> subscripts, const Exprs& shape) : offset_(shape[0]->graph->integer(0)) {
    Expr stride = offset_ + 1;
    for (std::size_t axis = shape.size(); axis-- > 0; stride = stride * make(Op::Max, shape[axis], zero())) {
      if (subscripts[axis]->is_variable())
        strides_.emplace(subscripts[axis], stride);
      else
        offset_ = offset_ + subscripts[axis] * stride;
    }
  }
  explicit Strides(const Exprs& order) : Strides(order, extents_of(order)) {}

  /// The array as a batch of matrices, if it is one.
  std::optional<Matrix> as_matrix(const Exprs& batch, const Exprs& rows, const Exprs& columns) const {
    const Expr between = merged(batch), down = merged(rows), across = merged(columns);
    if (!between || !down || !across || is_false(down) || is_false(across)) return std::nullopt;
    if (constant(across) == 1) return Matrix{{}, offset_, down, between, false};
    if (constant(down) == 1) return Matrix{{}, offset_, across, between, true};
    return std::nullopt;
  }

 private:
  Expr zero() const { return offset_->graph->integer(0); }
  Expr along(Expr variable) const { return strides_.contains(variable) ? strides_.at(variable) : zero(); }

  // The stride of one index that runs over all the variables; null if there is none.
  Expr merged(const Exprs& variables) const {
    for (std::size_t v = 1; v < variables.size(); ++v)
      if (along(variables[v - 1]) != along(variables[v]) * make(Op::Max, variables[v]->extent, zero()))
        return {};
    return variables.empty() ? zero() : along(variables.back());
  }

  std::map<Expr, Expr> strides_;
  Expr offset_;
};

bool lies_in_memory(Expr factor, const runtime::Specialisation& specialisation) {
  if (factor->op != Op::Read || !is_true(factor->guard())) return false;
  const Tensor array = factor->tensor;
  const auto subscripts = factor->subscripts();
  const auto is_plain = [&](Expr subscript) {
    return is_size(subscript) || (subscript->is_variable() && std::ranges::count(subscripts, subscript) == 1);
  };
  return std::ranges::all_of(subscripts, is_plain) &&
         (array->kind != TensorNode::Kind::Input || is_table(array) ||
          is_packed(array->parameter, array->part, specialisation));
}

/// One of the three arrays of a call.
struct Placement {
  Matrix matrix;
  Exprs copy;  ///< the order of its copy; empty where it is used in place
};

class Placer {
 public:
  Placer(const Contraction& contraction, const Grouping& grouping,
         const runtime::Specialisation& specialisation)
      : contraction_(contraction), grouping_(grouping), specialisation_(specialisation) {}

  const Side& side_with(const Exprs& own) const {
    return contraction_.sides[has(contraction_.sides[0].own, own[0]) ? 0 : 1];
  }

  std::optional<Placement> a() const { return operand(side_with(grouping_.m), grouping_.m, grouping_.k); }
  std::optional<Placement> b() const { return operand(side_with(grouping_.n), grouping_.k, grouping_.n); }

  Placement c() const {
    const auto& [batch, m, n, k, time] = grouping_;
    const auto in_place = Strides(contraction_.result).as_matrix(batch, m, n);
    if (in_place && !in_place->transposed) return {*in_place};
    const Exprs order = joined(joined(batch, m), n);
    return {*Strides(order).as_matrix(batch, m, n), order};
  }

 private:
  std::optional<Placement> operand(const Side& side, const Exprs& rows, const Exprs& columns) const {
    const Exprs& batch = grouping_.batch;
    const Expr factor = side.factor;
    if (lies_in_memory(factor, specialisation_))
      if (const auto matrix =
              Strides(factor->subscripts(), factor->tensor->shape).as_matrix(batch, rows, columns))
        return Placement{*matrix};
    // A copy that keeps the fastest variable needs no transposition.
    const Exprs order =
        joined(only(batch, side.order),
               side.order.back() == rows.back() ? joined(columns, rows) : joined(rows, columns));
    const auto matrix = Strides(order).as_matrix(batch, rows, columns);
    if (!matrix || !side.can_be_stored() || order.size() != side.order.size()) return std::nullopt;
    return Placement{*matrix, order};
  }

  const Contraction& contraction_;
  const Grouping& grouping_;
  const runtime::Specialisation& specialisation_;
};

// The ways to make a matrix's index of the fastest of a side's variables. The others join the batch.
std::vector<Exprs> matrix_indices(const Side& side) {
  std::vector<Exprs> choices;
  for (const Exprs& order : {side.own, ordered_as(side.own, side.order)})
    for (auto first = order.begin(); first != order.end(); ++first) choices.emplace_back(first, order.end());
  return choices;
}

std::optional<double> time_of(const Contraction& contraction, const Grouping& grouping, bool has_epilogue,
                              const runtime::Specialisation& specialisation) {
  constexpr double price_of_transposing = 1.1;
  constexpr double half_speed_side = 24;   // a library's own tiles overhang a short side
  constexpr double half_speed_depth = 14;  // and its stores overlap nothing after a short sum
  const Placer placer(contraction, grouping, specialisation);
  const std::optional<Placement> a = placer.a(), b = placer.b();
  if (!a || !b) return std::nullopt;
  const auto copying = [&](const Placement& placement, const Exprs& order) {
    if (placement.copy.empty()) return 0.0;
    return 2 * points_of(order) * (placement.copy.back() == order.back() ? 1 : price_of_transposing);
  };
  const double overhang =
      (1 + half_speed_side / points_of(grouping.m)) * (1 + half_speed_side / points_of(grouping.n));
  const double moving = contraction.time_to_move(), multiplying = contraction.time_to_multiply() * overhang;
  return std::hypot(moving, multiplying) * (1 + half_speed_depth / points_of(grouping.k)) +
         copying(*a, placer.side_with(grouping.m).order) + copying(*b, placer.side_with(grouping.n).order) +
         std::max(copying(placer.c(), contraction.result),
                  has_epilogue ? 2 * points_of(contraction.result) : 0);
}

}  // namespace

std::optional<Grouping> group_for_library(const Contraction& contraction, bool has_epilogue,
                                          const runtime::Specialisation& specialisation) {
  std::optional<Grouping> best;
  if (!is_float(contraction.type())) return best;
  const auto consider = [&](const Exprs& m, const Exprs& n) {
    for (const Side& side : contraction.sides) {
      Grouping grouping{without(contraction.result, joined(m, n)), m, n,
                        ordered_as(contraction.summed, side.order)};
      const std::optional<double> time = time_of(contraction, grouping, has_epilogue, specialisation);
      grouping.time = time.value_or(0);
      if (time && (!best || *time < best->time)) best = grouping;
    }
  };
  for (const Exprs& first : matrix_indices(contraction.sides[0]))
    for (const Exprs& second : matrix_indices(contraction.sides[1])) {
      consider(first, second);
      consider(second, first);
    }
  return best;
}

Expr call_library(const Contraction& contraction, const Grouping& grouping, Tensor like,
                  const runtime::Specialisation& specialisation, LibraryCalls& calls) {
  graph::Graph& graph = *like->graph;
  const Placer placer(contraction, grouping, specialisation);
  Hoister hoister;
  hoister.name = "matrix";
  const auto stored = [&](Placement& placement, const Side& side) {
    const Exprs& order = placement.copy;
    const Expr entry =
        order.empty()
            ? side.factor
            : read(tiled_if_permuting(hoister.hoist(side.factor, order, Purpose::Operand)->tensor), order);
    placement.matrix.array = entry->tensor;
    return entry;
  };
  Placement a = *placer.a(), b = *placer.b(), c = placer.c();
  const Expr first = stored(a, placer.side_with(grouping.m)),
             second = stored(b, placer.side_with(grouping.n));
  hoister.name = like->name;
  const Expr result = hoister.hoist(nest(Op::Add, grouping.k, first * second),
                                    c.copy.empty() ? graph.axes(like->shape) : c.copy, Purpose::Reduction);
  c.matrix.array = result->tensor;
  const auto count = [&](const Exprs& variables) { return volume(graph, extents_of(variables)); };
  calls.emplace(result->tensor,
                MatrixProduct{contraction.type(), count(grouping.m), count(grouping.n), count(grouping.k),
                              count(grouping.batch), a.matrix, b.matrix, c.matrix});
  return result;
}

}  // namespace ricci::passes
