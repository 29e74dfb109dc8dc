// The shape operators against formulas and identities. A soak run takes every count of modes from 2 to 10.
#include <unistd.h>

#include <cmath>
#include <numeric>

#include "devices.hpp"
#include "random.hpp"
#include "ricci/choice.hpp"
#include "ricci/fem/expansion.hpp"
#include "support.hpp"

namespace ricci::fem {
namespace {

using enum CellShape;
using enum Operation;
using Values = std::vector<double>;

Values draw(std::int64_t count) {
  static test::Random random(1);
  Values values(count);
  for (double& value : values) value = static_cast<double>(random.between(-1000, 1000)) / 1000;
  return values;
}

Values draw(const Expansion& expansion, FieldKind kind) {
  return draw(View(nullptr, Type::F64, expansion.shape_of(kind)).size());
}

/// `b` repeats if it is the shorter.
Values times(Values a, const Values& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] *= b[i % b.size()];
  return a;
}

double sum_of(const Values& a) { return std::accumulate(a.begin(), a.end(), 0.0); }

double norm_of(const Values& a) { return std::sqrt(sum_of(times(a, a))); }

void expect_close(const Values& found, const Values& expected, double tolerance = 1e-12) {
  ASSERT_EQ(found.size(), expected.size());
  Values difference = found;
  for (std::size_t i = 0; i < found.size(); ++i) difference[i] -= expected[i];
  EXPECT_LE(norm_of(difference), tolerance * norm_of(expected));
}

/// That a.b = c.d.
void expect_same_product(const Values& a, const Values& b, const Values& c, const Values& d) {
  EXPECT_NEAR(sum_of(times(a, b)), sum_of(times(c, d)), 1e-13 * norm_of(a) * norm_of(b));
}

Values run(const ShapeOperator& op, const Values& in) {
  const Expansion& expansion = op.expansion();
  const Array out = Array::full(op.device(), Type::F64, expansion.shape_of(output_of(op.operation())), NAN);
  op(Array(op.device(), View(in, expansion.shape_of(input_of(op.operation())))), out);
  return out.to_vector<double>();
}

/// By every method that there is, which must agree.
Values run(const Expansion& expansion, Operation operation, const Values& in, ShapeOptions options = {}) {
  options.method = Method::Factorised;
  Values result = run(ShapeOperator(expansion, operation, Device("reference"), options), in);
  options.method = Method::Dense;
  const auto is_small = [&](int group) {
    return expansion.factors(operation, group, options.coefficients).first.methods().size() > 1;
  };
  if (expansion.groups().size() > 1 || is_small(0))
    expect_close(run(ShapeOperator(expansion, operation, Device("reference"), options), in), result);
  return result;
}

/// The last cells of a box, sheared so that no factor vanishes.
MixedMesh few_cells(CellShape shape, Distortion distortion, std::int64_t count = 2) {
  MixedMesh mesh = box_of(shape, {2, 2, 2}, distortion);
  CellGroup& group = mesh.groups[0];
  const CellGroup all = group;
  group.nodes.clear();
  for (std::int64_t cell = 0; cell < count; ++cell)
    for (const std::int32_t node : all.nodes_of(all.size() - 1 - cell % all.size()))
      group.nodes.push_back(node);
  group.labels.resize(count);
  mesh.facets.clear();
  for (Point& point : mesh.points)
    for (int x = 0; x < mesh.dimension; ++x) point[x] += (0.2 + 0.1 * x) * point[(x + 1) % mesh.dimension];
  return mesh;
}

double choose(int n, int k) { return k == 0 ? 1 : choose(n - 1, k - 1) * n / k; }

/// The three families of the modified basis, with Jacobi's polynomials as explicit sums.
double bubble(int power, int degree, int alpha, double z) {
  long double sum = 0;
  for (int k = 0; k <= degree; ++k)
    sum += choose(degree + alpha, degree - k) * choose(degree + 1, k) * std::pow((z - 1.0L) / 2, k) *
           std::pow((z + 1.0L) / 2, degree - k);
  return std::pow((1 - z) / 2, power) * (1 + z) / 2 * static_cast<double>(sum);
}
double A(int p, double z) { return p == 0 ? (1 - z) / 2 : p == 1 ? (1 + z) / 2 : bubble(1, p - 2, 1, z); }
double B(int p, int q, double z) {
  return p == 0 ? A(q, z) : q == 0 ? std::pow((1 - z) / 2, p) : bubble(p, q - 1, 2 * p - 1, z);
}
double Y(int p, int q, int r, double z) {
  if (std::min(p, q) < 2) return B(std::max(p, q), r, z);
  return r == 0 ? std::pow((1 - z) / 2, p + q - 2) : bubble(p + q - 2, r - 1, 2 * p + 2 * q - 3, z);
}

/// All modes at one point, in their order.
Values modes_at(CellShape shape, int n, double a, double b, double c) {
  Values modes;
  for (int p = 0; p < n; ++p) {
    if (shape == Segment) modes.push_back(A(p, a));
    for (int q = 0; q < n; ++q) {
      if (shape == Quadrilateral) modes.push_back(A(q, a) * A(p, b));
      if (shape == Triangle && q < n - p) modes.push_back(p == 0 && q == 1 ? A(1, b) : A(p, a) * B(p, q, b));
      for (int r = 0; r < n; ++r) {
        const bool is_apex = p == 0 && q == 0 && r == 1;
        if (shape == CellShape::Hexahedron) modes.push_back(A(r, a) * A(q, b) * A(p, c));
        if (shape == Tetrahedron && r < n - p - q)
          modes.push_back(is_apex ? A(1, c) : (p == 0 && q == 1 ? 1 : A(p, a)) * B(p, q, b) * B(p + q, r, c));
        if (shape == Prism && r < n - p)
          modes.push_back((p == 0 && r == 1 ? 1 : A(p, a)) * A(q, b) * B(p, r, c));
        if (shape == Pyramid && r < n - std::max(p, q))
          modes.push_back(is_apex ? A(1, c) : A(p, a) * A(q, b) * Y(p, q, r, c));
      }
    }
  }
  return modes;
}

double factorial(int n) { return std::tgamma(n + 1); }

/// Of x^i y^j z^k over the reference cell.
double monomial_integral(CellShape shape, int i, int j, int k) {
  const double triangle = factorial(i) * factorial(j) / factorial(i + j + 2);
  switch (shape) {
    case Triangle: return triangle;
    case Prism: return triangle / (k + 1);
    case Tetrahedron: return factorial(i) * factorial(j) * factorial(k) / factorial(i + j + k + 3);
    case Pyramid: return factorial(i + j + 2) * factorial(k) / factorial(i + j + k + 3) / (i + 1) / (j + 1);
    default: return 1.0 / (i + 1) / (j + 1) / (k + 1);
  }
}

class Shapes : public testing::TestWithParam<std::tuple<CellShape, int>> {
 protected:
  const CellShape shape = std::get<0>(GetParam());
  const int n = std::get<1>(GetParam());
  const int d = reference_cell(shape).dimension;
};

std::vector<std::tuple<CellShape, int>> sample_of_bases() {
  std::vector<std::tuple<CellShape, int>> bases;
  for (const CellShape shape : cell_shapes)
    for (int n = 2; n <= 10; ++n)
      if (test::is_soak_run() || n == 2 || n == 5 || (n == 10 && reference_cell(shape).dimension < 3))
        bases.emplace_back(shape, n);
  return bases;
}

INSTANTIATE_TEST_SUITE_P(, Shapes, testing::ValuesIn(sample_of_bases()), [](const auto& info) {
  return name_of(std::get<0>(info.param)) + std::to_string(std::get<1>(info.param));
});

TEST_P(Shapes, BwdTransSumsTheModesInTheirOrder) {
  const Expansion expansion(few_cells(shape, Distortion::None, 1), n);
  const ModalBasis& basis = expansion.groups()[0].basis;
  const Values u = draw(basis.size());
  const auto along = [&](int axis) { return axis < d ? basis.rules[axis].points : Values{0}; };
  Values expected, by_table(basis.point_count());
  for (const double c : along(2))
    for (const double b : along(1))
      for (const double a : along(0)) expected.push_back(sum_of(times(modes_at(shape, n, a, b, c), u)));
  expect_close(run(expansion, BwdTrans, u), expected);

  const Matrix table = basis.values_at(basis.points);
  for (int m = 0; m < table.rows; ++m)
    for (int i = 0; i < table.columns; ++i) by_table[i] += table(m, i) * u[m];
  expect_close(by_table, expected);
}

TEST_P(Shapes, TheRuleIsExactForProductsOfModes) {
  const ModalBasis basis(shape, n);
  const int degree = 2 * n - 2;
  for (int j = 0; j <= (d > 1 ? degree : 0); ++j)
    for (int k = 0; k <= (d > 2 ? degree - j : 0); ++k) {
      Values monomial;
      for (const auto& [x, y, z] : basis.points)
        monomial.push_back(std::pow(x, degree - j - k) * std::pow(y, j) * std::pow(z, k));
      EXPECT_NEAR(
          sum_of(times(monomial, basis.weights)) / (1 << d) / monomial_integral(shape, degree - j - k, j, k),
          1, 1e-13);
    }
}

TEST_P(Shapes, PhysDerivIsExactForPolynomials) {
  for (const Distortion distortion : {Distortion::None, n == 2 ? Distortion::Vertices : Distortion::Curved}) {
    const Expansion expansion(few_cells(shape, distortion), n);
    const int degree = (n - 1) / expansion.mesh().groups[0].order;
    const Values x = expansion.coordinates().to_vector<double>(), direction{0.9, -0.6, 0.4};
    const std::size_t count = x.size() / d;
    Values f, slopes(x.size());
    for (std::size_t i = 0; i < count; ++i) {
      double height = 0.3;
      for (int a = 0; a < d; ++a) height += direction[a] * x[a * count + i];
      f.push_back(std::pow(height, degree));
      for (int a = 0; a < d; ++a)
        slopes[a * count + i] = degree * direction[a] * std::pow(height, degree - 1);
    }
    // Differentiation near a collapsed vertex magnifies the rounding of f by up to n^6.
    expect_close(run(expansion, PhysDeriv, f), slopes, 1e-11);
  }
}

TEST_P(Shapes, TheOthersFollowFromThoseTwo) {
  for (const Distortion distortion : {Distortion::None, Distortion::Curved}) {
    const Expansion expansion(few_cells(shape, distortion), n);
    EXPECT_EQ(expansion.groups()[0].is_deformed, distortion != Distortion::None);
    const Values W = expansion.weights().to_vector<double>();
    const Values u = draw(expansion, FieldKind::Coefficients), v = draw(expansion, FieldKind::Coefficients);
    const Values f = draw(expansion, FieldKind::Values), flux = draw(expansion, FieldKind::Vectors);
    const Values Bu = run(expansion, BwdTrans, u), GBu = run(expansion, PhysDeriv, Bu);

    expect_same_product(u, run(expansion, IProductWRTBase, f), Bu, times(f, W));
    expect_same_product(u, run(expansion, IProductWRTDerivBase, flux), GBu, times(flux, W));
    const Values Mu = run(expansion, Mass, u), Hu = run(expansion, Helmholtz, u, {.lambda = 70});
    expect_close(Mu, run(expansion, IProductWRTBase, Bu));
    Values expected = run(expansion, IProductWRTDerivBase, GBu);
    for (std::size_t m = 0; m < u.size(); ++m) expected[m] += 70 * Mu[m];
    expect_close(Hu, expected);
    expect_same_product(v, Mu, u, run(expansion, Mass, v));
    expect_same_product(v, Hu, u, run(expansion, Helmholtz, v, {.lambda = 70}));
  }
}

TEST(Expansion, WeightsAddUpToTheVolume) {
  for (const Distortion distortion : {Distortion::None, Distortion::Vertices, Distortion::Curved}) {
    std::vector meshes{mixed_box(2, {3, 2}, distortion), mixed_box(3, {6, 2, 2}, distortion)};
    for (const CellShape shape : cell_shapes) meshes.push_back(box_of(shape, {3, 2, 2}, distortion));
    for (const MixedMesh& mesh : meshes)
      EXPECT_NEAR(sum_of(Expansion(mesh, 3, 5).weights().to_vector<double>()), 1, 1e-12);
  }
}

TEST(Expansion, HelmholtzTakesCoefficients) {
  const Expansion expansion(separate_regular(mixed_box(3, {3, 1, 1}, Distortion::Vertices)), 3, 5);
  const std::int64_t count = expansion.shape_of(FieldKind::Values)[0];
  const Values u = draw(expansion, FieldKind::Coefficients), c = draw(count), k = draw(count);
  const Values Bu = run(expansion, BwdTrans, u), GBu = run(expansion, PhysDeriv, Bu);
  const Values reaction = run(expansion, IProductWRTBase, times(Bu, c));
  const Values matrix{2, 0.3, -0.2, 0.3, 1, 0.5, -0.2, 0.5, 3};
  Values field, flux(GBu.size());
  for (int entry = 0; entry < 9; ++entry)
    for (std::int64_t i = 0; i < count; ++i) {
      field.push_back(matrix[entry] * k[i]);
      flux[entry / 3 * count + i] += matrix[entry] * GBu[entry % 3 * count + i];
    }

  expect_close(run(expansion, Helmholtz, u, {.coefficients = {View(matrix, {3, 3})}}),
               run(expansion, IProductWRTDerivBase, flux));
  expect_close(run(expansion, Helmholtz, u, {.coefficients = {View(k)}}),
               run(expansion, IProductWRTDerivBase, times(GBu, k)));
  Values expected = run(expansion, IProductWRTDerivBase, times(flux, k));
  for (std::size_t m = 0; m < u.size(); ++m) expected[m] += 9 * reaction[m];
  const Coefficients both{View(field, {3, 3, count}), View(c)};
  expect_close(
      run(ShapeOperator(expansion, Helmholtz, Device("reference"), {.coefficients = both}).with_lambda(9), u),
      expected);

  field[count + 7] += 1;
  EXPECT_REFUSED(expansion.factors(Helmholtz, 0, both), "the diffusivity is not symmetric at point 7");
  field[5] = NAN;
  EXPECT_REFUSED(expansion.factors(Helmholtz, 0, both), "not finite at point 5");
  EXPECT_REFUSED(expansion.factors(Helmholtz, 0, {View(matrix)}), "[3,3]");
  EXPECT_REFUSED(expansion.factors(Mass, 0, both), "only Helmholtz");
}

class CompiledShapes : public test::DeviceTest {};
RICCI_TEST_ON(CompiledShapes, test::compiled_devices());

TEST_P(CompiledShapes, AgreeWithTheReference) {
  const bool is_cheap = device.target().starts_with("sim") || device.target().starts_with("cuda");
  for (const std::uint64_t seed : test::seeds(is_cheap ? 42 : 5)) {
    test::Random random(seed);
    const Operation operation = operations[seed % 6];
    const Expansion expansion(
        few_cells(cell_shapes[(seed + 1) % 7], random.pick({Distortion::None, Distortion::Curved}),
                  random.between(1, 37)),
        static_cast<int>(random.between(2, test::is_soak_run() ? 10 : 5)));
    const auto problem = expansion.factors(operation, 0).first;
    const ShapeOptions options{.lambda = operation == Helmholtz ? 2.0 : 0,
                               .method = random.pick(problem.methods())};
    SCOPED_TRACE("seed " + std::to_string(seed) + "\n" + ShapeKernel(problem, *options.method).source());
    const Values in = draw(expansion, input_of(operation));
    expect_close(run(ShapeOperator(expansion, operation, device, options), in),
                 run(ShapeOperator(expansion, operation, Device("reference"), options), in));
  }
}

TEST_P(CompiledShapes, RunAMixedMeshAsOneGraph) {
  const Expansion expansion(mixed_box(2, {3, 2}), 3);
  const ShapeOperator mass(expansion, Mass, device);
  Values u = draw(expansion, FieldKind::Coefficients);
  const Array field(device, View(u));
  const TaskGraph graph = mass.graph(field, field);
  ASSERT_EQ(graph.tasks().size(), 2);
  for (const TaskGraph::Task& task : graph.tasks()) EXPECT_TRUE(task.after.empty());
  for (int turn = 0; turn < 2; ++turn) {
    graph.run();
    expect_close(field.to_vector<double>(), u = run(expansion, Mass, u));
  }
}

TEST(ShapeOperator, TakesStridesAndStacks) {
  const Expansion expansion(mixed_box(2, {2, 1}), 3);
  const ShapeOperator slopes(expansion, PhysDeriv, Device("reference"));
  const std::int64_t count = expansion.shape_of(FieldKind::Values)[0];
  const Values spread = draw(2 * count);
  const View backwards = View(spread).slice(0, 2 * count - 1, -1, -2);
  Values along_x(count), along_y(count);
  const View both = View::stack({View(along_x), View(along_y)});
  slopes(backwards, both);
  expect_close(both.to_vector<double>(), run(slopes, backwards.to_vector<double>()), 0);
}

TEST(ShapeOperator, RefusesBadInput) {
  const Device device("reference");
  const Expansion expansion(mixed_box(2, {2, 1}), 3);
  const ShapeOperator backward(expansion, BwdTrans, device);
  Values memory(60);
  const View all(memory);
  EXPECT_REFUSED(backward(all), "a field of coefficients has the shape [21], not [60]");
  EXPECT_REFUSED(backward(all.slice(0, 0, 21), all), "a field of values has the shape [40], not [60]");
  EXPECT_REFUSED(backward(all.slice(0, 0, 21), all.slice(0, 20, 60)), "lie apart");
  EXPECT_REFUSED(backward(Array(device, Type::F32, {21})), "f32");
  EXPECT_REFUSED(backward.with_lambda(1), "only Helmholtz has a lambda");
  EXPECT_REFUSED(ModalBasis(Prism, 1), "2 to 16 modes");
  EXPECT_REFUSED(ModalBasis(Prism, 4, 4), "4 modes take 5 to 8 points");
  EXPECT_REFUSED(operation_named("mass"), "there are BwdTrans, IProductWRTBase");
  EXPECT_REFUSED(ShapeKernel({PhysDeriv, {CellShape::Hexahedron, 8}}, Method::Dense), "too large");
  EXPECT_REFUSED(
      ShapeKernel({Mass, {Segment, 3}}, Method::Dense)({all, all.reshape({20, 3}), all.reshape({20, 3})}),
      "the factors must have the shape [20,1], not [60]");

  MixedMesh bent = box_of(Segment, {1}, Distortion::Curved);
  bent.points[2][0] = 0.78;
  EXPECT_REFUSED(Expansion(bent, 3).weights(), "segment 0 of group 0 is inverted or flat at a point");
}

TEST(ShapeOperator, TuningRemembersTheFasterMethod) {
  const std::filesystem::path folder = testing::TempDir() + "ricci-shapes-" + std::to_string(getpid());
  const test::ScopedVariable place("RICCI_TUNING_DIR", folder), on("RICCI_TUNING", "on");
  const Device device("sim");
  const Expansion expansion(box_of(Triangle, {1, 1}), 2);
  ShapeOperator mass(expansion, Mass, device);
  const std::vector<ShapeKernel::Trial> trials = mass.tune({.budget_seconds = 0.4}).at(0);
  ASSERT_EQ(trials.size(), 2);
  EXPECT_GT(trials[0].seconds, 0);
  EXPECT_LE(trials[0].seconds, trials[1].seconds);
  EXPECT_EQ(mass.methods()[0], trials[0].method);

  const std::string question = "method of Mass/triangle/regular modes=2 points=3";
  EXPECT_EQ(stored_choice(question, device), name_of(trials[0].method));
  EXPECT_EQ(stored_choice(question, Device("cpu")), std::nullopt);
  for (const Method method : {Method::Dense, Method::Factorised}) {
    store_choice(question, device, name_of(method));
    EXPECT_EQ(ShapeOperator(expansion, Mass, device).methods()[0], method);
  }
  const std::string exported = export_tuning();
  std::filesystem::remove_all(folder);
  EXPECT_EQ(stored_choice(question, device), std::nullopt);
  std::filesystem::create_directory(folder);
  test::write_file(folder / "export", exported);
  import_tuning(folder / "export");
  EXPECT_EQ(stored_choice(question, device), "factorised");
  const test::ScopedVariable off("RICCI_TUNING", "off");
  EXPECT_EQ(stored_choice(question, device), std::nullopt);
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace ricci::fem
