#include "bench/radiation_suite.hpp"

#include <random>

#include "bench/ray_medium.hpp"
#include "ricci/ricci.hpp"
#include "support/fail.hpp"

namespace ricci::bench {
namespace {

struct Case {
  const char* name;
  int levels;
  double emissivity;
};
constexpr auto cases =
    std::to_array<Case>({{"levels/1", 1, 1}, {"levels/2", 2, 1}, {"levels/3", 3, 1}, {"walls/grey", 1, 0.9}});

radiation::Settings settings_of(const timing::Harness& harness, const Case& problem, bool quick) {
  const bool is_tiny = harness.is_interpreted();
  const int usual = !harness.device().is_host() ? 256 : quick ? 48 : 128, unit = is_tiny ? 4 : 16;
  const double wanted =
      harness.dictates_size() ? std::cbrt(static_cast<double>(harness.count_for(1, 24))) : usual;
  const std::int64_t cells = is_tiny ? 8 : std::clamp<std::int64_t>(std::lround(wanted / unit), 1, 64) * unit;
  return {.cells = cells,
          .patch = is_tiny ? 4 : 32,
          .levels = problem.levels,
          .ratio = is_tiny ? 2 : 4,
          .rays = harness.device().is_host() ? 2 : 10,
          .seed = 1,
          .emissivity = problem.emissivity,
          .wall_emission = 1};
}

Record measure(const timing::Harness& harness, const char* name, const radiation::Settings& settings) {
  const Device device = harness.device();
  const RayMedium medium(settings);
  const radiation::Tracer tracer({}, device, settings, medium.medium());
  tracer.start(device.stream());
  const TaskGraph graph;
  tracer.trace(graph.stream(device));
  const std::int64_t cells = grid::Box{0, settings.cells}.size();
  Record record{.name = name, .elements = cells, .seconds = harness.seconds([&] { graph.run(); })};

  constexpr int samples = 1024;
  std::mt19937_64 engine(1);
  std::vector<double> found, expected;
  std::int64_t steps = 0;
  for (int sample = 0; sample < samples; ++sample) {
    const grid::Box& patch = tracer.patches()[engine() % tracer.patches().size()];
    std::array<int, 3> cell{};
    for (int axis = 0; axis < 3; ++axis)
      cell[axis] =
          static_cast<int>(std::uniform_int_distribution(patch.first[axis], patch.end[axis] - 1)(engine));
    const auto [z, y, x] = cell;
    expected.push_back(plain_divergence(medium.scene(patch), z, y, x, &steps));
    found.push_back(tracer.divergence({{z, y, x}, {z + 1, y + 1, x + 1}}).to_vector<double>()[0]);
  }
  record.error = relative_error(found, expected);
  record.points = steps * cells / samples;
  // A step has 7 operations beside its exponential, which takes 14 multiply-adds.
  record.cost = {24.0 * static_cast<double>(cells), 35.0 * static_cast<double>(record.points)};
  record.note = fmt::format("{} rays", settings.rays);
  return record;
}

}  // namespace

std::vector<Job> radiation_suite(const timing::Harness& harness, const Selection& selection) {
  if (!selection.orders.empty() || selection.tuning)
    fail("the suite radiation takes neither --order nor --tune");
  std::vector<Job> jobs;
  for (const Case& problem : cases)
    if (selection.includes(problem.name))
      jobs.emplace_back([&harness, problem, selection] {
        radiation::Settings settings = settings_of(harness, problem, selection.quick);
        if (selection.recipes.empty()) return std::vector{measure(harness, problem.name, settings)};
        std::vector<Record> records;
        for (const std::string& recipe : selection.recipes) {
          settings.recipe = recipe;
          records.emplace_back(measure(harness, problem.name, settings)).recipe = recipe;
        }
        return records;
      });
  if (jobs.empty()) fail("no case of the suite radiation has such a name");
  return jobs;
}

}  // namespace ricci::bench
