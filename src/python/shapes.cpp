// Nektar++'s bases and operators on mixed meshes.
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>

#include "python/coefficient.hpp"
#include "python/reports.hpp"
#include "python/turns.hpp"
#include "ricci/fem/expansion.hpp"

namespace ricci::python {
namespace {

using namespace fem;

using Group = Expansion::Group;

void define_modal_basis(nb::module_& module) {
  using Self = const ModalBasis&;
  nb::class_<ModalBasis>(module, "ModalBasis",
                         "Nektar++'s modified basis on one shape, with its points and weights.")
      .def(
          "__init__",
          [](ModalBasis* self, std::string_view shape, int modes, int points) {
            new (self) ModalBasis(cell_shape_named(shape), modes, points);
          },
          "shape"_a, "modes"_a, "points"_a = 0)
      .def("__len__", &ModalBasis::size)
      .def_prop_ro("shape", [](Self self) { return name_of(self.shape); })
      .def_ro("modes", &ModalBasis::modes, "Along an edge.")
      .def_prop_ro(
          "indices",
          [](Self self) {
            return numpy_copy(View(self.indices[0].data(), {self.size(), self.dimension()}, {3, 1}));
          },
          "A row p, q, r for each mode.")
      .def_prop_ro(
          "points",
          [](Self self) {
            return numpy_copy(View(self.points[0].data(), {self.point_count(), self.dimension()}, {3, 1}));
          },
          "A row for each, in the reference cell.")
      .def_prop_ro("weights", [](Self self) { return numpy_copy(View(self.weights)); })
      .def(
          "values",
          [](Self self, const std::optional<std::vector<std::vector<double>>>& points) {
            if (!points) return numpy_copy(self.values().view());
            std::vector<Point> targets;
            for (const std::vector<double>& point : *points) {
              if (std::ssize(point) != self.dimension())
                throw Error("each point needs " + std::to_string(self.dimension()) + " coordinates");
              std::ranges::copy(point, targets.emplace_back().begin());
            }
            return numpy_copy(self.values_at(targets).view());
          },
          "points"_a = nb::none(),
          "Entry [m, i] is mode m at point i: of the basis, or of these in the reference cell.");
}

void define_expansion(nb::module_& module) {
  using Self = const Expansion&;
  const auto slice = [](std::int64_t first, std::int64_t count) { return nb::slice(first, first + count); };
  nb::class_<Group>(module, "ExpansionGroup", "The cells of one shape in an Expansion.")
      .def_ro("basis", &Group::basis)
      .def_ro("cells", &Group::cells)
      .def_ro("is_deformed", &Group::is_deformed)
      .def_prop_ro(
          "coefficients",
          [=](const Group& self) { return slice(self.first_coefficient, self.cells * self.basis.size()); },
          "Where it lies in a field of coefficients.")
      .def_prop_ro(
          "points",
          [=](const Group& self) { return slice(self.first_point, self.cells * self.basis.point_count()); },
          "Where it lies in a field of values.");
  const auto on_host = [](Array (Expansion::*make)() const) {
    return
        [=](Self self) { return nb::borrow<nb::any>(numpy_of(without_gil([&] { return (self.*make)(); }))); };
  };
  nb::class_<Expansion>(module, "Expansion", "A modal basis on every cell of a mixed mesh.")
      .def(
          "__init__",
          [](Expansion* self, const MixedMesh& mesh, int modes, int points) {
            without_gil([&] { new (self) Expansion(mesh, modes, points); });
          },
          "mesh"_a, "modes"_a, "points"_a = 0)
      .def_prop_ro("mesh", &Expansion::mesh)
      .def_prop_ro("groups", &Expansion::groups)
      .def_prop_ro("coefficient_count", [](Self self) { return self.shape_of(FieldKind::Coefficients)[0]; })
      .def_prop_ro("point_count", [](Self self) { return self.shape_of(FieldKind::Values)[0]; })
      .def("coordinates", on_host(&Expansion::coordinates), "Where the points lie: [dimension, point_count].")
      .def("weights", on_host(&Expansion::weights), "The weights of quadrature times the Jacobian.");
  module.def(
      "separate_regular",
      [](const MixedMesh& mesh) { return without_gil([&] { return separate_regular(mesh); }); }, "mesh"_a,
      "Splits each group into its affine cells and the others, since operators are faster on the former.");
}

void make_operator(ShapeOperator* self, const Expansion& expansion, std::string_view operation,
                   const std::optional<Place>& place, double lambda, const nb::any& diffusivity,
                   const nb::any& reaction, std::optional<std::string_view> method) {
  Call call;
  std::list<Coefficient> kept;
  const auto view_of = [&](nb::handle value, std::string_view name) -> std::optional<View> {
    if (value.is_none()) return std::nullopt;
    const Coefficient& coefficient = kept.emplace_back(coefficient_of(call, value, name));
    const double* number = std::get_if<double>(&coefficient);
    return number != nullptr ? View(number, {}) : std::get<View>(coefficient);
  };
  const ShapeOptions options{lambda,
                             {view_of(diffusivity, "diffusivity"), view_of(reaction, "reaction")},
                             method ? std::optional(method_named(*method)) : std::nullopt};
  const Device device = place ? device_at(*place) : call.device().value_or(Device::host());
  call.when_complete(
      [&] { new (self) ShapeOperator(expansion, operation_named(operation), device, options); });
}

/// Keeps the arrays whose addresses its tasks hold.
class ShapeGraph {
 public:
  ShapeGraph(const ShapeOperator& recorded, nb::handle in, nb::handle out) : device_(recorded.device()) {
    const View input = loans_->emplace_back(in, "u").view(), output = loans_->emplace_back(out, "out").view();
    tasks_ = without_gil([&, copy = recorded] { return copy.graph(input, output); });
  }

  void run() const {
    Call call(device_);
    call.borrow(loans_->front().array(), "u");
    call.borrow(loans_->back().array(), "out", Call::Use::Write);
    call.run([&](const std::optional<Stream>& stream) {
      turns_.take([&] { tasks_.run(stream.value_or(device_.stream())); });
    });
  }

 private:
  Device device_;
  std::shared_ptr<std::list<Loan>> loans_ = std::make_shared<std::list<Loan>>();
  TaskGraph tasks_;
  Turns turns_;
};

/// Without the GIL the operator is only copied, since another thread may be tuning it.
nb::any apply(const ShapeOperator& self, const nb::any& u, const nb::any& out) {
  Call call(self.device());
  const View input = call.borrow(u, "u");
  return call.fill(
      self.device(), out, "out", self.expansion().shape_of(output_of(self.operation())),
      [&, copy = self](const View& output, const Stream& stream) { copy(input, output, stream); });
}

std::vector<std::map<std::string, double>> tune(ShapeOperator& self, double budget,
                                                const Progress& progress) {
  ShapeOperator tuned = self;
  const auto trials = with_progress<TuneProgress>(Call(), progress, [&](const auto& goes_on) {
    return tuned.tune({budget, goes_on});
  });
  self = tuned;
  std::vector<std::map<std::string, double>> seconds(trials.size());
  for (std::size_t group = 0; group < trials.size(); ++group)
    for (const ShapeKernel::Trial& trial : trials[group])
      seconds[group][name_of(trial.method)] = trial.seconds;
  return seconds;
}

void define_operator(nb::module_& module) {
  using Self = const ShapeOperator&;
  nb::class_<ShapeGraph>(module, "ShapeGraph", "One call of a ShapeOperator, recorded as a task graph.")
      .def("run", &ShapeGraph::run, "Reads and writes the arrays that were recorded.");
  nb::class_<ShapeOperator>(
      module, "ShapeOperator",
      "BwdTrans, IProductWRTBase, PhysDeriv, IProductWRTDerivBase, Mass or Helmholtz on an Expansion.")
      .def("__init__", make_operator, "expansion"_a, "operation"_a, "device"_a = nb::none(), nb::kw_only(),
           "lambda_"_a = 0.0, "diffusivity"_a = nb::none(), "reaction"_a = nb::none(),
           "method"_a = nb::none())
      .def_prop_ro("device", &ShapeOperator::device)
      .def_prop_ro(
          "methods",
          [](Self self) {
            std::vector<std::string> names;
            for (const Method method : self.methods()) names.emplace_back(name_of(method));
            return names;
          },
          "For each group, factorised or dense.")
      .def("with_lambda", &ShapeOperator::with_lambda, "lambda_"_a, "Shares the factors and the code.")
      .def("__call__", apply, "u"_a, "out"_a = nb::none())
      .def(
          "graph", [](Self self, const nb::any& u, const nb::any& out) { return ShapeGraph(self, u, out); },
          "u"_a, "out"_a, "Records that call. On an NVIDIA GPU, all groups then run in one launch.")
      .def("tune", tune, nb::kw_only(), "budget"_a = TuneOptions().budget_seconds, "progress"_a = nb::none(),
           "Tunes both methods, and takes and stores the faster. Gives their seconds for each group.");
}

}  // namespace

void define_shapes(nb::module_& module) {
  define_modal_basis(module);
  define_expansion(module);
  define_operator(module);
}

}  // namespace ricci::python
