// Spaces, assembled operators, the solver, and problems.
#include <nanobind/stl/array.h>

#include "fem/components.hpp"
#include "python/coefficient.hpp"
#include "python/communicator.hpp"
#include "python/progress.hpp"
#include "python/turns.hpp"
#include "ricci/fem/problem.hpp"

namespace ricci::python {
namespace {

using namespace fem;

using Where = std::optional<Place>;
using Boundary = std::variant<std::string, int>;
using Formula = std::variant<Expression, std::string, double>;
using Conditions = std::optional<nb::typed<nb::dict, Boundary, std::optional<Formula>>>;

Device device_or_host(const Where& place) { return place ? device_at(*place) : Device::host(); }

std::string word_of(const Boundary& boundary) {
  const int* label = std::get_if<int>(&boundary);
  return label != nullptr ? std::to_string(*label) : std::get<std::string>(boundary);
}

Expression expression_of(const Formula& formula, const std::string& name) {
  if (const auto* expression = std::get_if<Expression>(&formula)) return *expression;
  const double* number = std::get_if<double>(&formula);
  return without_gil([&] {
    return Expression(number != nullptr ? Expression::text_of(*number) : std::get<std::string>(formula),
                      name);
  });
}

std::optional<Expression> expression_of(const std::optional<Formula>& formula, const std::string& name) {
  return formula ? std::optional(expression_of(*formula, name)) : std::nullopt;
}

std::vector<Condition> conditions_of(const Conditions& given, const std::string& name) {
  std::vector<Condition> conditions;
  if (given)
    for (const auto& [key, value] : *given) {
      Boundary boundary;
      std::optional<Formula> formula;
      if (!nb::try_cast(key, boundary) || (!value.is_none() && !nb::try_cast(value, formula.emplace(0.0))))
        throw nb::type_error(
            (name + " maps the names or numbers of boundaries to text, numbers or None").c_str());
      conditions.push_back(
          {word_of(boundary), expression_of(formula, name + "[" + nb::repr(key).c_str() + "]")});
    }
  return conditions;
}

/// NumPy's array on the host, and otherwise Ricci's.
nb::any delivered(const Array& array) { return nb::borrow<nb::any>(Call().deliver(array)); }

void define_space(nb::module_& module) {
  nb::class_<Space>(module, "Space", "The Gauss-Lobatto nodes of a mesh, each numbered once.")
      .def(
          "__init__",
          [](Space* self, const Mesh& mesh, int order, PatchShape patch) {
            without_gil([&] { new (self) Space(mesh, order, patch); });
          },
          "mesh"_a, "order"_a, "patch"_a = PatchShape{1, 1, 1})
      .def("__len__", &Space::size)
      .def_prop_ro("mesh", &Space::mesh)
      .def_prop_ro("order", &Space::order)
      .def_prop_ro("field_shape", [](const Space& self) { return tuple_of(self.field_shape()); })
      .def_prop_ro("communicator", [](const Space& self) { return self.communicator(); })
      .def_prop_ro("global_size", &Space::global_size, "The number of nodes on all ranks, each counted once.")
      .def_prop_ro("first_owned", &Space::first_owned,
                   "The nodes before this one are other ranks' to count, as in a dot product.")
      .def(
          "share",
          [](const Space& self, const nb::any& vector, std::string_view name) {
            const Reduction reduction = reduction_named(name);
            Call call;
            const View view = call.borrow(vector, "vector", Call::Use::Write);
            call.when_complete([&] { self.share(view, reduction); });
            return vector;
          },
          "vector"_a, "reduction"_a = "sum",
          "Gives the ranks' copies of each node their sum, product, min or max, in place.")
      .def(
          "nodes", [](const Space& self) { return delivered(without_gil([&] { return self.nodes(); })); },
          "The number of each node of each element: a field of int32.")
      .def(
          "coordinates",
          [](const Space& self) { return delivered(without_gil([&] { return self.coordinates(); })); },
          "float64[3,N]. A periodic node has one of its places.")
      .def(
          "boundary_nodes",
          [](const Space& self, const std::vector<Boundary>& boundaries) {
            const std::vector<std::int32_t> nodes = without_gil([&] {
              std::vector<int> labels;
              for (const Boundary& boundary : boundaries)
                for (const int label : boundary_labels(self.mesh(), word_of(boundary)))
                  labels.push_back(label);
              return self.boundary_nodes(labels);
            });
            return numpy_copy(View(nodes));
          },
          "boundaries"_a, "Those of the boundaries with these names or numbers, in increasing order.");
  module.def(
      "patch_for",
      [](const Mesh& mesh, int order, const Where& place, bool mass_alone, int components, int gauss_points,
         bool atomics) {
        return patch_for(mesh, order, place ? device_at(*place) : Device::host(),
                         {mass_alone ? 0.0 : 1.0, mass_alone ? 1.0 : 0.0, components, gauss_points, atomics});
      },
      "mesh"_a, "order"_a, "device"_a = nb::none(), nb::kw_only(), "mass_alone"_a = false, "components"_a = 1,
      "gauss_points"_a = 0, "atomics"_a = false,
      "The patches with which a Space serves such an Operator fastest.");
  module.def(
      "quadrature_coordinates",
      [](const Space& space, int gauss_points) {
        return delivered(without_gil([&] { return quadrature_coordinates(space, gauss_points); }));
      },
      "space"_a, "gauss_points"_a = 0, "Where an Operator wants its coefficients: float64[3,E,q,q,q].");
}

struct Exchange {
  Space space;
  Device device;
  GatherScatter gather_scatter;
};

GatherScatter::Combine combine_named(const std::string& name) {
  using enum GatherScatter::Combine;
  for (const auto& [known, combine] :
       {std::pair{"add", Add}, {"multiply", Multiply}, {"min", Min}, {"max", Max}})
    if (name == known) return combine;
  throw nb::value_error("combine is add, multiply, min or max");
}

void define_gather_scatter(nb::module_& module) {
  nb::class_<Exchange>(module, "GatherScatter", "Moves values between fields and vectors, in a fixed order.")
      .def(
          "__init__",
          [](Exchange* self, const Space& space, const Where& place) {
            const Device device = device_or_host(place);
            without_gil([&] { new (self) Exchange{space, device, {space, device}}; });
          },
          "space"_a, "device"_a = nb::none())
      .def(
          "distribute",
          [](const Exchange& self, const nb::any& vector, const nb::any& field) {
            Call call(self.device);
            const View input = call.borrow(vector, "vector");
            return call.fill(
                self.device, field, "field",
                with_components(input.rank() > 1 ? input.shape()[0] : 1, self.space.field_shape()),
                [&](const View& output, const Stream& stream) {
                  self.gather_scatter.distribute(input, output, stream);
                });
          },
          "vector"_a, "field"_a = nb::none(),
          "Gives each copy of a node that node's entry, and returns the field.")
      .def(
          "assemble",
          [](const Exchange& self, const nb::any& field, const nb::any& vector, const std::string& combine) {
            Call call(self.device);
            const View input = call.borrow(field, "field");
            return call.fill(
                self.device, vector, "vector",
                with_components(input.rank() > 4 ? input.shape()[0] : 1, Shape{self.space.size()}),
                [&, how = combine_named(combine)](const View& output, const Stream& stream) {
                  self.gather_scatter.assemble(input, output, how, stream);
                });
          },
          "field"_a, "vector"_a = nb::none(), "combine"_a = "add",
          "Combines each node's copies by add, multiply, min or max, and returns the vector.")
      .def(
          "__call__",
          [](const Exchange& self, const nb::any& field, const std::string& combine) {
            Call call(self.device);
            return call.fill(self.device, field, "field", {},
                             [&, how = combine_named(combine)](const View& output, const Stream& stream) {
                               self.gather_scatter(output, how, stream);
                             });
          },
          "field"_a, "combine"_a = "add", "Both in turn, in place.");
}

/// Keeps the arrays that its coefficients borrow.
struct LentOperator {
  std::shared_ptr<std::list<Loan>> loans;
  Operator matrix;
  Turns turns;
};

struct LentSolver {
  LentOperator owner;
  Solver solver;
};

LentOperator make_operator(const Space& space, const Where& place, nb::handle h1, nb::handle h2, Form form) {
  const auto loans = std::make_shared<std::list<Loan>>();
  Call call;
  const auto kept = [&](nb::handle value, std::string_view name) {
    const Coefficient coefficient = coefficient_of(call, value, name);
    return std::holds_alternative<View>(coefficient) ? loans->emplace_back(value, name).view() : coefficient;
  };
  form.h1 = kept(h1, "h1");
  form.h2 = kept(h2, "h2");
  const Device device = place ? device_at(*place) : call.device().value_or(Device::host());
  return {loans, call.when_complete([&] { return Operator(space, device, form); })};
}

void define_operator(nb::module_& module) {
  nb::class_<LentOperator>(
      module, "Operator", "The matrix of the integral of h1 grad u . grad v + h2 u v, which is never stored.")
      .def(
          "__init__",
          [](LentOperator* self, const Space& space, const Where& place, const nb::any& h1, const nb::any& h2,
             int components, int gauss_points, bool atomics) {
            new (self) LentOperator(
                make_operator(space, place, h1, h2,
                              {.components = components, .gauss_points = gauss_points, .atomics = atomics}));
          },
          "space"_a, "device"_a = nb::none(), nb::kw_only(), "h1"_a = 1.0, "h2"_a = 0.0, "components"_a = 1,
          "gauss_points"_a = 0, "atomics"_a = false,
          "A coefficient is a number, or its values at the points of quadrature, which each application "
          "reads\n"
          "afresh. The device is by default theirs, or else the host.")
      .def_prop_ro("space", [](const LentOperator& self) { return Space(self.matrix.space()); })
      .def_prop_ro("device", [](const LentOperator& self) { return self.matrix.device(); })
      .def_prop_ro(
          "shape", [](const LentOperator& self) { return tuple_of(self.matrix.shape()); }, "Of a vector.")
      .def(
          "apply",
          [](const LentOperator& self, const nb::any& u, const nb::any& w) {
            Call call(self.matrix.device());
            const View input = call.borrow(u, "u");
            return call.fill(self.matrix.device(), w, "w", self.matrix.shape(),
                             [&](const View& output, const Stream& stream) {
                               self.turns.take([&] { self.matrix.apply(input, output, stream); });
                             });
          },
          "u"_a, "w"_a = nb::none(), "Returns w = A u.")
      .def(
          "diagonal",
          [](const LentOperator& self) {
            return delivered(without_gil([&] { return self.matrix.diagonal(); }));
          },
          "float64[N], the same for each component.")
      .def(
          "with_recipe",
          [](LentOperator self, const std::string& recipe) {
            self.matrix = without_gil([&] { return self.matrix.with_recipe(recipe); });
            return self;
          },
          "recipe"_a, "With the kernels on elements scheduled by this recipe.")
      .def(
          "tune",
          [](const LentOperator& self, double budget, const ProgressOf<TuneProgress>& progress,
             const std::string& note) {
            return with_progress<TuneProgress>(Call(), progress, [&](const auto& goes_on) {
              return self.turns.take([&] { return self.matrix.tune({budget, goes_on, note}); });
            });
          },
          nb::kw_only(), "budget"_a = TuneOptions().budget_seconds, "progress"_a = nb::none(), "note"_a = "",
          "Tunes those kernels, each within the budget.");
}

void define_solver(nb::module_& module) {
  nb::class_<Convergence>(module, "Convergence")
      .def_ro("iterations", &Convergence::iterations)
      .def_ro("residual", &Convergence::residual)
      .def_ro("converged", &Convergence::converged)
      .def("__repr__", [](const Convergence& self) {
        return nb::str("Convergence(iterations={}, residual={:.2e}, converged={})")
            .format(self.iterations, self.residual, self.converged);
      });
  nb::class_<LentSolver>(module, "Solver", "Conjugate gradients with Jacobi's preconditioner.")
      .def(
          "__init__",
          [](LentSolver* self, const LentOperator& matrix, const std::vector<std::int32_t>& held_nodes) {
            new (self) LentSolver{matrix, without_gil([&] { return Solver(matrix.matrix, held_nodes); })};
          },
          "matrix"_a, "held_nodes"_a = nb::tuple(), "The nodes that are held have Dirichlet conditions.")
      .def_prop_ro("has_null_space", [](const LentSolver& self) { return self.solver.has_null_space(); })
      .def(
          "solve",
          [](const LentSolver& self, const nb::any& b, const nb::any& u, double tolerance,
             std::int64_t most_iterations, const ProgressOf<Convergence>& progress) {
            Call call;
            const View load = call.borrow(b, "b"), solution = call.borrow(u, "u", Call::Use::Write);
            return with_progress<Convergence>(call, progress, [&](const auto& goes_on) {
              return self.owner.turns.take([&] {
                return self.solver.solve(load, solution, {tolerance, most_iterations, goes_on});
              });
            });
          },
          "b"_a, "u"_a, nb::kw_only(), "tolerance"_a = SolveOptions().tolerance,
          "most_iterations"_a = SolveOptions().most_iterations, "progress"_a = nb::none(),
          "u gives the values of the nodes that are held and a first guess at the others, and is "
          "overwritten.");
}

void define_expression(nb::module_& module) {
  nb::class_<Expression>(module, "Expression",
                         "One expression of the kernel language in x, y, z, nx, ny and nz.")
      .def(
          "__init__",
          [](Expression* self, const std::string& text, const std::string& name) {
            without_gil([&] { new (self) Expression(text, name); });
          },
          "text"_a, "name"_a = "expression")
      .def_prop_ro("text", &Expression::text)
      .def_prop_ro("components", &Expression::components)
      .def_prop_ro("constant", &Expression::constant,
                   "Its components, if it names no coordinate and no normal.")
      .def("__repr__", [](const Expression& self) { return nb::str("Expression({!r})").format(self.text()); })
      .def(
          "__call__",
          [](const Expression& self, const nb::any& points, const nb::any& normals) {
            Call call;
            const View at = call.borrow(points, "points");
            const auto outward =
                normals.is_none() ? std::nullopt : std::optional(call.borrow(normals, "normals"));
            return nb::borrow<nb::any>(call.deliver(call.when_complete([&] { return self(at, outward); })));
          },
          "points"_a, "normals"_a = nb::none(), "Runs where the points live: float64[3,...].");
}

void define_quadrature(nb::module_& module) {
  nb::class_<Distance>(module, "Distance", "From an exact function, relative to the same norm of that.")
      .def_ro("l2", &Distance::l2)
      .def_ro("maximum", &Distance::maximum)
      .def("__repr__", [](const Distance& self) {
        return nb::str("Distance(l2={:.2e}, maximum={:.2e})").format(self.l2, self.maximum);
      });
  const auto array_by = [](Array (Quadrature::*method)(const Expression&) const) {
    return [=](const Quadrature& self, const Formula& f) {
      const Expression expression = expression_of(f, "f");
      return delivered(without_gil([&] { return (self.*method)(expression); }));
    };
  };
  nb::class_<Quadrature>(module, "Quadrature", "Integrals over all elements, or over one boundary.")
      .def(
          "__init__",
          [](Quadrature* self, const Space& space, const Where& place,
             const std::optional<Boundary>& boundary, int gauss_points) {
            const Device device = device_or_host(place);
            new (self) Quadrature(without_gil([&] {
              return boundary ? Quadrature(space, device, boundary_facets(space.mesh(), word_of(*boundary)),
                                           gauss_points)
                              : Quadrature(space, device, gauss_points);
            }));
          },
          "space"_a, "device"_a = nb::none(), nb::kw_only(), "boundary"_a = nb::none(), "gauss_points"_a = 0)
      .def("sample", array_by(&Quadrature::sample), "f"_a, "The values at the points.")
      .def("load", array_by(&Quadrature::load), "f"_a, "The integral of f times each function of the basis.")
      .def(
          "integral",
          [](const Quadrature& self, const Formula& f) {
            const Expression expression = expression_of(f, "f");
            return without_gil([&] { return self.integral(expression); });
          },
          "f"_a, "One for each component.")
      .def(
          "distance",
          [](const Quadrature& self, const nb::any& u, const Formula& exact) {
            const Expression expression = expression_of(exact, "exact");
            Call call;
            const View vector = call.borrow(u, "u");
            return call.when_complete([&] { return self.distance(vector, expression); });
          },
          "u"_a, "exact"_a);
}

struct SharedProblem {
  Problem problem;
  Turns turns;
};

void define_problem(nb::module_& module) {
  nb::class_<SharedProblem>(module, "Problem",
                            "-div(h1 grad u) + h2 u = source, with its boundary conditions.")
      .def(
          "__init__",
          [](SharedProblem* self, const Space& space, const Where& place, const Formula& h1,
             const Formula& h2, const std::optional<Formula>& source, const std::optional<Formula>& exact,
             const Conditions& dirichlet, const Conditions& neumann, int components, int gauss_points,
             bool atomics) {
            const Device device = device_or_host(place);
            const Equation equation{expression_of(h1, "h1"),
                                    expression_of(h2, "h2"),
                                    expression_of(source, "source"),
                                    expression_of(exact, "exact"),
                                    conditions_of(dirichlet, "dirichlet"),
                                    conditions_of(neumann, "neumann"),
                                    components,
                                    gauss_points,
                                    atomics};
            without_gil([&] { new (self) SharedProblem{{space, device, equation}}; });
          },
          "space"_a, "device"_a = nb::none(), nb::kw_only(), "h1"_a = 1.0, "h2"_a = 0.0,
          "source"_a = nb::none(), "exact"_a = nb::none(), "dirichlet"_a = nb::none(),
          "neumann"_a = nb::none(), "components"_a = 0, "gauss_points"_a = 0, "atomics"_a = false,
          "In a condition, the boundary '' is all that no other names, and the value None is the exact\n"
          "solution's. With no source, no exact solution and no value on a boundary, they are manufactured.")
      .def_prop_ro("source", [](const SharedProblem& self) { return self.problem.equation().source; })
      .def_prop_ro("exact", [](const SharedProblem& self) { return self.problem.equation().exact; })
      .def_prop_ro("is_manufactured",
                   [](const SharedProblem& self) { return self.problem.is_manufactured(); })
      .def_prop_ro("has_null_space", [](const SharedProblem& self) { return self.problem.has_null_space(); })
      .def_prop_ro(
          "imbalance", [](const SharedProblem& self) { return self.problem.imbalance(); },
          "With a null space, the share of the load that does not cancel, and is taken from the source.")
      .def(
          "solve",
          [](const SharedProblem& self, double tolerance, std::int64_t most_iterations,
             const ProgressOf<Convergence>& progress) {
            const Solution solution = with_progress<Convergence>(Call(), progress, [&](const auto& goes_on) {
              return self.turns.take([&] {
                return self.problem.solve({tolerance, most_iterations, goes_on});
              });
            });
            return std::pair(delivered(solution.u), solution.convergence);
          },
          nb::kw_only(), "tolerance"_a = SolveOptions().tolerance,
          "most_iterations"_a = SolveOptions().most_iterations, "progress"_a = nb::none(),
          "Returns the vector u, and how far the solve has converged.")
      .def(
          "error",
          [](const SharedProblem& self, const nb::any& u) {
            Call call;
            const View vector = call.borrow(u, "u");
            return call.when_complete([&] { return self.problem.error(vector); });
          },
          "u"_a, "From a vector to the exact solution; None if there is none.");
}

}  // namespace

void define_solving(nb::module_& module) {
  define_space(module);
  define_gather_scatter(module);
  define_operator(module);
  define_solver(module);
  define_expression(module);
  define_quadrature(module);
  define_problem(module);
}

}  // namespace ricci::python
