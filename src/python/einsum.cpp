// Handles for einsums. NumPy's own conventions are in _einsum.py.
#include "ricci/einsum.hpp"

#include <numeric>

#include "python/errors.hpp"
#include "python/jax.hpp"
#include "python/reports.hpp"

namespace ricci::python {
namespace {

struct Batch {
  EinsumBatch batch;
  mutable nb::object jitted;
};

/// A batch of one, whose result stands alone.
struct Single : Batch {};

std::string operand_name(std::size_t position) { return "operand " + std::to_string(position); }

nb::object trace(const EinsumBatch& batch, const nb::list& given) {
  nb::list operands;
  std::vector<View> forms;
  for (const nb::handle operand : given) {
    const std::string name = operand_name(forms.size());
    operands.append(jax_array(operand, name));
    forms.push_back(form_of(operands[forms.size()], name));
  }
  const auto work = [batch](Views inputs, Views outputs, const std::optional<Stream>& stream) {
    batch(inputs, outputs, stream);
  };
  return stage("einsum", work, operands, without_gil([&] { return batch.outputs(forms); }));
}

/// Null, and nothing has happened, if the arrays must be borrowed.
nb::object call_through_xla(const Batch& self, const nb::args& operands) {
  Route route;
  for (const nb::handle operand : operands) route.add(operand);
  if (!route.is_traced() && !route.is_jitted()) return {};
  const Visit visit;
  if (route.is_traced()) return trace(self.batch, nb::list(operands));
  if (!self.jitted) self.jitted = jit("einsum", std::bind_front(trace, self.batch));
  return nb::object(self.jitted)(*operands);
}

std::vector<View> borrow_operands(Call& call, const nb::args& operands) {
  std::vector<View> views;
  views.reserve(operands.size());
  for (const nb::handle operand : operands) views.push_back(call.borrow(operand, operand_name(views.size())));
  return views;
}

nb::list call_batch(const Batch& self, const nb::args& operands, nb::list outputs) {
  if (const nb::object results = outputs.size() == 0 ? call_through_xla(self, operands) : nb::object())
    return nb::list(nb::isinstance<nb::tuple>(results) ? results : nb::make_tuple(results));
  const EinsumBatch& batch = self.batch;
  Call call;
  const std::vector<View> inputs = borrow_operands(call, operands);
  if (outputs.size() == 0 && call.allocates())
    for (const View& output : batch.outputs(inputs))
      outputs.append(call.allocate(output.type(), output.shape()));
  if (outputs.size() == 0) {
    std::vector<Array> made;
    call.run([&](const std::optional<Stream>& stream) { made = batch(inputs, stream); });
    for (const Array& array : made) outputs.append(call.deliver(array));
    return outputs;
  }
  std::vector<View> filled;
  for (const nb::handle output : outputs) filled.push_back(call.borrow(output, "out", Call::Use::Write));
  call.run([&](const std::optional<Stream>& stream) { batch(inputs, filled, stream); });
  return outputs;
}

EinsumBatch batch_of(const std::string& subscripts) {
  std::vector<std::size_t> operands(std::ranges::count(subscripts, ',') + 1);
  std::iota(operands.begin(), operands.end(), 0);
  return EinsumBatch({{subscripts, operands}});
}

template <class Handle>
nb::class_<Handle> define_handle(nb::module_& module, const char* name, const char* doc) {
  return nb::class_<Handle>(module, name, doc, nb::is_weak_referenceable())
      .def(
          "bind",
          [](const Handle& self, std::size_t position, const nb::any& operand) {
            Call call;
            const View view = call.borrow(operand, "operand");
            return Handle{Batch{call.when_complete([&] { return self.batch.bind(position, view); })}};
          },
          "position"_a, "operand"_a,
          "With a copy of this operand given for good. Calls pass only the others.")
      .def(
          "with_recipe",
          [](const Handle& self, std::string_view recipe) {
            return Handle{Batch{self.batch.with_recipe(recipe)}};
          },
          "recipe"_a, "See Kernel.with_recipe.")
      .def(
          "tune",
          [](const Handle& self, const nb::args& operands, double budget, const Progress& progress,
             const std::string& note) {
            Call call;
            const std::vector<View> views = borrow_operands(call, operands);
            const Device device = call.device().value_or(Device::host());
            return run_tuner(call, budget, progress, note, [&](const TuneOptions& options) {
              return self.batch.tune(views, device, options);
            });
          },
          "operands"_a, "budget"_a = TuneOptions().budget_seconds, "progress"_a = nb::none(), "note"_a = "",
          "See Kernel.tune. It tunes for the device where the operands live.");
}

}  // namespace

void define_einsum(nb::module_& module) {
  define_handle<Single>(module, "Einsum", "One einsum, for repeated calls. It keeps its temporaries.")
      .def(
          "__init__",
          [](Single* self, const std::string& subscripts) { new (self) Single{{batch_of(subscripts)}}; },
          "subscripts"_a)
      .def(
          "__call__",
          [](const Single& self, const nb::args& operands, const nb::any& out) {
            nb::list outputs;
            if (!out.is_none()) outputs.append(out);
            return nb::borrow<nb::any>(call_batch(self, operands, outputs)[0]);
          },
          "operands"_a, "out"_a = nb::none());

  using Members = std::vector<std::pair<std::string, std::vector<std::size_t>>>;
  using Outputs = nb::typed<nb::list, nb::any>;
  define_handle<Batch>(module, "EinsumBatch", "Several einsums over one list of operands, as one kernel.")
      .def(
          "__init__",
          [](Batch* self, const Members& members) {
            std::vector<EinsumBatch::Member> list;
            for (const auto& [subscripts, operands] : members) list.push_back({subscripts, operands});
            new (self) Batch{EinsumBatch(list)};
          },
          "members"_a, "Each member is its subscripts, and the positions of its operands.")
      .def(
          "__call__",
          [](const Batch& self, const nb::args& operands, const std::optional<std::vector<nb::any>>& out) {
            if (out && out->empty()) fail("out must hold an array for each member");
            nb::list outputs;
            if (out) outputs.extend(nb::cast(*out));
            return nb::borrow<Outputs>(call_batch(self, operands, outputs));
          },
          "operands"_a, "out"_a = nb::none());
}

}  // namespace ricci::python
