#include <nlohmann/json.hpp>

#include "fixture.hpp"

namespace ricci::test {
namespace {

class TuneCommand : public CommandTest {
  ScopedVariable folder_{"RICCI_TUNING_DIR", "entries"};
  ScopedVariable switch_{"RICCI_TUNING", "on"};
};

TEST_F(TuneCommand, StoresAnEntryThatOutlivesTheCacheAndMovesToAnotherFolder) {
  const Outcome tuned = ricci({"tune", "--einsum", "ij,ej->ei", "f32:3x3", "f32:130x3", "f32:130x3", "--bind",
                               "0", "--member", "0,1", "--member", "0,2", "--target", "sim", "--json"});
  ASSERT_EQ(tuned.status, 0) << tuned.errors;
  EXPECT_EQ(tuned.errors, "");
  const auto report = nlohmann::json::parse(tuned.output);
  EXPECT_EQ(report["checked_against_reference"], true);
  EXPECT_EQ(report["launches"][0]["candidates"][0]["recipe"], "untuned");
  EXPECT_GT(report["launches"][0]["candidates"][0]["seconds"], 0);
  const std::string key = report["key"];

  const ScopedVariable shared("RICCI_CACHE_DIR", "entries");
  ASSERT_EQ(ricci({"cache", "clear"}).status, 0);
  EXPECT_TRUE(contains(ricci({"tuning"}).output, key + "  einsum \"ij,ej->ei\""));
  const std::string exported = ricci({"tuning", "export"}).output;
  write_file("exported", exported);

  const ScopedVariable elsewhere("RICCI_TUNING_DIR", "elsewhere");
  EXPECT_EQ(ricci({"tuning", "import", "exported"}).output, "imported 1\n");
  EXPECT_EQ(ricci({"tuning", "export"}).output, exported);
  EXPECT_EQ(ricci({"tuning", "remove", key}).status, 0);
  EXPECT_EQ(ricci({"tuning", "export"}).output, "");
}

TEST_F(TuneCommand, PinsAScheduleHoweverItsFileWasSaved) {
  const Words emit{"emit", "dg", "--kernel", "mass", "n=6", "--target", "cuda"};
  const auto with = [&](const Words& more) {
    Words words = emit;
    words.insert(words.end(), more.begin(), more.end());
    return ricci(words);
  };
  const std::string expected = with({"--recipe", "elements=3"}).output;
  ASSERT_NE(expected, with({}).output);
  std::string saved = "\xEF\xBB\xBF";
  for (const char letter : with({"--recipe", "elements=3", "--stage", "schedule"}).output)
    saved += letter == '\n' ? "\r\n" : std::string(1, letter == ' ' ? '\t' : letter);
  write_file("mass.schedule", saved.substr(0, saved.size() - 2));
  EXPECT_EQ(with({"--schedule", "mass.schedule"}).output, expected);

  write_file("bad.schedule", "launch 0\r\n\r\nblock lanes=2048\r\n");
  const Outcome refused = with({"--schedule", "bad.schedule"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_TRUE(refused.errors.starts_with("bad.schedule:3: error: lanes is 2048")) << refused.errors;
  EXPECT_TRUE(contains(with({"--schedule", "/dev/zero"}).errors, "longer than"));
}

TEST_F(TuneCommand, NamesTheCauseOfBadInput) {
  const std::vector<std::pair<Words, std::string>> cases{
      {{"tune", "scale.ric"}, "size 'n'"},
      {{"tune", "scale.ric", "n=3", "--budget", "0"}, "positive"},
      {{"tune", "scale.ric", "n=3", "--bind", "0"}, "need --einsum"},
      {{"tune", "--einsum", "ij,j", "3x3", "3y"}, "neither a .npy file nor a shape"},
      {{"tune", "--einsum", "ij,j", "3x3", "3", "--bind", "2"}, "no operand 2"},
      {{"tuning", "import", "scale.ric"}, "no tuning entry"},
      {{"tuning", "import", "missing"}, "cannot read 'missing'"},
      {{"tuning", "remove", "v1-0"}, "none of your entries"},
      {{"emit", "scale.ric", "n=3", "--recipe", "colour=2"}, "no knob 'colour'"}};
  for (const auto& [words, cause] : cases) {
    const Outcome outcome = ricci(words);
    EXPECT_EQ(outcome.status, 1) << cause;
    EXPECT_TRUE(contains(outcome.errors, cause));
  }
}

}  // namespace
}  // namespace ricci::test
