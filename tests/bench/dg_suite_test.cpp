#include "bench/dg_suite.hpp"

#include <gmock/gmock.h>

#include <map>

#include "bench/dg_operators.hpp"
#include "tuning/fixture.hpp"

namespace ricci::bench {
namespace {

using testing::ElementsAre;
using testing::Pair;

/// Runs the suite at a small size, and counts the cases of each family, which must all be right.
std::map<std::string, int> run(const Selection& selection) {
  const timing::Harness harness(Device("sim"), true, 40);
  std::map<std::string, int> counts;
  for (const Job& job : dg_suite(harness, selection)) {
    const Record record = job().at(0);
    EXPECT_TRUE(record.is_correct()) << record.name << ": " << record.error;
    ++counts[record.name.substr(0, record.name.find('/'))];
  }
  return counts;
}

TEST(DgSuite, EveryCaseAgreesWithItsReference) {
  EXPECT_THAT(run({.orders = {1}}), ElementsAre(Pair("basic", 3), Pair("einsum", 3), Pair("feinsum", 10),
                                                Pair("published", 10), Pair("variant", 3)));
}

TEST(DgSuite, ChoosesCasesByNameAndDegree) {
  const timing::Harness harness(Device("sim"), true);
  EXPECT_EQ(dg_suite(harness, {.patterns = {"feinsum"}}).size(), 40);
  EXPECT_EQ(dg_suite(harness, {.patterns = {"einsum"}}).size(), 12);
  EXPECT_THAT(run({.orders = {2}, .patterns = {"basic/div"}}), ElementsAre(Pair("basic", 1)));
  EXPECT_THROW(run({.patterns = {"absent"}}), Error);
  EXPECT_THROW(run({.orders = {9}}), Error);
}

TEST(DgSuite, TimesEachCaseUnderEachRecipe) {
  const timing::Harness harness(Device("sim"), true, 40);
  for (const Job& job :
       dg_suite(harness,
                {.orders = {1}, .patterns = {"basic/grad", "einsum/grad"}, .recipes = {"", "elements=3"}})) {
    const std::vector<Record> records = job();
    ASSERT_EQ(records.size(), 2);
    EXPECT_EQ(records[1].recipe, "elements=3");
    EXPECT_TRUE(records[0].is_correct() && records[1].is_correct()) << records[0].name;
  }
  EXPECT_THROW(dg_suite(harness, {.recipes = {"nonsense"}}), Error);
}

using DgTuning = test::TuningTest;

TEST_F(DgTuning, StoresAnEntryForEachCase) {
  const timing::Harness harness(Device("sim"), true, 40);
  for (const Job& job : dg_suite(
           harness, {.orders = {1}, .patterns = {"basic/lift", "einsum/lift"}, .tuning = TuneOptions{}})) {
    const Record record = job().at(0);
    EXPECT_TRUE(record.is_correct() && record.note.starts_with("tuned: ")) << record.name;
  }
  EXPECT_EQ(entries.own_entries().size(), 2);
}

TEST(DgSuite, FieldsShareTheirGeometry) {
  const DgOperators dg(standard("dg"), 2);
  EXPECT_EQ(dg.grad().cost.bytes, 8 * (9 + 10 + 30));
  EXPECT_EQ(dg.lift(19).cost.bytes, 8 * (4 + 19 * (24 + 10)));
  EXPECT_EQ(dg.div(6).cost.flops, 6 * dg.div().cost.flops);
}

TEST(DgKernels, AreTheirEinsums) {
  const timing::Harness harness(Device("reference"), true);
  const Module dg = standard("dg");
  const auto expect_same = [](const Array& found, const Array& expected) {
    ASSERT_EQ(found.shape(), expected.shape());
    EXPECT_LT(relative_error(found.to_vector<double>(), expected.to_vector<double>()), 1e-14);
  };
  const int b = 2, E = 7, n = 5, m = 6;
  const Array D = harness.random({3, n, n}), J = harness.random({3, 3, E}), u = harness.random({b, E, n}),
              v = harness.random({b, 3, E, n}), L = harness.random({n, 4, m}), Js = harness.random({4, E}),
              flux = harness.random({b, 4, E, m}),
              halves = Array::full(harness.device(), Type::F64, {b}, 0.5);
  expect_same(dg.kernel("grad_fields")({{"D", D}, {"J", J}, {"u", u}}),
              einsum("xre,rij,bej->bxei", {J, D, u}));
  expect_same(dg.kernel("div_fields")({{"D", D}, {"J", J}, {"v", v}}),
              einsum("xre,rij,bxej->bei", {J, D, v}));
  expect_same(dg.kernel("lift_fields")({{"L", L}, {"Js", Js}, {"flux", flux}}),
              einsum("ifj,fe,bfej->bei", {L, Js, flux}));
  expect_same(dg.kernel("lift_mean")({{"L", L}, {"Js", Js}, {"inner", flux[0]}, {"outer", flux[1]}}),
              einsum("ifj,fe,b,bfej->ei", {L, Js, halves, flux}));
  expect_same(dg.kernel("mass")({{"M", D[0]}, {"jacobian", Js[0]}, {"u", u[0]}}),
              einsum("e,ij,ej->ei", {Js[0], D[0], u[0]}));
}

}  // namespace
}  // namespace ricci::bench
