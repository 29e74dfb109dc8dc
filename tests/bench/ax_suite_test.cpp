#include "bench/ax_suite.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "bench/operators.hpp"

namespace ricci::bench {
namespace {

using testing::ElementsAre;

/// Runs the suite at a small size, and gives the names of the cases, which must all be right.
std::vector<std::string> run(const Selection& selection, const std::optional<fem::Mesh>& mesh = {}) {
  const timing::Harness harness(Device("sim"), true, 200);
  std::vector<std::string> names;
  for (const Job& job : ax_suite(harness, selection, mesh)) {
    const Record record = job().at(0);
    EXPECT_TRUE(record.is_correct()) << record.name << ": " << record.error;
    names.push_back(record.name);
  }
  return names;
}

TEST(AxSuite, EveryCaseAgreesWithItsReference) {
  EXPECT_THAT(run({.orders = {2}}),
              ElementsAre("stored", "affine", "trilinear", "coordinates", "opgrad", "dudxyz", "conv1", "cdtp",
                          "tnsr3d", "fdm", "vreman", "advection", "mesh", "call"));
}

TEST(AxSuite, AMeshOrAPatternNarrowsTheChoice) {
  EXPECT_THAT(run({.orders = {1}}, fem::distorted_box({2, 2, 2})), ElementsAre("stored", "mesh"));
  EXPECT_THAT(run({.orders = {1, 2}, .patterns = {"aff"}}), ElementsAre("affine", "affine"));
  EXPECT_THROW(run({.patterns = {"absent"}}), Error);
}

TEST(Harness, CpuCasesAreJustOutOfCache) {
  const timing::Harness harness(Device("cpu"), true);
  const double bytes = stored_cost(8).bytes;
  EXPECT_EQ(bytes, 72 * 512);
  const auto count = static_cast<double>(harness.count_for(512, bytes));
  EXPECT_TRUE(harness.is_out_of_cache(count * bytes));
  EXPECT_FALSE(harness.is_out_of_cache((count - 1) * bytes));
}

TEST(Harness, AnUnwrittenEntryIsNeverRight) {
  const std::vector<double> expected{1, 2, -4};
  EXPECT_EQ(relative_error(std::vector{1.0, 3.0, -4.0}, expected), 0.25);
  EXPECT_FALSE(Record{.error = relative_error(std::vector{std::nan(""), 2.0, -4.0}, expected)}.is_correct());
}

}  // namespace
}  // namespace ricci::bench
