#include <numeric>
#include <random>
#include <set>

#include "devices.hpp"
#include "ricci/array.hpp"
#include "runtime/overlap.hpp"
#include "support.hpp"

namespace ricci {
namespace {

using Ints = std::vector<int>;

Ints counting(int count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

class Arrays : public test::DeviceTest {
 protected:
  const Array matrix{device, View(counting(6), {2, 3})};
};
RICCI_TEST_ON(Arrays, test::compiled_devices());

TEST_P(Arrays, ViewsSelectTheEntriesThatNumPyWould) {
  EXPECT_EQ(matrix[1].to_vector<int>(), (Ints{3, 4, 5}));
  EXPECT_EQ(matrix[1][2].to_vector<int>(), (Ints{5}));
  EXPECT_EQ(matrix.permute({1, 0}).to_vector<int>(), (Ints{0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(matrix.slice(1, 2, -1, -2).to_vector<int>(), (Ints{2, 0, 5, 3}));
  EXPECT_EQ(matrix.slice(1, 1, 2).broadcast({2, 2, 2}).to_vector<int>(), (Ints{1, 1, 4, 4, 1, 1, 4, 4}));
  EXPECT_EQ(matrix.reshape({3, 2})[2].to_vector<int>(), (Ints{4, 5}));
  EXPECT_EQ(View::stack({matrix[1], matrix[0]}).to_vector<int>(), (Ints{3, 4, 5, 0, 1, 2}));
  EXPECT_TRUE(matrix.slice(0, 2, 2).to_vector<int>().empty());
}

TEST_P(Arrays, CopiesLeaveTheGapsOfAStridedDestination) {
  View(Ints{-1, -2}).copy_to(matrix.permute({1, 0})[1]);
  EXPECT_EQ(matrix.to_vector<int>(), (Ints{0, -1, 2, 3, -2, 5}));
}

TEST_P(Arrays, CopiesReadBeforeTheyWrite) {
  matrix.copy_to(matrix.slice(1, 2, -1, -1));
  EXPECT_EQ(matrix.to_vector<int>(), (Ints{2, 1, 0, 5, 4, 3}));
}

TEST_P(Arrays, AreAlignedAndFilled) {
  for (const i64 count : {0, 1, 1 << 20, 1 << 20}) {
    const Array array = Array::full(device, Type::F32, {count}, 2.5);
    EXPECT_EQ(std::bit_cast<std::uintptr_t>(array.data()) % 64, 0U);
    EXPECT_EQ(array.to_vector<float>(), std::vector<float>(count, 2.5F));
  }
}

TEST(View, RefusesWhatMakesNoSense) {
  Ints values(6);
  const View view(values, {2, 3});
  EXPECT_REFUSED(View(values, {7}), "needs 7 entries, but there are 6");
  EXPECT_REFUSED(View(values.data(), {-1}), "negative extent");
  EXPECT_REFUSED(View(values.data(), {i64{1} << 40, i64{1} << 40}), "too large");
  EXPECT_REFUSED(View(values.data(), {2, 3}, {1}), "do not suit");
  EXPECT_REFUSED(Shape(std::vector<i64>(max_rank + 1)), "at most 12 axes");
  EXPECT_REFUSED(view[2], "no slice 2");
  EXPECT_REFUSED(view.slice(1, 0, 4), "no slice from 0 to 4");
  EXPECT_REFUSED(view.permute({0, 0}), "no order");
  EXPECT_REFUSED(view.reshape({5}), "cannot reshape [2,3] to [5]");
  EXPECT_REFUSED(view.permute({1, 0}).reshape({6}), "not packed");
  EXPECT_REFUSED(view.broadcast({4, 3}), "cannot broadcast");
  EXPECT_REFUSED(view.data<double>(), "holds i32, not f64");
  EXPECT_REFUSED(view.copy_to(view.read_only()), "read-only");
  EXPECT_REFUSED(View::stack({view, view[0]}), "cannot stack i32[2,3] with i32[3]");
}

void collect_bytes(const View& view, std::multiset<const char*>& bytes) {
  for (int i = 0; view.rank() == 0 && i < size_of(view.type()); ++i)
    bytes.insert(static_cast<char*>(view.data()) + i);
  for (i64 i = 0; view.rank() > 0 && i < view.shape()[0]; ++i) collect_bytes(view[i], bytes);
}

TEST(Overlap, AgreesWithEnumeration) {
  std::mt19937 random(1);
  const auto between = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
  std::vector<double> memory(400);
  const auto random_view = [&] {
    Shape shape, strides;
    for (int axes = between(0, 3); axes > 0; --axes)
      shape.push_back(between(0, 4)), strides.push_back(between(-9, 9));
    const Type type = between(0, 1) != 0 ? Type::F64 : Type::F32;
    const auto place = [&] {
      return View(reinterpret_cast<char*>(&memory[200]) + i64{between(-9, 9)} * size_of(type), type, shape,
                  strides);
    };
    return between(0, 3) == 0 ? View::stack({place(), place()}) : place();
  };
  for (int trial = 0; trial < 3000; ++trial) {
    const View a = random_view(), b = random_view();
    std::multiset<const char*> of_a, of_b;
    collect_bytes(a, of_a);
    collect_bytes(b, of_b);
    ASSERT_EQ(runtime::may_overlap(a, b),
              std::ranges::any_of(of_a, [&](auto byte) { return of_b.contains(byte); }));
    const bool repeats = std::ranges::adjacent_find(of_a) != of_a.end();
    ASSERT_TRUE(!repeats || runtime::may_overlap_itself(a));
  }
}

TEST(Overlap, ProvesLargeInterleavedAndBlockedViewsApart) {
  const View matrix(static_cast<double*>(nullptr), {1'000'000, 1000});
  EXPECT_FALSE(runtime::may_overlap(matrix.slice(1, 0, 1000, 2), matrix.slice(1, 1, 1000, 2)));
  EXPECT_FALSE(runtime::may_overlap(matrix.slice(1, 0, 400), matrix.slice(1, 400, 1000)));
  EXPECT_TRUE(runtime::may_overlap(matrix.slice(1, 0, 401), matrix.slice(1, 400, 1000)));
  EXPECT_FALSE(runtime::may_overlap_itself(matrix.slice(1, 999, -1, -3).permute({1, 0})));
}

}  // namespace
}  // namespace ricci
