// Modules and their kernels.
#include <nanobind/stl/filesystem.h>

#include "python/errors.hpp"
#include "python/jax_kernel.hpp"
#include "python/reports.hpp"
#include "ricci/check_nan.hpp"
#include "ricci/explain.hpp"
#include "ricci/module.hpp"
#include "runtime/binding.hpp"

namespace ricci::python {
namespace {

/// Arguments whose names a method's own options take.
using Shadowed = std::optional<nb::typed<nb::dict, std::string, nb::any>>;

/// What Python calls a Module. It hands out the same kernels each time, with their jitted functions.
struct Kernels {
  explicit Kernels(Module source) : module(std::move(source)) {
    for (const Kernel& kernel : module.kernels()) all.push_back({kernel});
  }

  PlacedKernel named(std::string_view name) const {
    const std::string whole = module.kernel(name).name();
    return *std::ranges::find_if(all, [&](const PlacedKernel& one) { return one.kernel.name() == whole; });
  }

  Module module;
  std::vector<PlacedKernel> all;
};

nb::any call_kernel(const PlacedKernel& self, const nb::args& positional, const nb::kwargs& named) {
  const Named given = name_arguments(self.kernel, positional, named);
  if (const nb::object results = call_through_xla(self, given)) return nb::borrow<nb::any>(results);
  const auto run = [&](Arguments arguments, const std::optional<Stream>& stream) {
    return stream ? self.kernel(arguments, *stream) : self.kernel(arguments);
  };
  return nb::borrow<nb::any>(KernelCall(self, given).invoke(run));
}

nb::any call_checking_nan(const PlacedKernel& self, const nb::args& positional, const nb::kwargs& named) {
  const auto run = [&](Arguments arguments, const std::optional<Stream>& stream) {
    if (stream) stream->wait();
    return check_nan(self.kernel, arguments, stream);
  };
  return nb::borrow<nb::any>(KernelCall(self, name_arguments(self.kernel, positional, named)).invoke(run));
}

/// Gives `inspect` a call that is not to be run, and so may leave arrays out.
template <class Inspect>
auto with_arguments(const PlacedKernel& self, const Shadowed& shadowed, const nb::kwargs& named,
                    const Inspect& inspect) {
  // Another thread may change the caller's dictionary.
  nb::dict copy;
  if (shadowed) copy.update(*shadowed);
  Named given = name_arguments(self.kernel, {}, copy);
  std::ranges::copy(name_arguments(self.kernel, {}, named), std::back_inserter(given));
  const KernelCall call(self, given);
  std::invoke_result_t<Inspect, const KernelCall&> result;
  classifying(self.kernel.binding(), call.arguments(), false, [&] { result = inspect(call); });
  return result;
}

Device device_for(const Call& call, const std::optional<Place>& place) {
  if (place) return device_at(*place);
  const std::optional<Device> device = call.device();
  return device ? *device : without_gil(Device::best);
}

PlacedKernel bind(const PlacedKernel& self, const nb::kwargs& named) {
  return bound(self, name_arguments(self.kernel, {}, named));
}

void prepare(const PlacedKernel& self, const std::optional<Place>& place, const Shadowed& shadowed,
             const nb::kwargs& named) {
  with_arguments(self, shadowed, named, [&](const KernelCall& call) {
    const Device device = device_for(call, place);
    call.when_complete([&] { self.kernel.prepare(call.arguments(), device); });
    return std::monostate();
  });
}

Stage stage_named(std::string_view name) {
  if (name == "source") return Stage::Source;
  if (name == "schedule") return Stage::Schedule;
  if (name != "graph") fail("there is no stage '{}': the stages are source, schedule and graph", name);
  return Stage::Graph;
}

const std::string* name_in(const std::optional<Place>& place) {
  return place ? std::get_if<std::string>(&*place) : nullptr;
}

std::string emit(const PlacedKernel& self, const std::optional<Place>& place, std::string_view stage,
                 const Shadowed& shadowed, const nb::kwargs& named) {
  return with_arguments(self, shadowed, named, [&](const KernelCall& call) {
    const std::string target = name_in(place) ? *name_in(place) : device_for(call, place).target();
    return call.when_complete([&] { return self.kernel.emit(call.arguments(), target, stage_named(stage)); });
  });
}

Explanation explain_kernel(const PlacedKernel& self, const std::optional<Place>& place,
                           const Shadowed& shadowed, const nb::kwargs& named) {
  return with_arguments(self, shadowed, named, [&](const KernelCall& call) {
    const auto explain_for = [&](const auto& target) {
      return call.when_complete([&] { return explain(self.kernel, call.arguments(), target); });
    };
    return name_in(place) ? explain_for(*name_in(place)) : explain_for(device_for(call, place));
  });
}

TuneReport tune(const PlacedKernel& self, const std::optional<Place>& place, double budget,
                const Progress& progress, const std::string& note, const Shadowed& shadowed,
                const nb::kwargs& named) {
  return with_arguments(self, shadowed, named, [&](const KernelCall& call) {
    const Device device = device_for(call, place);
    return run_tuner(call, budget, progress, note, [&](const TuneOptions& options) {
      return self.kernel.tune(call.arguments(), device, options);
    });
  });
}

std::vector<std::string> unbound_parameters(const PlacedKernel& self) {
  const runtime::Request& request = self.kernel.binding().request();
  std::vector<std::string> names;
  for (std::size_t index = 0; index < request.given.parameters.size(); ++index)
    if (!request.given.parameters[index]) names.push_back(request.signature->parameters[index].name);
  return names;
}

void define_kernel(nb::module_& module) {
  using Self = const PlacedKernel&;
  nb::class_<PlacedKernel>(
      module, "Kernel", "A kernel, with whatever is bound to it. It is immutable, and threads may share it.",
      nb::is_weak_referenceable())
      .def_prop_ro("name", [](Self self) { return self.kernel.name(); })
      .def_prop_ro("parameters", unbound_parameters, "The names of those that are not bound, in order.")
      .def("__call__", call_kernel, "positional"_a, "named"_a,
           "Runs where the arrays live. Returns every `out`, each `inout` that was given a number, and\n"
           "the dumps: None, the only one, or a tuple.")
      .def("check_nan", call_checking_nan, "positional"_a, "named"_a,
           "Calls the kernel and waits. If a result holds a NaN, raises an Error that shows where it began.")
      .def("bind", bind, "named"_a,
           "The kernel with these sizes, types, and copies of `const` and `fixed` data given for good.")
      .def(
          "on",
          [](Self self, const Place& device) {
            return PlacedKernel{self.kernel, device_at(device), self.jitted};
          },
          "device"_a, "The kernel that runs on this device, such as \"reference\". No array is moved.")
      .def(
          "dump",
          [](Self self, const nb::args& temporaries) {
            std::vector<std::string> names;
            if (!nb::try_cast(temporaries, names)) refuse("the name of a temporary must be a str");
            return PlacedKernel{self.kernel.dump(names), self.device};
          },
          "temporaries"_a, "The kernel that also returns the temporaries of these names.")
      .def(
          "with_recipe",
          [](Self self, std::string_view recipe) {
            return PlacedKernel{self.kernel.with_recipe(recipe), self.device};
          },
          "recipe"_a, "The kernel with every launch scheduled by a recipe, such as \"elements=4\".")
      .def(
          "with_schedule",
          [](Self self, std::string_view text, const std::string& name) {
            return PlacedKernel{self.kernel.with_schedule(text, name), self.device};
          },
          "text"_a, "name"_a = "<schedule>", "The kernel pinned to a schedule, as emit prints it.")
      .def("prepare", prepare, "device"_a = nb::none(), nb::kw_only(), "arguments"_a = nb::none(), "named"_a,
           "Compiles what such a call needs, and runs nothing.")
      .def("emit", emit, "target"_a = nb::none(), nb::kw_only(), "stage"_a = "source",
           "arguments"_a = nb::none(), "named"_a,
           "The source, schedule or graph for a target such as \"cuda:sm_90\", which need not be present.")
      .def("explain", explain_kernel, "target"_a = nb::none(), nb::kw_only(), "arguments"_a = nb::none(),
           "named"_a,
           "For a target's name it runs nothing. For a Device, or by default, it measures. It writes to\n"
           "none of the arrays.")
      .def("tune", tune, "device"_a = nb::none(), nb::kw_only(), "budget"_a = TuneOptions().budget_seconds,
           "progress"_a = nb::none(), "note"_a = "", "arguments"_a = nb::none(), "named"_a,
           "Finds the fastest schedule for such a call within `budget` seconds, and stores it. It stops\n"
           "with the best so far at Ctrl-C, or if `progress` returns False.")
      .def("__repr__", [](Self self) {
        std::string names;
        for (const std::string& name : unbound_parameters(self)) names += (names.empty() ? "" : ", ") + name;
        return fmt::format("<ricci.Kernel {}({})>", self.kernel.name(), names);
      });
}

void define_module(nb::module_& module) {
  nb::class_<Kernels>(module, "Module", "The kernels of one .ric text. Each is an attribute.")
      .def("kernel", &Kernels::named, "name"_a = "", "The name may be left out if there is just one.")
      .def("kernels", [](const Kernels& self) { return self.all; })
      .def(
          "check", [](const Kernels& self) { return without_gil([&] { return self.module.check(); }); },
          "Returns the warnings, and raises the first error that can be found without arguments.")
      .def("__getattr__",
           [](const Kernels& self, std::string_view name) {
             try {
               return self.named(name);
             } catch (const Error& error) {
               throw nb::attribute_error(error.what());
             }
           })
      .def("__dir__", [](nb::pointer_and_handle<Kernels> self) {
        auto names = nb::cast<std::vector<std::string>>(nb::steal(PyObject_Dir(self.h.type().ptr())));
        for (const PlacedKernel& one : self.p->all) names.push_back(one.kernel.name());
        return names;
      });

  module.def(
      "load",
      [](const std::filesystem::path& file) {
        require_readable(file);
        return Kernels(without_gil([&] { return load(file); }));
      },
      "file"_a, "Reads a .ric file. Code is generated at a kernel's first call.");
  module.def(
      "compile",
      [](const std::string& text, const std::string& name) {
        return Kernels(without_gil([&] { return compile(text, name); }));
      },
      "text"_a, "name"_a = "<text>", "The kernels of a text. `name` stands for it in messages.");
  module.def(
      "standard",
      [](const std::string& name) { return Kernels(without_gil([&] { return standard(name); })); }, "name"_a,
      "A file of the standard library, such as \"helmholtz\".");
}

}  // namespace

void define_kernels(nb::module_& module) {
  define_kernel(module);
  define_module(module);
}

}  // namespace ricci::python
