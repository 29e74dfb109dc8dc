// Weak forms whose integrands are lists of scalar steps, which _integrand.py makes from UFL.
#include <nanobind/stl/array.h>
#include <nanobind/stl/tuple.h>

#include <list>
#include <mutex>

#include "python/call.hpp"
#include "python/errors.hpp"
#include "ricci/fem/form.hpp"

namespace ricci::python {
namespace {

using namespace fem;

/// A name, what it applies to, and a number. The name is NumPy's for an operation on earlier steps, "number",
/// or a member of AtPoint with a side, a field and an entry. Field 0 is the unknown.
using Step = std::tuple<std::string, std::vector<int>, double>;
/// The steps that give the members of TestFactors. Those that are zero have none.
using Factors = std::array<std::vector<int>, 4>;
using FieldOn = std::pair<LagrangeSpace, int>;

const Tensor* leaf_of(const AtPoint& first, const std::string& name, const std::vector<int>& operands) {
  const auto side = [&]() -> const AtPoint& { return operands.at(0) == 0 ? first : *first.other; };
  const auto field = [&]() -> const FunctionAtPoint& {
    return operands.at(1) == 0 ? side().u : side().coefficients.at(operands[1] - 1);
  };
  if (name == "value") return &field().value;
  if (name == "gradient") return &field().gradient;
  if (name == "constant") return &first.constants.at(operands.at(1));
  if (name == "x") return &side().x;
  if (name == "jacobian") return &side().jacobian;
  if (name == "vertices") return &side().vertices;
  return name == "normal" ? &side().normal : nullptr;
}

TestFactors replay(const std::vector<Step>& steps, const Factors& factors, int components,
                   const AtPoint& at) {
  std::vector<Tensor> results;
  for (const auto& [name, operands, number] : steps) {
    if (name == "number") {
      results.emplace_back(number);
    } else if (const Tensor* leaf = leaf_of(at, name, operands)) {
      results.emplace_back(leaf->entries().at(operands.at(2)));
    } else {
      std::vector<Tensor> earlier;
      for (const int operand : operands) earlier.push_back(results.at(operand));
      results.push_back(entrywise(name, earlier));
    }
  }
  const auto factor = [&](int which) {
    std::vector<Lazy> entries;
    for (const int step : factors[which]) entries.push_back(results.at(step).entries()[0]);
    Shape shape = components > 1 ? Shape{components} : Shape{};
    if (which % 2 == 1) shape.push_back(at.x.shape()[0]);
    return entries.empty() ? Tensor() : Tensor(shape, entries);
  };
  return {factor(0), factor(1), factor(2), factor(3)};
}

Integral integral_of(const std::vector<Step>& steps, const Factors& factors, int components, int over,
                     const std::vector<int>& labels, const QuadratureRule& rule) {
  return {.integrand = [=](const AtPoint& at) { return replay(steps, factors, components, at); },
          .over = static_cast<Over>(over),
          .labels = labels,
          .rule = rule};
}

/// To a WeakForm, a matrix at each dof is so many components.
View function_of(const View& array, std::string_view name, Device device) {
  if (array.device() != device && !(array.device().is_host() && device.is_host()))
    fail("{} is on {}, but the call runs on {}", name, array.device().target(), device.target());
  if (array.type() != Type::F64) refuse("{} must be f64, not {}", name, name_of(array.type()));
  if (!array.is_packed()) fail("{} must be contiguous, with its last axis fastest", name);
  return array.rank() > 2 ? array.reshape({array.size()}) : array;
}

/// Follows its arrays, as a kernel does. Threads take turns, since a WeakForm has working memory.
class PortableForm {
 public:
  PortableForm(LagrangeMesh mesh, const std::optional<FieldOn>& test, const std::optional<FieldOn>& unknown,
               const std::vector<std::pair<std::string, FieldOn>>& coefficients, int constants,
               const std::vector<Integral>& integrals, const nb::any& dirichlet, bool atomics)
      : mesh_(std::move(mesh)),
        description_{.constants = constants,
                     .integrals = integrals,
                     .dirichlet = Loan(dirichlet, "dirichlet").view().to_vector<std::int64_t>()},
        options_{.atomics = atomics} {
    if (test) description_.test.emplace(test->first, test->second);
    if (unknown) description_.unknown.emplace(unknown->first, unknown->second);
    for (const auto& [name, field] : coefficients) {
      names_.push_back(name);
      description_.coefficients.emplace_back(field.first, field.second);
    }
    without_gil([&] { on(Device::host()); });
  }

  /// A functional gives a number. `x` is what the action applies to.
  nb::any run(FormTask task, const nb::object& x, const nb::typed<nb::list, nb::any>& coefficients,
              std::vector<double> constants, const nb::object& out, const nb::handle shape,
              const std::optional<Place>& place) {
    Call call(place ? std::optional(device_at(*place)) : std::nullopt);
    FormData data{.constants = std::move(constants)};
    for (std::size_t k = 0; k < names_.size(); ++k)
      data.coefficients.push_back(call.borrow(coefficients[k], names_[k]));
    View input = x.is_none() ? View() : call.borrow(x, "x");
    if (!out.is_none()) call.borrow(out, "out", Call::Use::Write);
    const Device device = call.device().value_or(Device::host());
    for (std::size_t k = 0; k < names_.size(); ++k)
      data.coefficients[k] = function_of(data.coefficients[k], names_[k], device);
    if (!x.is_none()) input = function_of(input, "x", device);
    if (!description_.test) {
      double value = 0;
      call.run([&](const std::optional<Stream>& stream) {
        const std::lock_guard turn(mutex_);
        value = on(device).value({}, data, stream);
      });
      return nb::borrow<nb::any>(nb::float_(value));
    }
    return call.fill(device, out, "out", shape_of(shape), [&](const View& whole, const Stream& stream) {
      const View result = function_of(whole, "out", device);
      const std::lock_guard turn(mutex_);
      const WeakForm& form = on(device);
      switch (task) {
        case FormTask::Residual: return form.residual({}, result, data, stream);
        case FormTask::Action: return form.action({}, input, result, data, stream);
        case FormTask::Diagonal: return form.diagonal({}, result, data, stream);
      }
    });
  }

  std::string source(FormTask task, const Place& place) {
    const Device device = device_at(place);
    return without_gil([&] {
      const std::lock_guard turn(mutex_);
      return on(device).source(task);
    });
  }

 private:
  const WeakForm& on(Device device) {
    for (const WeakForm& form : forms_)
      if (form.device() == device) return form;
    return forms_.emplace_back(mesh_, description_, device, options_);
  }

  LagrangeMesh mesh_;
  FormDescription description_;
  FormOptions options_;
  std::vector<std::string> names_;  ///< of the coefficients
  std::mutex mutex_;
  std::list<WeakForm> forms_;
};

}  // namespace

void define_forms(nb::module_& module) {
  nb::enum_<FormTask>(module, "FormTask")
      .value("residual", FormTask::Residual)
      .value("action", FormTask::Action)
      .value("diagonal", FormTask::Diagonal);
  nb::class_<Integral>(module, "Integral").def(nb::new_(&integral_of));
  nb::class_<PortableForm>(module, "WeakForm", "What lies behind the result of from_ufl.")
      .def(
          nb::init<LagrangeMesh, std::optional<FieldOn>, std::optional<FieldOn>,
                   std::vector<std::pair<std::string, FieldOn>>, int, std::vector<Integral>, nb::any, bool>(),
          "mesh"_a, "test"_a.none(), "unknown"_a.none(), "coefficients"_a, "constants"_a, "integrals"_a,
          "dirichlet"_a, "atomics"_a)
      .def("run", &PortableForm::run, "task"_a, "x"_a.none(), "coefficients"_a, "constants"_a, "out"_a.none(),
           "shape"_a, "device"_a.none())
      .def("source", &PortableForm::source);
}

}  // namespace ricci::python
