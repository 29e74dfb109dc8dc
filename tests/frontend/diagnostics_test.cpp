// Bad programs, and what is said about them.
#include "frontend/harness.hpp"

namespace ricci::frontend {
namespace {

struct Mistake {
  std::string source;
  std::string message;
};

std::string check(const std::string& source) {
  return error_of([&] { Module::parse(source, "t.ric").check(); });
}

TEST(Diagnostics, OfFiles) {
  // clang-format off
  const Mistake mistakes[] = {
      {"x = 1", "1:1: error: expected 'kernel', 'fn' or 'import', found 'x'"},
      {"kernel", "expected a name, found the end of the file"},
      {"kernel k() {", "1:12: error: this '{' is never closed"},
      {"kernel k() { t = (1 }", "this '(' is not closed before the '}' at t.ric:1:21"},
      {"kernel k() {}}", "this '}' closes nothing"},
      {"kernel k(x: f64) {}", "expected 'in', 'out', 'inout', 'const' or 'fixed', found 'x'"},
      {"kernel k(in x) {}", "expected ':' and a type"},
      {"kernel k(in x: double) {}", "unknown type 'double'"},
      {"kernel k(in x: f64, in x: f64) {}", "'x' is declared twice"},
      {"kernel k(in n: i64, in x: f64[n]) {}", "'n' names a parameter or a type"},
      {"kernel k(in x: f64[1.5]) {}", "a parameter's shape holds only"},
      {"kernel k(const D: f64[n,n]) {}", "const table 'D' must be known at compile time; name 'n' in <>"},
      {"kernel k(in x: f64[(p < N, q < p)]) {}", "bounds of a packed axis must be known at compile time; name 'N'"},
      {"kernel k(in x: f64[(3, 4)]) {}", "expected an index with its bounds"},
      {"kernel k(in x: f64[(p < 3, p < 3)]) {}", "index 'p' has bounds already"},
      {"kernel k(in x: f64[(p < 300, q < 300)]) {}", "the packed axis (p < 300, q < 300) is too large"},
      {"kernel k(in x: f64[(p < 9000000000, q < 0)]) {}", "is too large"},
      {"kernel k(in x: f64[(a < 2, b < 2, c < 2, d < 2, e < 2)]) {}", "a packed axis has at most 4 indices"},
      {"kernel k(in x: f64[N]) { t[(p < N, q < p)] = x[q] }", "may use only its earlier indices, and sizes that are named in <>"},
      {"kernel k(in x: f64[6]) { t = x[(1, 1)] }", "axis 0 of 'x' (shape [6]) is not packed"},
      {"kernel k(in x: f64[(p < 3, q <= p)]) { t = x[(1, 1, 1)] }", "which has 2 indices, not 3"},
      {"kernel k(in x: f64[(p < 3, q <= p)]) { t[i < 3] = x[(1, i)] }", "'(1, i)' may lie outside (p < 3, q <= p)"},
      {"kernel k(in x: f64[(p < 3, q <= p)], in i: i32) { t = x[(i, 0)] }", "may lie outside"},
      {"kernel k(out x: f64[(p < 3, q <= p)]) { x[(p < 2, q <= p)] = 1 }", "part of the output 'x'"},
      {"kernel k(in a: f64[(p < 3, q <= p)], in b: f64[(p < 3, q < 3-p)]) { t = (a + b)[(2, 0)] }", "is not packed"},
      {"kernel k(in x: f64[3,3], inout s: f64[(p < 3, q <= p)]) { s[(max(i,j), min(i,j))] = x[i,j] }", "different values may be written"},
      {"kernel k(inout s: f64) { atomic s += 1 }", "'atomic' is for writes through subscripts"},
      {"kernel k() { t = (1, 2) }", "can only subscript a packed axis"},
      {"kernel k(in unique x: f64[N]) {}", "only an array of integers can be 'unique'"},
      {"kernel k(out unique x: i32[N]) {}", "only an 'in' or 'fixed' array"},
      {"kernel k() {}\nfn k() = 1", "'k' is also defined at"},
      {"kernel a() {}\nkernel b() { t = a() }", "'a' is a kernel"},
      {"kernel k() { return 1 }", "'return' can only end a function"},
      {"fn f(a) { b = a }", "function 'f' must end with 'return'"},
      {"fn sum(a) = a", "'sum' cannot be redefined"},
      {"fn unused(velocity) = 2 * velocty", "unknown name 'velocty'; did you mean 'velocity'?"},
      {"version 2\nimport linalg", "1:9: error: expected 1, the only version of the language"},
      {"version 1\nimport linalgg", "2:8: error:"},
      {"import linalgg", "did you mean 'linalg'?"},
      {"import \"missing.ric\"", "cannot read 'missing.ric': No such file"},
      {"import \"open", "this string is never closed"},
  };
  // clang-format on
  for (const auto& [source, message] : mistakes) EXPECT_TRUE(contains(check(source), message)) << source;
}

TEST(Diagnostics, OfStatements) {
  // clang-format off
  const Mistake mistakes[] = {
      // Syntax.
      {"y = x ** 2", "there is no operator '**'; write pow(x, y)"},
      {"y = x; atomic y[i] *= x[i]", "only '+=' and '-=' can be 'atomic'"},
      {"y = x; atomic y[i] max= x[i]", "only '+=' and '-=' can be 'atomic'"},
      {"atomic y[i] = x[i]", "only '+=' and '-=' can be 'atomic'"},
      {"y = 2x", "'2x' is not a number"},
      {"y = 1e999", "'1e999' does not fit in f64"},
      {"y = 99999999999999999999", "does not fit in i64"},
      {"y = x \xE2\x88\x92 1", "unexpected character '\xE2\x88\x92' (bytes E2 88 92)"},
      {"y = x\xC2\xA0+ 1", "unexpected no-break space"},
      {"y = x\n + x", "put the '+' at the end of the line before"},
      {"y = x x", "expected the end of the statement, found 'x'"},
      {"y = x[1:3]", "':' stands only for a whole axis"},
      {"y = sum(x)", "'sum' takes its indices and then a value"},
      {"y = sum(N > i, x[i])", "expected an index with its bounds"},
      // Names.
      {"y[i] = sum(l, A[i,m] * z[l])", "unknown name 'm' (an index must be on the left side, or be listed in a sum)"},
      {"y = sqr(x)", "did you mean 'sqrt'?"},
      {"y = a[0]", "did you mean 'A'?"},
      {"y[i] = x(i)", "'x' is not a function; subscripts go in square brackets"},
      {"y = sqrt", "'y' cannot hold a function"},
      {"y = 1 + sqrt", "'sqrt' is a function, where a value is needed"},
      {"x = 1", "'x' is an input"},
      {"N = 1", "'N' is a size"},
      {"for e < N { e = 1 }", "'e' is an index"},
      {"let x: f64", "'x' exists already"},
      {"for e < N { t = x[e] }; y = t", "unknown name 't'"},
      // Indices and shapes.
      {"y[i] = z[i]", "index 'i' differ: N on axis 0 of 'y' (shape [N]), but M on axis 0 of 'z' (shape [M])"},
      {"y = sum(i, x[i+1])", "index 'i' has no range"},
      {"y[i] = sum(i, x[i])", "index 'i' is already in use"},
      {"y = sum(j < i, i, x[i] * x[j])", "the bounds of 'j' use an index that is listed after it"},
      {"y = sum(j < i, i < N, x[j])", "index 'i' is used before its bounds"},
      {"y = 0; y[i < k[0]] = 1", "no size limits the range of 'i'"},
      {"y = x + z", "the shapes [N] and [M] differ"},
      {"y = [x, z][0]", "the shapes [N] and [M] differ"},
      {"y = where(x > 0, z, 0)", "the shapes [N] and [M] differ"},
      {"y = A", "the left side has shape [N], but the right side has shape [N,M]"},
      {"y[i] = x[i,i]", "'x' has 1 axis (shape [N]), but 2 subscripts"},
      {"y = x[k]", "a subscript must be one number, but 'k' has shape [N]"},
      {"y = x[0.5]", "a subscript must be an integer, but '0.5' is f64"},
      {"let t: f64[k[0]]", "a shape may depend only on sizes"},
      {"y[i] = x[i+1]", "subscript 'i+1' on axis 0 of 'x' (shape [N]) goes out of range: it runs from 1 to N"},
      {"y = x[-1]", "goes out of range: it is -1"},
      {"y = sum(i < 4, where(i > 0, s[i], 0))", "subscript 'i' on axis 0 of 's' (shape [3]) goes out of range"},
      // Writes.
      {"t = x", "the output 'y' is never written"},
      {"y[1 <= i < N] = 0", "part of the output 'y' (shape [N]) may be left unwritten"},
      {"y[k[i]] = 0", "may be left unwritten"},
      {"y += x", "'y' is read before it is written"},
      {"let d: f64[2,N]; d[0] = x; y = d[1]", "'d[1]' reads entries that may not be written yet"},
      {"d[1 <= i < N] = x[i]; y = d", "'d' reads entries that may not be written yet"},
      {"y[i] = 1 if x[i] > 0", "written"},
      {"t = 1 if N > 2; y = t", "'t' has no value here to keep where the condition fails"},
      {"y = 0; y = 1 if x > 0", "the condition of a statement must be one bool"},
      {"y = 0; y[k[i]] = x[i]", "different values may be written to one entry of 'y'"},
      {"y = 0; for e < N { y[0] = x[e] }", "different values may be written"},
      {"y = 0; for e < N { y[0] += x[e] }", "the left side does not use index 'e'; sums are explicit"},
      {"t[k[i]] += x[i]", "declare it first: let t: f64[...]"},
      {"for e < N { t[e] = x[e] }", "'t' does not exist"},
      {"t += x", "'t' has no value here to accumulate into"},
      {"a, b = x", "the left side takes 2 values, but the right side gives 1"},
      // Types.
      {"let t: f32[N] = x", "'t' holds f32, but this value is f64; narrowing needs a cast: f32(...)"},
      {"let t: i32 = 0.5", "narrowing needs a cast"},
      {"y = k + 3000000000", "3000000000 does not fit in i32"},
      {"y = u32(k) * -1", "-1 does not fit in u32"},
      {"y = f32(x) * 1e300", "does not fit in f32"},
      {"y = u64(k) + k", "no type holds both u64 and i32"},
      {"y = where(x, 1, 0)", "a condition must be a bool, but this is f64"},
      // Functions.
      {"y = min(x)", "over an index, write minimum(i, x[i])"},
      {"y = atan2(x)", "'atan2' takes 2 arguments, not 1"},
      {"fn f(a) = a; y = f(x, x)", "'f' takes 1 argument, not 2"},
      {"fn f(a) = a, a; y = f(x) + 1", "this gives 2 results where one is needed"},
      {"fn f(a) = g(a); fn g(a) = f(a); y = f(x)", "calls itself"},
      {"fn f<n>(a: [n,n]) = a; y = f(A)", "'a' of 'f' has shape [n,n], here [N,N], but its argument has shape [N,M]"},
      {"fn f<n>(a: [n,n]) = a; y = f(x)", "'a' of 'f' has 2 axes, but its argument has shape [N]"},
      {"fn f<n>(a: [2*n]) = a; y = f(x)", "no argument decides 'n'"},
      {"fn f(a: f32) = a; y = f(x[0])", "narrowing needs a cast"},
      {"y = 0; fn f(a) { y += a; return a }; t = f(x)", "a function cannot change what lies outside it"},
      {"fn f(a) { a[k[j]] += 1; return a }; y[i] = f(x)[i]", "write it in a 'for' block instead"},
  };
  // clang-format on
  for (const auto& [body, message] : mistakes) {
    const std::string source =
        "kernel k(in x: f64[N], in z: f64[M], in A: f64[N,M], in k: i32[N], in s: f64[3], out y: f64[N]) {" +
        body + "}";
    EXPECT_TRUE(contains(check(source), message)) << body;
  }
}

TEST(Diagnostics, ShowTheLineACaretAndTheCalls) {
  EXPECT_EQ(
      check(
          "# \xC3\xA9\r\nfn f(a) = a + a[0,0]\r\nkernel k(in x: f64[N], out y: f64[N]) {\r\n\ty = f(x)\r\n}"),
      "t.ric:2:19: error: 'a' has 1 axis (shape [N]), but 2 subscripts\n"
      "fn f(a) = a + a[0,0]\n"
      "                  ^\n"
      "t.ric:4:6: note: in this call of 'f'\n"
      "\ty = f(x)\n"
      "\t    ^~~~");
}

TEST(Diagnostics, CountColumnsInCharacters) {
  EXPECT_TRUE(contains(check("kernel k(in x # \xC3\xA9\n) {}"), "t.ric:2:1: error"));
  EXPECT_TRUE(contains(check("import \"\xC3\xA9\xC3\xA9\" ?"),
                       "t.ric:1:13: error: unexpected character '?'\n"
                       "import \"\xC3\xA9\xC3\xA9\" ?\n"
                       "            ^"));
}

TEST(Check, AcceptsKernelsThatSuitOnlySomeSizesOrTypes) {
  for (const char* source :
       {"kernel k<n>(in x: f64[n], out y: f64[3]) { y = x }",
        "kernel k<n>(in x: f64[n], out y: f64) { y = x[20] }",
        "kernel k<n, m>(in x: f64[n+1], out y: f64[m]) { y = x }",
        "kernel k<n, m>(in x: f64[3*n/2], out y: f64[m]) { y = x }",
        "kernel k<T, I>(in x: T[N], in at: I[B], out y: T[B]) { y[b] = 0.5 * x[at[b]] }"})
    EXPECT_EQ(check(source), "no error") << source;
}

TEST(Check, NamesItsTrialSizes) {
  const std::string error = check("kernel k<n>(in x: f64[n], out y: f64[n]) { y[i] = x[i+1] }");
  EXPECT_TRUE(contains(error, "it runs from 1 to 5"));
  EXPECT_TRUE(contains(error, "note: checked with n = 5"));
}

TEST(Check, TriesLargerPackedAxes) {
  EXPECT_NO_THROW(
      Module::parse("kernel k<n>(in u: f64[(p < n, q < n-p)], out y: f64) { y = u[(9,8)] }").check());
}

TEST(Check, WarnsOfWhatIsNeverRead) {
  const auto warnings =
      Module::parse("kernel k(in a: f64, in b: f64, inout total: f64) { totl = a }").check();
  ASSERT_EQ(warnings.size(), 2);
  EXPECT_TRUE(contains(warnings[0], "1:24: warning: 'b' is never read"));
  EXPECT_TRUE(contains(warnings[1], "'totl' is never read"));
}

}  // namespace
}  // namespace ricci::frontend
