// What the rest of the compiler relies on: signatures, types, the forms of tensors, and the contract.
#include "frontend/harness.hpp"
#include "graph/build.hpp"
#include "graph/rewrite.hpp"

namespace ricci::frontend {
namespace {

using graph::Program;
using graph::Tensor;
using TensorKind = graph::TensorNode::Kind;

Tensor result_of(const Program& program) { return program.outputs.front().value; }

TEST(Signature, ListsStaticSizesFirst) {
  const Module module = Module::parse(
      "kernel k<T, n, U>(in u: T[E, 3*n/2], fixed unique at: i32[max(B, 2) % 5], out s: f64) { s = U(1) }");
  const runtime::Signature& signature = module.kernels().at(0);
  EXPECT_EQ(signature.type_variables, (std::vector<std::string>{"T", "U"}));
  std::string sizes;
  for (const auto& size : signature.sizes) sizes += size.name + (size.is_static ? "! " : " ");
  EXPECT_EQ(sizes, "n! E B ");
  const std::vector<i64> values{5, 10, 1};
  EXPECT_EQ(signature.parameters[0].type_variable, 0);
  EXPECT_EQ(signature.parameters[0].shape_text, "[E, 3*n/2]");
  EXPECT_EQ(signature.parameters[0].shape[1].evaluate(values), 7);
  EXPECT_EQ(signature.parameters[1].shape[0].evaluate(values), 2);
  EXPECT_TRUE(signature.parameters[1].unique);
  EXPECT_TRUE(signature.parameters[2].shape.empty());
}

TEST(Types, FollowOneRule) {
  const std::pair<std::string, Type> cases[] = {
      {"0.1 * f", Type::F32},   {"f * N + 1 / 3", Type::F32}, {"f + d", Type::F64},
      {"f + i", Type::F64},     {"i + 1", Type::I32},         {"i + N", Type::I64},
      {"i * 0.5", Type::F64},   {"i / i", Type::F64},         {"i + u", Type::I64},
      {"u + w", Type::U64},     {"w + N", Type::U64},         {"f * (i > 0)", Type::F32},
      {"sqrt(i)", Type::F64},   {"pow(i, 2)", Type::I32},     {"pow(f, 0.5)", Type::F32},
      {"i < f", Type::Bool},    {"[1, f][1]", Type::F32},     {"where(i > 0, 0.5, 1) * f", Type::F32},
      {"f32(d) * 2", Type::F32}};
  for (const auto& [expression, type] : cases) {
    Trial trial("kernel k(in f: f32, in d: f64, in i: i32, in u: u32, in w: u64, in x: f64[N]) { t = " +
                    expression + "}",
                {{"N", 1}});
    trial.specialisation.dumps = {"t"};
    EXPECT_EQ(trial.program().contract.dumps.at(0).type, type) << expression;
  }
}

TEST(Types, IntegersWrapBeforeTheyWiden) {
  EXPECT_EQ(Trial("kernel k(in u: u32, out y: i64) { y = u - 1 }").run({{"u", {0}}}).at("y"),
            Numbers{4294967295});
}

TEST(Types, WeakFormulasTakeSinglePrecision) {
  const Trial trial(R"(kernel k(in x: f32[N], out y: f32[N]) {
    ramp[i < N] = where(i > 0, sin(0.5 * i), 1) / N
    y[i] = x[i] * ramp[i] * [0.1, 0.2][i % 2]
  })",
                    {{"N", 1}});
  const Program program = trial.program();
  for (const Tensor tensor : topological_order(program.roots()))
    walk(expressions_of(tensor), [](graph::Expr expr) { EXPECT_NE(expr->type, Type::F64); });
  EXPECT_EQ(trial.run({{"x", {3}}}).at("y"), Numbers{3 * 0.1F});
}

TEST(Tensors, AreNamedResultsButNotViews) {
  const Trial trial(R"(kernel k(in u: f64[E,3], in s: f64, out w: f64[E,3]) {
    for e < E { view = u[e]; twice = s + s; scaled = twice * view; w[e] = scaled + 1 }
  })",
                    {{"E", 1}});
  const Program program = trial.program();
  std::map<std::string, int> ranks;
  for (const Tensor tensor : topological_order(program.roots()))
    if (tensor->kind == TensorKind::Map) ranks[tensor->name] = tensor->rank();
  EXPECT_EQ(ranks, (std::map<std::string, int>{{"twice", 0}, {"scaled", 2}, {"w", 2}}));
}

TEST(Tensors, PartialWriteToInoutCostsOnlyItsPart) {
  const Trial trial("kernel k(inout v: f64[M,N]) { v[0,j] = 0; v[M-1,j] += 1 }", {{"M", 3}, {"N", 2}});
  const Program program = trial.program();
  for (const Tensor tensor : {result_of(program), result_of(program)->base}) {
    EXPECT_EQ(tensor->kind, TensorKind::Scatter);
    EXPECT_EQ(tensor->domain.size(), 1);
    EXPECT_FALSE(tensor->collides);
  }
  EXPECT_EQ(trial.run({{"v", {1, 2, 3, 4, 5, 6}}}).at("v"), (Numbers{0, 0, 3, 4, 6, 7}));
}

TEST(Tensors, OnlyRepeatedTargetsCollide) {
  for (const std::string unique : {"", "unique"}) {
    const Trial trial("kernel k(in x: f64[E,P], fixed " + unique +
                          " node: i32[E,P], inout y: f64[N]) { y[node[e,p]] += x[e,p] }",
                      {{"E", 1}, {"P", 1}, {"N", 1}});
    EXPECT_EQ(result_of(trial.program())->collides, unique.empty());
  }
}

TEST(Tensors, StaticFlagsLeaveOneArm) {
  const Trial trial(
      "kernel k<flag>(in a: f64[2], in b: f64[2], out y: f64) { y = where(flag == 1, a[0], b[7]) }",
      {{"flag", 1}});
  const Program program = trial.program();
  EXPECT_EQ(operands_of(result_of(program)).size(), 1);
  EXPECT_TRUE(program.contract.checks.empty());
}

TEST(Contract, ProvedSubscriptsCostNothing) {
  for (const std::string body :
       {"y[i] = where(i > 0, x[i-1], 0)", "y[i] = sum(j < N - i, x[i+j])", "y[i] = x[i/2]",
        "y[i] = where(0 <= k[i] < N, x[k[i]], 0)", "y[i] = x[(i+1) % N]"}) {
    const Trial trial("kernel t(in x: f64[N], in k: i32[N], out y: f64[N]) {" + body + "}", {{"N", 1}});
    const runtime::Contract contract = trial.program().contract;
    EXPECT_TRUE(contract.checks.empty() && contract.conditions.empty()) << body;
  }
}

TEST(Contract, AffineSubscriptsConstrainTheSizes) {
  const auto run = [](i64 M, i64 N) {
    const Trial trial("kernel k(in x: f64[M], out y: f64[N]) { y[i] = x[i+2] }", {{"M", M}, {"N", N}});
    return error_of([&] { trial.run({{"x", Numbers(M)}}); });
  };
  EXPECT_EQ(run(5, 3), "no error");
  EXPECT_EQ(run(0, 0), "no error");
  EXPECT_EQ(
      run(4, 3),
      "t.ric:1:50: subscript 'i+2' on axis 0 of 'x' (shape [M]) goes out of range: it runs from 2 to N + 1");
}

TEST(Contract, FixedIndicesAreCheckedOnceAndBorrowedOnesInTheKernel) {
  for (const std::string role : {"fixed", "in"}) {
    for (const int base : {0, 1}) {
      Trial trial("kernel k(" + role +
                      " at: i32[B], in x: f64[N], out y: f64[B]) { y[b] = x[at[b] + 1] * x[at[b] + 1] }",
                  {{"B", 2}, {"N", 3}});
      trial.specialisation.forms[0].index_base = base;
      const runtime::Contract contract = trial.program().contract;
      EXPECT_EQ(contract.index_ranges.size(), role == "fixed");
      EXPECT_EQ(contract.checks.size(), role == "in");
      const auto run = [&](double entry) {
        return trial.run({{"at", {entry + base, base - 1.0}}, {"x", {2, 3, 4}}});
      };
      EXPECT_EQ(run(1).at("y"), (Numbers{16, 4}));
      EXPECT_TRUE(contains(error_of([&] { run(2); }), "subscript 'at[b] + 1' on axis 0 of 'x'"));
    }
  }
}

TEST(Contract, OneBasedIndicesKeepTheirProofs) {
  Trial trial(
      "kernel k(fixed unique at: i32[N], in x: f64[N], out y: f64[N]) { for c < N { e = at[c]; y[e] = x[c] } "
      "}",
      {{"N", 3}});
  trial.specialisation.forms[0].index_base = 1;
  EXPECT_TRUE(trial.program().contract.checks.empty());
  EXPECT_EQ(trial.run({{"at", {3, 1, 2}}, {"x", {5, 6, 7}}}).at("y"), (Numbers{6, 7, 5}));
}

TEST(Contract, NothingHidesAStraySubscript) {
  for (const std::string body :
       {"y[i] = [1, 2][k[i]]", "y[i] = [x[0], x[0]][k[i]]", "t[j < N] = j; y[i] = t[k[i]]",
        "y = 0; y[k[1]] = 1", "y = 0; y[k[i]] += 1", "y = 0; y[i + k[0]] = x[i]",
        "y[i] = sum(j <= k[i], x[j])", "y[i] = where(x[i] > 0, x[i+1], 0)", "y[i] = x[k[k[i]]]",
        "t[a < N, b < N] = 0; t[a, a < j <= N] = 1; y = t[0]"}) {
    const Trial trial("kernel t(in x: f64[N], in k: i32[N], out y: f64[N]) {" + body + "}", {{"N", 2}});
    const std::string error = error_of([&] { trial.run({{"x", {1, 1}}, {"k", {1, 2}}}); });
    EXPECT_TRUE(contains(error, "subscript")) << body;
  }
}

TEST(Specialisation, ZeroStrideReadsOneEntry) {
  Trial trial("kernel k(in h: f64[2,3], out y: f64[2,3]) { y = h }");
  using Stride = runtime::ArgumentForm::Stride;
  trial.specialisation.forms[0].strides = {Stride::Zero, Stride::Packed};
  EXPECT_EQ(trial.run({{"h", {1, 2, 3, 0, 0, 0}}}).at("y"), (Numbers{1, 2, 3, 1, 2, 3}));
}

TEST(Specialisation, DumpsHaveTheirBlocksAxesFirst) {
  Trial trial(
      "kernel k(in u: f64[E,2], out s: f64[E]) { c = 1; c = 2; for e < E { t = c * u[e]; s[e] = t[1] } }",
      {{"E", 3}});
  trial.specialisation.dumps = {"t", "c"};
  const Arrays result = trial.run({{"u", {1, 2, 3, 4, 5, 6}}});
  EXPECT_EQ(result.at("t"), (Numbers{2, 4, 6, 8, 10, 12}));
  EXPECT_EQ(result.at("c"), Numbers{2});
  EXPECT_EQ(trial.program().contract.dumps[0].shape.size(), 2);
  trial.specialisation.dumps = {"u"};
  EXPECT_EQ(error_of([&] { trial.program(); }), "kernel 'k' has no temporary 'u' to dump; it has c, t");
}

}  // namespace
}  // namespace ricci::frontend
