#include <nlohmann/json.hpp>

#include "fixture.hpp"

namespace ricci::test {
namespace {

class SolveCommand : public CommandTest {
 protected:
  /// On `reference`, which compiles nothing.
  Outcome solve(Words words) {
    words.insert(words.begin(), {"solve", "box:2x2", "--order", "3", "--target", "reference"});
    return ricci(words);
  }

  static bool has_output() {
    return std::any_of(fs::directory_iterator("."), {}, [](const auto& entry) {
      return entry.path().string().find(".vtu") != std::string::npos;
    });
  }
};

TEST_F(SolveCommand, ManufacturesASolutionUnlessItHasData) {
  const Outcome outcome = solve({"--json", "--neumann", "exact", "--components", "3", "--atomics"});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(outcome.errors, "");
  const auto facts = nlohmann::json::parse(outcome.output);
  EXPECT_EQ(facts.at("nodes"), 49);
  for (const char* key : {"converged", "manufactured", "null_space"}) EXPECT_EQ(facts.at(key), true) << key;
  for (const char* key : {"iterations", "error", "max_error", "setup_seconds", "solve_seconds"})
    EXPECT_GT(facts.at(key), 0) << key;
  EXPECT_LE(facts.at("residual"), 1e-12);
  EXPECT_TRUE(nlohmann::json::parse(solve({"--json", "--source", "1"}).output).at("error").is_null());
}

TEST_F(SolveCommand, TellsBoundariesFromComparisons) {
  const Outcome outcome =
      solve({"--json", "--source", "-2", "--exact", "x*x", "--neumann", "2 = where(x >= 1, 2, 7)",
             "--dirichlet", "xmin=exact", "--neumann", "ny == 0"});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_LT(nlohmann::json::parse(outcome.output).at("error"), 1e-11);
}

TEST_F(SolveCommand, WarnsOfIncompatibleData) {
  const Outcome outcome = solve({"--source", "x", "--neumann", "0"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(contains(outcome.output, "null space"));
  EXPECT_TRUE(contains(outcome.errors, "incompatible"));
  EXPECT_EQ(solve({"--source", "x - 1/2", "--neumann", "0"}).errors, "");
}

TEST_F(SolveCommand, FailsIfItDoesNotConverge) {
  const Outcome outcome = solve({"--iterations", "2", "--json", "--out", "u.vtu"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(nlohmann::json::parse(outcome.output).at("converged"), false);
  EXPECT_TRUE(contains(outcome.errors, "did not converge: at iteration 2"));
  EXPECT_FALSE(has_output());
}

TEST_F(SolveCommand, NamesBadInputAndLeavesNoFile) {
  for (const auto& [words, cause] : std::vector<std::pair<Words, std::string>>{
           {{"--out", "u.vtu", "--source", ""}, "--source, column 1: error: the expression is empty"},
           {{"--out", "u.vtu", "--neumann", "xmax=1 + q"},
            "--neumann xmax, column 5: error: unknown name 'q'"},
           {{"--out", "u.vtu", "--dirichlet", "inlet=1"}, "no boundary 'inlet'"},
           {{"--out", "u.vtu", "--exact", "sqrt(hypot(x - 0.5, y - 0.5) - 0.2)"}, "--exact is not finite"},
           {{"--out", "absent/u.vtu", "--h1", "-1"}, "cannot write absent/u.vtu"},
           {{"--out", "scale.ric"}, "ends in .vtu"},
           {{"--tolerance", "nan"}, "--tolerance must be"},
           {{"--iterations", "-1"}, "--iterations must"}}) {
    const Outcome outcome = solve(words);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.output, "");
    EXPECT_TRUE(contains(outcome.errors, cause));
  }
  EXPECT_EQ(solve({"--iterations", "many"}).status, 2);
  EXPECT_FALSE(has_output());
}

}  // namespace
}  // namespace ricci::test
