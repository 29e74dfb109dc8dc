// tangent(f, x..., dx...): the derivatives of a function's results in a direction.
#include "graph/tangent.hpp"

#include "frontend/elaborator.hpp"
#include "frontend/types.hpp"

namespace ricci::frontend {

std::vector<Datum> Elaborator::tangent(const std::vector<Datum>& arguments, const Span& site,
                                       const Context& context) {
  const auto is_value = [](const Datum& datum) { return std::holds_alternative<Value>(datum); };
  if (arguments.size() < 3 || arguments.size() % 2 == 0 || is_value(arguments[0]) ||
      !std::all_of(arguments.begin() + 1, arguments.end(), is_value))
    fail_at(site, "'tangent' takes a function, its arguments, and a direction for each: tangent(f, x, dx)");
  const Function& function = *std::get<const Function*>(arguments[0]);
  const std::size_t count = arguments.size() / 2;

  graph::Tangents tangents(graph_);
  std::vector<Datum> moved = function.leading;
  for (std::size_t place = 1; place <= count; ++place) {
    std::array pair{std::get<Value>(arguments[place]), std::get<Value>(arguments[place + count])};
    const Packings packings = common_packings(pair[0], pair[1]);
    Exprs shape;
    for (Value& value : pair) {
      match_shape(shape, value, site);
      value = as_real(value);
    }
    unify(pair, site);
    moved.emplace_back(by_parts(pair[0], [&](Part part) {
      return Value{shape, tangents.moved(pair[0].part(part).body, pair[1].part(part).body), false, packings};
    }));
  }

  std::vector<Datum> results = apply(function, std::move(moved), site, context);
  for (Datum& result : results) {
    if (!is_value(result)) fail_at(site, "'{}' returns a function, which has no tangent", function.name);
    Value& value = std::get<Value>(result);
    value = record_origins(as_real(value).mapped([&](Expr part) { return tangents.of(part); }), site);
  }
  return results;
}

}  // namespace ricci::frontend
