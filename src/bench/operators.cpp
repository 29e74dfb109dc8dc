#include "bench/operators.hpp"

namespace ricci::bench {
namespace {

// A product with a line of n points takes 2n flops a point, or n if the matrix has even-odd symmetry.

/// One element's cost from the words and flops of each point, and the words that the points share.
Cost per_point(int n, double words, double flops, double shared_words = 0) {
  return {sizeof(double) * (words * n * n * n + shared_words), flops * n * n * n};
}

/// Of one symmetric matrix along each axis, between n^3 and m^3 points, for each of the n^3.
double resampling_flops(double n, double m) { return m * (n * n + n * m + m * m) / (n * n); }

Field nodal(std::string name, int n, const Shape& components = {}) {
  return {std::move(name), components, {n, n, n}};
}

/// One coordinate of the reference element, whose points lie `stride` apart along it. The noise curves the
/// element, and is small beside the distance between points.
Field coordinate(std::string name, std::span<const double> points, int stride) {
  const auto n = static_cast<int>(points.size());
  Field field = nodal(std::move(name), n);
  for (int p = 0; p < n * n * n; ++p) field.centres.push_back(points[p / stride % n]);
  field.spread = 0.1 / (n * n);
  return field;
}

// Nine more derivatives, and 32 flops for the cofactors and the Jacobian.
Cost coordinates_cost(int n) { return per_point(n, 5, 15 * n + 32 + 35); }

Kernel with_tables(const Kernel& kernel, int n, std::vector<Argument> tables) {
  tables.insert(tables.end(), {{"n", n}, {"T", Type::F64}});
  return kernel.bind(tables);
}

}  // namespace

// Six derivatives, and 15 flops for the metric.
Cost laplace_cost(fem::ElementKind kind, int n) {
  switch (kind) {
    case fem::ElementKind::Affine: return per_point(n, 2, 6 * n + 18, 6);
    case fem::ElementKind::Extruded: return per_point(n, 2, 6 * n + 10, 4 * n * n);
    // Along a line of points the cofactors and the Jacobian are polynomials of degree 2 at most: 28 flops.
    case fem::ElementKind::Trilinear: return per_point(n, 2, 6 * n + 28 + 35, 21);
    // The tangents are such polynomials, for 30 flops, and the cofactors and the Jacobian take 32.
    case fem::ElementKind::Quadratic: return per_point(n, 2, 6 * n + 30 + 32 + 35, 78);
    default: return per_point(n, 8, 6 * n + 15);
  }
}

Cost stored_cost(int n) { return per_point(n, 9, 6 * n + 18); }

std::vector<ElementCase> laplace_cases(const Module& helmholtz, int n) {
  const auto basis = fem::Basis::gauss_lobatto(n);
  const Argument D{"D", basis.derivative.view()}, x{"x", View(basis.points)},
      weights{"weights", View(basis.weights)};
  const Field u = nodal("u", n), w = nodal("w", n);
  const Field uniform_h1{.name = "h1", .entries = {n, n, n}, .centres = {2}, .uniform = true};
  // Maps near the identity, so that no element is close to inverted.
  Field maps{.name = "m", .entries = {3, 8}, .centres = std::vector<double>(24), .spread = 0.08};
  for (int d = 0; d < 3; ++d) maps.centres[8 * d + (1 << d)] = 1;

  const auto make = [&](const std::string& name, std::vector<Argument> tables, std::vector<Field> inputs,
                        Cost cost) {
    return ElementCase{name,
                       n - 1,
                       std::int64_t{n} * n * n,
                       with_tables(helmholtz.kernel("laplace_" + name), n, std::move(tables)),
                       std::move(inputs),
                       w,
                       cost,
                       stored_cost(n)};
  };
  return {
      make("stored", {D}, {nodal("g", n, {6}), nodal("h1", n), u}, stored_cost(n)),
      make("affine", {D, weights}, {{.name = "g", .entries = {7}}, uniform_h1, u},
           laplace_cost(fem::ElementKind::Affine, n)),
      make("trilinear", {D, x, weights}, {maps, uniform_h1, u}, laplace_cost(fem::ElementKind::Trilinear, n)),
      make("coordinates", {D, weights},
           {coordinate("x", basis.points, 1), coordinate("y", basis.points, n),
            coordinate("z", basis.points, n * n), uniform_h1, u},
           coordinates_cost(n))};
}

std::vector<ElementCase> neko_cases(const Module& neko, int n) {
  const int m = 3 * n / 2;
  const auto basis = fem::Basis::gauss_lobatto(n), fine = fem::Basis::gauss(m);
  const fem::Matrix refine = basis.interpolation_to(fine.points);
  const Argument D{"D", basis.derivative.view()}, weights{"weights", View(basis.weights)};
  const Field u = nodal("u", n), du = nodal("du", n), v = nodal("v", n, {3}),
              inverse_jacobian = nodal("inverse_jacobian", n);
  const Field R = nodal("R", n, {3, 3}), column = nodal("R", n, {3});
  const double finer = 1.0 * m * m * m / (n * n * n);

  const auto make = [&](const std::string& name, std::vector<Argument> tables, std::vector<Field> inputs,
                        const Field& output, Cost cost) {
    return ElementCase{name,
                       n - 1,
                       std::int64_t{n} * n * n,
                       with_tables(neko.kernel(name), n, std::move(tables)),
                       std::move(inputs),
                       output,
                       cost};
  };
  return {
      make("opgrad", {D, weights}, {R, u}, nodal("du", n, {3}), per_point(n, 13, 3 * n + 18)),
      make("dudxyz", {D}, {column, inverse_jacobian, u}, du, per_point(n, 6, 3 * n + 6)),
      make("conv1", {D}, {R, inverse_jacobian, v, u}, du, per_point(n, 15, 3 * n + 21)),
      make("cdtp", {D, weights}, {column, u}, du, per_point(n, 5, 3 * n + 4)),
      make("tnsr3d", {{"A", refine.view()}, {"B", refine.view()}, {"C", refine.view()}}, {u}, nodal("v", m),
           per_point(n, 1 + finer, resampling_flops(n, m))),
      make("fdm", {}, {{.name = "S", .entries = {3, n, n}}, nodal("inverse_eigenvalues", n), nodal("r", n)},
           u, per_point(n, 3, 12 * n - 5, 3 * n * n)),
      make("vreman", {D, {"c", 0.07}}, {R, inverse_jacobian, nodal("delta", n), v}, nodal("viscosity", n),
           per_point(n, 15, 9 * n + 90)),
      make("advection",
           {{"I", refine.view()}, {"D", fine.derivative.view()}, {"weights", View(fine.weights)}},
           {nodal("R", m, {3, 3}), v}, nodal("dv", n, {3}),
           per_point(n, 6 + 9 * finer, 6 * resampling_flops(n, m) + finer * (9 * m + 33)))};
}

}  // namespace ricci::bench
