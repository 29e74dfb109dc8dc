#include "bench/dg_suite.hpp"

#include <fmt/core.h>

#include "bench/dg_operators.hpp"
#include "support/fail.hpp"

namespace ricci::bench {
namespace {

constexpr int highest_degree = 8;
constexpr std::int64_t gpu_elements = 1 << 19;

/// feinsum's suite ends at degree 4, whose size higher degrees keep.
std::int64_t published_elements(int degree) { return degree <= 2 ? 200'000 : degree == 3 ? 100'000 : 80'000; }

std::vector<ElementCase> feinsum_cases(const DgOperators& dg) {
  return {dg.grad(1), dg.grad(3), dg.grad(5), dg.div(1),  dg.div(3),
          dg.div(6),  dg.lift(1), dg.lift(3), dg.lift(6), dg.lift(19)};
}

class Chooser {
 public:
  Chooser(const timing::Harness& harness, const Selection& selection)
      : harness_(harness), selection_(selection) {}

  std::vector<ElementCase> choose() {
    const std::vector<int> usual{2, 3, 4, 5}, published{1, 2, 3, 4};
    for (const DgOperators& dg : at_degrees(usual)) add_single("basic", {dg.grad(), dg.div(), dg.lift()});
    for (const DgOperators& dg : at_degrees(usual)) add_single("einsum", dg.einsums());
    for (const DgOperators& dg : at_degrees(usual))
      add_single("variant", {dg.div_of_three_arrays(), dg.lift_of_mean(), dg.mass()});
    if (selection_.quick && selection_.patterns.empty()) return cases_;
    for (const DgOperators& dg : at_degrees(published))
      for (const ElementCase& problem : feinsum_cases(dg)) add_scaled(problem);
    for (const DgOperators& dg : at_degrees(published))
      for (const ElementCase& problem : feinsum_cases(dg))
        add("published", problem, published_elements(problem.order));
    return cases_;
  }

 private:
  std::vector<DgOperators> at_degrees(const std::vector<int>& usual) const {
    std::vector<DgOperators> all;
    for (const int degree : selection_.orders.empty() ? usual : selection_.orders)
      all.emplace_back(module_, degree);
    return all;
  }

  bool is_gpu() const { return !harness_.device().is_host(); }

  void add_single(const std::string& family, const std::vector<ElementCase>& offered) {
    for (const ElementCase& problem : offered) add(family, problem, is_gpu() ? gpu_elements : 0);
  }

  void add_scaled(const ElementCase& problem) {
    const std::int64_t past_cache = harness_.count_for(problem.points, problem.cost.bytes);
    add("feinsum", problem, is_gpu() ? std::max(past_cache, published_elements(problem.order)) : past_cache);
  }

  void add(const std::string& family, ElementCase problem, std::int64_t elements) {
    problem.name = fmt::format("{}/{}", family, problem.name);
    problem.elements = elements;
    if (selection_.includes(problem.name)) cases_.push_back(std::move(problem));
  }

  const timing::Harness& harness_;
  const Selection& selection_;
  Module module_ = standard("dg");
  std::vector<ElementCase> cases_;
};

}  // namespace

std::vector<Job> dg_suite(const timing::Harness& harness, const Selection& selection) {
  selection.require_orders(highest_degree);
  const std::vector<ElementCase> cases = Chooser(harness, selection).choose();
  if (cases.empty()) fail("no case has such a name");
  return element_jobs(harness, cases, selection);
}

}  // namespace ricci::bench
