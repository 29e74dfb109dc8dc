// Nodal DG on the values of lazy arrays. _dg.py gives it Python's.
#include "ricci/fem/dg.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/tuple.h>

#include "python/errors.hpp"
#include "python/interpreter.hpp"
#include "python/loan.hpp"

namespace ricci::python {
namespace {

using namespace fem;

std::pair<nb::any, nb::any> arrays_of(const std::vector<Tetrahedron>& mesh) {
  constexpr std::int64_t stride = sizeof(Tetrahedron) / sizeof(double);
  static constexpr Tetrahedron none{};
  const Tetrahedron& first = mesh.empty() ? none : mesh[0];
  return {numpy_copy(View(first.corners[0].data(), {std::ssize(mesh), 4, 3}, {stride, 3, 1})),
          numpy_copy(View(first.vertices.data(), {std::ssize(mesh), 4}, {stride, 1}))};
}

std::tuple<nb::any, nb::any, nb::any> arrays_of(const PartOfTetrahedra& part) {
  const auto [corners, vertices] = arrays_of(part.elements);
  return {corners, vertices, numpy_copy(View(part.numbers))};
}

std::vector<Tetrahedron> mesh_of(const nb::any& corners, const nb::any& vertices) {
  const Loan points(corners, "corners"), numbers(vertices, "vertices");
  const std::int64_t count = numbers.view().size() / 4;
  if (points.view().shape() != Shape{count, 4, 3} || numbers.view().shape() != Shape{count, 4})
    fail("corners and vertices must have the shapes [E,4,3] and [E,4], and not {} and {}",
         to_string(points.view().shape()), to_string(numbers.view().shape()));
  const std::vector<double> xyz = points.view().to_vector<double>();
  const std::vector<std::int64_t> labels = numbers.view().to_vector<std::int64_t>();
  std::vector<Tetrahedron> mesh(count);
  for (std::size_t corner = 0; corner < labels.size(); ++corner) {
    mesh[corner / 4].corners[corner % 4] = {xyz[3 * corner], xyz[3 * corner + 1], xyz[3 * corner + 2]};
    mesh[corner / 4].vertices[corner % 4] = labels[corner];
  }
  return mesh;
}

void discretise(Discretisation* self, const nb::any& corners, const nb::any& vertices, const nb::any& numbers,
                int degree, const Communicator& communicator) {
  const PartOfTetrahedra part{mesh_of(corners, vertices),
                              Loan(numbers, "numbers").view().to_vector<std::int64_t>()};
  without_gil([&] { new (self) Discretisation(part, degree, communicator); });
}

void define_tetrahedra(nb::module_& module) {
  using Cells = std::array<int, 3>;
  using Flags = std::array<bool, 3>;
  module.def("box_of_tetrahedra", [](Cells cells, Flags periodic, Point lengths) {
    return arrays_of(BoxOfTetrahedra{cells, periodic, lengths}.elements());
  });
  module.def("part_of_box", [](const Communicator& communicator, Cells cells, Flags periodic, Point lengths) {
    return arrays_of(without_gil([&] {
      return BoxOfTetrahedra{cells, periodic, lengths}.part(communicator);
    }));
  });
  using Sharing = std::pair<const char*, decltype(&part_from_pieces)>;
  for (const auto& [name, function] :
       {Sharing("part_from_pieces", &part_from_pieces), Sharing("part_of_tetrahedra", &part_of)})
    module.def(name, [share = function](const Communicator& communicator, const nb::any& corners,
                                        const nb::any& vertices) {
      const std::vector<Tetrahedron> mesh = mesh_of(corners, vertices);
      return arrays_of(without_gil([&] { return share(mesh, communicator); }));
    });
}

}  // namespace

void define_dg(nb::module_& module) {
  using Self = const Discretisation&;
  using Properties = std::array<double, 3>;
  define_tetrahedra(module);
  module.def("runge_kutta", runge_kutta);
  nb::class_<Discretisation>(module, "NodalDG", "What lies behind fem.Discretisation.")
      .def("__init__", discretise)
      .def("names",
           [](Self self) {
             std::vector<std::string> names;
             for (const auto& [name, array] : self.arrays()) names.push_back(name);
             return names;
           })
      .def("array", [](Self self, const std::string& name) { return numpy_copy(self.arrays().at(name)); })
      .def("inner", &Discretisation::inner)
      .def("outer", &Discretisation::outer)
      .def("exchange", &Discretisation::exchange)
      .def("normal", &Discretisation::normal)
      .def("at_walls", &Discretisation::at_walls)
      .def("gradient", &Discretisation::gradient)
      .def("divergence", [](Self self, const Lazy& flux) { return self.divergence(flux); })
      .def("weak_divergence",
           [](Self self, const Lazy& flux, const Lazy& normal) { return self.divergence(flux, normal); })
      .def("lift", &Discretisation::lift)
      .def("lift_along_normal", &Discretisation::lift_along_normal)
      .def("integral", &Discretisation::integral)
      .def("waves", waves)
      .def("euler",
           [](Self self, Properties gas, const Lazy& state) {
             return euler(self, {gas[0], gas[1], gas[2]}, state);
           })
      .def("navier_stokes", [](Self self, Properties gas, const Lazy& state) {
        return navier_stokes(self, {gas[0], gas[1], gas[2]}, state);
      });
}

}  // namespace ricci::python
