#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "bench/ax_suite.hpp"
#include "bench/limits.hpp"
#include "cli/command.hpp"
#include "cli/mesh_source.hpp"
#include "support/fail.hpp"

namespace ricci::cli {
namespace {

struct BenchSettings {
  std::string suite;
  std::string mesh;
  std::string target;
  bench::AxOptions options;
  int points = 0;
  bool json = false;
};

nlohmann::ordered_json to_json(const bench::Record& record, Device device, const bench::Limits& limits) {
  nlohmann::ordered_json fields{{"case", record.name},
                                {"target", device.target()},
                                {"device", device.name()},
                                {"threads", device.threads()},
                                {"order", record.order},
                                {"points", record.points},
                                {"seconds", record.seconds},
                                {"bound_seconds", record.cost.seconds(limits)},
                                {"error", record.error},
                                {"bytes", record.cost.bytes},
                                {"flops", record.cost.flops},
                                {"peak_bytes_per_second", limits.bytes_per_second},
                                {"peak_flops_per_second", limits.flops_per_second}};
  if (record.stored_cost) fields["stored_bound_seconds"] = record.stored_cost->seconds(limits);
  if (record.unscaled_error) fields["unscaled_error"] = *record.unscaled_error;
  if (!record.note.empty()) fields["note"] = record.note;
  return fields;
}

constexpr std::string_view row_format = "{:<10} {:>3} {:>9} {:>12} {:>9} {:>9} {:>15} {:>8}  {}\n";

void print_heading(std::FILE* out, Device device, const bench::Limits& limits) {
  fmt::print(out, "{} ({}, {} threads): {:.1f} GB/s, {:.1f} GFLOP/s\n", device.name(), device.target(),
             device.threads(), limits.bytes_per_second / 1e9, limits.flops_per_second / 1e9);
  fmt::print(out, row_format, "case", "n", "points", "microseconds", "Gpoint/s", "of bound",
             "of stored bound", "error", "note");
}

void print_row(std::FILE* out, const bench::Record& record, const bench::Limits& limits) {
  const auto share = [&](const bench::Cost& cost) {
    return fmt::format("{:.0f}%", 100 * cost.seconds(limits) / record.seconds);
  };
  fmt::print(out, row_format, record.name, record.order + 1, record.points,
             fmt::format("{:.2f}", record.seconds * 1e6),
             fmt::format("{:.3f}", static_cast<double>(record.points) / record.seconds / 1e9),
             share(record.cost), record.stored_cost ? share(*record.stored_cost) : "",
             fmt::format("{:.0e}", record.error), record.note);
  std::fflush(out);
}

void run_suite(BenchSettings settings) {
  if (settings.suite != "ax") fail("there is no suite {}; the only one is ax", settings.suite);
  if (settings.points < 0) fail("--points must be positive, not {}", settings.points);
  if (!settings.mesh.empty()) settings.options.mesh = load_mesh(settings.mesh);
  const Device device = open_target(settings.target);
  const bench::Harness harness(device, settings.options.quick, settings.points);
  fmt::print(stderr, "Compiling for {}\n", device.target());
  const auto jobs = bench::ax_suite(harness, settings.options);
  const bench::Limits limits = bench::measure_limits(harness);

  // Beside JSON, the table shows progress.
  std::FILE* table = settings.json ? stderr : stdout;
  print_heading(table, device, limits);
  auto records = nlohmann::ordered_json::array();
  int wrong = 0;
  for (const bench::Job& job : jobs) {
    const bench::Record record = job();
    print_row(table, record, limits);
    records.push_back(to_json(record, device, limits));
    if (!record.is_correct()) ++wrong;
  }
  if (settings.json) fmt::print("{}\n", records.dump(2));
  if (wrong > 0) fail("{} of {} cases disagree with their reference", wrong, jobs.size());
}

}  // namespace

Command bench_command() {
  const auto settings = std::make_shared<BenchSettings>();
  return {"bench",
          "Time a suite of kernels against the bounds of the device",
          {{"SUITE", "ax", &settings->suite, true},
           {"--mesh", mesh_help, &settings->mesh},
           {"--order", "A polynomial order, which is n - 1; may be repeated", &settings->options.orders},
           {"--case", "Only cases whose name contains this; may be repeated", &settings->options.patterns},
           {"--points", "The size of every case, instead of one that is out of cache", &settings->points},
           {"--quick", "Fewer orders and repetitions", &settings->options.quick},
           {"--json", "Print JSON", &settings->json},
           target_option(&settings->target)},
          [=] { run_suite(*settings); }};
}

}  // namespace ricci::cli
