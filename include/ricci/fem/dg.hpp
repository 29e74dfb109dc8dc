// Nodal discontinuous Galerkin on tetrahedra, in lazy arrays.
#pragma once

#include <map>
#include <string>

#include "ricci/collectives.hpp"
#include "ricci/fem/tetrahedra.hpp"
#include "ricci/function.hpp"

namespace ricci::fem {

/// A mesh with a basis. A field is [...,E,n], with n nodes in each element, and one on faces is [...,E,4,m].
class Discretisation {
 public:
  /// Collective. Each rank gives its own elements, with the vertex numbers of the whole mesh, and a field is
  /// over those. To compute outer(), exchange() or integral() is then collective too.
  Discretisation(const std::vector<Tetrahedron>& mesh, int degree, const Communicator& communicator = {})
      : Discretisation(mesh, {}, degree, communicator) {}
  Discretisation(const PartOfTetrahedra& part, int degree, const Communicator& communicator)
      : Discretisation(part.elements, part.numbers, degree, communicator) {}

  const Communicator& communicator() const { return communicator_; }

  /// The host arrays behind the operators, by name. docs/solvers.md lists them.
  const std::map<std::string, Array>& arrays() const { return arrays_; }
  /// [3,E,n], on the host.
  const Array& coordinates() const { return arrays_.at("coordinates"); }

  /// A field on each element's own faces, and as its neighbours have it there. At a wall the two are equal.
  Lazy inner(const Lazy& field) const;
  Lazy outer(const Lazy& field) const;
  /// The neighbours' values of a field on faces.
  Lazy exchange(const Lazy& on_faces) const;
  /// Outward, [3,E,4,1].
  Lazy normal() const { return constants_.at("normal")[{ellipsis, new_axis}]; }
  /// `at_wall` on walls, and `otherwise` on the other faces.
  Lazy at_walls(const Lazy& at_wall, const Lazy& otherwise) const;

  /// Within each element: [3,...,E,n] from [...,E,n], and back.
  Lazy gradient(const Lazy& field) const;
  Lazy divergence(const Lazy& flux) const;
  /// The divergence in weak form, given the flux through the faces.
  Lazy divergence(const Lazy& flux, const Lazy& normal_flux) const;
  /// The field whose integral with any test function is that of `on_faces` over the element's surface.
  Lazy lift(const Lazy& on_faces) const;
  /// The same times the normal, [3,...,E,n].
  Lazy lift_along_normal(const Lazy& on_faces) const;
  /// Of a * b over the whole mesh, [...].
  Lazy integral(const Lazy& a, const Lazy& b = 1.0) const;

 private:
  Discretisation(std::span<const Tetrahedron> elements, std::span<const std::int64_t> numbers, int degree,
                 const Communicator& communicator);

  Communicator communicator_;
  std::optional<LazyHalo> node_halo_, face_halo_;  ///< on several ranks
  std::map<std::string, Array> arrays_;
  std::map<std::string, Lazy> constants_;
  bool has_walls_ = false;
};

/// An ideal gas whose constant is 1, so that its temperature is pressure over density.
struct Gas {
  double gamma = 1.4;
  double viscosity = 0;
  double prandtl = 0.72;
};

// Each gives the state's rate of change.

/// Acoustics at unit speed, with upwind fluxes. The state is pressure and velocity, [4,E,n]. Walls reflect.
Lazy waves(const Discretisation& dg, const Lazy& state);
/// With Rusanov's flux. The state is density, momentum and total energy, [5,E,n]. The gas slips along walls.
Lazy euler(const Discretisation& dg, const Gas& gas, const Lazy& state);
/// The same with the viscous fluxes of Bassi and Rebay's first scheme. Walls hold the gas, and pass no heat.
Lazy navier_stokes(const Discretisation& dg, const Gas& gas, const Lazy& state);

/// The state after one classical Runge-Kutta step of order 4.
Lazy runge_kutta(const std::function<Lazy(const Lazy&)>& rate, const Lazy& state, const Lazy& time_step);

}  // namespace ricci::fem
