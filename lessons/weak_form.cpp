// A soap film from its weak form: Newton's method, with conjugate gradients on the Jacobian's action.
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <ricci/error.hpp>
#include <ricci/fem/form.hpp>

using namespace ricci;
using Vector = std::vector<double>;

static double product(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

static void add(Vector& a, double factor, const Vector& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] += factor * b[i];
}

int main() try {
  const fem::LagrangeMesh mesh(fem::box_of(fem::CellShape::Triangle, {6, 6, 1}));
  const fem::LagrangeSpace space(mesh, 3);
  const std::vector<std::int32_t> rim = space.boundary_dofs();

  // The residual is the integral of grad u / sqrt(1 + |grad u|^2) . grad v. Ricci derives its Jacobian.
  const auto tension = [](const fem::AtPoint& at) {
    return fem::TestFactors{.gradient = at.u.gradient / sqrt(1 + dot(at.u.gradient, at.u.gradient))};
  };
  const fem::WeakForm film(
      mesh,
      {.test = space, .unknown = space, .integrals = {{tension}}, .dirichlet = {rim.begin(), rim.end()}},
      Device::host());

  // Scherk's surface is such a film. The first guess has its rim, and a bump.
  const auto scherk = [](const fem::Point& x) { return std::log(std::cos(x[0]) / std::cos(x[1])); };
  const auto guess = [&](const fem::Point& x) { return scherk(x) + x[0] * (1 - x[0]) * x[1] * (1 - x[1]); };
  Vector u = space.interpolate(guess).to_vector<double>(), r(u.size()), image(u.size());

  for (int step = 0; step < 5; ++step) {
    film.residual(View(u), View(r));
    double square = product(r, r);
    std::cout << "residual " << std::sqrt(square) << "\n";
    const Vector state = u;
    Vector direction = r;
    for (const double goal = 1e-8 * square; square > goal;) {
      film.action(View(state), View(direction), View(image));
      const double length = square / product(direction, image), before = square;
      add(u, -length, direction);
      add(r, -length, image);
      square = product(r, r);
      for (std::size_t i = 0; i < u.size(); ++i) direction[i] = r[i] + square / before * direction[i];
    }
  }

  add(u, -1, space.interpolate(scherk).to_vector<double>());
  const double error = std::sqrt(product(u, u) / static_cast<double>(u.size()));
  std::cout << "error " << error << "\n";
  return error < 1e-5 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const Error& error) {
  std::cerr << error.what() << "\n";
  return EXIT_FAILURE;
}
