// Large programs work, and absurd ones are refused.
#include "frontend/limits.hpp"

#include <fmt/core.h>

#include "frontend/harness.hpp"

namespace ricci::frontend {
namespace {

std::string kernel(const std::string& body) { return "kernel k(in x: f64, out y: f64) {\n" + body + "\n}"; }

double y_of(const std::string& body) { return Trial(kernel(body)).run({{"x", {2}}}).at("y").at(0); }

/// One line for each number from 1 to `last`; the pattern has that number as {0} and the one before as {1}.
std::string lines(const char* pattern, int last) {
  std::string text;
  for (int i = 1; i <= last; ++i) text += fmt::format(fmt::runtime(pattern), i, i - 1) + "\n";
  return text;
}

TEST(Limits, LongProgramsWork) {
  EXPECT_EQ(y_of("y = x" + repeated(" + x", 999)), 2000);
  EXPECT_EQ(y_of("y = 0\n" + repeated("y += x\n", 10'000)), 20'000);
  EXPECT_EQ(y_of("t0 = x\n" + lines("t{0} = t{1} + 1", 10'000) + "y = t10000"), 10'002);
  EXPECT_EQ(y_of("t = [0" + lines(", {0}", 10'000) + "]; y = t[i64(x) * 4000]"), 8000);
  EXPECT_EQ(y_of("t = i64(x)\n" + repeated("t = t * t % 7\n", 10'000) + "y = t"), 2);
}

TEST(Limits, NestedSumsMayUseTheirIndicesBeforeTheirRangesAreKnown) {
  EXPECT_EQ(y_of("t = [0, 1, x]\ny = sum(a, sum(b, b * t[b]) * a * t[a])"), 25);
  const std::string opening = lines("sum(i{0},", 40);
  std::string closing;
  for (int i = 40; i > 0; --i) closing += fmt::format(" * (i{0} + 1) * t[i{0}])", i);
  EXPECT_EQ(y_of("t = [x]\ny = " + opening + "1" + closing), 0x1p40);
}

TEST(Limits, ManyPartialWritesCoverAnArray) {
  const auto error_after = [](int writes) {
    const Trial trial(kernel("let t: f64[50,2,100]\nt[0,:,0] = x\n" +
                             lines("t[{0} / 100, i, {0} % 100] = t[{1} / 100, i, {1} % 100] + x", writes) +
                             "y = sum(a, b, c, t[a,b,c])"));
    return error_of([&] { trial.program(); });
  };
  EXPECT_EQ(error_after(4999), "no error");
  EXPECT_TRUE(contains(error_after(4998), "may not be written"));
}

TEST(Limits, AbsurdProgramsAreRefused) {
  constexpr int many = 100'000;
  const std::pair<std::string, std::string> cases[] = {
      {"#" + std::string(max_source_bytes, '-'), "at most 4 MiB"},
      {"y = " + repeated("(", many) + "x" + repeated(")", many), "nested more than 64 deep"},
      {"y = " + repeated("[", many) + "x" + repeated("]", many), "nested more than 64 deep"},
      {"y = " + repeated("-", many) + "x", "nested more than 64 deep"},
      {"y = " + repeated("not ", many) + "x", "nested more than 64 deep"},
      {"y = x" + repeated("[0]", many), "nested more than 64 deep"},
      {repeated("for e < 2 {", many) + repeated("}", many), "nested more than 64 deep"},
      {repeated("fn f() {", many) + repeated("}", many), "nested more than 64 deep"},
      {lines("for e{0} < 2 {{", 13) + repeated("}", 13), "blocks are nested more than 12 deep"},
      {"y = " + repeated("[", 13) + "x" + repeated("]", 13), "at most 12 axes"},
      {"let t: f64[" + repeated("2,", 13) + "]", "at most 12 axes"},
      {"t[" + lines("i{0} < 2,", 13) + "] = x", "at most 12 axes"},
      {"t[" + lines("i{0},", many) + "] = x", "at most 64 indices"},
      {"y = sum(" + lines("i{0} < 2,", many) + "x)", "at most 64 indices"},
      {"f = min\n" + repeated("f = f(1, ...)\n", many), "at most 256 arguments"},
      {"y = x" + repeated(" + x", many), "operations deep"},
      {"fn f0(a) = a\n" + lines("fn f{0}(a) = f{1}(a)", 40) + "y = f40(x)",
       "calls are nested more than 32 deep"},
      {"fn f0(a) = a\n" + lines("fn f{0}(a) = f{1}(f{1}(a))", 30) + "y = f30(x)", "more than 50000 calls"},
      {"fn f(a) = " + repeated("-", 60) + "f(a)\ny = f(x)", "nested more than 256 deep"},
  };
  for (const auto& [body, message] : cases) {
    const std::string error = error_of([body = body] { y_of(body); });
    EXPECT_TRUE(contains(error, message)) << body.substr(0, 40);
    EXPECT_LT(error.size(), 10'000);
  }
}

}  // namespace
}  // namespace ricci::frontend
