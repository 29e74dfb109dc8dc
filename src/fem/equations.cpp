// The right-hand sides of the DG solvers, in array operations alone.
#include "ricci/fem/dg.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

Lazy dot(const Lazy& a, const Lazy& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
Lazy vector_in(const Lazy& state) { return state[{Slice{1, 4}}]; }
Lazy as_first(const Lazy& field) { return field[{new_axis}]; }

void require_state(const Discretisation& dg, const Lazy& state, std::int64_t fields) {
  Shape shape = dg.coordinates().shape();
  shape[0] = fields;
  if (state.shape() != shape)
    fail("the state must have shape {}, not {}", to_string(shape), to_string(state.shape()));
}

void require_physical(const Gas& gas) {
  if (!(gas.gamma > 1 && gas.viscosity >= 0 && gas.prandtl > 0))
    fail("a gas needs gamma > 1, viscosity >= 0 and prandtl > 0, but has {}, {} and {}", gas.gamma,
         gas.viscosity, gas.prandtl);
}

/// A gas's state, at nodes or on faces.
struct Flow {
  Flow(const Gas& gas, const Lazy& conserved)
      : state(conserved),
        volume(1.0 / state[0]),
        velocity(vector_in(state) * volume),
        pressure((gas.gamma - 1) * (state[4] - 0.5 * dot(velocity, vector_in(state)))),
        sound(sqrt(gas.gamma * pressure * volume)) {}

  /// Across a surface with this normal, along which the gas has that speed.
  Lazy flux(const std::array<Lazy, 3>& push, const Lazy& speed) const {
    return stack({state[0] * speed, state[1] * speed + push[0], state[2] * speed + push[1],
                  state[3] * speed + push[2], (state[4] + pressure) * speed});
  }
  Lazy flux_along(const Lazy& normal) const {
    return flux({pressure * normal[0], pressure * normal[1], pressure * normal[2]}, dot(normal, velocity));
  }
  /// [3,5,...]
  Lazy fluxes() const {
    return stack({flux({pressure, -0.0, -0.0}, velocity[0]), flux({-0.0, pressure, -0.0}, velocity[1]),
                  flux({-0.0, -0.0, pressure}, velocity[2])});
  }
  Lazy velocity_and_temperature() const { return concatenate({velocity, as_first(pressure * volume)}); }

  Lazy state, volume, velocity, pressure, sound;
};

/// What lies beyond each face. A wall mirrors the momentum, or with friction reverses it.
Lazy beyond(const Discretisation& dg, const Lazy& state, bool has_friction) {
  const Lazy outer = dg.outer(state), momentum = vector_in(outer), normal = dg.normal();
  const Lazy mirrored = has_friction ? -momentum : momentum - 2.0 * dot(normal, momentum) * normal;
  return concatenate({outer[{Slice{0, 1}}], dg.at_walls(mirrored, momentum), outer[{Slice{4}}]});
}

Lazy rusanov(const Lazy& normal, const Flow& inner, const Flow& outer) {
  const auto fastest = [&](const Flow& flow) { return abs(dot(normal, flow.velocity)) + flow.sound; };
  return 0.5 * (inner.flux_along(normal) + outer.flux_along(normal) +
                maximum(fastest(inner), fastest(outer)) * (inner.state - outer.state));
}

/// Of momentum and energy, [3,4,E,n], from the gradient of velocity and temperature.
Lazy viscous_fluxes(const Gas& gas, const Lazy& velocity, const Lazy& gradient) {
  const double conductivity = gas.viscosity * gas.gamma / (gas.gamma - 1) / gas.prandtl;
  const Lazy expansion = (gradient[{0, 0}] + gradient[{1, 1}] + gradient[{2, 2}]) * (2.0 / 3);
  std::vector<Lazy> fluxes;
  for (int x = 0; x < 3; ++x) {
    std::vector<Lazy> row;
    for (int y = 0; y < 3; ++y) {
      const Lazy strain = gradient[{x, y}] + gradient[{y, x}];
      row.push_back(gas.viscosity * (x == y ? strain - expansion : strain));
    }
    row.push_back(dot(stack(row), velocity) + conductivity * gradient[{x, 3}]);
    fluxes.push_back(stack(row));
  }
  return stack(fluxes);
}

}  // namespace

Lazy waves(const Discretisation& dg, const Lazy& state) {
  require_state(dg, state, 4);
  const Lazy jump = dg.inner(state) - beyond(dg, state, false);
  const Lazy upwind = 0.5 * (dot(dg.normal(), vector_in(jump)) - jump[0]);
  return concatenate({as_first(dg.lift(upwind) - dg.divergence(vector_in(state))),
                      -dg.lift_along_normal(upwind) - dg.gradient(state[0])});
}

Lazy euler(const Discretisation& dg, const Gas& gas, const Lazy& state) {
  require_state(dg, state, 5);
  require_physical(gas);
  const Flow inner(gas, dg.inner(state)), outer(gas, beyond(dg, state, false));
  return -dg.divergence(Flow(gas, state).fluxes(), rusanov(dg.normal(), inner, outer));
}

Lazy navier_stokes(const Discretisation& dg, const Gas& gas, const Lazy& state) {
  require_state(dg, state, 5);
  require_physical(gas);
  const Flow flow(gas, state), inner(gas, dg.inner(state)), outer(gas, beyond(dg, state, true));
  const Lazy gradient =
      dg.gradient(flow.velocity_and_temperature()) +
      dg.lift_along_normal(0.5 * (outer.velocity_and_temperature() - inner.velocity_and_temperature()));
  const Lazy viscous = viscous_fluxes(gas, flow.velocity, gradient);
  const Lazy own = dot(dg.normal(), dg.inner(viscous)), mean = 0.5 * (own - dg.exchange(own));
  const Lazy through_faces = concatenate({dg.at_walls(own, mean)[{Slice{0, 3}}], mean[{Slice{3}}]});

  const Subscripts all_but_density{Slice{1}}, the_same_of_fluxes{Slice{}, Slice{1}};
  const Lazy fluxes = flow.fluxes(), normal_flux = rusanov(dg.normal(), inner, outer);
  return -dg.divergence(
      concatenate({fluxes[{Slice{}, Slice{0, 1}}], fluxes[the_same_of_fluxes] - viscous}, 1),
      concatenate({normal_flux[{Slice{0, 1}}], normal_flux[all_but_density] - through_faces}));
}

Lazy runge_kutta(const std::function<Lazy(const Lazy&)>& rate, const Lazy& state, const Lazy& time_step) {
  const Lazy k1 = rate(state), k2 = rate(state + 0.5 * time_step * k1),
             k3 = rate(state + 0.5 * time_step * k2);
  return state + time_step / 6 * (k1 + 2 * k2 + 2 * k3 + rate(state + time_step * k3));
}

}  // namespace ricci::fem
