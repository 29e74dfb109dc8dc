// What a trace compiles to, what it costs, and what it refuses.
#include <set>
#include <thread>

#include "allocations.hpp"
#include "parallel/fixture.hpp"

namespace ricci::test {
namespace {

const Device reference("reference");

TEST(Tracing, CountersAndSizesMakeFewKernels) {
  const TypedView<double> history(reference, {2000, 40});
  std::set<std::string> sources;
  for (int step = 0; step < 2000; ++step) {
    const auto body = [=](Index i, Index j) { history(step, j) += i * (0.1 * step) + step; };
    sources.insert(trace([&] { parallel_for(Range({step, 0}, {2001, step % 40 + 1}), body); }).source);
  }
  EXPECT_LE(sources.size(), 20);
}

TEST(Tracing, GivesTheKernelAndItsArguments) {
  const TypedView<double> x = Array::full(reference, Type::F64, {1000}, 2), y(reference, {1000});
  const TracedLoop loop =
      trace([&] { parallel_for("a*b }", Range(1, 999), [=](Index i) { y(i) = 3.0 * x(i + 1); }); });
  EXPECT_EQ(loop.source,
            "kernel loop_a_b__(in a0: f64[N0], in x0: f64, inout a1: f64[N0]) {\n"
            "  for 1 <= i0 < N0-1 {\n"
            "    a1[i0] = x0 * a0[i0 + 1]\n"
            "  }\n"
            "}\n");
  EXPECT_EQ(y.to_vector<double>()[1], 0);
  EXPECT_TRUE(contains(loop.kernel.emit(loop.arguments, "cuda:sm_90"), "__global__"));
  loop.kernel(loop.arguments);
  EXPECT_EQ(y.to_vector<double>()[1], 6);
}

TEST(Tracing, ARepeatedCallAllocatesNothing) {
  const TypedView<double> x(Device("cpu"), {1000});
  double total = 0;
  const auto step = [&](int number) {
    parallel_for(1000, [=](Index i) { x(i) += 0.5 * number + number; });
    parallel_reduce(
        1000, [=](Index i, auto& sum) { sum += x(i); }, total);
  };
  step(1);
  step(2);
  EXPECT_EQ(allocations_of([&] { step(3); }), 0);
  EXPECT_EQ(total, 9000);
}

TEST(Tracing, CopiesKeepTheArray) {
  TypedView<double> copy, moved;
  TypedView<const double> readable;
  {
    const TypedView<double> first = Array::full(reference, Type::F64, {3}, 1);
    copy = TypedView(first);
    TypedView<double> second = Array::full(reference, Type::F64, {3}, 2);
    std::swap(moved, second);
    readable = TypedView<double>(Array::full(reference, Type::F64, {3}, 3));
  }
  const std::vector<Array> others{Array::zeros(reference, Type::F64, {3}),
                                  Array::zeros(reference, Type::F64, {3}),
                                  Array::zeros(reference, Type::F64, {3})};
  EXPECT_EQ(copy.to_vector<double>(), std::vector(3, 1.0));
  EXPECT_EQ(moved.to_vector<double>(), std::vector(3, 2.0));
  EXPECT_EQ(readable.to_vector<double>(), std::vector(3, 3.0));
}

TEST(Tracing, AnArrayThatTheBodyMakesLivesUntilTheLoopHasRun) {
  const TypedView<double> x(reference, {3});
  const auto table = [](double value) {
    return TypedView<double>(Array::full(reference, Type::F64, {3}, value));
  };
  const auto add_tables = [&] {
    parallel_for(3, [&](Index i) {
      for (const double value : {1, 20, 300}) x(i) += table(value)(i);
    });
  };
  add_tables();
  EXPECT_EQ(x.to_vector<double>(), std::vector(3, 321.0));
  const TracedLoop loop = trace(add_tables);
  const std::array others{table(0), table(0), table(0)};
  loop.kernel(loop.arguments);
  EXPECT_EQ(x.to_vector<double>(), std::vector(3, 642.0));
}

TEST(Tracing, ThreadsShareALoop) {
  std::array<std::int64_t, 4> totals{};
  std::vector<std::thread> threads;
  for (int own = 0; own < 4; ++own)
    threads.emplace_back([&totals, own] {
      for (int turn = 0; turn < 20; ++turn)
        parallel_reduce(
            Range(-300, 302).on(reference.stream()), [=](Index i, auto& sum) { sum += i * own; },
            totals[own]);
    });
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(totals, (std::array<std::int64_t, 4>{0, 301, 602, 903}));
}

TEST(Tracing, LongChainsStayLinear) {
  const TypedView<std::int64_t> x(reference, {3});
  const auto next = [](auto value, auto is_odd) { return value * 3 + is_odd; };
  parallel_for(3, [=](Index i) {
    Index value = i;
    for (int turn = 0; turn < 300; ++turn) value = where(value % 2 == 0, value / 2, next(value, 1));
    x(i) = value;
  });
  EXPECT_EQ(x.to_vector<std::int64_t>(), (std::vector<std::int64_t>{0, 1, 2}));
}

TEST(Tracing, RefusesWhatItCannotFollow) {
  const TypedView<double> x(reference, {4}), elsewhere(Device("sim"), {4});
  const TypedView<double> fixed = x.read_only();
  EXPECT_REFUSED(TypedView<float>{View(x)}, "f32");
  EXPECT_REFUSED(x(0), "only in the body of a parallel loop");
  EXPECT_REFUSED(parallel_for(4, [=](Index i) { x(i, 0) = 1; }), "with 1 axes is given 2 subscripts");
  EXPECT_REFUSED(parallel_for(4, [=](Index i) { fixed(i) = 1; }), "read-only");
  EXPECT_REFUSED(parallel_for(4, [=](Index i) { x(0) = i; }), "different values");
  EXPECT_REFUSED(parallel_for(4, [=](Index i) { x(i) = elsewhere(i); }), "is on");

  Traced<double> outside;
  EXPECT_REFUSED(parallel_for(4, [&](Index i) { outside += x(i); }), "a variable from outside it");
  std::vector<Index> escaped;
  parallel_for(4, [&](Index i) { escaped.push_back(i); });
  EXPECT_REFUSED(parallel_for(4, [&](Index i) { x(i) = escaped[0]; }), "after the end of the loop");
  EXPECT_REFUSED(parallel_scan(4, [=](Index i, Traced<double>& sum, bool) { x(i) = sum; }), "is_final");
  double result = 0;
  const auto multiplies = [=](Index i, auto& partial, auto...) { partial *= x(i); };
  const auto maximises = [=](Index i, auto& partial) { partial = max(partial, x(i)); };
  EXPECT_REFUSED(parallel_reduce(4, multiplies, result), "in another way");
  EXPECT_REFUSED(parallel_scan(4, multiplies, result), "in another way");
  EXPECT_REFUSED(parallel_reduce(4, maximises, result), "Max(result)");
  EXPECT_REFUSED(parallel_reduce(4, maximises, Min(result)), "Max(result)");
  const auto swallows = [=](Index i) { error_of([&] { when(i > 0, [&] { x(i, i); }); }); };
  EXPECT_REFUSED(parallel_for(4, swallows), "caught an exception");
  const auto endless = [=](Index i) {
    while (true) x(i) += 1;
  };
  EXPECT_REFUSED(parallel_for(4, endless), "is unrolled");

  parallel_for(4, [=](Index i) { x(i) = i; });
  EXPECT_EQ(x.to_vector<double>(), (std::vector{0.0, 1.0, 2.0, 3.0}));
}

}  // namespace
}  // namespace ricci::test
