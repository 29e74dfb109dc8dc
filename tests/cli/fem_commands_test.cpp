// The commands mesh, bench and demo.
#include <nlohmann/json.hpp>

#include "fixture.hpp"

namespace ricci::test {
namespace {

using FemCommands = CommandTest;

TEST_F(FemCommands, MeshGivesCountsAndVolume) {
  const auto facts = nlohmann::json::parse(ricci({"mesh", "box:2x3x4", "--order", "3", "--json"}).output);
  EXPECT_EQ(facts.at("elements"), 24);
  EXPECT_EQ(facts.at("classes").at("affine"), 24);
  EXPECT_NEAR(facts.at("volume").get<double>(), 1, 1e-15);
  EXPECT_EQ(facts.at("kinds").at("affine"), 24);
  for (const char* line : {"curved       32", "as extruded  64"})
    EXPECT_TRUE(contains(ricci({"mesh", "demo"}).output, line));
}

TEST_F(FemCommands, MeshListsBoundaries) {
  const auto facts = nlohmann::json::parse(ricci({"mesh", "distorted:2x3x4,periodic=zx", "--json"}).output);
  EXPECT_EQ(facts.at("periodic_facets"), 2 * (3 * 4 + 2 * 3));
  EXPECT_EQ(facts.at("boundaries"), nlohmann::json::parse(R"([{"label": 3, "name": "ymin", "facets": 8},
                                                              {"label": 4, "name": "ymax", "facets": 8}])"));
  EXPECT_TRUE(contains(ricci({"mesh", "demo"}).output, "boundary 4   32 facets, cylinder"));
  EXPECT_TRUE(contains(ricci({"mesh", "kershaw:6x2x2,epsilon=1"}).output, "affine       24"));
}

TEST_F(FemCommands, BenchShapesRunsBothMethods) {
  const Outcome outcome = ricci({"bench", "shapes", "--order", "2", "--case", "/prism/", "--method", "dense",
                                 "--method", "factorised", "--points", "50", "--target", "sim", "--json"});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  const auto records = nlohmann::json::parse(outcome.output);
  ASSERT_EQ(records.size(), 24);
  EXPECT_EQ(records[23].at("case"), "Helmholtz/prism/deformed");
  EXPECT_EQ(records[23].at("note"), "factorised");
  EXPECT_EQ(records[23].at("bytes"), 2 * 8 * (2 * 6 + 7 * 18));
}

TEST_F(FemCommands, BenchPrintsOnlyRecordsAsJson) {
  const Outcome outcome =
      ricci({"bench", "ax", "--mesh", "box", "--order", "2", "--target", "sim", "--json"});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  const auto records = nlohmann::json::parse(outcome.output);
  ASSERT_EQ(records.size(), 2);
  for (const auto& record : records)
    for (const char* key : {"case", "target", "device", "order", "points", "seconds", "bound_seconds",
                            "stored_bound_seconds", "error"})
      EXPECT_FALSE(record.at(key).is_null()) << key;
}

TEST_F(FemCommands, DemoChecksAndThenTimes) {
  const Outcome outcome = ricci({"demo"});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_TRUE(contains(outcome.output, "agrees with `reference`"));
  EXPECT_TRUE(contains(outcome.output, "million points a second"));
}

TEST_F(FemCommands, BadInputIsNamed) {
  for (const auto& [words, cause] : {std::pair<Words, std::string>{{"mesh", "box:4"}, "not box:4"},
                                     {{"mesh", "box:4x4x"}, "not box:4x4x"},
                                     {{"mesh", "box:4x4,periodic=z"}, "not periodic=z"},
                                     {{"mesh", "box,epsilon=1"}, "not epsilon=1"},
                                     {{"mesh", "kershaw,epsilon=0"}, "above 0"},
                                     {{"mesh", "kershaw:6x6"}, "not kershaw:6x6"},
                                     {{"mesh", "box:257x256x256"}, "at most 2^24 in all"},
                                     {{"mesh", "scale.ric"}, "no .nmsh file"},
                                     {{"bench", "absent"}, "no suite absent"},
                                     {{"bench", "ax", "--order", "0"}, "order must be"}}) {
    const Outcome outcome = ricci(words);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_TRUE(contains(outcome.errors, cause));
  }
}

}  // namespace
}  // namespace ricci::test
