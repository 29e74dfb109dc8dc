// The radiation mini-application against independent answers, and the suites of both applications.
#include <gmock/gmock.h>

#include <cmath>
#include <fstream>

#include "bench/gyrokinetic_suite.hpp"
#include "bench/radiation_suite.hpp"
#include "devices.hpp"
#include "radiation/tracer.hpp"
#include "ricci/ricci.hpp"
#include "support.hpp"

namespace ricci::bench {
namespace {

using Doubles = std::vector<double>;

using Applications = test::DeviceTest;
RICCI_TEST_ON(Applications, test::compiled_devices());

TEST_P(Applications, RaysAgreeWithThePlainTracer) {
  const timing::Harness harness(device, true, 4096);
  for (const Job& job : radiation_suite(harness, {.quick = true})) {
    const Record record = job().at(0);
    EXPECT_TRUE(record.is_correct()) << record.name << ": " << record.error;
  }
}

TEST(GyrokineticSuite, EveryCaseAgreesWithItsDefinition) {
  const timing::Harness harness(Device("sim"), true);
  const std::vector<Job> jobs = gyrokinetic_suite(harness, {});
  EXPECT_EQ(jobs.size(), 6);
  for (const Job& job : jobs) EXPECT_TRUE(job().at(0).is_correct());
}

/// On the whole grid, but with rays from the centre line alone.
Doubles centre_line(int rays, std::uint64_t seed) {
  const Module module = standard("radiation");
  const std::vector<std::int64_t> zero(3), cells(3, 41), first{20, 20, 0}, level{0, 0, 0, 41, 41, 41};
  const Array medium = module.kernel("burns_christon")(
      {{"first", View(zero)}, {"cells", View(cells)}, {"Z", 41}, {"Y", 41}, {"X", 41}});
  const Array line = module.kernel("trace")({{"levels", 1},
                                             {"rays", rays},
                                             {"fine", medium},
                                             {"middle", medium},
                                             {"coarse", medium},
                                             {"windows", View(level, {2, 3}).broadcast({3, 2, 3})},
                                             {"first", View(first)},
                                             {"size", 1},
                                             {"seed", seed},
                                             {"emissivity", 1},
                                             {"wall_source", 0},
                                             {"faintest", 1e-6},
                                             {"Z", 1},
                                             {"Y", 1},
                                             {"X", 41}});
  return line.to_vector<double>();
}

TEST(Radiation, ApproachesBurnsAndChristonAsTheInverseRootOfTheRays) {
  std::ifstream file(RICCI_SHARED_FOLDER "/burns-christon.txt");
  if (!file) GTEST_SKIP() << "there is no ../shared/burns-christon.txt";
  Doubles limits;
  for (std::string line; std::getline(file, line);)
    if (!line.starts_with('#')) limits.push_back(std::stod(line.substr(line.rfind(' '))));
  ASSERT_EQ(limits.size(), 21);

  constexpr int seeds = 8;
  const auto spread = [&](int rays) {
    double sum = 0, squares = 0;
    for (int seed = 0; seed < seeds; ++seed)
      for (int x = 0; const double found : centre_line(rays, seed)) {
        const double error = found / limits[std::abs(x++ - 20)] - 1;
        sum += error, squares += error * error;
      }
    // The mean of independent errors with no bias.
    EXPECT_LT(std::abs(sum), 4 * std::sqrt(squares)) << rays;
    return std::sqrt(squares / (41 * seeds));
  };
  EXPECT_NEAR(spread(64) / spread(4096), 8, 1.6);
}

Doubles traced(const radiation::Settings& settings, const radiation::Medium& medium) {
  const Device cpu("cpu");
  const radiation::Tracer tracer({}, cpu, settings, medium);
  tracer.start(cpu.stream());
  tracer.trace(cpu.stream());
  return tracer.centre_line();
}

TEST(Radiation, AMediumAtTheTemperatureOfItsWallsIsInEquilibrium) {
  for (const int levels : {1, 2})
    EXPECT_THAT(traced({.cells = 16,
                        .patch = 8,
                        .levels = levels,
                        .halo = 2,
                        .rays = 2,
                        .emissivity = 0.4,
                        .wall_emission = 1,
                        .faintest = 1e-12},
                       radiation::burns_christon(16)),
                testing::Each(testing::DoubleNear(0, 1e-10)));
}

TEST(Radiation, TwoLevelsStayNearOne) {
  const radiation::Medium medium = radiation::burns_christon(48);
  EXPECT_LT(relative_error(traced({.cells = 48, .patch = 16, .levels = 2, .rays = 10}, medium),
                           traced({.cells = 48, .rays = 10}, medium)),
            0.01);
}

TEST(Radiation, BadSettingsAreRefused) {
  const radiation::Medium medium = radiation::burns_christon(8);
  EXPECT_REFUSED(traced({.levels = 4}, medium), "1 to 3 levels");
  EXPECT_REFUSED(traced({.rays = 0}, medium), "at least 1 ray");
  EXPECT_REFUSED(traced({.emissivity = 2}, medium), "emissivity is 0 to 1");
}

}  // namespace
}  // namespace ricci::bench
