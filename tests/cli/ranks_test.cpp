// `ricci solve` under mpiexec.
#ifdef RICCI_MPIEXEC
#include <nlohmann/json.hpp>

#include "cli/fixture.hpp"

namespace ricci::test {
namespace {

class SolveOnRanks : public CommandTest {
 protected:
  Outcome solve(int ranks, Words words) {
    words.insert(words.begin(), "solve");
    return ricci(words, {"timeout", "120", RICCI_MPIEXEC, "-n", std::to_string(ranks)});
  }

  void expect_one_message(const Words& words, const std::string& part) {
    const Outcome outcome = solve(3, words);
    EXPECT_TRUE(outcome.status == 1 || outcome.status == 2) << outcome.status;
    EXPECT_TRUE(contains(outcome.errors, part));
    EXPECT_EQ(outcome.errors.find(part), outcome.errors.rfind(part)) << outcome.errors;
  }
};

TEST_F(SolveOnRanks, ReportsAndWritesTheWhole) {
  const Words words{
      "distorted:6x6x6,periodic=y", "--order", "2", "--json", "--out", "u&v.vtu", "--trace", "trace.json"};
  const auto one = nlohmann::json::parse(solve(1, words).output),
             three = nlohmann::json::parse(solve(3, words).output);
  EXPECT_EQ(three["ranks"], 3);
  for (const char* key : {"elements", "nodes", "exact"}) EXPECT_EQ(three[key], one[key]);
  EXPECT_NEAR(three["error"].get<double>(), one["error"].get<double>(), 1e-12);
  EXPECT_EQ(three["out"], "u&v.pvtu");
  EXPECT_TRUE(contains(runtime::read_file("u&v.pvtu"), "Source=\"u&#38;v_pieces/2.vtu\""));
  EXPECT_EQ(count_files("u&v_pieces"), 3);
  const std::string trace = runtime::read_file("trace.json");
  EXPECT_LT(trace.find("\"apply\"", trace.find("start shared nodes")), trace.find("finish shared nodes"));
}

TEST_F(SolveOnRanks, EndsWithOneMessage) {
  write_file("short.nmsh", "no mesh");
  expect_one_message({"short.nmsh"}, "the file ends before the dimension");
  expect_one_message({"box", "--oder", "2"}, "--oder");
  expect_one_message({"box", "--order", "2", "--source", "sqrt(x + y + z - 0.1)"},
                     "rank 0: --source is not finite");
  expect_one_message({"box", "--order", "2", "--iterations", "2"}, "did not converge");

  // An older result stays as it was.
  write_file("u.pvtu", "older");
  write_file("u_pieces", "no folder");
  expect_one_message({"box", "--order", "2", "--out", "u.pvtu"}, "cannot make the folder u_pieces");
  EXPECT_EQ(runtime::read_file("u.pvtu"), "older");
}

}  // namespace
}  // namespace ricci::test
#endif
