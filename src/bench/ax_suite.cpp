#include "bench/ax_suite.hpp"

#include "bench/mesh_case.hpp"
#include "bench/operators.hpp"
#include "support/fail.hpp"

namespace ricci::bench {
namespace {

constexpr int usual_order = 7;

std::vector<int> usual_orders(const Selection& selection) {
  return selection.orders.empty() ? std::vector{usual_order} : selection.orders;
}

std::vector<int> laplace_orders(const Selection& selection) {
  if (!selection.orders.empty()) return selection.orders;
  return selection.quick ? std::vector{3, usual_order} : std::vector{3, 4, 5, 6, 7, 8, 9, 10, 11};
}

}  // namespace

std::vector<Job> ax_suite(const timing::Harness& harness, const Selection& selection,
                          const std::optional<fem::Mesh>& mesh) {
  selection.require_orders(fem::max_order);
  const auto is_wanted = [&](const std::string& name) {
    return selection.includes(name) && (!mesh || name == "mesh" || name == "stored");
  };
  const Module helmholtz = standard("helmholtz"), neko = standard("neko");
  std::vector<ElementCase> cases;
  const auto choose = [&](const std::vector<ElementCase>& offered) {
    for (const auto& problem : offered)
      if (is_wanted(problem.name)) cases.push_back(problem);
  };
  for (const int order : mesh ? usual_orders(selection) : laplace_orders(selection))
    choose(laplace_cases(helmholtz, order + 1));
  for (const int order : usual_orders(selection)) choose(neko_cases(neko, order + 1));

  std::vector<Job> jobs = element_jobs(harness, cases, selection);
  if (is_wanted("mesh"))
    for (const int order : usual_orders(selection))
      jobs.emplace_back([&harness, order, chosen = mesh.value_or(fem::demo_mesh())] {
        return std::vector{measure_mesh(harness, chosen, order)};
      });
  if (is_wanted("call")) {
    ElementCase smallest = laplace_cases(helmholtz, 2).front();
    smallest.name = "call";
    jobs.emplace_back([&harness, smallest] { return std::vector{measure_call(harness, smallest)}; });
  }
  if (jobs.empty()) fail("no case{} has such a name", mesh ? " on a mesh (`mesh` or `stored`)" : "");
  return jobs;
}

}  // namespace ricci::bench
