#include "forms/integral_kernels.hpp"

#include <fmt/ranges.h>

#include <bit>
#include <numeric>

#include "forms/stages.hpp"
#include "ricci/symbolic.hpp"

namespace ricci::forms {
namespace {

using fem::FormTask;

/// A longer axis would no longer be local to a cell. A GPU has registers for half as many.
constexpr int most_points = 256;

fem::LagrangeElement tested_element(const Request& request) {
  return request.test ? request.test->element
                      : fem::LagrangeElement(request.fields[Coordinates]->element.shape(), 0);
}

LocalAxes local_axes(const IntegralData& integral, const FieldData& field) {
  return {axis_unless_single("s", integral.entities.sides()), axis_unless_single("c", field.components),
          node_axes(field.element, integral.is_factorised)};
}

LocalAxes result_axes(const IntegralData& integral, const Request& request) {
  if (request.test) return local_axes(integral, *request.test);
  return {.nodes = node_axes(tested_element(request), integral.is_factorised)};
}

Words row_of(const LocalAxes& axes, int side, int component) {
  Words row;
  if (!axes.sides.empty()) row.push_back(std::to_string(side));
  if (!axes.components.empty()) row.push_back(std::to_string(component));
  return row;
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string sum_of(const Words& terms) {
  return terms.empty() ? "0.0" : fmt::format("{}", fmt::join(terms, " + "));
}
std::string list_of(const Words& entries) { return nested({std::ssize(entries)}, entries); }

class KernelText {
 public:
  /// The General stage takes `part` of the rule.
  KernelText(IntegralData& integral, const Scatter& scatter, const Request& request,
             std::span<const Stage> stages, const fem::QuadratureRule& part)
      : integral_(integral),
        scatter_(scatter),
        integrand_(integral.integrand),
        request_(request),
        axes_(result_axes(integral, request)),
        out_(integral.is_on_facets ? "facets" : "cells") {
    for (const Stage& stage : stages) read_.insert(stage.reads.begin(), stage.reads.end());
    scatter.open(out_);
    Words parts;
    for (const Stage& stage : stages) parts.push_back(write_stage(stage, part));
    result_ = parts.front();
    if (parts.size() > 1) out_.line(fmt::format("{} = {}", result_ = out_.fresh("r"), sum_of(parts)));
  }

  Writer finish(bool is_first, bool overwrites) && {
    scatter_.write(out_, result_, is_first, overwrites);
    out_.close();
    return std::move(out_);
  }

 private:
  /// The samples of the varying symbols of one stage, by field and derivative.
  using Sampled = std::map<std::pair<int, Derivative>, Samples>;

  const FieldData& field(int number) const { return *request_.fields[number]; }
  std::string name_of(const Lazy& value) const { return fmt::format("t{}", integrand_.number_of(value)); }

  /// The field's dofs on the cell, as [rows, nodes].
  std::string gathered(int number) {
    const FieldData& data = field(number);
    const LocalAxes axes = local_axes(integral_, data);
    const std::string type = data.components > 1 ? fmt::format("f64[N{},{}]", number, data.components)
                                                 : fmt::format("f64[N{}]", number);
    out_.parameter("in", data.name, type,
                   {Supply::Kind::Field, number, 0, shape_of(Axes{{"", data.size}} + axes.components)});
    const std::string dof =
        scatter_.dof(out_, data.name + "_dofs", integral_.dofs_of(data), axes.sides + axes.nodes);
    return out_.define(data.name + "_", axes.rows() + axes.nodes,
                       entry(data.name, Axes{{dof}} + axes.components));
  }

  std::string cellwise_sum(const Symbol& symbol, int number) {
    const fem::LagrangeElement& element = field(number).element;
    const LocalAxes axes = local_axes(integral_, field(number));
    const std::string dofs = gathered(number);
    Words terms;
    for (int place = 0; place < element.size(); ++place) {
      const double weight = symbol.weights[integral_.is_factorised ? element.product_order()[place] : place];
      if (weight == 0) continue;
      Words node(axes.nodes.size());
      for (std::int64_t axis = std::ssize(node), rest = place; axis-- > 0; rest /= axes.nodes[axis].extent)
        node[axis] = std::to_string(rest % axes.nodes[axis].extent);
      terms.push_back(
          fmt::format("{} * {}", weight, entry(dofs, row_of(axes, symbol.side, symbol.component) + node)));
    }
    return sum_of(terms);
  }

  /// A symbol's value, or with `number` Direction its direction, at the point of a stage.
  std::string spell(const Symbol& symbol, int number, const Sampled& sampled, const Axes& point) {
    if (symbol.kind == Symbol::Kind::Cellwise) return cellwise_sum(symbol, number);
    if (symbol.kind == Symbol::Kind::Constant)
      return out_.parameter("in", fmt::format("constant{}", symbol.component), "f64",
                            {Supply::Kind::Constant, symbol.component});
    const Samples& samples = sampled.at({number, symbol.derivative});
    return entry(samples.name, row_of(local_axes(integral_, field(number)), symbol.side, symbol.component) +
                                   samples.subscript + indices_of(point));
  }

  /// What a stage needs of each field.
  std::map<int, Sampling> samplings_of(const Stage& stage) const {
    std::map<int, std::set<Derivative>> used;
    for (const std::set<int>* numbers : {&stage.reads, &stage.directions})
      for (const int number : *numbers)
        if (const Symbol& symbol = integrand_.symbols()[number]; symbol.kind == Symbol::Kind::Varying)
          used[numbers == &stage.reads ? symbol.field : Direction].insert(symbol.derivative);
    std::map<int, Sampling> samplings;
    for (const auto& [number, derivatives] : used)
      samplings.emplace(number, Sampling{field(number).element, {derivatives.begin(), derivatives.end()}});
    return samplings;
  }

  Testing testing_of(const Stage& stage) {
    Testing testing{tested_element(request_), stage.terms()};
    if (std::ranges::none_of(testing.terms, &Term::crosses)) return testing;
    // Turned alike, the two cells have the same nodes on the facet.
    const int nodes = testing.element.size();
    const auto* const dofs = integral_.dofs_of(*request_.test).data<const std::int32_t>();
    testing.is_shared.resize(nodes);
    for (int place = 0; place < nodes; ++place)
      testing.is_shared[integral_.is_factorised ? testing.element.product_order()[place] : place] =
          dofs[place] == dofs[nodes + place];
    return testing;
  }

  std::unique_ptr<Points> points_for(const Stage& stage, const std::map<int, Sampling>& samplings,
                                     const Testing& testing, const fem::QuadratureRule& part) const {
    if (integral_.is_factorised) return product_points(part, integral_.is_on_facets);
    if (stage.kind == Stage::Kind::General) return dense_points(part);
    if (stage.kind == Stage::Kind::Constant) return single_point(integral_.rule);
    std::vector<Sampling> all;
    for (const auto& [number, sampling] : samplings) all.push_back(sampling);
    return fewest_points(integral_.rule, all, testing);
  }

  /// Returns its part of the cell's result.
  std::string write_stage(const Stage& stage, const fem::QuadratureRule& part) {
    const std::map<int, Sampling> samplings = samplings_of(stage);
    const Testing testing = testing_of(stage);
    const std::unique_ptr<Points> points = points_for(stage, samplings, testing, part);
    Sampled sampled;
    for (const auto& [number, sampling] : samplings) {
      const Axes rows = local_axes(integral_, field(number)).rows();
      for (std::size_t a = 0;
           const Samples& samples : points->evaluate(out_, sampling, rows, gathered(number)))
        sampled[{number, sampling.derivatives[a++]}] = samples;
    }
    const Axes rows = axes_.rows() + axis_unless_single("a", std::ssize(testing.terms));
    const std::string factors = write_factors(stage, testing.terms, sampled, points->axes(), shape_of(rows));
    const std::string call = fmt::format("{}({})", factors, fmt::join(indices_of(points->axes()), ", "));
    return points->integrate(out_, testing, axes_.rows(),
                             out_.define("f", rows + points->axes(), entry(call, rows)));
  }

  /// The integrand as a function of the unknown's symbols, if the task differentiates by them.
  struct Body {
    Words lines, unknowns, directions;
    std::vector<int> symbols;
  };

  /// What is the same at all points is written at once, outside the function.
  Body body_of(const Stage& stage, const std::vector<Lazy>& values, const Sampled& sampled,
               const Axes& point) {
    Body body;
    for (const Integrand::Node* node : integrand_.needed_by(values)) {
      const bool moves = request_.task != FormTask::Residual && !node->dependence.moves.empty();
      const bool is_hoisted = !moves && !node->dependence.varies;
      if (is_hoisted && !hoisted_.insert(node).second) continue;
      std::string line;
      if (node->symbol < 0) {
        line = statements_of(node->value, [&](const Lazy& value) { return name_of(value); });
        line = line.substr(2, line.size() - 3);
      } else {
        const Symbol& symbol = integrand_.symbols()[node->symbol];
        // A tangent does not depend on what it does not read.
        std::string value = (is_hoisted ? read_ : stage.reads).contains(node->symbol)
                                ? spell(symbol, symbol.field, sampled, point)
                                : "f64(0)";
        if (moves) {
          body.unknowns.push_back(std::exchange(value, fmt::format("unknowns[{}]", body.symbols.size())));
          body.symbols.push_back(node->symbol);
          if (request_.task == FormTask::Action)
            body.directions.push_back(spell(symbol, Direction, sampled, point));
        }
        line = fmt::format("{} = {}", name_of(node->value), value);
      }
      is_hoisted ? out_.line(line) : body.lines.push_back(line);
    }
    return body;
  }

  /// Writes a function of a point that gives the factors [rows, terms] there, and returns its name.
  std::string write_factors(const Stage& stage, const std::vector<Term>& terms, const Sampled& sampled,
                            const Axes& point, const Shape& shape) {
    std::vector<Lazy> values;
    Words names;
    std::map<const Output*, std::size_t> places;
    for (const Piece& piece : stage.pieces)
      if (places.emplace(piece.output, values.size()).second)
        names.push_back(name_of(values.emplace_back(piece.output->value)));
    const Body body = body_of(stage, values, sampled, point);

    std::string function = out_.fresh("factors");
    out_.open(fmt::format("fn {}({})", function, fmt::join(indices_of(point), ", ")));
    const bool is_tangent = request_.task != FormTask::Residual;
    if (is_tangent) out_.open("fn integrand(unknowns)");
    for (const std::string& line : body.lines) out_.line(line);
    out_.line((is_tangent ? "return " : "all = ") + list_of(names));
    if (is_tangent) out_.close();
    const auto differentiate = [&](const std::string& name, const Words& directions) {
      out_.line(
          fmt::format("{} = tangent(integrand, {}, {})", name, list_of(body.unknowns), list_of(directions)));
    };
    if (request_.task == FormTask::Action) differentiate("all", body.directions);

    std::vector<Words> sums(View(nullptr, Type::F64, shape).size());
    std::set<int> differentiated;
    for (const Piece& piece : stage.pieces) {
      const std::string source = piece.direction < 0 ? "all" : fmt::format("by{}", piece.direction);
      if (piece.direction >= 0 && differentiated.insert(piece.direction).second) {
        Words unit;
        for (const int symbol : body.symbols) unit.emplace_back(symbol == piece.direction ? "1" : "0");
        differentiate(source, unit);
      }
      const std::size_t row =
          piece.output->side * (request_.test ? request_.test->components : 1) + piece.output->component;
      sums[row * terms.size() + (std::ranges::find(terms, piece.term) - terms.begin())].push_back(
          fmt::format("{}[{}]", source, places.at(piece.output)));
    }
    Words entries;
    for (const Words& sum : sums) entries.push_back(sum_of(sum));
    out_.line("return " + nested(shape, entries));
    out_.close();
    return function;
  }

  IntegralData& integral_;
  const Scatter& scatter_;
  const Integrand& integrand_;
  const Request& request_;
  const LocalAxes axes_;
  Writer out_;
  std::set<int> read_;
  std::set<const Integrand::Node*> hoisted_;
  std::string result_;
};

/// In parts of nearly equal size, which fill whole tiles.
std::vector<fem::QuadratureRule> parts_of(const fem::QuadratureRule& rule, int most) {
  constexpr int tile = 8;
  const int launches = (rule.size() + most - 1) / most, even = (rule.size() + launches - 1) / launches;
  const int each = std::min((even + tile - 1) / tile * tile, most);
  std::vector<fem::QuadratureRule> parts;
  for (int first = 0; first < rule.size(); first += each) {
    const int count = std::min(each, rule.size() - first);
    parts.push_back(
        {rows_of(rule.points, first, count), {&rule.weights[first], &rule.weights[first] + count}});
  }
  return parts;
}

bool is_gpu(Device device) { return !device.is_host() || device.target().starts_with("sim"); }

/// As many as leave a multiprocessor room for several blocks; 1 where patches do not pay.
int cells_of_patch(const IntegralData& integral, const Request& request, const Stage& last) {
  constexpr std::int64_t entries_of_patch = 3072, fewest = 32, most_entries = 256, most_factors = 420;
  if (!request.test || !is_gpu(request.device) || integral.is_on_facets || integral.is_factorised) return 1;
  const std::int64_t entries = std::int64_t{request.test->element.size()} * request.test->components;
  if (entries > most_entries) return 1;
  if (request.options.cells_per_patch > 0) return request.options.cells_per_patch;
  // Each value at a point takes a register, as an entry of the result does.
  const std::int64_t factors =
      last.kind == Stage::Kind::General
          ? std::ssize(last.terms()) * request.test->components * integral.rule.size()
          : 0;
  if (factors > most_factors) return 1;
  const auto cells =
      static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(entries_of_patch / std::max(entries, factors)));
  return static_cast<int>(std::clamp<std::int64_t>(cells, fewest, entries > 6 ? 128 : 256));
}

std::unique_ptr<Scatter> scatter_for(IntegralData& integral, const Request& request, int cells) {
  const LocalAxes axes = result_axes(integral, request);
  if (!request.test) return total_of(integral.entities.size(), axes, request.device);
  const Array& dofs = integral.dofs_of(*request.test);
  if (cells > 1) return patch_scatter(dofs, request.test->size, axes, cells, request.device);
  return request.options.atomics ? atomic_scatter(dofs, request.test->size, axes)
                                 : ordered_scatter(dofs, request.test->size, axes, request.device);
}

}  // namespace

IntegralKernels kernels_of(IntegralData& integral, const Request& request, bool is_first) {
  const std::vector<Stage> stages = stages_of(integral.integrand, request.task, !integral.is_factorised);
  if (stages.empty() || integral.entities.size() == 0) return {};
  const int cells = cells_of_patch(integral, request, stages.back());
  std::unique_ptr<Scatter>& scatter = integral.scatters[cells];
  if (!scatter) scatter = scatter_for(integral, request, cells);
  IntegralKernels kernels{.dofs_to_clear = scatter->dofs_to_clear()};

  const int most = request.options.points_per_launch;
  const bool splits = stages.back().kind == Stage::Kind::General && !integral.is_factorised;
  for (const fem::QuadratureRule& part :
       splits ? parts_of(integral.rule, most > 0                 ? most
                                        : is_gpu(request.device) ? most_points / 2
                                                                 : most_points)
              : std::vector{integral.rule}) {
    const bool starts = kernels.launches.empty();
    kernels.launches.push_back(
        KernelText(integral, *scatter, request, std::span(stages).last(starts ? stages.size() : 1), part)
            .finish(starts, is_first));
  }
  kernels.finish = scatter->finish(is_first);
  return kernels;
}

}  // namespace ricci::forms
