#include <thread>

#include "fixture.hpp"
#include "schedule/text.hpp"

namespace ricci::test {
namespace {

namespace fs = std::filesystem;
using database::Database;
using database::Entry;

const std::string lift = lift_of("a[f,e,j]"), lift_of_mean = lift_of("0.5 * (a[f,e,j] + b[f,e,j])");

Entry entry_for(const std::string& text, const std::vector<std::string>& recipes) {
  const Elaborated kernel(text);
  Entry entry{.key = kernel.key(),
              .contractions = database::is_einsum(kernel.program) ? kernel.contractions() : "",
              .target = "cuda:sm_80",
              .device = "A",
              .seconds = 1e-3,
              .untuned_seconds = 2e-3,
              .date = "2027-01-01T00:00:00Z",
              .note = "a \"note\""};
  for (const std::string& recipe : recipes) entry.recipes.push_back(schedule::parse_recipe(recipe));
  return entry;
}

std::string source_of(const std::string& text) { return compile(text).kernel().emit({}, "cuda:sm_80"); }
std::string source_of(const std::string& text, const std::string& recipe) {
  return compile(text).kernel().with_recipe(recipe).emit({}, "cuda:sm_80");
}

std::string recipe_found(const Database& database, const std::string& text, const std::string& device) {
  const Elaborated kernel(text);
  const auto match =
      database.find(kernel.program, kernel.specialisation, "cuda:sm_80", [&] { return device; });
  return match ? to_string(match->entry.recipes.at(0)) : "none";
}

using Entries = TuningTest;

TEST_F(Entries, ShapeTheCodeOfTheirOwnTargetUnlessSwitchedOff) {
  const std::string untuned = source_of(lift), elsewhere = compile(lift).kernel().emit({}, "cuda:sm_86");
  entries.store(entry_for(lift, {"registers=48"}));
  EXPECT_NE(source_of(lift), untuned);
  EXPECT_EQ(source_of(lift), source_of(lift, "registers=48"));
  EXPECT_EQ(source_of(lift, "untuned"), untuned);
  EXPECT_EQ(compile(lift).kernel().emit({}, "cuda:sm_86"), elsewhere);
  const ScopedVariable off("RICCI_TUNING", "off");
  EXPECT_EQ(source_of(lift), untuned);
  const ScopedVariable unclear("RICCI_TUNING", "no");
  EXPECT_REFUSED(source_of(lift), "RICCI_TUNING must be on or off");
}

TEST_F(Entries, OfAnEinsumServeAnExpressionThatHasNoneOfItsOwn) {
  entries.store(entry_for(lift, {"elements=16"}));
  EXPECT_EQ(source_of(lift_of_mean), source_of(lift_of_mean, "elements=16"));
  EXPECT_NE(source_of(lift_of_mean), source_of(lift_of_mean, "untuned"));
  entries.store(entry_for(lift_of_mean, {"elements=32"}));
  EXPECT_EQ(source_of(lift_of_mean), source_of(lift_of_mean, "elements=32"));
  EXPECT_NE(source_of(lift_of_mean), source_of(lift_of_mean, "elements=16"));
}

TEST_F(Entries, ServeEveryLongExtentUnlessTheirKeyCoversIt) {
  const auto rolled = [](int count) {
    return fmt::format("kernel k(in x: f64[{0},8], out y: f64[{0},8]) {{ y[e,i] = x[(e + {1}) % {0},i] }}",
                       count, count - 1);
  };
  Entry exact = entry_for(rolled(1000), {"elements=2"});
  const Elaborated kernel(rolled(1000));
  exact.key =
      database::key_of(kernel.program, kernel.specialisation, database::LongNumbers::Covered).value().text;
  entries.store(exact);
  EXPECT_EQ(recipe_found(entries, rolled(1000), "A"), "elements=2");
  EXPECT_EQ(recipe_found(entries, rolled(777), "A"), "none");
  entries.store(entry_for(rolled(5000), {"elements=4"}));
  for (const int count : {777, 1000}) EXPECT_EQ(recipe_found(entries, rolled(count), "A"), "elements=4");
  EXPECT_EQ(recipe_found(entries, rolled(200), "A"), "none");
}

TEST_F(Entries, OfTheUserAreForOneDeviceAndComeBeforeTheShipped) {
  const std::string shipped = to_string(entry_for(lift, {"elements=1"})) + "\n";
  const Database both(entries.folder(), shipped);
  EXPECT_EQ(recipe_found(both, lift, "B"), "elements=1");
  EXPECT_EQ(recipe_found(both, lift_of_mean, "B"), "elements=1");
  both.store(entry_for(lift, {"elements=2"}));
  EXPECT_EQ(recipe_found(both, lift, "A"), "elements=2");
  EXPECT_EQ(recipe_found(both, lift, "B"), "elements=1");
  EXPECT_EQ(recipe_found(entries, lift, "B"), "none");
}

TEST_F(Entries, FollowTheirLaunchesWhenStatementsChangePlaces) {
  const std::string first = "in a: f64[M,40], out x: f64[M,40]", second = "in b: f64[N,24], out y: f64[N,24]";
  const std::string one = "kernel k(" + first + ", " + second + ") {\n x = 2 * a\n y = sqrt(b)\n}";
  const std::string other = "kernel k(" + second + ", " + first + ") {\n y = sqrt(b)\n x = a * 2\n}";
  entries.store(entry_for(one, {"registers=48", "registers=200"}));
  const auto bounds = [](const std::string& text) {
    std::vector<std::string> found;
    std::istringstream lines(source_of(text));
    for (std::string line; std::getline(lines, line);)
      if (const std::size_t at = line.find("__launch_bounds__"); at != line.npos)
        found.push_back(line.substr(at, line.find(')', at) - at));
    return found;
  };
  const std::vector<std::string> expected = bounds(one);
  ASSERT_EQ(expected.size(), 2);
  EXPECT_NE(expected[0], expected[1]);
  EXPECT_EQ(bounds(other), (std::vector{expected[1], expected[0]}));
}

TEST_F(Entries, ThatAreDamagedOrForeignAreIgnoredWithAWarning) {
  const std::string untuned = source_of(lift);
  const Entry entry = entry_for(lift, {"registers=48"});
  entries.store(entry);
  const fs::path file = *fs::directory_iterator(entries.folder());
  const std::string good = runtime::read_file(file);
  const auto with = [&](const std::string& old, const std::string& replacement) {
    return std::string(good).replace(good.find(old), old.size(), replacement);
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {good.substr(0, good.size() / 2), "not valid JSON"},
      {"[1, 2]", "not a tuning entry"},
      {std::string(1 << 20, '['), "longer than"},
      {with("\"version\":1", "\"version\":2"), "version"},
      {with("registers=48", "colour=3"), "no knob 'colour'"},
      {with("registers=48", "registers=9999"), "from 0 to"},
      {with("registers=48", "registers=-1"), "from 0 to"},
      {with("[\"registers=48\"]", "48"), "wrong type"},
      {with("[\"registers=48\"]", "[]"), "one recipe"},
      {with(entry.key, "v2-0123456789abcdef"), "not a key of this release"},
      {with(entry.key, "v1-0123456789abcdef"), "another entry"},
      {with("cuda:sm_80", "../x"), "unknown target"}};
  for (const auto& [text, reason] : cases) {
    write_file(file, text);
    testing::internal::CaptureStderr();
    const std::string source = source_of(lift), warning = testing::internal::GetCapturedStderr();
    EXPECT_EQ(source, untuned) << reason;
    EXPECT_TRUE(contains(warning, file.string()));
    EXPECT_TRUE(contains(warning, reason));
  }
}

TEST_F(Entries, ForAnotherNumberOfLaunchesAreIgnoredWithAWarning) {
  const std::string untuned = source_of(lift_of_mean);
  entries.store(entry_for(lift_of_mean, {"registers=48", "registers=48"}));
  testing::internal::CaptureStderr();
  EXPECT_EQ(source_of(lift_of_mean), untuned);
  EXPECT_TRUE(contains(testing::internal::GetCapturedStderr(), "another number of launches"));
}

TEST_F(Entries, AreImportedUnlessThereAreNewerOnes) {
  Entry older = entry_for(lift, {"elements=1"}), newer = entry_for(lift, {"elements=2"});
  newer.date = "2027-06-01T00:00:00Z";
  const Entry other = entry_for(lift_of_mean, {"style=tiles"});
  entries.store(newer);
  write_file(scratch / "all", "\xEF\xBB\xBF" + to_string(older) + "\r\n\r\n{damaged\r\n" + to_string(other));
  testing::internal::CaptureStderr();
  EXPECT_EQ(entries.import_from(scratch / "all"), 1);
  EXPECT_TRUE(contains(testing::internal::GetCapturedStderr(), "all:3: it is not valid JSON"));
  EXPECT_TRUE(std::ranges::is_permutation(entries.own_entries(), std::vector{newer, other}));
  EXPECT_EQ(entries.remove(newer.key), 1);
  EXPECT_EQ(entries.own_entries(), std::vector{other});
}

TEST_F(Entries, AreAllKeptWhenStoredAtOnce) {
  constexpr int writers = 4, each = 20;
  const Entry model = entry_for(lift, {"elements=1"});
  {
    std::vector<std::jthread> threads;
    for (int writer = 0; writer < writers; ++writer)
      threads.emplace_back([&, writer, entry = model]() mutable {
        for (int i = 0; i < each; ++i) {
          entry.device = std::to_string(writer * each + i);
          entries.store(entry);
          entries.store(model);
        }
      });
  }
  EXPECT_EQ(entries.own_entries().size(), writers * each + 1);
  EXPECT_EQ(count_files(entries.folder()), writers * each + 1);
}

TEST_F(Entries, ThatShipCanAllBeRead) {
  EXPECT_EQ(entries.shipped_entries().size(), std::ranges::count(database::shipped_text(), '\n'));
}

}  // namespace
}  // namespace ricci::test
