// The recipes that the compiler offers to the tuner, and the cost model that ranks them.
#include <fmt/core.h>

#include "compile/compile.hpp"
#include "fixture.hpp"
#include "schedule/cost_model.hpp"
#include "schedule/text.hpp"

namespace ricci::test {
namespace {

using schedule::Recipe;

/// The launch of a kernel that has the most tensors.
class Launch {
 public:
  Launch(const std::string& text, std::string_view target) : target_(Target::parse(target)), source_(text) {
    for (const pipeline::ScheduledKernel& launch :
         pipeline::compile(source_.program, source_.text.kernels()[0], source_.specialisation, target_)
             .kernels)
      if (launch.kernel.tensors.size() >= tensors()) kernel_ = launch.kernel;
  }

  std::size_t tensors() const { return kernel_.tensors.size(); }
  std::vector<Recipe> candidates() const { return schedule::candidates(kernel_, target_); }
  bool fits(const Recipe& recipe) const {
    return arrange(chosen(recipe), target_).local_bytes <= target_.local_bytes;
  }
  double cycles(std::string_view recipe) const {
    const schedule::Schedule schedule = chosen(schedule::parse_recipe(recipe));
    return estimated_cycles(schedule, arrange(schedule, target_), target_);
  }

 private:
  schedule::Schedule chosen(const Recipe& recipe) const {
    return choose(kernel_, target_, recipe, target_.max_block_threads);
  }

  Target target_;
  Elaborated source_;
  passes::Kernel kernel_;
};

std::string products(int n, int count) {
  std::string text = fmt::format("kernel k(in A: f64[{0},{0}], inout u: f64[E,{0}]) {{\n", n);
  while (count-- > 0) text += "u[e,i] = sum(j, A[i,j] * u[e,j])\n";
  return text + "}";
}

void expect_sound(const Launch& launch) {
  const std::vector<Recipe> recipes = launch.candidates();
  ASSERT_GT(recipes.size(), 1);
  EXPECT_LE(recipes.size(), 64);
  EXPECT_EQ(recipes[0], Recipe{});
  for (const Recipe& recipe : std::span(recipes).subspan(1)) {
    EXPECT_TRUE(launch.fits(recipe)) << to_string(recipe);
    EXPECT_EQ(std::ranges::count(recipes, recipe), 1) << to_string(recipe);
  }
}

TEST(Candidates, BeginWithTheUntunedAndAllFitABlock) {
  for (const char* target : {"cuda:sm_70", "cuda:sm_90", "sim:64", "cpu:avx2"})
    for (const std::string& text : {lift_of("a[f,e,j]"), products(200, 2)}) {
      SCOPED_TRACE(target + (": " + text));
      expect_sound(Launch(text, target));
    }
}

TEST(Candidates, AreFewEvenForTheLargestLaunch) {
  const Launch launch(products(12, 100), "cuda:sm_90");
  EXPECT_EQ(launch.tensors(), 96);
  expect_sound(launch);
}

TEST(CostModel, PrefersTensorCoresForADenseMatrix) {
  const Launch launch(products(48, 2), "cuda:sm_90");
  EXPECT_LT(launch.cycles("style=tiles"), launch.cycles("style=lines"));
  EXPECT_EQ(launch.candidates().at(1).style, Recipe::Tiles);
}

TEST(CostModel, ChargesForScatteredAccessesAndForSpills) {
  const Launch launch(products(16, 1), "cuda:sm_90");
  EXPECT_LT(launch.cycles("style=elements copies=both"), launch.cycles("style=elements copies=neither"));
  EXPECT_LT(launch.cycles("style=elements registers=128"), launch.cycles("style=elements registers=32"));
}

}  // namespace
}  // namespace ricci::test
