// Elements that are groups, whose members' results are gathered by data.
#include <fmt/core.h>

#include "many_schedules.hpp"
#include "support.hpp"

namespace ricci::test {
namespace {

Example patches(int members, int nodes) {
  Example example = example_of(R"(
    kernel patches<K, n>(const A: f64[2,7,n], fixed node: i32[E,K,n], fixed corner: i32[E,K,4], fixed who: i32[E,40],
                         fixed which: i32[E,40], in x: f64[N], in u: f64[N,2], out w: f64[E,40,2]) {
      for e < E {
        let each: f64[K,2,n]
        for m < K {
          size = x[corner[e,m,0]] * x[corner[e,m,1]] - x[corner[e,m,2]] * x[corner[e,m,3]]
          own[c,i] = u[node[e,m,i],c]
          slope[c,a,q] = sum(i, A[a,q,i] * own[c,i])
          flux[c < 2, a < 2, q] = size * slope[c,a,q] + slope[a,c,q]
          each[m,c,i] = sum(a, q, A[a,q,i] * flux[c,a,q])
        }
        w[e,s,c] = each[who[e,s], c, which[e,s]] + each[who[e,39-s], c, 0]
      }
    })",
                               {{"K", members}, {"n", nodes}, {"E", 3}, {"N", 50}});
  for (const auto& [name, end] : {std::pair("node", 50), {"corner", 50}, {"who", members}, {"which", nodes}})
    fill_with_indices(example[name], end);
  return example;
}

using Members = UnderManySchedules;
RICCI_TEST_ON(Members, compiled_devices());

TEST_P(Members, AreRightUnderAnySchedule) { expect_right(patches(19, 6)); }

TEST_P(Members, AreRightUnderEachStyle) {
  if (device.target().starts_with("cpu")) GTEST_SKIP() << "a CPU has no style for members";
  for (const int members : {32, 41}) {
    const Example example = patches(members, 13);
    const std::vector<Array> expected = run(example, Device("reference"));
    for (const char* recipe :
         {"style=elements elements=32", "style=lines copies=both", "style=tiles rows=8 copies=outputs",
          "style=tiles warps=2 elements=16 copies=both pipeline=double"}) {
      // PoCL 3.1 miscompiles this loop round barriers, which is right under Oclgrind.
      if (device.target() == "opencl" && std::string_view(recipe).ends_with("double")) continue;
      const std::vector<Array> found = run(example.module.kernel().with_recipe(recipe), example, device);
      EXPECT_EQ(found.back().to_vector<double>(), expected.back().to_vector<double>()) << recipe;
    }
    if (!device.target().starts_with("sim")) break;
  }
}

TEST(MemberSchedules, GiveEachMemberAThreadAndItsGeometryOneStage) {
  const std::string schedule = emit(patches(64, 6), "cuda:sm_90", Stage::Schedule);
  EXPECT_NE(schedule.find("lanes=64 elements=1"), std::string::npos) << schedule;
  EXPECT_NE(schedule.find("flux: i2:64=lane"), std::string::npos) << schedule;
}

}  // namespace
}  // namespace ricci::test
