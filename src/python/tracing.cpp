// What _jit.py does at every call, and the kernel of a trace.
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>

#include <cmath>

#include "lazy/constant.hpp"
#include "lazy/program.hpp"
#include "lazy/step.hpp"
#include "python/errors.hpp"
#include "python/kernel_call.hpp"
#include "python/types.hpp"

namespace ricci::python {
namespace {

using Objects = nb::typed<nb::list, nb::any>;

/// What a trace depends on, of an array or a number.
struct Form {
  Type type = Type::F64;
  Shape shape;
  bool is_weak = false;

  /// Nothing for a value that is static.
  static std::optional<Form> of(nb::handle leaf, std::string_view name) {
    if (PyFloat_CheckExact(leaf.ptr())) return Form{Type::F64, {}, true};
    if (PyLong_CheckExact(leaf.ptr())) return Form{Type::I64, {}, true};
    if (PyBytes_Check(leaf.ptr())) return std::nullopt;
    const Library& library = Library::of(leaf);
    if (library.protocol == Library::Protocol::Scalar && nb::hasattr(leaf, "dtype"))
      return Form{type_from(leaf.type(), name)};
    if (!library.has_arrays()) return std::nullopt;
    if (library.is_jax) {
      const View form = form_of(leaf, name);
      const bool is_wide = form.type() == Type::F64 || form.type() == Type::I64;
      return Form{form.type(), form.shape(), is_wide && form.rank() == 0 && is_weak_number(leaf)};
    }
    const Loan loan(leaf, name);
    return Form{loan.view().type(), loan.view().shape()};
  }
};

/// Walks the arguments as _trees.py does.
class Signature {
 public:
  explicit Signature(nb::set fixed) : fixed_(std::move(fixed)) {}

  /// `place` is a position or a name.
  void add_argument(nb::handle place, nb::handle value) {
    is_static_ = fixed_.size() > 0 && fixed_.contains(place);
    add(value, 0);
  }
  void add_static(nb::handle value) {
    words_.push_back(Static);
    // -0.0 equals 0.0.
    if (PyFloat_Check(value.ptr()) && std::signbit(PyFloat_AsDouble(value.ptr()))) words_.push_back(Negative);
    // The trace keeps the value alive, so that no other can take its address.
    if (PyObject_Hash(value.ptr()) != -1) {
      key_.append(value.type());
      key_.append(value);
    } else {
      PyErr_Clear();
      words_.push_back(reinterpret_cast<std::intptr_t>(value.ptr()));
    }
  }

  std::pair<nb::any, Objects> finish() {
    key_.append(nb::bytes(words_.data(), words_.size() * sizeof(words_[0])));
    return {nb::borrow<nb::any>(nb::tuple(key_)), nb::borrow<Objects>(leaves_)};
  }

 private:
  enum Tag : std::int64_t { Static = -1, Container = -2, Leaf = -3, Negative = -4 };
  static constexpr int most_nesting = 64;

  void add(nb::handle value, int depth) {
    if (depth > most_nesting) fail("an argument is nested more than {} deep", most_nesting);
    const bool is_dict = PyDict_Check(value.ptr()) != 0;
    if (!is_dict && PyTuple_Check(value.ptr()) == 0 && PyList_Check(value.ptr()) == 0) return add_leaf(value);
    words_.insert(words_.end(), {Container, static_cast<std::int64_t>(nb::len(value))});
    key_.append(value.type());
    for (const nb::handle item : nb::tuple(value)) {
      if (is_dict) add_static(item);
      add(is_dict ? nb::object(value[item]) : nb::borrow(item), depth + 1);
    }
  }

  void add_leaf(nb::handle value) {
    const std::optional<Form> form = is_static_ ? std::nullopt : Form::of(value, "an argument");
    if (!form) return add_static(value);
    words_.insert(words_.end(), {Leaf, static_cast<std::int64_t>(form->type), form->is_weak ? 1 : 0});
    words_.insert(words_.end(), form->shape.begin(), form->shape.end());
    words_.push_back(Leaf);
    leaves_.append(value);
  }

  nb::set fixed_;
  bool is_static_ = false;
  std::vector<std::int64_t> words_;
  nb::list key_, leaves_;
};

using Positional = nb::typed<nb::tuple, nb::any, nb::ellipsis>;
using Keywords = nb::typed<nb::dict, std::string, nb::any>;

std::pair<nb::any, Objects> signature_of(const Positional& positional, const Keywords& named,
                                         const nb::typed<nb::set, std::variant<int, std::string>>& fixed) {
  Signature signature(fixed);
  for (std::size_t place = 0; place < positional.size(); ++place)
    signature.add_argument(nb::int_(place), positional[place]);
  for (const auto& [name, value] : named) {
    signature.add_static(name);
    signature.add_argument(name, value);
  }
  return signature.finish();
}

std::optional<Lazy> input_like(const nb::any& leaf) {
  const std::optional<Form> form = Form::of(leaf, "an argument");
  return form ? std::optional(lazy::input(form->type, form->shape, form->is_weak)) : std::nullopt;
}

using Numbers = lazy::Source::Numbers;

nb::handle array_behind(const lazy::Node& borrowed) {
  return static_cast<const Loan*>(borrowed.owner.get())->array();
}

/// Results that collectives cut into several kernels. It is called as one kernel would be.
class Stages {
 public:
  Stages(const std::vector<Lazy>& inputs, const std::vector<Lazy>& results, const lazy::Nodes& steps,
         Numbers numbers, std::optional<Device> device)
      : program_(inputs, results, steps, numbers), input_count_(inputs.size()), device_(device) {
    for (const Lazy& result : results) results_.emplace_back(nullptr, result.type(), result.shape());
  }

  nb::any operator()(const nb::args& arguments) const {
    Call call(device_);
    std::vector<Input> inputs(input_count_, 0);
    for (std::size_t position = 0; position < input_count_; ++position) {
      const nb::handle value = arguments[position];
      const bool is_number = Library::of(value).protocol == Library::Protocol::Scalar;
      inputs[position].argument =
          is_number ? number_of("", value) : Argument("", call.borrow(value, "an argument"));
    }
    for (const auto& leaf : program_.borrowed()) call.borrow(array_behind(*leaf), "a captured array");
    std::vector<nb::object> filled(results_.size(), nb::none());
    std::vector<Array> made(results_.size());
    std::vector<View> outputs;
    for (std::size_t k = 0; const View& form : results_) {
      if (input_count_ + k < arguments.size()) filled[k] = arguments[input_count_ + k];
      if (filled[k].is_none() && call.allocates()) filled[k] = call.allocate(form.type(), form.shape());
      if (filled[k].is_none())
        made[k] = Array(call.device().value_or(Device::host()), form.type(), form.shape());
      outputs.push_back(filled[k].is_none() ? made[k] : call.borrow(filled[k], "out", Call::Use::Write));
      ++k;
    }
    call.run([&](const std::optional<Stream>& stream) { program_.run(inputs, outputs, stream); });
    for (std::size_t k = 0; k < filled.size(); ++k)
      if (filled[k].is_none()) filled[k] = call.deliver(made[k]);
    return nb::borrow<nb::any>(filled.size() == 1 ? filled[0] : nb::tuple(nb::cast(filled)));
  }

 private:
  lazy::Program program_;
  std::size_t input_count_;
  std::optional<Device> device_;
  std::vector<View> results_;  ///< with null pointers
};

/// For `with`, round the function that is traced.
struct Steps {
  std::optional<lazy::StepLog> log;
};

std::unique_ptr<Stages> stages_of(const std::vector<Lazy>& inputs, const std::vector<Lazy>& results,
                                  const Steps* made, bool numbers_vary, std::optional<Device> device) {
  const lazy::Nodes steps = lazy::claim_steps(results, made != nullptr ? made->log->steps : lazy::Nodes());
  if (steps.empty()) return nullptr;
  return without_gil([&] {
    return std::make_unique<Stages>(inputs, results, steps,
                                    numbers_vary ? Numbers::Parameters : Numbers::Literals, device);
  });
}

std::tuple<std::string, PlacedKernel, Objects> kernel_of(const std::vector<Lazy>& inputs,
                                                         const std::vector<Lazy>& results,
                                                         bool numbers_vary) {
  const lazy::Source source(inputs, results, numbers_vary ? Numbers::Parameters : Numbers::Literals);
  nb::list captured;
  for (const auto& leaf : source.captured_leaves)
    if (leaf->kind == lazy::Node::Kind::Number)
      captured.append(leaf->number);
    else
      captured.append(array_behind(*leaf));
  PlacedKernel kernel{without_gil([&] { return source.kernel(); })};
  // Without inputs it is an evaluation, which runs once.
  if (inputs.empty()) kernel.jitted = nullptr;
  return {source.text, kernel, nb::borrow<Objects>(captured)};
}

nb::bytes digest_of(const nb::any& array) {
  const Loan loan(array, "a captured array");
  if (!loan.view().device().is_host()) fail("only an array on the host has a digest");
  const lazy::Digest digest = lazy::digest_of(loan.view());
  return nb::bytes(digest.data(), sizeof digest);
}

bool still_hold(const Objects& guards) {
  for (const nb::handle guard : guards) {
    const nb::handle expected = PyTuple_GetItem(guard.ptr(), 2);
    const nb::object found =
        nb::steal(PyObject_CallObject(PyTuple_GetItem(guard.ptr(), 0), PyTuple_GetItem(guard.ptr(), 1)));
    if (!found) {
      const nb::python_error error;
      if (error.matches(PyExc_Exception)) return false;
      throw error;
    }
    if (found.is(expected)) continue;
    const bool is_value = PyBytes_CheckExact(found.ptr()) || PyLong_CheckExact(found.ptr());
    if (!is_value || !found.type().is(expected.type()) || !found.equal(expected)) return false;
  }
  return true;
}

}  // namespace

void define_tracing(nb::module_& module) {
  module.def("signature_of", signature_of, "positional"_a, "named"_a, "static"_a,
             "A key for the trace that a call needs, and the call's arrays and numbers.");
  module.def("input_like", input_like, "leaf"_a.none(), "None for a value that is static.");
  module.def("kernel_of", kernel_of, "inputs"_a, "results"_a, "numbers_vary"_a,
             "The text, its kernel, and the arguments that come between the inputs and the results.");
  nb::class_<Steps>(module, "Steps", "Within `with`, collects the collectives that this thread traces.")
      .def(nb::init<>())
      .def("__enter__", [](Steps& self) { self.log.emplace(); })
      .def("__exit__", [](Steps& self, const nb::args&) { self.log.reset(); });
  nb::class_<Stages>(module, "Stages", "Kernels with collectives between them.")
      .def("__call__", &Stages::operator());
  module.def("stages_of", stages_of, "inputs"_a, "results"_a, "steps"_a.none(), "numbers_vary"_a,
             "device"_a.none(),
             nb::sig("def stages_of(inputs: Sequence[Node], results: Sequence[Node], steps: Steps | None, "
                     "numbers_vary: bool, device: Device | None) -> Stages | None"),
             "None if there is no collective.");
  module.def("digest_of", digest_of, "array"_a);
  module.def("still_hold", still_hold, "guards"_a,
             "Each is a function, its arguments, and what it once gave.");
  module.def(
      "is_array", [](const nb::any& value) { return Library::of(value).has_arrays(); }, "value"_a.none());
  module.def(
      "is_mutable", [](const nb::any& array) { return Library::of(array).is_mutable(); }, "array"_a);
}

}  // namespace ricci::python
