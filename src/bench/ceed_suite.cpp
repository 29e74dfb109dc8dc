#include "bench/ceed_suite.hpp"

#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <numeric>

#include "bench/dense_elements.hpp"
#include "bench/operators.hpp"
#include "ricci/fem/solver.hpp"

namespace ricci::bench {
namespace {

struct Problem {
  int number = 1;  ///< of the bake-off
  bool atomics = false;
  bool iterates = false;
  bool is_small = false;

  bool is_mass() const { return number <= 2; }
  bool is_collocated() const { return number >= 5; }
  int components() const { return number % 2 == 0 ? 3 : 1; }
  fem::Form form(int order) const {
    return {.h1 = is_mass() ? 0.0 : 1.0,
            .h2 = is_mass() ? 1.0 : 0.0,
            .components = components(),
            .gauss_points = is_collocated() ? 0 : order + 2,
            .atomics = atomics};
  }
  std::string name() const {
    return fmt::format("{}/bp{}",
                       is_small   ? "small"
                       : iterates ? "iteration"
                       : atomics  ? "atomics"
                                  : "operator",
                       number);
  }
};

/// The box with about so many nodes.
fem::Mesh box_of(std::int64_t nodes, int order) {
  const int cells =
      std::max(static_cast<int>(std::lround((std::cbrt(static_cast<double>(nodes)) - 1) / order)), 2);
  return fem::distorted_box({cells, cells, cells});
}

class Case {
 public:
  /// Does all that takes long on the host, compiling too.
  Case(const timing::Harness& harness, Problem problem, const fem::Space& space, const Selection& selection)
      : harness_(harness),
        problem_(problem),
        points_(space.order() + (problem.is_collocated() ? 1 : 2)),
        matrix_(space, harness.device(), problem.form(space.order())),
        given_(harness.random(matrix_.shape())),
        result_(harness.poisoned(matrix_.shape())),
        held_(problem.is_mass() ? std::vector<std::int32_t>{}
                                : space.boundary_nodes(std::array{1, 2, 3, 4, 5, 6})) {
    for (const std::string& recipe : selection.recipes) variants_.push_back(matrix_.with_recipe(recipe));
    if (variants_.empty()) variants_.push_back(matrix_);
    for (const fem::Operator& variant : variants_) {
      variant.apply(given_, result_);
      if (problem.iterates) iterate(solvers_.emplace_back(variant, held_), 1);
    }
    if (!problem.iterates) sample();
  }

  std::vector<Record> measure(const Selection& selection) const {
    if (selection.tuning) matrix_.tune(*selection.tuning);
    std::vector<Record> records;
    for (std::size_t v = 0; v < variants_.size(); ++v) {
      Record& record = records.emplace_back(Record{problem_.name(), matrix_.space().order(),
                                                   matrix_.space().mesh().size(), given_.size(), 0, cost()});
      if (problem_.iterates)
        time_iteration(solvers_[v], selection.quick, record);
      else
        time_operator(variants_[v], record);
      if (!selection.recipes.empty()) record.recipe = selection.recipes[v];
    }
    return records;
  }

 private:
  /// An operator reads u and each element's corners, and writes w. An iteration reads the diagonal too, and
  /// updates three vectors in place of those two. Even-odd halves each product.
  Cost cost() const {
    const double n = matrix_.space().order() + 1, q = points_, components = problem_.components();
    const double interpolation = problem_.is_collocated() ? 0 : 2 * n * q * (n * n + n * q + q * q);
    const Cost laplace = laplace_cost(fem::ElementKind::Trilinear, points_), mass{0, 5 * q * q * q},
               further = laplace_cost(fem::ElementKind::Affine, points_);
    const double flops = components * interpolation +
                         (problem_.is_mass() ? mass.flops : laplace.flops + (components - 1) * further.flops);
    const auto elements = static_cast<double>(matrix_.space().mesh().size()),
               entries = static_cast<double>(given_.size());
    return {8 * (21 * elements + entries * (problem_.iterates ? 6 + 1 / components : 2)),
            elements * flops + (problem_.iterates ? 11 * entries : 0)};
  }

  /// What the operator should give on the first and last elements, and on one in the middle.
  void sample() {
    const fem::Space& space = matrix_.space();
    const auto u = given_.to_vector<double>();
    const Array nodes = space.nodes();
    const auto rule =
        problem_.is_collocated() ? fem::Basis::gauss_lobatto(points_) : fem::Basis::gauss(points_);
    for (int sample = 0; sample < 3; ++sample) {
      const std::int64_t first = sample % problem_.components() * space.size();
      const std::int64_t element = (space.mesh().size() - 1) * std::array{0, 618, 1000}[sample] / 1000;
      for (const auto& [node, value] :
           dense_action(space, nodes, rule, problem_.is_mass(), std::span(u).subspan(first), element)) {
        places_.push_back(first + node);
        expected_.push_back(value);
      }
    }
  }

  void time_operator(const fem::Operator& matrix, Record& record) const {
    harness_.poison(result_);
    record.seconds = harness_.seconds([&] { matrix.apply(given_, result_); });
    const auto w = result_.to_vector<double>();
    std::vector<double> found;
    for (const std::int64_t place : places_) found.push_back(w[place]);
    // Any entry that was not written is NaN, and makes the error so.
    record.error = relative_error(found, expected_) + 0 * std::accumulate(w.begin(), w.end(), 0.0);
  }

  /// The seconds of a solve from 0, and its residual.
  std::pair<double, double> iterate(const fem::Solver& solver, std::int64_t iterations) const {
    Array::zeros(harness_.device(), Type::F64, result_.shape()).copy_to(result_);
    const auto start = std::chrono::steady_clock::now();
    const fem::Convergence state =
        solver.solve(given_, result_, {.tolerance = 0, .most_iterations = iterations});
    return {std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
            state.iterations == iterations ? state.residual : std::nan("")};
  }

  /// A short solve is taken from a long one, which leaves iterations alone. The error is how far the residual
  /// of their recurrence is from the true one.
  void time_iteration(const fem::Solver& solver, bool quick, Record& record) const {
    const int few = 1, more = problem_.is_small ? 200 : harness_.device().is_host() ? 8 : 64;
    double shorter = INFINITY, longer = INFINITY, residual = 0;
    for (int round = 0; round < (quick ? 3 : 7); ++round) {
      shorter = std::min(shorter, iterate(solver, few).first);
      const auto [seconds, last] = iterate(solver, few + more);
      longer = std::min(longer, seconds);
      residual = last;
    }
    record.seconds = (longer - shorter) / more;
    record.error = std::abs(solver.solve(given_, result_, {.most_iterations = 0}).residual - residual);
  }

  const timing::Harness& harness_;
  Problem problem_;
  int points_;
  fem::Operator matrix_;
  Array given_, result_;
  std::vector<std::int32_t> held_;
  std::vector<fem::Operator> variants_;
  std::vector<fem::Solver> solvers_;
  std::vector<std::int64_t> places_;
  std::vector<double> expected_;
};

}  // namespace

std::vector<Job> ceed_suite(const timing::Harness& harness, const Selection& selection) {
  constexpr int highest_order = 15;
  constexpr std::int64_t small_nodes = 100'000, gpu_nodes = 10'000'000;
  selection.require_orders(highest_order);
  const bool is_host = harness.device().is_host();
  std::vector<Problem> problems;
  for (int number = 1; number <= 6; ++number) {
    problems.push_back({number});
    if (!is_host) problems.push_back({.number = number, .atomics = true});
    if (!selection.quick || number == 5) problems.push_back({.number = number, .iterates = true});
  }
  if (!is_host) problems.push_back({.number = 5, .iterates = true, .is_small = true});
  std::erase_if(problems, [&](const Problem& problem) { return !selection.includes(problem.name()); });

  const std::int64_t nodes = is_host || harness.dictates_size() ? harness.count_for(1, 32) : gpu_nodes;
  std::vector<Job> jobs;
  for (const int order : !selection.orders.empty() ? selection.orders
                         : selection.quick         ? std::vector{3}
                                                   : std::vector{3, 5, 7})
    jobs.emplace_back([=, &harness] {
      const fem::Mesh large = box_of(nodes, order), small = box_of(std::min(nodes, small_nodes), order);
      std::vector<Record> records;
      // As many are set up side by side as half of the memory holds.
      constexpr std::int64_t bytes_of_node = 400;
      const auto together = static_cast<std::size_t>(
          std::max<std::int64_t>(harness.device().memory_bytes() / 2 / (bytes_of_node * nodes), 1));
      for (std::size_t first = 0; first < problems.size(); first += together) {
        std::vector<std::optional<Case>> cases(std::min(together, problems.size() - first));
        in_parallel(cases.size(), [&](std::size_t c) {
          const Problem& problem = problems[first + c];
          const fem::Mesh& mesh = problem.is_small ? small : large;
          const fem::PatchShape patch = fem::patch_for(mesh, order, harness.device(), problem.form(order));
          cases[c].emplace(harness, problem, fem::Space(mesh, order, patch), selection);
        });
        for (const std::optional<Case>& ready : cases)
          std::ranges::copy(ready->measure(selection), std::back_inserter(records));
      }
      return records;
    });
  return problems.empty() ? std::vector<Job>{} : jobs;
}

}  // namespace ricci::bench
