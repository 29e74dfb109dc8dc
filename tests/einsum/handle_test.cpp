#include <thread>

#include "allocations.hpp"
#include "fixture.hpp"
#include "runtime/system.hpp"

namespace ricci::test {
namespace {

class Handle : public EinsumTest {
 protected:
  const Dense matrix = small_integers({4, 3}, 1), field = small_integers({200, 3}, 2);
  const Dense product = naive_einsum("ij,ej->ei", {matrix, field});
};
RICCI_TEST_ON(Handle, all_devices());

TEST_P(Handle, KeepsACopyOfWhatIsBound) {
  Dense changing = matrix;
  const Einsum apply = Einsum("ij,ej->ei").bind(0, changing.view());
  changing.entries[0] += 1;
  expect_equal(apply({on_device(field)}), product);
  expect_equal(Einsum("ij,ej->ei").bind(0, changing.view())({on_device(field)}),
               naive_einsum("ij,ej->ei", {changing, field}));
}

TEST_P(Handle, BindsLongOperandsInAnyOrder) {
  const Einsum apply = Einsum("ij,ej->ei").bind(1, on_device(field));
  expect_equal(apply({on_device(matrix)}), product);
  expect_equal(apply.bind(0, matrix.view())(std::vector<View>{}, device.stream()), product);
}

TEST_P(Handle, RunsOnAGivenStream) {
  const Stream stream(device);
  const Array a = on_device(matrix), u = on_device(field), output(device, Type::F64, product.shape);
  einsum("ij,ej->ei", {a, u}, output, stream);
  stream.wait();
  expect_equal(output, product);
}

TEST_P(Handle, ABatchSharesOperandsButNotLetters) {
  const EinsumBatch batch({{"ij,ej->ei", {0, 1}}, {"ij,ij->i", {1, 1}}, {"ej->", {0}}});
  const std::vector<Array> results = batch.bind(0, matrix.view())({on_device(field)});
  ASSERT_EQ(results.size(), 3);
  expect_equal(results[0], product);
  expect_equal(results[1], naive_einsum("ij,ij->i", {field, field}));
  expect_equal(results[2], naive_einsum("ej->", {matrix}));
}

TEST(Reuse, ARepeatedCallAllocatesNothing) {
  const Device cpu("cpu");
  const Dense matrix = small_integers({4, 3}, 1), field = small_integers({200, 3}, 2);
  const Array u(cpu, field.view()), output(cpu, Type::F64, {200, 4});
  const Einsum apply = Einsum("ij,ej->ei").bind(0, matrix.view());
  EXPECT_GT(allocations_of([&] { apply({u}, output); }), 0);
  EXPECT_EQ(allocations_of([&] { apply({u}, output); }), 0);
  expect_equal(output, naive_einsum("ij,ej->ei", {matrix, field}));
}

TEST(Reuse, ARepeatedLargeContractionAllocatesNothing) {
  const Device cpu("cpu");
  const Dense a = small_integers({130, 3, 129}, 1), b = small_integers({3, 131, 130}, 2);
  const Array first(cpu, a.view()), second(cpu, b.view()), output(cpu, Type::F64, {129, 131});
  const Einsum product("kli,ljk->ij");
  product({first, second}, output);
  EXPECT_EQ(allocations_of([&] { product({first, second}, output); }), 0);
  expect_equal(output, naive_einsum("kli,ljk->ij", {a, b}));
}

TEST(Reuse, OtherLettersAndElementCountsCompileNothing) {
  const auto row_sums = [](const char* subscripts, std::int64_t elements) {
    expect_equal(einsum(subscripts, {Array::full(Device("cpu"), Type::F64, {elements, 7}, 1)}),
                 {{elements}, Doubles(elements, 7)});
  };
  row_sums("ei->e", 200);
  const runtime::TemporaryFolder empty;
  const ScopedVariable cache("RICCI_CACHE_DIR", empty.path()), compiler("RICCI_CXX", "false");
  row_sums("ab->a", 1001);
}

TEST(Reuse, ThreadsShareCachesThatOverflow) {
  const Einsum total("i->");
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 4; ++thread)
    threads.emplace_back([&] {
      for (std::int64_t count = 0; count < 80; ++count)
        expect_equal(total({Array::full(Device("reference"), Type::F64, {count}, 1)}),
                     {{}, {static_cast<double>(count)}});
    });
}

TEST(Refusals, NameTheMistakeInABatchOrABinding) {
  using Members = std::vector<EinsumBatch::Member>;
  const Array v = Array::zeros(Device("sim"), Type::F64, {2});
  EXPECT_REFUSED(EinsumBatch(Members{}), "at least one member");
  EXPECT_REFUSED(EinsumBatch(Members{{"i,i", {0}}}), "expected 2 operands, but got 1");
  EXPECT_REFUSED(EinsumBatch(Members{{"i,i", {0, 2}}}), "no member uses operand 1");
  EXPECT_REFUSED(EinsumBatch(Members(64, {"i", {0}})), "the limit is 64 together");
  EXPECT_REFUSED(EinsumBatch(Members(2, {"i", {0}}))({v}, {v}), "expected 2 outputs, but got 1");
  EXPECT_REFUSED(Einsum("i,i").bind(2, v), "there is no operand 2");
  EXPECT_REFUSED(Einsum("i,i").bind(0, v).bind(0, v), "operand 0 was bound before");
  EXPECT_REFUSED(Einsum("i,i").bind(0, v)({v, v}), "besides those bound");
}

}  // namespace
}  // namespace ricci::test
