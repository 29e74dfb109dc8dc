#include "ricci/fem/problem.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "fem/collective.hpp"
#include "fem/equation_data.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

using Values = std::vector<double>;

/// Some of the boundary, with its condition.
struct Side {
  bool is_dirichlet;
  Expression value;
  std::vector<ZoneFacet> facets;
};

Side side_of(const Equation& equation, bool is_dirichlet, const Condition& condition) {
  if (condition.value) return {is_dirichlet, *condition.value};
  if (!is_dirichlet) fail("a Neumann condition needs a value, unless the whole problem is manufactured");
  if (!equation.exact) fail("a Dirichlet condition needs a value, unless there is an exact solution");
  return {true, *equation.exact};
}

/// Each facet of the boundary lies in just one. The first holds those that no condition names.
std::vector<Side> sides_of(const Mesh& mesh, const Equation& equation) {
  std::vector<Side> sides{{true, equation.exact.value_or(0)}};
  std::map<std::pair<std::int32_t, int>, std::string> named_by;
  int unnamed = 0;
  for (const bool is_dirichlet : {true, false})
    for (const Condition& condition : is_dirichlet ? equation.dirichlet : equation.neumann) {
      if (condition.boundary.empty()) {
        if (++unnamed > 1) fail("only one condition may leave out the name of its boundary");
        if (boundary_sizes(mesh).empty()) fail("the mesh has no boundary to put a condition on");
        sides.front() = side_of(equation, is_dirichlet, condition);
        continue;
      }
      sides.push_back(side_of(equation, is_dirichlet, condition));
      sides.back().facets = boundary_facets(mesh, condition.boundary);
      for (const ZoneFacet& zone : sides.back().facets)
        if (const auto [other, is_new] = named_by.try_emplace({zone.element, zone.facet}, condition.boundary);
            !is_new)
          fail("a facet has two conditions: that of boundary '{}', and that of '{}'", other->second,
               condition.boundary);
    }
  for (const ZoneFacet& zone : mesh.zones)
    if (zone.kind != ZoneFacet::Kind::Periodic && named_by.try_emplace({zone.element, zone.facet}).second)
      sides.front().facets.push_back(zone);
  if (communicator_of(mesh).reduced(sides.front().facets.empty(), Reduction::Min)) sides.erase(sides.begin());
  return sides;
}

struct HeldValues {
  std::vector<std::int32_t> nodes;
  Values values;  ///< for each node, and for one component or for all
};

/// The values that any rank has for this one's nodes.
HeldValues shared(const Space& space, const HeldValues& own, std::int64_t components) {
  const std::int64_t size = space.size();
  Values all(components * size, -HUGE_VAL);
  for (std::size_t k = 0; k < own.values.size(); ++k)
    all[k / own.nodes.size() * size + own.nodes[k % own.nodes.size()]] = own.values[k];
  space.share(View(all, {components, size}), Reduction::Max);
  HeldValues held;
  for (std::int32_t node = 0; node < size; ++node)
    if (std::isfinite(all[node])) held.nodes.push_back(node);
  std::ranges::copy_if(all, std::back_inserter(held.values),
                       [](double value) { return std::isfinite(value); });
  return held;
}

}  // namespace

class Problem::System {
 public:
  System(const Space& space, Device device, const Equation& given)
      : ranks(space.communicator()),
        is_manufactured(data_of(given).empty()),
        equation(given),
        space_(space),
        device_(device) {
    equation.components = components_of(given);
    const Quadrature volume(space, device, given.gauss_points);
    const Form form{.h1 = coefficient(volume, given.h1, 0),
                    .h2 = coefficient(volume, given.h2, -HUGE_VAL),
                    .components = equation.components,
                    .gauss_points = given.gauss_points,
                    .atomics = given.atomics};
    if (is_manufactured) equation = manufactured(space.mesh(), equation);
    const std::vector<Side> sides = sides_of(space.mesh(), equation);
    const Operator matrix(space, device, form);

    load_ = Array::zeros(Device::host(), Type::F64, matrix.shape());
    if (equation.source) add_load(volume, *equation.source);
    for (const Side& side : sides) {
      const Quadrature facets(space, device, side.facets, side.is_dirichlet ? 0 : given.gauss_points);
      side.is_dirichlet ? hold(facets, side.value) : add_load(facets, side.value);
    }
    std::vector<std::int32_t> held;
    for (const HeldValues& some : held_) held.insert(held.end(), some.nodes.begin(), some.nodes.end());
    solver.emplace(matrix, distinct(std::move(held)));
    if (solver->has_null_space()) balance_load(volume);
    load_ = load_.to(device);
  }

  Solution solve(const SolveOptions& options) const {
    const Array u = first_guess().to(device_);
    Convergence convergence = solver->solve(load_, u, options);
    if (!solver->has_null_space()) return {u, convergence};
    const Array shifted = without_means(u.to(Device::host()));
    if (ranks.reduced(std::any_of(shifted.data<double>(), shifted.data<double>() + shifted.size(),
                                  [](double entry) { return std::isinf(entry); }),
                      Reduction::Max))
      convergence = {convergence.iterations, HUGE_VAL, false};
    return {shifted.to(device_), convergence};
  }

  std::optional<Distance> error(const View& u) const {
    if (!equation.exact) return std::nullopt;
    const Expression& exact = *equation.exact;
    const Quadrature rule(space_, device_, std::min(space_.order() + 2, max_order + 1));
    if (!solver->has_null_space()) return rule.distance(u, exact);
    const double volume = rule.integral(1)[0];
    std::vector<std::string> means;
    for (const double integral : rule.integral(exact))
      means.push_back(Expression::text_of(integral / volume));
    return rule.distance(u, {fmt::format("({}) - [{}]", exact.text(), fmt::join(means, ", ")), exact.name()});
  }

  const Communicator ranks;
  const bool is_manufactured;
  Equation equation;
  std::optional<Solver> solver;
  double imbalance = 0;

 private:
  Coefficient coefficient(const Quadrature& volume, const Expression& given, double least_allowed) {
    const Array field = given.constant() ? Array() : volume.sample(given);
    const Values values = given.constant() ? *given.constant() : field.to_vector<double>();
    double least = HUGE_VAL, most = -HUGE_VAL;
    for (const double value : values) least = std::min(least, value), most = std::max(most, value);
    least = ranks.reduced(least, Reduction::Min);
    if (least < least_allowed) fail("{} must not be negative, but falls to {:g}", given.name(), least);
    if (least == ranks.reduced(most, Reduction::Max)) return least;
    return View(fields_.emplace_back(field));
  }

  /// Of a vector on the host, in which a single component serves for all.
  std::span<double> component(const Array& vector, int c) const {
    return {vector.data<double>() + (vector.size() > space_.size() ? c * space_.size() : 0),
            static_cast<std::size_t>(space_.size())};
  }

  /// Over the nodes of all ranks.
  long double sum_over_nodes(const auto& term) const {
    long double sum = 0;
    for (std::int64_t node = space_.first_owned(); node < space_.size(); ++node) sum += term(node);
    return total_over(ranks, sum);
  }

  void hold(const Quadrature& facets, const Expression& f) {
    HeldValues own{facets.nodes(), facets.sample(f).to_vector<double>()};
    held_.push_back(ranks.size() == 1 ? std::move(own) : shared(space_, own, f.components()));
  }

  void add_load(const Quadrature& rule, const Expression& f) {
    const Array more = rule.load(f).to(Device::host());
    for (int c = 0; c < equation.components; ++c)
      std::ranges::transform(component(load_, c), component(more, c), component(load_, c).begin(),
                             std::plus());
  }

  Array first_guess() const {
    Array u = Array::zeros(Device::host(), Type::F64, load_.shape());
    for (const auto& [nodes, values] : held_)
      for (int c = 0; c < equation.components; ++c) {
        const std::span<double> part = component(u, c);
        const double* value = values.data() + (values.size() > nodes.size() ? c * nodes.size() : 0);
        for (const std::int32_t node : nodes) part[node] = *value++;
      }
    return u;
  }

  void balance_load(const Quadrature& rule) {
    shares_ = rule.load(1).to_vector<double>();
    const auto volume = static_cast<double>(sum_over_nodes([&](std::int64_t node) { return shares_[node]; }));
    for (double& share : shares_) share /= volume;
    long double excesses = 0, magnitude = 0;
    for (int c = 0; c < equation.components; ++c) {
      const std::span<double> load = component(load_, c);
      const long double excess = sum_over_nodes([&](std::int64_t node) { return load[node]; });
      excesses += std::abs(excess);
      magnitude += sum_over_nodes([&](std::int64_t node) { return std::abs(load[node]); });
      for (std::size_t node = 0; node < load.size(); ++node)
        load[node] = static_cast<double>(load[node] - excess * shares_[node]);
    }
    imbalance = magnitude == 0 ? 0 : static_cast<double>(excesses / magnitude);
  }

  /// The solver's entries add up to 0, but nodes do not all stand for the same volume.
  Array without_means(Array u) const {
    for (int c = 0; c < equation.components; ++c) {
      const std::span<double> part = component(u, c);
      const auto mean =
          static_cast<double>(sum_over_nodes([&](std::int64_t node) { return part[node] * shares_[node]; }));
      for (double& entry : part) entry -= mean;
    }
    return u;
  }

  Space space_;
  Device device_;

  std::vector<Array> fields_;  ///< the coefficients that the operator borrows
  Array load_;
  std::vector<HeldValues> held_;
  Values shares_;  ///< of the volume, for each node, if there is a null space
};

Problem::Problem(const Space& space, Device device, const Equation& equation)
    : system_(collectively(space.communicator(),
                           [&] { return std::make_shared<const System>(space, device, equation); })) {}

const Equation& Problem::equation() const { return system_->equation; }
bool Problem::is_manufactured() const { return system_->is_manufactured; }
bool Problem::has_null_space() const { return system_->solver->has_null_space(); }
double Problem::imbalance() const { return system_->imbalance; }
Solution Problem::solve(const SolveOptions& options) const {
  return collectively(system_->ranks, [&] { return system_->solve(options); });
}
std::optional<Distance> Problem::error(const View& u) const {
  return collectively(system_->ranks, [&] { return system_->error(u); });
}
Timeline Problem::profile() const { return system_->solver->profile(); }

}  // namespace ricci::fem
