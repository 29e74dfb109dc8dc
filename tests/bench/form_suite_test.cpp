#include "bench/form_suite.hpp"

#include "bench/form_cases.hpp"
#include "random.hpp"
#include "support.hpp"

namespace ricci::bench {
namespace {

TEST(FormSuite, EveryCaseAgreesWithItsReference) {
  const timing::Harness harness(Device("sim"), true, 20);
  const Selection selection = test::is_soak_run() ? Selection{} : Selection{.orders = {2}};
  std::size_t count = 0;
  for (const Job& job : form_suite(harness, selection, {}))
    for (const Record& record : job()) {
      EXPECT_TRUE(record.is_correct()) << record.name << " " << record.order << ": " << record.error;
      ++count;
    }
  EXPECT_EQ(count, test::is_soak_run() ? 70 : 10);
  EXPECT_REFUSED(form_suite(harness, {.orders = {16}}, {}), "1 to 15");
}

// The study gives this figure for a box of 32^3 bricks.
TEST(FormSuite, CountsThePublishedBytes) {
  const double cells = 6 * 32 * 32 * 32;
  const FormCase form{FormCase::Kind::Hyperelasticity, 3, 3};
  EXPECT_NEAR(form.published_cost(97 * 97 * 97 / cells, 33 * 33 * 33 / cells)->bytes, 546.0280, 1e-4);
}

}  // namespace
}  // namespace ricci::bench
