#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "bench/ax_suite.hpp"
#include "bench/ceed_suite.hpp"
#include "bench/dg_suite.hpp"
#include "bench/einsum_suite.hpp"
#include "bench/form_suite.hpp"
#include "bench/gyrokinetic_suite.hpp"
#include "bench/radiation_suite.hpp"
#include "bench/shape_suite.hpp"
#include "bench/solver_suite.hpp"
#include "bench/table.hpp"
#include "cli/command.hpp"
#include "cli/mesh_source.hpp"
#include "support/fail.hpp"
#include "timing/limits.hpp"

namespace ricci::cli {
namespace {

constexpr auto suites = std::to_array<std::string_view>(
    {"ax", "ceed", "dg", "einsum", "forms", "gyrokinetics", "radiation", "shapes", "solvers"});

struct BenchSettings {
  std::string suite;
  std::string mesh;
  std::string folder;
  std::string target;
  bench::Selection selection;
  std::vector<std::string> methods;
  int points = 0;
  int budget = 10;
  bool tune = false;
  bool json = false;
};

nlohmann::ordered_json to_json(const bench::Record& record, Device device, const Limits& limits) {
  nlohmann::ordered_json fields{{"case", record.name},
                                {"target", device.target()},
                                {"device", device.name()},
                                {"threads", device.threads()},
                                {"order", record.order},
                                {"elements", record.elements},
                                {"points", record.points},
                                {"seconds", record.seconds},
                                {"bound_seconds", record.cost.seconds(limits)},
                                {"error", record.error},
                                {"bytes", record.cost.bytes},
                                {"flops", record.cost.flops},
                                {"peak_bytes_per_second", limits.bytes_per_second},
                                {"peak_flops_per_second", limits.flops_per_second}};
  if (record.stored_cost) fields["stored_bound_seconds"] = record.stored_cost->seconds(limits);
  if (record.published) {
    fields["elements_per_second"] = static_cast<double>(record.elements) / record.seconds;
    fields["published_bound_seconds"] = record.published->seconds(limits);
  }
  if (record.unscaled_error) fields["unscaled_error"] = *record.unscaled_error;
  if (record.memory_bytes) fields["memory_bytes"] = *record.memory_bytes;
  if (!record.note.empty()) fields["note"] = record.note;
  if (record.recipe) fields["recipe"] = *record.recipe;
  return fields;
}

std::vector<bench::Job> jobs_of(const BenchSettings& settings, const timing::Harness& harness) {
  const auto& [suite, selection] = std::tie(settings.suite, settings.selection);
  if (suite == "ax")
    return bench::ax_suite(harness, selection,
                           settings.mesh.empty() ? std::nullopt : std::optional(load_mesh(settings.mesh)));
  if (suite == "ceed") return bench::ceed_suite(harness, selection);
  if (suite == "dg") return bench::dg_suite(harness, selection);
  if (suite == "einsum") return bench::einsum_suite(harness, selection);
  if (suite == "forms") return bench::form_suite(harness, selection, settings.folder);
  if (suite == "gyrokinetics") return bench::gyrokinetic_suite(harness, selection);
  if (suite == "radiation") return bench::radiation_suite(harness, selection);
  if (suite == "shapes") return bench::shape_suite(harness, selection, settings.methods);
  return bench::solver_suite(harness, selection, settings.folder);
}

void run_suite(BenchSettings settings) {
  if (std::ranges::count(suites, settings.suite) == 0)
    fail("there is no suite {}; there are {}", settings.suite, fmt::join(suites, ", "));
  const bool is_shapes = settings.suite == "shapes", is_forms = settings.suite == "forms";
  if (!is_shapes && !settings.methods.empty()) fail("only the suite shapes takes --method");
  if (settings.suite != "solvers" && !is_forms && !settings.folder.empty())
    fail("only the suites forms and solvers take --save");
  if (settings.points < 0) fail("--points must be positive, not {}", settings.points);
  if (settings.suite != "ax" && !settings.mesh.empty()) fail("only the suite ax takes --mesh");
  if (settings.budget <= 0) fail("--budget must be positive, not {}", settings.budget);

  if (settings.tune)
    settings.selection.tuning = TuneOptions{.budget_seconds = static_cast<double>(settings.budget)};
  const Device device = open_target(settings.target);
  const timing::Harness harness(device, settings.selection.quick, settings.points);
  fmt::print(stderr, "Compiling for {}\n", device.target());
  const auto jobs = jobs_of(settings, harness);
  const Limits limits = timing::measure_limits(harness);

  // Beside JSON, the table shows progress.
  bench::Table table(settings.json ? stderr : stdout, device, limits, is_shapes ? 43 : is_forms ? 35 : 18);
  auto records = nlohmann::ordered_json::array();
  int wrong = 0;
  for (const bench::Job& job : jobs) {
    for (const bench::Record& record : job()) {
      table.add(record);
      records.push_back(to_json(record, device, limits));
      if (!record.is_correct()) ++wrong;
    }
  }
  table.summarise();
  if (settings.json) fmt::print("{}\n", records.dump(2));
  if (wrong > 0) fail("{} of {} cases disagree with their reference", wrong, records.size());
}

}  // namespace

Command bench_command() {
  const auto settings = std::make_shared<BenchSettings>();
  return {
      "bench",
      "Time a suite of kernels against the bounds of the device",
      {{"SUITE", fmt::format("One of {}", fmt::join(suites, ", ")), &settings->suite, true},
       {"--mesh", mesh_help, &settings->mesh},
       {"--save", "A folder for the arrays and the source of each solver, or the source of each form",
        &settings->folder},
       {"--order", "A polynomial order or degree, or a count of modes; may be repeated",
        &settings->selection.orders},
       {"--case", "Only cases whose name contains this; may be repeated", &settings->selection.patterns},
       {"--recipe", "Time each case under these knobs; may be repeated", &settings->selection.recipes},
       {"--method", "Time each case of shapes as factorised or dense; may be repeated", &settings->methods},
       {"--tune", "Tune each case first, and keep the result in the database", &settings->tune},
       {"--budget", "The seconds for tuning one case; 10 by default", &settings->budget},
       {"--points", "The size of every case, instead of one that is out of cache", &settings->points},
       {"--quick", "Fewer cases and repetitions", &settings->selection.quick},
       {"--json", "Print JSON", &settings->json},
       target_option(&settings->target)},
      [=] { run_suite(*settings); }};
}

}  // namespace ricci::cli
