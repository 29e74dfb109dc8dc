// The operators of kernels/neko.ric against plain loops, on unsymmetric random data.
#include "devices.hpp"
#include "fem/common.hpp"
#include "ricci/module.hpp"

namespace ricci::fem {
namespace {

constexpr int elements = 3, n = 4, m = 6;

/// A packed host array whose trailing axes are addressed by one flat number.
struct Field {
  double operator()(int component, int point) const { return values[component * points + point]; }
  Values component(int c) const { return {values.begin() + c * points, values.begin() + (c + 1) * points}; }

  Shape shape;
  Values values;
  std::ptrdiff_t points;  ///< of one component
};

Field random_field(Shape shape, int components = 1) {
  static unsigned seed = 0;
  const auto size = View(nullptr, Type::F64, shape).size();
  return {shape, random_values(size, ++seed), size / components};
}

Matrix random_matrix(int rows, int columns) { return {rows, columns, random_field({rows, columns}).values}; }

Matrix transposed(const Matrix& a) {
  Matrix result{a.columns, a.rows, a.entries};
  for (int i = 0; i < a.rows; ++i)
    for (int j = 0; j < a.columns; ++j) result(j, i) = a(i, j);
  return result;
}

/// Applies a matrix along the axis whose entries lie `stride` apart.
Values along(const Matrix& a, int stride, const Values& u) {
  Values v(u.size() / a.columns * a.rows);
  for (int p = 0; p < std::ssize(v); ++p)
    for (int l = 0; l < a.columns; ++l)
      v[p] += a(p / stride % a.rows, l) * u[(p / stride / a.rows * a.columns + l) * stride + p % stride];
  return v;
}

Values transform(const Matrix& a, const Matrix& b, const Matrix& c, const Values& u) {
  return along(c, a.rows * b.rows, along(b, a.rows, along(a, 1, u)));
}

Values derivative(const Matrix& d, int axis, const Values& u) {
  return along(d, std::array{1, d.rows, d.rows * d.rows}[axis], u);
}

template <class Function>
Values tabulate(std::ptrdiff_t count, Function entry) {
  Values values;
  for (int p = 0; p < count; ++p) values.push_back(entry(p));
  return values;
}

/// sum_a R[a,x] D_a u
Values slope(const Matrix& d, const Field& cofactors, int x, const Values& u) {
  const std::array du{derivative(d, 0, u), derivative(d, 1, u), derivative(d, 2, u)};
  return tabulate(std::ssize(u), [&](int p) {
    return cofactors(x, p) * du[0][p] + cofactors(3 + x, p) * du[1][p] + cofactors(6 + x, p) * du[2][p];
  });
}

double weight(const Values& w, int p) {
  return w[p % w.size()] * w[p / w.size() % w.size()] * w[p / w.size() / w.size() % w.size()];
}

class NekoOperators : public test::DeviceTest {
 protected:
  Array on_device(const Field& field) const { return {device, View(field.values, field.shape)}; }
  /// The cofactors of the y axis, as a strided view.
  View y_column() const { return device_R.permute({1, 0, 2, 3, 4, 5})[1]; }

  static void expect(std::string_view kernel, Arguments arguments, const Values& expected,
                     double tolerance = 4e-15) {
    static const Module neko = standard("neko");
    const Array result = neko.kernel(kernel)(arguments);
    EXPECT_THAT(result.to_vector<double>(), close_to(expected, tolerance));
  }

  static constexpr int points = elements * n * n * n;
  const Matrix D = random_matrix(n, n);
  const Values weights = random_field({n}).values;
  const Field R = random_field({3, 3, elements, n, n, n}, 9), v = random_field({3, elements, n, n, n}, 3);
  const Field u = random_field({elements, n, n, n}), scale = random_field(u.shape);
  const Array device_R = on_device(R);
};

TEST_P(NekoOperators, Opgrad) {
  const std::array du{slope(D, R, 0, u.values), slope(D, R, 1, u.values), slope(D, R, 2, u.values)};
  expect(
      "opgrad", {{"D", D.view()}, {"weights", View(weights)}, {"R", device_R}, {"u", on_device(u)}},
      tabulate(std::ssize(v.values), [&](int p) { return weight(weights, p) * du[p / points][p % points]; }));
}

TEST_P(NekoOperators, Dudxyz) {
  const Values du = slope(D, R, 1, u.values);
  expect("dudxyz",
         {{"D", D.view()}, {"R", y_column()}, {"inverse_jacobian", on_device(scale)}, {"u", on_device(u)}},
         tabulate(points, [&](int p) { return scale(0, p) * du[p]; }));
}

TEST_P(NekoOperators, Conv1) {
  const std::array du{slope(D, R, 0, u.values), slope(D, R, 1, u.values), slope(D, R, 2, u.values)};
  expect("conv1",
         {{"D", D.view()},
          {"R", device_R},
          {"inverse_jacobian", on_device(scale)},
          {"v", on_device(v)},
          {"u", on_device(u)}},
         tabulate(points, [&](int p) {
           return scale(0, p) * (v(0, p) * du[0][p] + v(1, p) * du[1][p] + v(2, p) * du[2][p]);
         }));
}

TEST_P(NekoOperators, Cdtp) {
  const auto term = [&](int a) {
    return derivative(transposed(D), a, tabulate(points, [&](int p) {
                        return weight(weights, p) * R(3 * a + 1, p) * u(0, p);
                      }));
  };
  const std::array terms{term(0), term(1), term(2)};
  expect("cdtp", {{"D", D.view()}, {"weights", View(weights)}, {"R", y_column()}, {"u", on_device(u)}},
         tabulate(points, [&](int p) { return terms[0][p] + terms[1][p] + terms[2][p]; }));
}

TEST_P(NekoOperators, Tnsr3d) {
  const Matrix a = random_matrix(m, n), b = random_matrix(m, n), c = random_matrix(m, n);
  expect("tnsr3d", {{"A", a.view()}, {"B", b.view()}, {"C", c.view()}, {"u", on_device(u)}},
         transform(a, b, c, u.values));
}

TEST_P(NekoOperators, Fdm) {
  const Field S = random_field({elements, 3, n, n}, 3 * elements), r = random_field(u.shape, elements);
  Values expected;
  for (int e = 0; e < elements; ++e) {
    const Matrix a{n, n, S.component(3 * e)}, b{n, n, S.component(3 * e + 1)},
        c{n, n, S.component(3 * e + 2)};
    const Values modes = transform(transposed(a), transposed(b), transposed(c), r.component(e));
    const Values solved =
        transform(a, b, c, tabulate(r.points, [&](int p) { return scale(0, e * n * n * n + p) * modes[p]; }));
    expected.insert(expected.end(), solved.begin(), solved.end());
  }
  expect("fdm", {{"S", on_device(S)}, {"inverse_eigenvalues", on_device(scale)}, {"r", on_device(r)}},
         expected);
}

TEST_P(NekoOperators, Vreman) {
  const Field& delta = u;
  std::array<std::array<Values, 3>, 3> alpha;  // J times the derivative of component j along axis i
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3; ++j) alpha[i][j] = slope(D, R, i, v.component(j));
  const auto viscosity = [&](int p) {
    const auto beta = [&](int i, int j) {
      double sum = 0;
      for (const auto& row : alpha) sum += std::pow(delta(0, p) * scale(0, p), 2) * row[i][p] * row[j][p];
      return sum;
    };
    const double b = beta(0, 0) * beta(1, 1) - beta(0, 1) * beta(0, 1) + beta(0, 0) * beta(2, 2) -
                     beta(0, 2) * beta(0, 2) + beta(1, 1) * beta(2, 2) - beta(1, 2) * beta(1, 2);
    return 0.07 * std::sqrt(b * std::pow(delta(0, p), 2) / (beta(0, 0) + beta(1, 1) + beta(2, 2)));
  };
  const auto expect_for = [&](const Array& velocity, const Values& expected) {
    expect("vreman",
           {{"D", D.view()},
            {"R", device_R},
            {"inverse_jacobian", on_device(scale)},
            {"delta", on_device(delta)},
            {"c", 0.07},
            {"v", velocity}},
           expected, 1e-13);  // the minors cancel where the gradient is nearly of rank 1
  };
  expect_for(on_device(v), tabulate(points, viscosity));
  expect_for(Array::zeros(device, Type::F64, v.shape), Values(points));
}

TEST_P(NekoOperators, DealiasedAdvection) {
  const Matrix up = random_matrix(m, n), down = transposed(up), fine_D = random_matrix(m, m);
  const Values fine_weights = random_field({m}).values;
  const Field fine_R = random_field({3, 3, elements, m, m, m}, 9);
  const Field fine{{}, transform(up, up, up, v.values), fine_R.points};
  Values products;
  for (int c = 0; c < 3; ++c) {
    const auto along_axis = [&](int x) { return slope(fine_D, fine_R, x, fine.component(c)); };
    const std::array du{along_axis(0), along_axis(1), along_axis(2)};
    for (int p = 0; p < fine.points; ++p)
      products.push_back(weight(fine_weights, p) *
                         (fine(0, p) * du[0][p] + fine(1, p) * du[1][p] + fine(2, p) * du[2][p]));
  }
  expect("advection",
         {{"I", up.view()},
          {"D", fine_D.view()},
          {"weights", View(fine_weights)},
          {"R", on_device(fine_R)},
          {"v", on_device(v)}},
         transform(down, down, down, products));
}

RICCI_TEST_ON(NekoOperators, test::all_devices());
INSTANTIATE_TEST_SUITE_P(WithWideWarps, NekoOperators, testing::Values(Device("sim:64")),
                         test::kind_of_device);

}  // namespace
}  // namespace ricci::fem
