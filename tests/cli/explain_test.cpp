// The command explain, and run --check-nan.
#include <nlohmann/json.hpp>

#include "fixture.hpp"

namespace ricci::test {
namespace {

using ExplainCommand = CommandTest;

TEST_F(ExplainCommand, PrintsJsonAndWritesAPageWithoutAGpu) {
  const Outcome outcome = ricci({"explain", "scale.ric", "n=10", "--target", "cuda:sm_90", "--no-timing",
                                 "--json", "--html", "page.html"});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  const auto facts = nlohmann::json::parse(outcome.output);
  EXPECT_EQ(facts.at("bytes"), 160);
  EXPECT_EQ(facts.at("launches").at(0).at("flops"), 10);
  EXPECT_EQ(facts.at("bound_by"), "memory");
  EXPECT_EQ(facts.at("limits").at("measured"), false);
  EXPECT_TRUE(facts.at("seconds").is_null());
  EXPECT_TRUE(runtime::read_file("page.html").ends_with("</html>\n"));
}

TEST_F(ExplainCommand, BadInputIsNamed) {
  for (const auto& [words, cause] :
       {std::pair<Words, std::string>{{"explain", "scale.ric"}, "size 'n'"},
        {{"explain", "scale.ric", "n=2", "--target", "gpu"}, "unknown target"},
        {{"explain", "scale.ric", "n=2", "--no-timing", "--html", "absent/page.html"},
         "cannot write absent/page.html"}}) {
    const Outcome outcome = ricci(words);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_TRUE(contains(outcome.errors, cause));
  }
}

TEST_F(ExplainCommand, CheckNanFailsAndWritesNothing) {
  write_file("root.ric", "\xEF\xBB\xBFkernel root(in x: f64[N], out y: f64[N]) {\r\n\ty = sqrt(x)\r\n}");
  const Outcome outcome = ricci({"run", "root.ric", "x=-1", "N=3", "--check-nan", "--out", "results"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.errors,
            "root.ric:2:2: error: 'sqrt' makes the first NaN, in entry [0] of 'y'\n\ty = sqrt(x)\n\t^\n");
  EXPECT_EQ(count_files("results"), 0);
  ASSERT_EQ(ricci({"run", "root.ric", "x=4", "N=2", "--check-nan", "--out", "results"}).status, 0);
  EXPECT_EQ(load("results/y.npy"), (Doubles{2, 2}));
}

}  // namespace
}  // namespace ricci::test
