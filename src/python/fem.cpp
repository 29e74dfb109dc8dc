// Bases, meshes, geometry, and the Helmholtz operator.
#include "ricci/fem/fem.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>

#include <numeric>

#include "python/coefficient.hpp"
#include "python/errors.hpp"
#include "runtime/overlap.hpp"

namespace ricci::python {
namespace {

using namespace fem;

/// Calls `work` with a view of node coordinates on any device.
auto with_coordinates(nb::handle coordinates, const auto& work) {
  Call call;
  const View view = call.borrow(coordinates, "coordinates");
  return call.when_complete([&] { return work(view); });
}

/// Follows its arrays, as a kernel does: it is made anew when they are on another device or have moved.
class Operator {
 public:
  Operator(Geometry geometry, nb::object h1, nb::object h2)
      : geometry_(std::move(geometry)), h1_(std::move(h1)), h2_(std::move(h2)) {}

  nb::any apply(const nb::any& u, const nb::object& w) {
    Call call;
    const View field = call.borrow(u, "u");
    const Setting setting{field.device(), coefficient_of(call, h1_, "h1"),
                          h2_.is_none() ? std::nullopt : std::optional(coefficient_of(call, h2_, "h2"))};

    std::shared_ptr<const Prepared> prepared = prepared_;
    if (!prepared || !is_same(prepared->setting, setting))
      prepared_ = prepared = without_gil([&] {
        return std::make_shared<const Prepared>(
            Prepared{setting, {geometry_, setting.device, setting.h1, setting.h2}});
      });
    return call.fill(setting.device, w, "w", field.shape(), [&](const View& result, const Stream& stream) {
      prepared->helmholtz.apply(field, result, stream);
    });
  }

 private:
  struct Setting {
    Device device;
    Coefficient h1;
    std::optional<Coefficient> h2;
  };
  struct Prepared {
    Setting setting;
    Helmholtz helmholtz;
  };

  /// The objects are the same each time, so only where a field lies can differ.
  static bool is_same(const Setting& a, const Setting& b) {
    const auto lies_still = [](const Coefficient& before, const Coefficient& now) {
      const View* field = std::get_if<View>(&before);
      return field == nullptr || runtime::is_same_array(*field, std::get<View>(now));
    };
    return a.device == b.device && lies_still(a.h1, b.h1) && (!a.h2 || lies_still(*a.h2, *b.h2));
  }

  Geometry geometry_;
  nb::object h1_, h2_;
  std::shared_ptr<const Prepared> prepared_;
};

void define_basis(nb::module_& module) {
  nb::class_<Basis>(module, "Basis",
                    "The Lagrange polynomials at the points of a quadrature rule on [-1, 1].")
      .def_static("gauss_lobatto", Basis::gauss_lobatto, "count"_a)
      .def_static("gauss", Basis::gauss, "count"_a)
      .def("__len__", &Basis::size)
      .def_prop_ro("points", [](const Basis& self) { return numpy_copy(View(self.points)); })
      .def_prop_ro("weights", [](const Basis& self) { return numpy_copy(View(self.weights)); })
      .def_prop_ro(
          "derivative", [](const Basis& self) { return numpy_copy(self.derivative.view()); },
          "Entry [i, l] is the slope of polynomial l at point i.")
      .def(
          "interpolation_to",
          [](const Basis& self, const std::vector<double>& targets) {
            return numpy_copy(self.interpolation_to(targets).view());
          },
          "targets"_a, "Entry [i, l] is the value of polynomial l at targets[i].");
}

/// A row for each zone facet that is periodic, or for each that is not.
template <std::size_t width>
auto zone_table(const Mesh& mesh, bool periodic, std::array<int, width> (*row_of)(const ZoneFacet&)) {
  std::vector<std::int32_t> rows;
  for (const ZoneFacet& zone : mesh.zones)
    if ((zone.kind == ZoneFacet::Kind::Periodic) == periodic)
      for (const int entry : row_of(zone)) rows.push_back(entry);
  return numpy_copy(View(rows, {std::ssize(rows) / std::int64_t{width}, width}));
}

/// Defines a function that makes a square or a cube, by the length of `cells`.
void define_box(nb::module_& module, const char* name, decltype(rectangle)* square, decltype(box)* cube,
                const char* help) {
  const auto make = [=](const std::vector<int>& cells, const std::optional<std::vector<bool>>& periodic) {
    const std::vector<bool> joined = periodic.value_or(std::vector<bool>(cells.size()));
    if ((cells.size() != 2 && cells.size() != 3) || joined.size() != cells.size())
      throw Error("a box takes two or three counts of cells, and as many flags in periodic");
    return without_gil([&] {
      return cells.size() == 2 ? square({cells[0], cells[1]}, {joined[0], joined[1]})
                               : cube({cells[0], cells[1], cells[2]}, {joined[0], joined[1], joined[2]});
    });
  };
  module.def(name, make, "cells"_a, "periodic"_a = nb::none(), help);
}

using Fields = std::optional<nb::typed<nb::dict, nb::str, nb::any>>;

/// Calls `write` with their views, without the GIL.
auto with_fields(const nb::any& coordinates, const Fields& fields, const auto& write) {
  // Each has a call of its own, as they may lie on different devices.
  std::list<Call> calls;
  const auto borrow = [&](nb::handle array, const std::string& name) {
    Call& call = calls.emplace_back();
    const View view = call.borrow(array, name);
    return call.when_complete([&] { return view; });
  };
  const View points = borrow(coordinates, "coordinates");
  std::vector<NamedField> named;
  if (fields)
    for (const auto& [key, values] : *fields) {
      const std::string name = nb::str(key).c_str();
      named.push_back({name, borrow(values, name)});
    }
  return without_gil([&] { return write(points, named); });
}

void define_output(nb::module_& module) {
  module.def(
      "write_vtu",
      [](const std::filesystem::path& file, const nb::any& coordinates, const Fields& fields) {
        with_fields(coordinates, fields, [&](const auto&... views) { write_vtu(file, views...); });
      },
      "file"_a, "coordinates"_a, "fields"_a = nb::none(),
      "Writes Lagrange cells for ParaView. A field is [E,m,n,n], or [C,E,m,n,n] with C components.");
  module.def(
      "write_vtu",
      [](const Communicator& communicator, const std::filesystem::path& file, const nb::any& coordinates,
         const Fields& fields) {
        return with_fields(coordinates, fields,
                           [&](const auto&... views) { return write_vtu(communicator, file, views...); });
      },
      "communicator"_a, "file"_a, "coordinates"_a, "fields"_a = nb::none(),
      "Collective. Several ranks write a .pvtu and its pieces. Returns the file to open.");
}

void define_meshes(nb::module_& module) {
  nb::class_<Mesh>(module, "Mesh", "A mesh of hexahedra or quadrilaterals.")
      .def("__len__", &Mesh::size)
      .def_ro("dimension", &Mesh::dimension)
      .def_prop_ro(
          "vertices",
          [](const Mesh& self) {
            const int corners = 1 << self.dimension;
            std::vector<std::int64_t> vertices;
            for (const Hexahedron& element : self.elements)
              vertices.insert(vertices.end(), element.vertices.begin(), element.vertices.begin() + corners);
            return numpy_copy(View(vertices, {self.size(), corners}));
          },
          "int64[E,8], or [E,4] in two dimensions: equal where elements share a corner.")
      .def_prop_ro(
          "element_numbers",
          [](const Mesh& self) {
            if (self.part) return numpy_copy(View(self.part->elements));
            std::vector<std::int64_t> numbers(self.size());
            std::iota(numbers.begin(), numbers.end(), 0);
            return numpy_copy(View(numbers));
          },
          "int64[E]: where each element lies in the whole mesh, of which this may be a rank's part.")
      .def_ro("boundary_names", &Mesh::boundary_names, "Of the labels that have a name.")
      .def_prop_ro(
          "boundary_facets",
          [](const Mesh& self) {
            return zone_table<3>(self, false, [](const ZoneFacet& zone) {
              return std::array{zone.element, zone.facet, zone.label};
            });
          },
          "int32[B,3]: element, facet and label. Facets 0 to 5 are r-, r+, s-, s+, t- and t+.")
      .def_prop_ro(
          "periodic_facets",
          [](const Mesh& self) {
            return zone_table<8>(self, true, [](const ZoneFacet& zone) {
              const auto [a, b, c, d] = zone.partner_corners;
              return std::array{
                  zone.element, zone.facet, zone.partner_element, zone.partner_facet, a, b, c, d};
            });
          },
          "int32[P,8]: element, facet, the partner's two, and its corners that the facet's four are joined "
          "to.");
  define_box(module, "box", rectangle, box,
             "The unit square or cube, cut into equal elements along each axis.");
  define_box(module, "distorted_box", distorted_rectangle, distorted_box,
             "The same with every interior vertex moved.");
  module.def(
      "kershaw",
      [](std::array<int, 3> cells, double epsilon) {
        return without_gil([&] { return kershaw(cells, epsilon); });
      },
      "cells"_a, "epsilon"_a = 0.3, "The squeezed box of the CEED benchmarks.");
  module.def("demo_mesh", demo_mesh, "A channel round a cylinder, with elements of every class.");
  const auto reader = [](decltype(read_nmsh)* read) {
    return [=](const std::filesystem::path& file) {
      require_readable(file);
      return without_gil([&] { return read(file); });
    };
  };
  module.def("read_mesh", reader(read_mesh), "file"_a, "Reads a .re2, .msh or .nmsh file, by its extension.");
  module.def("read_nmsh", reader(read_nmsh), "file"_a, "Reads a Neko mesh, whatever its name.");
  module.def(
      "read_mesh",
      [](const std::filesystem::path& file, const Communicator& communicator) {
        return without_gil([&] { return read_mesh(file, communicator); });
      },
      "file"_a, "communicator"_a, "Collective. This rank's part of it.");
  module.def(
      "part_of",
      [](const Mesh& whole, const Communicator& communicator) {
        return without_gil([&] { return part_of(whole, communicator); });
      },
      "whole"_a, "communicator"_a, "Collective. This rank's part of a mesh that every rank has.");
  module.def(
      "replicate",
      [](const Mesh& mesh, std::int64_t copies) {
        return without_gil([&] { return replicate(mesh, copies); });
      },
      "mesh"_a, "copies"_a, "Unconnected copies in the same place.");
  module.def(
      "node_coordinates",
      [](const Mesh& mesh, int order) {
        return nb::borrow<nb::any>(numpy_of(without_gil([&] { return node_coordinates(mesh, order); })));
      },
      "mesh"_a, "order"_a,
      "Where the Gauss-Lobatto nodes lie: float64[3,E,n,n,n], or [3,E,1,n,n] in two dimensions.");
}

/// Some of a geometry's elements, and a kind that reproduces them.
struct Selection {
  const Geometry* geometry;
  ElementKind kind;
  std::vector<std::int32_t> elements;
};

auto class_in(ElementClass Geometry::*members, ElementKind kind) {
  return [=](const Geometry& self) { return Selection{&self, kind, (self.*members).elements}; };
}

Selection of_kind(const Geometry& self, const std::string& name) {
  for (const ElementKind kind : element_kinds)
    if (name_of(kind) == name) return {&self, kind, self.elements_of(kind)};
  throw nb::value_error("the kinds are affine, extruded, trilinear, quadratic and stored");
}

void define_geometry(nb::module_& module) {
  nb::class_<Selection>(module, "ElementClass", "Elements that share a form of geometry.")
      .def("__len__", [](const Selection& self) { return self.elements.size(); })
      .def_prop_ro("elements", [](const Selection& self) { return numpy_copy(View(self.elements)); })
      .def_prop_ro("data", [](const Selection& self) {
        return numpy_copy(self.geometry->data(self.kind, self.elements));
      });
  nb::class_<Geometry>(module, "Geometry", "Every element in the cheapest form that reproduces its nodes.")
      .def(
          "__init__",
          [](Geometry* self, const nb::any& coordinates) {
            with_coordinates(coordinates, [&](const View& view) { new (self) Geometry(view); });
          },
          "coordinates"_a,
          "From float64[3,E,n,n,n], or a list of x, y and z. Nothing refers to them afterwards.")
      .def(
          "__init__",
          [](Geometry* self, const Mesh& mesh, int order) {
            new (self) Geometry(without_gil([&] { return Geometry(mesh, order); }));
          },
          "mesh"_a, "order"_a)
      .def(
          "__init__",
          [](Geometry* self, const Mesh& mesh, int order, const Basis& quadrature) {
            new (self) Geometry(without_gil([&] { return Geometry(mesh, order, quadrature); }));
          },
          "mesh"_a, "order"_a, "quadrature"_a, "With data at the points of another rule.")
      .def("of_kind", of_kind, "name"_a, nb::keep_alive<0, 1>(),
           "The elements whose cheapest kind of geometry has this name.")
      .def("__len__", &Geometry::size)
      .def_prop_ro("field_shape", [](const Geometry& self) { return tuple_of(self.field_shape()); })
      .def_ro("basis", &Geometry::basis)
      .def_prop_ro("affine", class_in(&Geometry::affine, ElementKind::Affine), nb::keep_alive<0, 1>())
      .def_prop_ro("trilinear", class_in(&Geometry::trilinear, ElementKind::Trilinear),
                   nb::keep_alive<0, 1>())
      .def_prop_ro("curved", class_in(&Geometry::curved, ElementKind::Stored), nb::keep_alive<0, 1>())
      .def_ro("volume", &Geometry::volume);
  module.def(
      "stored_factors",
      [](const nb::any& coordinates) {
        return nb::borrow<nb::any>(numpy_of(with_coordinates(coordinates, stored_factors)));
      },
      "coordinates"_a, "G11, G22, G33, G12, G13, G23 and B at every node: float64[7,E,n,n,n].");
}

}  // namespace

void define_fem(nb::module_& module) {
  define_basis(module);
  define_meshes(module);
  define_output(module);
  define_geometry(module);
  nb::class_<Operator>(module, "Helmholtz",
                       "w = D^T h1 G D u + h2 B u, element by element, with no assembly.")
      .def(nb::init<Geometry, nb::any, nb::any>(), "geometry"_a, "h1"_a = 1.0, "h2"_a = nb::none(),
           "A coefficient is a number, or a field that each application reads afresh. Without h2 it is\n"
           "the Laplacian.")
      .def(
          "apply", [](Operator& self, const nb::any& u, const nb::any& w) { return self.apply(u, w); }, "u"_a,
          "w"_a = nb::none(), "Runs where u lives, and returns w.");
}

}  // namespace ricci::python
