#include "tune/made_up.hpp"

#include <algorithm>
#include <random>
#include <set>

#include "graph/build.hpp"
#include "graph/linear.hpp"
#include "graph/rewrite.hpp"

namespace ricci::tune {
namespace {

using graph::Expr;
using graph::Tensor;

/// The parameters whose entries go into a value, other than as subscripts of further reads.
std::set<int> parameters_in(Expr value) {
  std::set<int> parameters;
  std::set<Expr> seen;
  for (graph::Exprs pending{value}; !pending.empty();) {
    const Expr expr = pending.back();
    pending.pop_back();
    if (!expr->reads || !is_integer(expr->type) || !seen.insert(expr).second) continue;
    if (expr->op != Op::Read)
      pending.insert(pending.end(), expr->operands.begin(), expr->operands.end());
    else if (expr->tensor->body)
      pending.push_back(expr->tensor->body);
    else
      parameters.insert(expr->tensor->parameter);
  }
  return parameters;
}

/// The host makes one period, and the array's own device doubles that. A complex entry has two places.
void fill_periodically(const View& array, i64 period, const std::function<Scalar(i64)>& entry) {
  if (is_complex(array.type()))
    return fill_periodically(
        View(array.data(), part_type(array.type()), {2 * array.size()}).on(array.device()), 2 * period,
        entry);
  const Array pattern(Device::host(), array.type(), {std::min(period, array.size())});
  for (i64 place = 0; place < pattern.size(); ++place)
    store_scalar(pattern.data(), place, array.type(), entry(place));
  pattern.copy_to(array.slice(0, 0, pattern.size()));
  for (i64 done = pattern.size(); done < array.size(); done *= 2) {
    const i64 count = std::min(done, array.size() - done);
    array.slice(0, 0, count).copy_to(array.slice(0, done, done + count));
  }
}

}  // namespace

std::map<int, i64> index_bounds(const graph::Program& program, std::span<const i64> sizes) {
  std::map<int, i64> bounds;
  const auto value_of = [&](Expr size) { return formula_of(size).evaluate(sizes); };
  const auto limit = [&](std::span<const Expr> subscripts, Tensor array) {
    for (std::size_t axis = 0; axis < subscripts.size(); ++axis)
      for (const auto& [atom, factor] : graph::Linear::of(subscripts[axis]).terms)
        for (const int parameter : parameters_in(atom)) {
          const std::optional<Expr> rest = extreme(subscripts[axis] - atom * factor, true);
          const i64 room = value_of(array->shape[axis]) - (rest ? std::max<i64>(value_of(*rest), 0) : 0);
          const i64 bound = std::max<i64>(ceil_div(room, std::max<i64>(factor, 1)), 1);
          i64& least = bounds.try_emplace(parameter, bound).first->second;
          least = std::min(least, bound);
        }
  };
  for (const Tensor tensor : topological_order(program.roots())) {
    limit(tensor->targets, tensor);
    for (const Expr read : reads_of(tensor)) limit(read->subscripts(), read->tensor);
  }
  return bounds;
}

void fill_at_random(const View& array, unsigned seed) {
  // A prime, so that no two elements nearby agree.
  constexpr i64 period = 10007;
  const Type type = part_type(array.type());
  const double least = type == Type::Bool ? 0 : is_float(type) ? 0.5 : 1;
  std::uniform_real_distribution<double> draw(least, is_float(type) ? 1.5 : least + 2);
  std::mt19937 engine(seed);
  fill_periodically(array, period, [&](i64 /*place*/) {
    const double value = draw(engine);
    return convert(Scalar::of_real(is_float(type) ? value : std::floor(value)), Type::F64, type);
  });
}

void fill_with_indices(const View& array, i64 bound, int base) {
  fill_periodically(array, bound, [&](i64 place) { return Scalar{place + base}; });
}

void fill_with_poison(const View& array) {
  constexpr i64 unlikely = 987654321;
  fill_periodically(array, 1, [&](i64 /*place*/) {
    return is_float(part_type(array.type())) ? Scalar::of_real(NAN) : Scalar{unlikely};
  });
}

void fill_with(const View& array, const runtime::Encoded& entry) {
  fill_periodically(array, 1, [&](i64 place) { return load_scalar(&entry, place, part_type(array.type())); });
}

}  // namespace ricci::tune
