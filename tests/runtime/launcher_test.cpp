#include <latch>
#include <thread>

#include "allocations.hpp"
#include "handwritten.hpp"
#include "support.hpp"

namespace ricci::runtime {
namespace {

using Kind = Operand::Kind;
using Doubles = std::vector<double>;

const Formula one{{{Op::Literal, 1}}};
const Formula n_doubles{{{Op::Size, 0}, {Op::Literal, 8}, {Op::Mul}}};
const Operand y{Kind::Parameter, 2};

/// Every function of these tests, so that the compiler runs once.
const std::string source = R"(
#define FUNCTION(name) extern "C" void name(void* const* operands, long first, long end, void* scratch)
#define ARRAY(k) (*static_cast<double**>(operands[k]))
#define NUMBER(type, k) (*static_cast<type*>(operands[k]))
FUNCTION(scale) { for (long i = first; i < end; ++i) ARRAY(2)[i] = NUMBER(double, 1) * ARRAY(0)[i]; }
FUNCTION(increment) { for (long i = first; i < end; ++i) ARRAY(0)[i] += 1; }
FUNCTION(mark_range) {
  double* mine = static_cast<double*>(scratch);
  for (long i = first; i < end; ++i) mine[i - first] = first;
  for (long i = first; i < end; ++i) ARRAY(0)[i] = mine[i - first];
}
FUNCTION(log_pass) { ARRAY(1)[0] = 10 * ARRAY(0)[0] + NUMBER(long, 2); }
)";

TEST(Launcher, ARepeatedCallAllocatesNothing) {
  const Kernel kernel = handwritten({.source = source, .launches = {{"scale", x_a_y, size_n, size_n}}});
  const Device cpu("cpu");
  const Array x = Array::full(cpu, Type::F64, {4}, 2), first(cpu, x), second(cpu, x);
  kernel({{"x", x}, {"a", 3.0}, {"y", first}});
  EXPECT_EQ(test::allocations_of([&] { kernel({{"x", first}, {"a", 5.0}, {"y", second}}); }), 0);
  EXPECT_EQ(second.to_vector<double>(), Doubles(4, 30));
}

TEST(Launcher, OnceLaunchesRunAgainOnlyForOtherSizes) {
  const Kernel kernel = handwritten(
      {.source = source,
       .launches = {
           {.function = "increment", .operands = {y}, .blocks = size_n, .work = one, .once = true}}});
  Doubles counts(3);
  for (const i64 count : {2, 2, 3, 2, 3})
    kernel({{"x", 0}, {"a", 0}, {"y", View(counts.data(), {count})}}, Device("cpu").stream());
  EXPECT_EQ(counts, (Doubles{2, 2, 1}));
}

TEST(Launcher, SortsMakeAnEvenNumberOfPassesBetweenTwoBuffers) {
  const Kernel kernel = handwritten({.source = source,
                                     .temporary_bytes = {n_doubles},
                                     .launches = {{.function = "log_pass",
                                                   .operands = {y, {Kind::Temporary, 0}, {Kind::RunLength}},
                                                   .blocks = one,
                                                   .work = one,
                                                   .sort_count = size_n}}});
  for (const auto& [count, run_lengths] : {std::pair{1, 0}, {2, 12}, {4, 12}, {5, 1248}, {5, 1248}}) {
    Doubles log(count);
    kernel({{"x", 0}, {"a", 0}, {"y", View(log)}}, Device("cpu").stream());
    EXPECT_EQ(log[0], run_lengths);
  }
}

TEST(Launcher, ThreadsTakeContiguousRangesWhenTheWorkPays) {
  const auto ranges = [](i64 work) {
    const Kernel kernel = handwritten(
        {.source = source, .launches = {{"mark_range", {y}, size_n, {{{Op::Literal, work}}}, 1, 64}}});
    const Array marks = kernel({{"x", 0}, {"a", 0}, {"N", 7}}, Device("cpu", {.threads = 3}).stream());
    return marks.to_vector<double>();
  };
  EXPECT_EQ(ranges(1000), Doubles(7, 0));
  EXPECT_EQ(ranges(1'000'000), (Doubles{0, 0, 0, 3, 3, 5, 5}));
}

TEST(Launcher, ConcurrentCallsShareNoTemporary) {
  const Operand temporary{Kind::Temporary, 0};
  const Kernel kernel = handwritten({.source = source,
                                     .temporary_bytes = {n_doubles},
                                     .launches = {{"scale", {x_a_y[0], x_a_y[1], temporary}, size_n, one},
                                                  {"scale", {temporary, x_a_y[1], y}, size_n, one}}});
  constexpr int count = 4;
  std::latch start(count);
  std::vector<std::jthread> threads;
  for (int a = 1; a <= count; ++a)
    threads.emplace_back([&, a] {
      const Doubles x(20'000, 1), expected(x.size(), a * a);
      Doubles result(x.size());
      start.arrive_and_wait();
      for (int call = 0; call < 200; ++call) {
        kernel({{"x", View(x)}, {"a", a}, {"y", View(result)}}, Device("cpu").stream());
        ASSERT_TRUE(result == expected);
      }
    });
}

}  // namespace
}  // namespace ricci::runtime
