#include "bench/ax_suite.hpp"

#include "bench/mesh_case.hpp"
#include "bench/operators.hpp"
#include "support/fail.hpp"

namespace ricci::bench {
namespace {

constexpr int usual_order = 7;

bool is_wanted(const AxOptions& options, const std::string& name) {
  if (options.mesh && name != "mesh" && name != "stored") return false;
  return options.patterns.empty() || std::ranges::any_of(options.patterns, [&](const auto& part) {
           return name.find(part) != std::string::npos;
         });
}

std::vector<int> usual_orders(const AxOptions& options) {
  return options.orders.empty() ? std::vector{usual_order} : options.orders;
}

std::vector<int> laplace_orders(const AxOptions& options) {
  if (options.mesh || !options.orders.empty()) return usual_orders(options);
  return options.quick ? std::vector{3, usual_order} : std::vector{3, 4, 5, 6, 7, 8, 9, 10, 11};
}

}  // namespace

std::vector<Job> ax_suite(const Harness& harness, const AxOptions& options) {
  for (const int order : options.orders)
    if (order < 1 || order > fem::max_order) fail("the order must be 1 to {}, not {}", fem::max_order, order);
  const Module helmholtz = standard("helmholtz"), neko = standard("neko");
  std::vector<ElementCase> cases;
  const auto choose = [&](const std::vector<ElementCase>& offered) {
    for (const auto& problem : offered)
      if (is_wanted(options, problem.name)) cases.push_back(problem);
  };
  for (const int order : laplace_orders(options)) choose(laplace_cases(helmholtz, order + 1));
  for (const int order : usual_orders(options)) choose(neko_cases(neko, order + 1));
  prepare(harness, cases);

  std::vector<Job> jobs;
  jobs.reserve(cases.size());
  for (const auto& problem : cases)
    jobs.emplace_back([&harness, problem] { return measure(harness, problem); });
  if (is_wanted(options, "mesh"))
    for (const int order : usual_orders(options))
      jobs.emplace_back([&harness, order, mesh = options.mesh.value_or(fem::demo_mesh())] {
        return measure_mesh(harness, mesh, order);
      });
  if (is_wanted(options, "call")) {
    ElementCase smallest = laplace_cases(helmholtz, 2).front();
    smallest.name = "call";
    jobs.emplace_back([&harness, smallest] { return measure_call(harness, smallest); });
  }
  if (jobs.empty()) fail("no case{} has such a name", options.mesh ? " on a mesh (`mesh` or `stored`)" : "");
  return jobs;
}

}  // namespace ricci::bench
