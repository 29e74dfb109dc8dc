#include "bench/form_suite.hpp"

#include <fmt/core.h>

#include <cmath>
#include <fstream>
#include <future>
#include <map>
#include <regex>

#include "bench/form_cases.hpp"
#include "support/fail.hpp"
#include "timing/limits.hpp"

namespace ricci::bench {
namespace {

using fem::FormTask;

struct Problem {
  FormCase form;

  std::string name() const {
    return fmt::format("{}/{}", FormCase::names[static_cast<std::size_t>(form.kind)], name_of(form.shape()));
  }
  /// Those with one key share their space.
  std::array<int, 3> key() const { return {form.dimension, form.degree, form.components()}; }
};

/// A box that is out of cache for the cheapest form with so many components.
fem::LagrangeSpace space_for(const timing::Harness& harness, FormCase form) {
  constexpr double most_bricks = 1 << 22;
  form.kind = form.components() > 1 ? FormCase::Kind::Elasticity : FormCase::Kind::Mass;
  const double cells_of_brick = form.dimension == 2 ? 2 : 6, dofs = std::pow(form.degree, form.dimension);
  const auto entries = static_cast<std::int64_t>(dofs) * form.components();
  const double bytes = cells_of_brick * form.cost(dofs / cells_of_brick, 1 / cells_of_brick).bytes;
  // The indices count as points, which keeps the meshes of low degree small.
  const auto bricks =
      static_cast<double>(harness.count_for(harness.dictates_size() ? entries : 1 << 24, bytes));
  const int side = static_cast<int>(std::min(std::ceil(std::pow(bricks, 1.0 / form.dimension)),
                                             std::floor(std::pow(most_bricks, 1.0 / form.dimension))));
  return {fem::LagrangeMesh(fem::box_of(form.shape(), {side, side, side}, fem::Distortion::Vertices))
              .sorted_for_locality(),
          form.degree};
}

int take_knob(const std::string& name, std::string& recipe) {
  const std::regex knob("\\b" + name + R"(=(\d{1,6})\b)");
  std::smatch match;
  const int value = std::regex_search(recipe, match, knob) ? std::stoi(match[1]) : 0;
  recipe = std::regex_replace(recipe, knob, "");
  return value;
}

class Case {
 public:
  /// Does all that takes long on the host, but compiling.
  Case(const timing::Harness& harness, Problem problem, const fem::LagrangeSpace& space,
       const Selection& selection)
      : harness_(harness),
        problem_(problem),
        space_(space),
        result_(harness.poisoned({space.size() * problem.form.components()})),
        du_(harness.random(result_.shape())) {
    // With slopes of about 1, no term of the stress hides the others.
    const double spacing = std::pow(static_cast<double>(space.size()), -1.0 / problem.form.dimension);
    if (!problem.form.is_linear()) u_ = harness.random(result_.shape(), {}, spacing / 2);

    // Some knobs are the form's, and not the compiler's.
    std::map<std::array<int, 3>, fem::WeakForm> by_knobs;
    for (std::string recipe : selection.recipes.empty() ? std::vector<std::string>{""} : selection.recipes) {
      const int atomics = take_knob("atomics", recipe), points = take_knob("points", recipe),
                cells = take_knob("cells", recipe);
      const auto form =
          by_knobs
              .try_emplace({atomics, points, cells}, space.mesh(), problem.form.description(space),
                           harness.device(), fem::FormOptions{atomics != 0, points, cells})
              .first;
      variants_.push_back(form->second.with_recipe(recipe));
    }

    const std::int64_t nodes = space.element().size();
    for (const std::int64_t thousandths : {0, 618, 1000}) {
      const auto* const own =
          space.dofs().data<const std::int32_t>() + (space.mesh().size() - 1) * thousandths / 1000 * nodes;
      sample_.insert(sample_.end(), own, own + nodes);
    }
    expected_ = problem.form.expected(space, u_.to_vector<double>(), du_.to_vector<double>(), sample_);
  }

  const std::vector<fem::WeakForm>& variants() const { return variants_; }

  void save(const std::filesystem::path& folder) const {
    std::string name = fmt::format("{}-{}.ric", problem_.name(), problem_.form.degree);
    std::ranges::replace(name, '/', '-');
    if (!(std::ofstream(folder / name) << variants_.front().source(FormTask::Action) << std::flush))
      fail("cannot write {}", (folder / name).string());
  }

  std::vector<Record> measure(const Selection& selection, double multiply_add_rate) const {
    if (selection.tuning) variants_.front().tune(FormTask::Action, *selection.tuning);
    const auto cells = static_cast<double>(space_.mesh().size());
    const double dofs = static_cast<double>(space_.size()) / cells,
                 vertices = static_cast<double>(space_.mesh().coordinates().shape()[0]) / cells;
    const auto of_mesh = [&](const Cost& each) { return Cost{cells * each.bytes, cells * each.flops}; };
    const fem::FormData data = problem_.form.data();
    std::vector<Record> records;
    for (std::size_t v = 0; v < variants_.size(); ++v) {
      Record& record = records.emplace_back(
          Record{problem_.name(), problem_.form.degree, space_.mesh().size(), result_.size()});
      harness_.poison(result_);
      record.seconds = harness_.seconds([&] { variants_[v].action(u_, du_, result_, data); });
      record.cost = of_mesh(problem_.form.cost(dofs, vertices));
      if (const auto cost = problem_.form.published_cost(dofs, vertices))
        record.published = {of_mesh(*cost), multiply_add_rate};
      record.error = error();
      if (!selection.recipes.empty()) record.recipe = selection.recipes[v];
    }
    return records;
  }

 private:
  /// Any entry that was not written is NaN, and makes the error so.
  double error() const {
    static const Kernel examine = compile(R"(
      kernel examine(in w: f64[N,C], in sample: i32[S], out found: f64[S,C], out total: f64) {
        found[s,c] = w[sample[s],c]
        total = sum(n, c, w[n,c])
      })")
                                      .kernel();
    const Results results = examine({{"w", result_.reshape({space_.size(), problem_.form.components()})},
                                     {"sample", Array(harness_.device(), View(sample_))}});
    return relative_error(results["found"].to_vector<double>(), expected_) +
           0 * results["total"].to_vector<double>()[0];
  }

  const timing::Harness& harness_;
  Problem problem_;
  fem::LagrangeSpace space_;
  Array result_, du_, u_;
  std::vector<fem::WeakForm> variants_;
  std::vector<std::int32_t> sample_;
  std::vector<double> expected_;
};

std::vector<Problem> problems_of(const Selection& selection) {
  std::vector<Problem> problems;
  for (const int dimension : {2, 3})
    for (int degree = 1; degree <= fem::max_lagrange_degree; ++degree) {
      const bool is_usual = selection.quick ? degree == 2 : degree <= FormCase::highest_published(dimension);
      if (selection.orders.empty() ? !is_usual : std::ranges::count(selection.orders, degree) == 0) continue;
      for (std::size_t kind = 0; kind < FormCase::names.size(); ++kind)
        if (const Problem problem{{static_cast<FormCase::Kind>(kind), dimension, degree}};
            selection.includes(problem.name()))
          problems.push_back(problem);
    }
  return problems;
}

/// Sets all up side by side, and then times one after the other.
std::vector<Record> run(const timing::Harness& harness, const Selection& selection,
                        const std::vector<Problem>& problems, const std::filesystem::path& folder,
                        double multiply_add_rate) {
  std::map<std::array<int, 3>, std::shared_future<fem::LagrangeSpace>> spaces;
  for (const Problem& problem : problems)
    spaces.emplace(problem.key(),
                   std::async(std::launch::deferred, space_for, std::cref(harness), problem.form));
  std::vector<std::shared_future<fem::LagrangeSpace>> pending;
  for (const auto& [key, space] : spaces) pending.push_back(space);
  in_parallel(pending.size(), [&](std::size_t s) { pending[s].wait(); });

  std::vector<std::optional<Case>> cases(problems.size());
  in_parallel(cases.size(), [&](std::size_t c) {
    cases[c].emplace(harness, problems[c], spaces.at(problems[c].key()).get(), selection);
    if (!folder.empty()) cases[c]->save(folder);
  });
  // The last cases take longest.
  const std::size_t variants = cases.front()->variants().size();
  in_parallel(cases.size() * variants, [&](std::size_t k) {
    cases[cases.size() - 1 - k % cases.size()]->variants()[k / cases.size()].prepare(FormTask::Action);
  });
  std::vector<Record> records;
  for (std::optional<Case>& ready : cases) {
    std::ranges::copy(ready->measure(selection, multiply_add_rate), std::back_inserter(records));
    ready.reset();
  }
  return records;
}

}  // namespace

std::vector<Job> form_suite(const timing::Harness& harness, const Selection& selection,
                            const std::filesystem::path& folder) {
  selection.require_orders(fem::max_lagrange_degree);
  const Device device = harness.device();
  const std::vector<Problem> problems = problems_of(selection);
  if (problems.empty()) return {};
  if (!folder.empty()) std::filesystem::create_directories(folder);
  const double multiply_add_rate = timing::scalar_flops(harness);

  // As many go together as half of the memory holds. With its copies and indices, a case takes several times
  // its compulsory bytes.
  const std::int64_t bytes_of_case = 20 * device.cache_bytes();
  const auto together =
      std::clamp<std::int64_t>(device.memory_bytes() / 2 / std::max<std::int64_t>(bytes_of_case, 1) / 5 * 5,
                               5, device.is_host() ? 10 : 40);
  std::vector<Job> jobs;
  for (std::int64_t first = 0; first < std::ssize(problems); first += together) {
    const std::vector<Problem> some(problems.begin() + first,
                                    problems.begin() + std::min(first + together, std::ssize(problems)));
    jobs.emplace_back([=, &harness] { return run(harness, selection, some, folder, multiply_add_rate); });
  }
  return jobs;
}

}  // namespace ricci::bench
