#include <numbers>

#include "common.hpp"
#include "devices.hpp"
#include "random.hpp"

namespace ricci::fem {
namespace {

constexpr double pi = std::numbers::pi;
constexpr Gas air{.viscosity = 0.02};
using Rate = std::function<Lazy(const Discretisation&, const Lazy&)>;
/// A field at these coordinates and this time.
using Solution = std::function<Lazy(const Lazy&, const Lazy&)>;

Lazy inviscid(const Discretisation& dg, const Lazy& state) { return euler(dg, air, state); }
Lazy viscous(const Discretisation& dg, const Lazy& state) { return navier_stokes(dg, air, state); }

Values at_once(const Lazy& array) {
  return evaluate(array, Device("reference").stream()).to_vector<double>();
}

/// Sheared, with each element's corners in an order of its own.
std::vector<Tetrahedron> skewed(const BoxOfTetrahedra& box) {
  std::vector<Tetrahedron> mesh = box.elements();
  for (int turns = 0; Tetrahedron & element : mesh) {
    for (auto& [x, y, z] : element.corners) x += 0.25 * y - 0.5 * z;
    std::swap(element.corners[0], element.corners[++turns % 4]);
    std::swap(element.vertices[0], element.vertices[turns % 4]);
  }
  return mesh;
}

TEST(Discretisation, IsExactForItsPolynomials) {
  for (int degree = 1; degree <= 5; ++degree) {
    const Discretisation dg(skewed({{2, 1, 1}}), degree);
    const Lazy x = dg.coordinates(), line = 1 + x[0] + 2 * x[1] - x[2], u = pow(line, degree);
    const Lazy slope = degree * pow(line, degree - 1), flux = stack({u, 2 * u, 3 * u});
    EXPECT_THAT(at_once(dg.gradient(u)), close_to(at_once(stack({slope, 2 * slope, -slope})), 1e-12));
    EXPECT_THAT(at_once(dg.outer(u)), close_to(at_once(dg.inner(u)), 1e-14));
    EXPECT_THAT(at_once(dg.exchange(dg.inner(u))), close_to(at_once(dg.inner(u)), 1e-14));
    EXPECT_THAT(at_once(dg.divergence(flux, sum(dg.normal() * dg.inner(flux), Shape{0}))),
                close_to(at_once(2 * slope), 1e-11));
    EXPECT_NEAR(at_once(dg.integral(pow(x[2], degree), x[2]))[0], 1.0 / (degree + 2), 1e-13);
  }
}

TEST(Discretisation, RefusesWhatIsNoMesh) {
  std::vector<Tetrahedron> mesh = BoxOfTetrahedra{{1, 1, 1}}.elements();
  EXPECT_REFUSED(Discretisation(mesh, 0), "degree on tetrahedra must be 1 to 8");
  EXPECT_REFUSED(waves(Discretisation(mesh, 1), arange(3)), "must have shape [4,6,4]");
  for (const Gas gas : {Gas{.gamma = 1}, Gas{.viscosity = -1}, Gas{.prandtl = NAN}})
    EXPECT_REFUSED(navier_stokes(Discretisation(mesh, 1), gas, full({5, 6, 4}, 1.0)), "a gas needs");
  EXPECT_REFUSED((BoxOfTetrahedra{{2, 3, 3}, {true, true, true}}.elements()), "three where it is periodic");
  mesh[2].corners[1] = mesh[2].corners[0];
  EXPECT_REFUSED(Discretisation(mesh, 1), "element 2 has no volume");
  mesh.push_back(mesh[0]);
  EXPECT_REFUSED(Discretisation(mesh, 1), "belongs to 3 elements");
}

class Solvers : public test::DeviceTest {
 protected:
  static Array random_flow(const Discretisation& dg, std::int64_t fields) {
    const Shape& nodes = dg.coordinates().shape();
    Values entries = random_values(fields * nodes[1] * nodes[2], 1, 0.9, 1.1);
    for (auto place = static_cast<std::size_t>(4 * nodes[1] * nodes[2]); place < entries.size(); ++place)
      entries[place] += 4;
    return {Device::host(), View(entries, {fields, nodes[1], nodes[2]})};
  }
};

TEST_P(Solvers, MatchTheReferenceAndConserve) {
  const int degree = test::is_soak_run() ? static_cast<int>(test::seeds(1)[0] % 5 + 1) : 2;
  const Discretisation dg(skewed({{5, 3, 3}, {false, true, true}}), degree);
  for (const auto& [rate, fields] : {std::pair<Rate, int>{waves, 4}, {inviscid, 5}, {viscous, 5}}) {
    const Array state = random_flow(dg, fields);
    const Array found = evaluate(rate(dg, state.to(device)), device.stream()).to(Device::host());
    EXPECT_THAT(found.to_vector<double>(), close_to(at_once(rate(dg, state)), 1e-13));
    // No mass passes a wall, and no energy of the gas.
    const Values change = at_once(dg.integral(Lazy(found.on(Device("reference")))));
    EXPECT_NEAR(change[0], 0, 1e-13);
    if (fields == 5) {
      EXPECT_NEAR(change[4], 0, 1e-12);
    }
  }
}

RICCI_TEST_ON(Solvers, test::compiled_devices());

/// The root mean square of the error after a while.
double error_of(const Rate& rate, const Solution& exact, const Solution& source, BoxOfTetrahedra box,
                int degree) {
  constexpr double end = 0.1;
  const Discretisation dg(box.elements(), degree);
  const Device device = Device::best();
  const Array x = dg.coordinates().to(device);
  const Function stage =
      compile([&](const Lazy& start, const Lazy& state, const Lazy& time, const Lazy& step) {
        return start + step * (source ? rate(dg, state) + source(x, time) : rate(dg, state));
      });
  const Function solution = compile([&](const Lazy& time) { return exact(x, time); });
  const Array state = solution({0.0}), trial = solution({0.0});
  const int steps = 3 * box.cells[1] * (degree + 1) * (degree + 1);
  const double dt = end / steps;
  // Of order 4 for linear problems. The steps are so short that the order hardly matters.
  for (int step = 0; step < steps; ++step) {
    stage({state, state, step * dt, dt / 4}, {trial});
    stage({state, trial, (step + 0.25) * dt, dt / 3}, {trial});
    stage({state, trial, (step + 1.0 / 3) * dt, dt / 2}, {trial});
    stage({state, trial, (step + 0.5) * dt, dt}, {state});
  }
  const Lazy error = Lazy(state.to(Device::host())) - solution({end})[0].to(Device::host());
  return std::sqrt(at_once(sum(dg.integral(error, error)))[0] / (box.lengths[0] * box.lengths[2]));
}

/// Rusanov's flux and central viscous fluxes promise half an order more than the degree.
void expect_design_order(const Rate& rate, const Solution& exact, const Solution& source,
                         const std::function<BoxOfTetrahedra(int cells)>& box) {
  for (const int degree : test::is_soak_run() ? std::vector{1, 2, 3, 4, 5} : std::vector{2}) {
    const auto error = [&](int cells) { return error_of(rate, exact, source, box(cells), degree); };
    const double coarse = error(test::is_soak_run() ? 8 : 6), fine = error(test::is_soak_run() ? 12 : 9);
    const double order = std::log(coarse / fine) / std::log(1.5);
    EXPECT_GT(order, degree + 0.5) << "at degree " << degree;
    testing::Test::RecordProperty("order_at_degree_" + std::to_string(degree), std::to_string(order));
  }
}

TEST(Convergence, AStandingWaveBetweenWalls) {
  const auto exact = [](const Lazy& x, const Lazy& time) {
    const double root = std::sqrt(3.0);
    const Lazy c = cos(pi * x), s = sin(pi * x), swing = sin(root * pi * time) / root;
    return stack({cos(root * pi * time) * c[0] * c[1] * c[2], swing * s[0] * c[1] * c[2],
                  swing * c[0] * s[1] * c[2], swing * c[0] * c[1] * s[2]});
  };
  expect_design_order(waves, exact, {}, [](int cells) { return BoxOfTetrahedra{{cells, cells, cells}}; });
}

TEST(Convergence, ADensityWaveAlongWalls) {
  const auto exact = [](const Lazy& x, const Lazy& time) {
    const Lazy density = 1 + 0.2 * sin(2 * pi * (x[0] + x[1] - 1.5 * time)) * cos(pi * x[2]);
    return stack({density, density, 0.5 * density, 0 * density, 1 / (air.gamma - 1) + 0.625 * density});
  };
  expect_design_order(inviscid, exact, {}, [](int cells) {
    return BoxOfTetrahedra{{cells, cells, cells}, {true, true, false}};
  });
}

// Between walls at y = 0 and 1 the velocity along x is sin(pi y), and along y it is half of that. The
// temperature is 2 + cos(pi y) / 2, and the density 1. The sources are the derivatives of the fluxes along y.
TEST(Convergence, AManufacturedViscousFlow) {
  const double capacity = 1 / (air.gamma - 1), mu = air.viscosity,
               kappa = mu * air.gamma * capacity / air.prandtl;
  const auto exact = [=](const Lazy& x, const Lazy& /*time*/) {
    const Lazy u = sin(pi * x[1]), temperature = 2 + 0.5 * cos(pi * x[1]);
    return stack({1 + 0 * u, u, 0.5 * u, 0 * u, capacity * temperature + 0.625 * u * u});
  };
  const auto source = [=](const Lazy& x, const Lazy& /*time*/) {
    const Lazy u = sin(pi * x[1]), du = pi * cos(pi * x[1]), ddu = -pi * pi * u;
    const Lazy temperature = 2 + 0.5 * du / pi, dT = -0.5 * pi * u, ddT = -0.5 * pi * du;
    const Lazy carried = (capacity + 1) * 0.5 * (dT * u + temperature * du) + 0.9375 * u * u * du;
    return stack({0.5 * du, u * du - mu * ddu, 0.5 * u * du + dT - 2.0 / 3 * mu * ddu, 0 * u,
                  carried - 4.0 / 3 * mu * (du * du + u * ddu) - kappa * ddT});
  };
  expect_design_order(viscous, exact, source, [](int cells) {
    return BoxOfTetrahedra{{3, cells, 3}, {true, false, true}, {3.0 / cells, 1, 3.0 / cells}};
  });
}

TEST(RungeKutta, IsTaylorsPolynomialOnALinearProblem) {
  const Lazy next = runge_kutta([](const Lazy& y) { return -y; }, 1.0, 0.5);
  EXPECT_DOUBLE_EQ(at_once(next)[0], 1 - 0.5 + 0.125 - 0.125 / 6 + 0.0625 / 24);
}

}  // namespace
}  // namespace ricci::fem
