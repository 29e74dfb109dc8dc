// Mixed meshes, and what lies behind the meshes and spaces of ricci.forms.
#include "ricci/fem/lagrange.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/tuple.h>

#include "python/call.hpp"
#include "python/errors.hpp"

namespace ricci::python {
namespace {

using namespace fem;

using Labels = std::vector<int>;

/// Calls `work` with a view of an array on any device.
auto with_view(nb::handle array, std::string_view name, const auto& work) {
  Call call;
  const View view = call.borrow(array, name);
  return call.when_complete([&] { return work(view); });
}

Matrix matrix_of(const View& view) {
  if (view.rank() != 2) fail("points need a row each, but have the shape {}", to_string(view.shape()));
  return {static_cast<int>(view.shape()[0]), static_cast<int>(view.shape()[1]), view.to_vector<double>()};
}

/// A row of int32 for each record.
template <class Record>
nb::any table_of(const std::vector<Record>& records) {
  return numpy_copy(View(reinterpret_cast<const std::int32_t*>(records.data()),
                         {std::ssize(records), sizeof(Record) / sizeof(std::int32_t)}));
}

/// Read-only, since the entries were checked once.
nb::any shared(const Array& array) {
  const nb::object result = numpy_of(array);
  result.attr("flags").attr("writeable") = false;
  return nb::borrow<nb::any>(result);
}

Distortion distortion_named(std::string_view name) {
  using enum Distortion;
  for (const auto& [known, distortion] :
       {std::pair{"none", None}, {"vertices", Vertices}, {"curved", Curved}})
    if (name == known) return distortion;
  fail("a distortion is none, vertices or curved, not '{}'", name);
}

void define_mixed_mesh(nb::module_& module) {
  nb::class_<MixedMesh>(module, "MixedMesh", "A mesh with cells of any shapes.")
      .def(
          "__init__",
          [](MixedMesh* self, const Mesh& mesh) {
            without_gil([&] { new (self) MixedMesh(to_mixed(mesh)); });
          },
          "mesh"_a, "Of order 2 if anything is curved. Periodic facets are no longer joined.")
      .def("__len__", &MixedMesh::size)
      .def_ro("dimension", &MixedMesh::dimension)
      .def_ro("cell_names", &MixedMesh::cell_names, "Of the labels that have a name.")
      .def_ro("facet_names", &MixedMesh::facet_names);
  module.def(
      "read_mixed_mesh",
      [](const std::filesystem::path& file) {
        require_readable(file);
        return without_gil([&] { return read_mixed_mesh(file); });
      },
      "file"_a, "Reads a Gmsh file with cells of any shapes, or whatever else read_mesh does.");
  module.def(
      "box_of",
      [](std::string_view name, const std::vector<int>& bricks, std::string_view distortion) {
        const auto shape = name == "mixed" ? std::nullopt : std::optional(cell_shape_named(name));
        const int dimension = shape ? reference_cell(*shape).dimension : bricks.size() == 2 ? 2 : 3;
        if (std::ssize(bricks) != dimension)
          fail("a box of this shape takes {} counts of bricks, not {}", dimension, bricks.size());
        std::array counts{1, 1, 1};
        std::ranges::copy(bricks, counts.begin());
        const Distortion kind = distortion_named(distortion);
        return without_gil(
            [&] { return shape ? box_of(*shape, counts, kind) : mixed_box(dimension, counts, kind); });
      },
      "shape"_a, "bricks"_a, "distortion"_a = "none",
      "The unit square or cube, cut into bricks of cells of one shape, or mixed.\n"
      "The distortion is none, vertices or curved.");
}

void define_elements(nb::module_& module) {
  module.attr("max_quadrature_degree") = max_quadrature_degree;
  nb::class_<QuadratureRule>(module, "QuadratureRule")
      .def("__init__", [](QuadratureRule* self, std::string_view shape, const nb::any& points,
                          const std::vector<double>& weights) {
        new (self) QuadratureRule(QuadratureRule::from_points(
            cell_shape_named(shape), with_view(points, "points", matrix_of), weights));
      });
  nb::class_<LagrangeElement>(module, "LagrangeElement")
      .def("__init__",
           [](LagrangeElement* self, std::string_view shape, int degree, const nb::any& nodes) {
             with_view(nodes, "nodes", [&](const View& view) {
               new (self) LagrangeElement(cell_shape_named(shape), degree, matrix_of(view));
             });
           })
      .def_prop_ro("shape", [](const LagrangeElement& self) { return name_of(self.shape()); })
      .def_prop_ro("degree", &LagrangeElement::degree);
}

LagrangeMesh with_labels(const LagrangeMesh& self, const nb::object& of_cells, const nb::object& facets,
                         const nb::object& of_facets) {
  const auto numbers = [](const View& view) { return view.to_vector<int>(); };
  MeshLabels labels = self.labels();
  if (!of_cells.is_none()) labels.of_cells = with_view(of_cells, "cell_labels", numbers);
  if (!facets.is_none()) {
    labels.facets = with_view(facets, "facets", [&](const View& view) { return self.find_facets(view); });
    labels.of_facets = with_view(of_facets, "facet_labels", numbers);
    labels.facet_names = {};
  }
  return self.with_labels(std::move(labels));
}

void define_mesh(nb::module_& module) {
  using Self = const LagrangeMesh&;
  nb::class_<LagrangeMesh>(module, "LagrangeMesh", "What lies behind forms.Mesh.")
      .def("__init__", [](LagrangeMesh* self,
                          const MixedMesh& mesh) { without_gil([&] { new (self) LagrangeMesh(mesh); }); })
      .def("__init__",
           [](LagrangeMesh* self, const LagrangeElement& element, const nb::any& coordinates,
              const nb::any& cells) {
             Call call;
             const View points = call.borrow(coordinates, "coordinates", Call::Use::Copy);
             const View nodes = call.borrow(cells, "cells", Call::Use::Copy);
             call.when_complete([&] { new (self) LagrangeMesh(element, points, nodes); });
           })
      .def("with_labels", with_labels, "of_cells"_a.none(), "facets"_a.none(), "of_facets"_a.none())
      .def("sorted_for_locality",
           [](Self self) { return without_gil([&] { return self.sorted_for_locality(); }); })
      .def_prop_ro("element", &LagrangeMesh::element)
      .def_prop_ro("coordinates", [](Self self) { return shared(self.coordinates()); })
      .def_prop_ro("cells", [](Self self) { return shared(self.cells()); })
      .def_prop_ro("cell_labels", [](Self self) { return table_of(self.labels().of_cells); })
      .def_prop_ro("facet_labels", [](Self self) { return table_of(self.labels().of_facets); })
      .def_prop_ro("facet_names", [](Self self) { return self.labels().facet_names; })
      .def("exterior_facets",
           [](Self self, const Labels& labels) {
             return table_of(without_gil(
                 [&] { return labels.empty() ? self.exterior_facets() : self.exterior_facets(labels); }));
           })
      .def("interior_facets",
           [](Self self, const Labels& labels) {
             return table_of(without_gil(
                 [&] { return labels.empty() ? self.interior_facets() : self.interior_facets(labels); }));
           })
      .def("write_vtu", [](Self self, const std::filesystem::path& file,
                           const std::vector<std::tuple<std::string, LagrangeSpace, nb::any>>& functions) {
        Call call;
        std::vector<NamedFunction> named;
        named.reserve(functions.size());
        for (const auto& [name, space, values] : functions)
          named.push_back({name, space, call.borrow(values, name, Call::Use::Copy)});
        call.when_complete([&] { write_vtu(file, self, named); });
      });
}

void define_space(nb::module_& module) {
  using Self = const LagrangeSpace&;
  nb::class_<LagrangeSpace>(module, "LagrangeSpace", "What lies behind forms.FunctionSpace.")
      .def("__init__",
           [](LagrangeSpace* self, const LagrangeMesh& mesh, const LagrangeElement& element,
              bool is_continuous) {
             const Continuity continuity = is_continuous ? Continuity::Continuous : Continuity::Discontinuous;
             without_gil([&] { new (self) LagrangeSpace(mesh, element, continuity); });
           })
      .def_static(
          "from_dofs",
          [](const LagrangeMesh& mesh, const LagrangeElement& element, const nb::any& dofs,
             std::optional<std::int64_t> size) {
            return with_view(dofs, "dofs",
                             [&](const View& view) { return LagrangeSpace(mesh, element, view, size); });
          },
          "mesh"_a, "element"_a, "dofs"_a, "size"_a.none())
      .def_prop_ro("size", &LagrangeSpace::size)
      .def_prop_ro("dofs", [](Self self) { return shared(self.dofs()); })
      .def("coordinates",
           [](Self self) {
             return nb::borrow<nb::any>(numpy_of(without_gil([&] { return self.coordinates(); })));
           })
      .def("boundary_dofs", [](Self self, const Labels& labels) {
        const std::vector<std::int32_t> dofs =
            without_gil([&] { return labels.empty() ? self.boundary_dofs() : self.boundary_dofs(labels); });
        return numpy_copy(View(dofs));
      });
}

}  // namespace

void define_lagrange(nb::module_& module) {
  define_mixed_mesh(module);
  define_elements(module);
  define_mesh(module);
  define_space(module);
}

}  // namespace ricci::python
