// What programs compute.
#include <cmath>

#include "frontend/harness.hpp"

namespace ricci::frontend {
namespace {

struct Example {
  const char* name;
  const char* body;
  Numbers y;
};

void PrintTo(const Example& example, std::ostream* stream) { *stream << example.body; }

/// Each body sees x = [1, 2, 4, 8], m = [[1..4], [5..8], [9..12], [13..16]], p = [2, 0, 3, 1], k = [1, 3, 1,
/// 0], and writes y, of 4 entries.
// clang-format off
const Example examples[] = {
    {"Pointwise", "y = 2 * x - 1", {1, 3, 7, 15}},
    {"ScalarFills", "y = 3", {3, 3, 3, 3}},
    {"Precedence", "y[i] = -x[i] + 2 * 3 - 8 / 4 / 2", {4, 3, 1, -3}},
    {"DivisionIsReal", "y[i] = i / 2", {0, 0.5, 1, 1.5}},
    {"DivisionFloorsInSubscripts", "y[i] = x[(i - 1) / 2 + 1]", {1, 2, 2, 4}},
    {"RemainderFloors", "y[i] = (i - 2) % 3 + 10 * (-x[i] % 3)", {21, 12, 20, 11}},
    {"QuotientFloors", "y[i] = quotient(k[i] - 2, 2) + 10 * quotient(-x[i], 3)", {-11, -10, -21, -31}},
    {"ConditionGuardsBothSides", "y = x; y[i-1] = x[i] * x[i-1] if i > 0 and x[i] < 8", {2, 8, 4, 8}},
    {"ConditionalAccumulation", "y = 0; y[k[i]] += x[i] if x[i] != 2", {8, 5, 0, 0}},
    {"ConditionOnAScalar", "for e < N { s = x[e]; s = 0 if s > 2; y[e] = s }", {1, 2, 0, 0}},
    {"UniqueIsTrusted", "y = 0; unique y[k[i]] = x[i] if i > 0", {8, 4, 0, 2}},
    {"UniqueIsAName", "unique = x; unique max= 3; y = unique * 2", {6, 6, 8, 16}},
    {"AtomicAccumulations", "y = 1; atomic y[k[i]] += x[i]; atomic y[k[i]] -= 1 if i > 0", {8, 5, 1, 2}},
    {"AtomicIsAName", "atomic = x; atomic[0] += 2; atomic atomic[k[i]] += x[i]; y = atomic", {11, 7, 4, 10}},
    {"Products", "y[i] = prod(j <= i, x[j]) + prod(j < 0, x[j]) + 100 * prod(j, x[j] > i)", {102, 3, 9, 65}},
    {"ProductOfArrays", "prod = x; y = prod(a < 2, b < 2, m[a] + b) / prod", {60, 126, 168, 180}},
    {"AFileMayDefineProd", "fn prod(a, b) = a * b; y = prod(x, x)", {1, 4, 16, 64}},
    {"Periodic", "y[i] = x[(i + N - 1) % N]", {8, 1, 2, 4}},
    {"Powers", "y = pow(x, 3) + pow(x, -1) * 8 + pow(x, 0) + pow(2, x)", {12, 17, 83, 770}},
    {"Functions", "y = max(sqrt(x * x), 2, abs(-3)) + floor(x / 3) + fma(x, 2, 1)", {6, 8, 14, 27}},
    {"Constants", "y = where(isnan(nan) and inf > x and not false, floor(pi), 0)", {3, 3, 3, 3}},
    {"BoolsCount", "y[i] = sum(j, x[j] > i) + (i == 2) * 10", {4, 3, 12, 2}},
    {"ChainedComparison", "y = where(1 < x <= 4, x, 0)", {0, 2, 4, 0}},
    {"PackedOrder", "y = 0; t[(a < 3, b < 3 - a)] = 10 * a + b; y[i < 4] = t[i + 2]", {2, 10, 11, 20}},
    {"PackedLowerBounds", "y = 0; t[(1 <= a <= 2, a < b <= 4)] = 10 * a + b; y[i < 4] = t[i + 1] + t[(2, 3)]", {36, 37, 46, 47}},
    {"PackedPyramid", "y = 0; t[(a < 2, b < 2, c < 2 - max(a, b))] = 100 * a + 10 * b + c; y[i < 4] = t[i + 1]", {1, 10, 100, 110}},
    {"PackedRowSums", "y = 0; t[(a < 4, b <= a)] = m[a,b]; y[a < 4] = sum(b <= a, (2 * t)[(a, b)])", {2, 22, 60, 116}},
    {"PackedWhole", "y = 0; let t: f64[(a < 4, a <= b < 4)]; t[(r, s)] = m[r,s]; y[i < 4] = t[(i, i)]", {1, 6, 11, 16}},
    {"PackedPart", "y = 0; let t: f64[(a < 4, b < 4 - a)] = 1; t[(r < 2, s < 2)] += m[r,s]; t[(1, s < 3)] *= 2; y[i < 4] = t[i + 3]", {1, 12, 14, 2}},
    {"PackedUnderWhere", "y = 0; t[(a < 4, b <= a)] = m[a,b]; y[i < 4] = where(i >= 2, t[(i, 2)], t[(2, i)])", {9, 10, 11, 15}},
    {"PackedRowByRow", "y = 0; let t: f64[(a < 4, b <= a)] = 0; for r < 4 { t[(r, s <= r)] = m[r,s] }; y[i < 4] = t[i + 2]", {6, 9, 10, 11}},
    {"PackedTangent", "fn f(v) = v[(2, 1)] * v[(1, 0)]; t[(a < 4, b <= a)] = m[a,b]; y = tangent(f, t, 2 * t)", {200, 200, 200, 200}},
    {"PackedByAnnotation", "fn last(v: [(a < 2, b < 3 - 2 * a)]) = v[(1, 0)] + v[(0, 1)]; t[i < 4] = x[i]; y = last(t)", {10, 10, 10, 10}},
    {"MatrixVector", "y[i] = sum(j, m[i,j] * x[j])", {49, 109, 169, 229}},
    {"Diagonal", "y[i] = m[i,i] + sum(j, m[j,j])", {35, 40, 45, 50}},
    {"Slices", "y = m[1] - m[:,0] + m[3][2]", {19, 16, 13, 10}},
    {"SumOfArrays", "y = sum(i, m[i] * x[i])", {151, 166, 181, 196}},
    {"Extremes", "y[i] = maximum(j, m[i,j]) - minimum(a, b, m[a,b])", {3, 7, 11, 15}},
    {"EmptyReductions", "y[i] = sum(j < i - 9, x[0]) + (maximum(j < 0, x[j]) == -inf) + (minimum(j < N - 4, x[j]) == inf)", {2, 2, 2, 2}},
    {"TriangularSum", "y[i] = sum(j <= i, x[j]) + 100 * sum(i < j < N, x[j])", {1401, 1203, 807, 15}},
    {"TetrahedralSum", "y = sum(a < N, b < N - a, c < N - a - b, x[a + b + c])", {111, 111, 111, 111}},
    {"SumOverData", "y[i] = sum(k[i] <= j < 4, x[j])", {14, 8, 14, 15}},
    {"RangeFoundLate", "y = sum(i, i * sum(j, j * m[i,j]))", {456, 456, 456, 456}},
    {"RangeFromExpression", "t[i] = i * (x + x)[i]; y = t", {0, 4, 16, 48}},
    {"ReadsOldValues", "t = m; t[i,j] = t[j,i]; y = t[0]", {1, 5, 9, 13}},
    {"ShiftInPlace", "y = x; y[1 <= i < N] = y[i-1]", {1, 1, 2, 4}},
    {"Reversal", "y[N - 1 - i] = x[i]", {8, 4, 2, 1}},
    {"Stencil", "y[0] = 0; y[N-1] = 0; y[1 <= i < N-1] = x[i+1] - x[i-1]", {0, 3, 6, 0}},
    {"Overwrite", "y = x; y[2] = -1", {1, 2, -1, 8}},
    {"Column", "t = m; t[:,1] = x; y = t[3]", {13, 8, 15, 16}},
    {"WriteDiagonal", "t = m; t[i,i] = 0; y = t[1]", {5, 0, 7, 8}},
    {"WriteTriangle", "t = m; t[i, j < i] = m[j,i]; y = t[2]", {3, 7, 11, 12}},
    {"TrianglesCover", "let t: f64[N,N]; t[i, j <= i] = 1; t[i, i < j < N] = 2; y = t[1]", {1, 1, 2, 2}},
    {"Band", "t[i < N, j < N] = 0; t[i, max(i-1, 0) <= j < min(i+2, N)] = m[i,j]; y = t[1]", {5, 6, 7, 0}},
    {"ReadWhatIsWritten", "d[1 <= i < N] = x[i] - x[i-1]; y[i] = where(i > 0, d[i], -1)", {-1, 1, 2, 4}},
    {"FilledInParts", "let d: f64[2,N]; d[0] = x; d[1,i] = d[0,i] + i; y = d[0] * d[1]", {1, 6, 24, 88}},
    {"LetWithValue", "let t: f64[N] = 2; t[0] *= 4; y = t", {8, 2, 2, 2}},
    {"Interleave", "let t: f64[2*N]; t[2*i] = x[i]; t[2*i+1] = -x[i]; y[i] = t[i+1]", {-1, 2, -2, 4}},
    {"Flatten", "let t: f64[N*N]; t[i*N + j] = m[j,i]; y[i < N] = t[i]", {1, 5, 9, 13}},
    {"Gather", "y[i] = x[k[i]]", {2, 8, 2, 1}},
    {"Permute", "y[p[i]] = x[i]", {2, 8, 1, 4}},
    {"Mask", "y = x; y[k[b]] = 0", {0, 0, 4, 0}},
    {"MaskedCopy", "y = 0; y[k[b]] = x[k[b]]", {1, 2, 0, 8}},
    {"ScatterAdd", "y = 1; y[k[i]] += x[i]", {9, 6, 1, 3}},
    {"ScatterOthers", "y = 3; y[k[i]] *= x[i]; y[k[i]] min= 9; y[k[i]] max= x[i] * 4; y -= 1", {31, 15, 2, 7}},
    {"Histogram", "h[i < N] = 0; h[k[i]] += 1; y = h", {1, 2, 0, 1}},
    {"WhereGuardsReads", "y[i] = where(i + 1 < N, x[i+1], 0) + where(i == 0, 0, x[i-1])", {2, 5, 10, 4}},
    {"WhereGuardsData", "y[i] = where(k[i] > 0, x[k[i] - 1], -1)", {1, 4, 1, -1}},
    {"WhereOverArrays", "y = where(x > 100, m[k[1] + 5], x)", {1, 2, 4, 8}},
    {"WhereHidesNaN", "y = where(x > 3, sqrt(x * x), 0) + where(x > 100, log(-x), 0)", {0, 0, 4, 8}},
    {"AndGuards", "y[i] = i > 0 and x[i-1] > 1 or i == N - 1 or x[i+1] == 2", {1, 0, 1, 1}},
    {"ArrayLiteral", "t = [x, 0, -x]; y[i] = t[i % 3, i] + [10, 20, 30, 40][k[i]]", {21, 40, 16, 18}},
    {"LongTable", "y[i] = [0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, 144][3 * k[i] + i]", {9, 100, 25, 9}},
    {"Block", "for e < N { row = m[e] * x; y[e] = sum(j, row[j]) }", {49, 109, 169, 229}},
    {"BlockActsAtOnce", "y = x; for 1 <= e < N { y[e] = y[e-1] }", {1, 1, 2, 4}},
    {"NestedBlocks", "t = m; for a < N { s = x[a]; for b < a { t[a,b] = s * x[b] } }; y = t[2]", {4, 8, 11, 12}},
    {"ScatterPerElement", "for e < N { let h: f64[N] = 0; h[k[j]] += m[e,j]; h[0] = 1; y[e] = h[0] + h[1] }", {5, 13, 21, 29}},
    {"BlockScatter", "y = 0; for e < N { at = k[e]; y[at] += x[e] }", {8, 5, 0, 2}},
    {"BlockPermutes", "for e < N { at = p[e]; y[at] = x[e] }", {2, 8, 1, 4}},
    {"Swap", "a, b = x, m[0]; a, b = b, a; y = a - b", {0, 0, -1, -4}},
    {"SeveralResults", "fn f(v) = v + 1, v * 2; a[i], y[i] = f(x[i]); y += a", {4, 7, 13, 25}},
    {"ByValue", "fn f(v) { v[0] = 9; return v }; y = f(x) + x", {10, 4, 8, 16}},
    {"Closure", "s = x[1]; fn f(v) = s * v; y = f(x)", {2, 4, 8, 16}},
    {"ReturnedClosure", "fn times(s) { fn f(v) = s * v; return f }; y = times(3)(x)", {3, 6, 12, 24}},
    {"PartialApplication", "fn twice(f, v) = f(f(v)); g = twice(twice(fma(2, 1, ...), ...), ...); y = g(x)", {9, 10, 12, 16}},
    {"GenericSizes", "fn f<n, T>(v: T[n]) { r[i < n] = v[n - 1 - i] + T(n); return r }; y = f(x)", {12, 8, 6, 5}},
    {"FunctionAtPoint", "fn f(v) { t[j] = v[j] * j; t[0] = 1; return sum(j, t[j]) }; y[i] = f(m[i])", {21, 45, 69, 93}},
    {"ContinuedLines", "y = x +\n (x\n + x) ; y[i] = max(y[i],\n 7)", {7, 7, 12, 24}},
};
// clang-format on

class Meaning : public testing::TestWithParam<Example> {};

TEST_P(Meaning, HoldsForStaticAndRunTimeSizes) {
  const Arrays inputs{{"x", {1, 2, 4, 8}},
                      {"m", {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}},
                      {"p", {2, 0, 3, 1}},
                      {"k", {1, 3, 1, 0}}};
  for (const std::string generics : {"", "<N>"}) {
    const Trial trial(
        "kernel t" + generics +
            "(in x: f64[N], in m: f64[N,N], fixed unique p: i32[N], in k: i32[N], out y: f64[N]) {" +
            GetParam().body + "}",
        {{"N", 4}});
    EXPECT_EQ(trial.run(inputs).at("y"), GetParam().y) << generics;
  }
}

INSTANTIATE_TEST_SUITE_P(Language, Meaning, testing::ValuesIn(examples),
                         [](const auto& example) { return example.param.name; });

TEST(Interpolation, MatchesLoopsAtDistinctExtents) {
  constexpr int E = 2, m = 3, n = 2;
  const Numbers R = sample(m * n, 1), S = sample(m * n, 2), T = sample(m * n, 3),
                u = sample(E * n * n * n, 4);
  Numbers expected(E * m * m * m);
  for (int to = 0; to < std::ssize(expected); ++to)
    for (int from = 0; from < n * n * n; ++from)
      expected[to] += R[to % m * n + from % n] * S[to / m % m * n + from / n % n] *
                      T[to / m / m % m * n + from / n / n] * u[to / m / m / m * n * n * n + from];
  for (const std::string body :
       {"for e < E { v[e] = transform(R, S, T, u[e]) }", "v[e] = transform(R, S, T, u[e])"}) {
    const Trial trial(R"(import hexahedron
      kernel k<n>(const R: f64[3*n/2,n], const S: f64[3*n/2,n], const T: f64[3*n/2,n], in u: f64[E,n,n,n],
                  out v: f64[E,3*n/2,3*n/2,3*n/2]) {)" +
                          body + "}",
                      {{"n", n}, {"E", E}});
    EXPECT_EQ(trial.run({{"R", R}, {"S", S}, {"T", T}, {"u", u}}).at("v"), expected);
  }
}

}  // namespace
}  // namespace ricci::frontend
