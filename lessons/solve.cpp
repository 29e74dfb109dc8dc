// A whole solve from C++: heat spreads from a cylinder in a channel.
#include <cstdlib>
#include <iostream>
#include <ricci/fem/fem.hpp>
#include <ricci/ricci.hpp>

using namespace ricci;

int main() try {
  const Device device = Device::best();
  const fem::Space space(fem::demo_mesh(), 4);  // or fem::read_mesh("channel.msh")

  // Data are expressions of the kernel language, and a Neumann condition gives the flux h1 du/dn. The empty
  // name stands for the rest of the boundary.
  const char* const exact = "-log(hypot(x, y))";
  const fem::Problem problem(space, device, {.dirichlet = {{"", exact}}, .neumann = {{"cylinder", 1}}});

  const auto [u, convergence] = problem.solve({.tolerance = 1e-10});
  std::cout << convergence.iterations << " iterations for " << space.size() << " nodes\n";

  // The pieces serve by themselves too, here to integrate over the curved wall and over the whole.
  const fem::Quadrature wall(space, device, fem::boundary_facets(space.mesh(), "cylinder"));
  const double error = fem::Quadrature(space, device).distance(u, exact).l2;
  std::cout << "heat " << wall.integral(1)[0] << ", error " << error << "\n";

  // u has an entry for each node. A field has one for each node of each element, as write_vtu wants it.
  const Array field(device, Type::F64, space.field_shape());
  fem::GatherScatter(space, device).distribute(u, field);
  fem::write_vtu("heat.vtu", fem::node_coordinates(space.mesh(), space.order()), {{"u", field}});

  return convergence.converged && error < 1e-5 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const Error& error) {
  std::cerr << error.what() << "\n";
  return EXIT_FAILURE;
}
