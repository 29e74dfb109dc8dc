#pragma once

#include "devices.hpp"
#include "ricci/ricci.hpp"
#include "support.hpp"

namespace ricci::test {

using Doubles = std::vector<double>;
using Ints = std::vector<int>;

inline Doubles values(const Array& array) { return array.to_vector<double>(); }

/// The handles are static on purpose: they are destroyed only after main() has returned.
inline Kernel kernel(std::string_view name) {
  static const Module module = compile(R"(
    kernel axpy<T>(in a: T, in x: T[N], in b: T[N], out y: T[N]) { y = a * x + b }
    kernel reverse(in x: f64[N], out y: f64[N]) { y[i] = x[N - 1 - i] }
    kernel copy(in x: f64[M,N], out y: f64[M,N]) { y = x }
    kernel swap(inout x: f64[N], inout y: f64[N]) {
      old = x
      x = y
      y = old
    }
    kernel apply<m,n>(const A: f64[m,n], in x: f64[E,n], out y: f64[E,m]) { y[e,i] = sum(j, A[i,j] * x[e,j]) }
    kernel norm(in v: f64[3,N], out s: f64[N], out total: f64) {
      squares = v * v
      s[i] = sum(d, squares[d,i])
      total = sum(i, s[i])
    }
    kernel spread(in x: f64[N], out v: f64[2,N]) { v[d,i] = (d + 1) * x[i] }
    kernel gather(in x: f64[N], in at: i32[M], out y: f64[M]) { y[i] = x[at[i]] }
    kernel assemble(in local: f64[P], fixed node: i32[P], inout total: f64[N]) { total[node[p]] += local[p] }
    kernel place(in x: f64[P], fixed unique at: i32[P], inout y: f64[N]) { y[at[p]] = x[p] }
    kernel differences(in x: f64[N + 1], out d: f64[N]) { d[i < N] = x[i + 1] - x[i] }
    kernel third(in x: f64[N], out y: f64) { y = x[2] }
    kernel triangle<n>(in x: f64[n * (n + 1) / 2], in z: f64[n / 2], out y: i64[n]) { y[i] = i }
    kernel halves<n>(in x: f64[n / 2], in step: i32, out y: i64[n]) { y[i] = step * i }
  )");
  return module.kernel(name);
}

class KernelTest : public DeviceTest {
 protected:
  Array array(const Doubles& entries) const { return {device, View(entries)}; }
  Array indices(const Ints& entries) const { return {device, View(entries)}; }
};

}  // namespace ricci::test
