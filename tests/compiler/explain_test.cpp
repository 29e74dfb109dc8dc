// Explanations and the search for NaNs, on random programs.
#include <cmath>

#include "random_program.hpp"
#include "support.hpp"

namespace ricci::test {
namespace {

TEST(RandomProgramsExplained, HaveFiniteFigures) {
  for (const std::uint64_t seed : seeds(40)) {
    const RandomProgram program = random_program(seed, 1);
    with_call(program.example, Device("reference"), [&](const Kernel& kernel, Arguments arguments) {
      const Explanation explanation = explain(kernel, arguments, seed % 2 == 0 ? "sim" : "cpu");
      EXPECT_TRUE(std::isfinite(explanation.cost.bytes + explanation.cost.flops)) << program.text;
      EXPECT_TRUE(explanation.html().ends_with("</html>\n"));
    });
  }
}

// Their arithmetic is exact, so the only NaN is the one that is planted.
TEST(RandomProgramsExplained, BlameThePlantedNan) {
  int blamed = 0;
  for (const std::uint64_t seed : seeds(60)) {
    RandomProgram program = random_program(seed, 1);
    const auto input = std::ranges::find_if(program.example.arguments, [](const Data& data) {
      return is_float(data.type) && !data.entries.empty() && data.layout == Layout::Packed;
    });
    if (input == program.example.arguments.end() ||
        std::ranges::any_of(program.example.arguments,
                            [](const Data& data) { return !data.same_as.empty(); }))
      continue;
    input->entries[seed % input->entries.size()] = NAN;
    with_call(program.example, Device("sim"), [&](const Kernel& kernel, Arguments arguments) {
      const std::string message = error_of([&] { check_nan(kernel, arguments); });
      if (message == "no Error was thrown") return;
      ++blamed;
      EXPECT_TRUE(contains(message, "already holds") && contains(message, "'" + input->name + "'\n"))
          << message << "\n"
          << program.text;
    });
  }
  EXPECT_GT(blamed, 0);
}

}  // namespace
}  // namespace ricci::test
