// Communicators, and errors that all ranks share.
#include "python/communicator.hpp"

#include <nanobind/operators.h>

#include "python/call.hpp"
#include "python/errors.hpp"
#include "ricci/collectives.hpp"

namespace ricci::python {
namespace {

nb::object error_type() { return nb::module_::import_("ricci._core").attr("Error"); }

/// On an exception that has stood in for the ranks' common Error, so that an outer `together` knows it again.
constexpr const char* verdict_attribute = "_ricci_verdict";

/// What the other ranks hear of an exception.
std::string message_of(nb::handle raised) {
  nb::object text = nb::getattr(raised, verdict_attribute, nb::none());
  if (text.is_none() && nb::isinstance(raised, error_type())) text = nb::str(raised);
  if (text.is_none()) {
    const nb::object lines = nb::module_::import_("traceback").attr("format_exception_only")(raised);
    text = nb::str("").attr("join")(lines).attr("strip")();
  }
  return nb::bytes(text.attr("encode")("utf-8", "replace")).c_str();
}

/// Calls `work` without the GIL. If that fails, the cause is the exception in `own`, if this rank has one.
void with_cause(const nb::object& own, const std::function<void()>& work) try {
  without_gil(work);
} catch (const Error& verdict) {
  if (!own) throw;
  // SystemExit and KeyboardInterrupt must stay what they are.
  const bool stays = !nb::isinstance(own, PyExc_Exception) ||
                     (nb::isinstance(own, error_type()) && message_of(own) == verdict.what());
  const nb::object text = nb::bytes(verdict.what()).attr("decode")("utf-8", "replace");
  const nb::object raised = stays ? own : error_type()(text);
  raised.attr(stays ? verdict_attribute : "__cause__") = stays ? text : own;
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
  throw nb::python_error();
}

struct Together {
  void enter() const { communicator.begin_together(); }

  void exit(nb::handle /*type*/, nb::handle raised, nb::handle /*traceback*/) const {
    const nb::object own = raised.is_none() ? nb::object() : nb::borrow(raised);
    const auto failure = own ? std::optional(message_of(own)) : std::nullopt;
    with_cause(own, [&] { communicator.end_together(failure); });
  }

  Communicator communicator;
};

void tune_once(const Communicator& communicator, const nb::typed<nb::callable, nb::object()>& tune) {
  nb::object own;
  with_cause(own, [&] {
    communicator.tune_once([&] {
      const nb::gil_scoped_acquire gil;
      try {
        tune();
      } catch (const nb::python_error& error) {
        own = nb::borrow(error.value());
        throw Error(message_of(own));
      }
    });
  });
}

Communicator borrowed(const nb::any& comm) {
  int handle = 0;
  if (!nb::hasattr(comm, "py2f") || !nb::try_cast(comm.attr("py2f")(), handle))
    refuse("'comm' must be a communicator of mpi4py, not {}", nb::inst_name(comm).c_str());
  return without_gil([&] { return Communicator::borrow(handle); });
}

template <class T>
nb::object reduced(const Communicator& communicator, nb::handle number, Reduction reduction) {
  T own{};
  if (!nb::try_cast(number, own)) fail("{} does not fit 64 bits", nb::repr(number).c_str());
  return nb::cast(without_gil([&] { return communicator.reduced(own, reduction); }));
}

nb::object all_reduce(const Communicator& communicator, nb::object values, std::string_view name) {
  const Reduction reduction = reduction_named(name);
  if (const nb::object lazy = nb::module_::import_("ricci._lazy").attr("Lazy"); nb::isinstance(values, lazy))
    return lazy(ricci::all_reduce(communicator, nb::cast<Lazy>(values.attr("node")), reduction));
  if (Library::of(values).protocol == Library::Protocol::Scalar) {
    const nb::object number = nb::module_::import_("ricci._libraries").attr("plain_number")(values, "values");
    if (PyComplex_Check(number.ptr())) refuse("an all-reduce takes a complex number only in an array");
    return nb::isinstance<nb::int_>(number) ? reduced<std::int64_t>(communicator, number, reduction)
                                            : reduced<double>(communicator, number, reduction);
  }
  Call call;
  const View view = call.borrow(values, "values", Call::Use::Write);
  call.run([&](const std::optional<Stream>& stream) {
    communicator.all_reduce(view, reduction, stream.value_or(view.device().stream()));
  });
  return values;
}

}  // namespace

Reduction reduction_named(std::string_view name) {
  using enum Reduction;
  for (const auto& [known, reduction] :
       {std::pair{"sum", Sum}, {"product", Product}, {"min", Min}, {"max", Max}})
    if (name == known) return reduction;
  fail("a reduction is sum, product, min or max, not '{}'", name);
}

void define_communicator(nb::module_& module) {
  nb::class_<Together>(module, "Together", "What Communicator.together returns.")
      .def("__enter__", &Together::enter)
      .def("__exit__", &Together::exit, nb::arg().none(), nb::arg().none(), nb::arg().none());
  nb::class_<Communicator>(module, "Communicator",
                           "The ranks of a parallel program. One thread may use it at a time.")
      .def(nb::init<>(), "This process alone, which needs no MPI.")
      .def(
          "__init__",
          [](Communicator* self, const nb::any& comm) { new (self) Communicator(borrowed(comm)); }, "comm"_a,
          "Collective. Works on a copy of mpi4py's communicator, which may be freed afterwards.")
      .def_static(
          "world", [] { return without_gil(Communicator::world); },
          "All that mpirun or srun started, or else this process alone.")
      .def_prop_ro("rank", &Communicator::rank)
      .def_prop_ro("size", &Communicator::size)
      .def_prop_ro("local_rank", &Communicator::local_rank, "Among the ranks of this machine.")
      .def(
          "device",
          [](const Communicator& self, std::string_view target) {
            return without_gil([&] { return self.device(target); });
          },
          "target"_a = "", "Of this target, or else the best. A machine's GPUs are dealt out by local rank.")
      .def(
          "together", [](const Communicator& self) { return Together{self}; },
          "For `with`. If the block raises on any rank, all raise the same Error.")
      .def("tune_once", tune_once, "tune"_a,
           "Calls `tune` on rank 0 alone, and gives the others what it stores in the tuning database.")
      .def(
          "all_reduce",
          [](const Communicator& self, const nb::any& values, std::string_view reduction) {
            return nb::borrow<nb::any>(all_reduce(self, values, reduction));
          },
          "values"_a, "reduction"_a = "sum",
          "Returns the sum, product, min or max over the ranks. An array that is not lazy gets it in place.")
      .def(nb::self == nb::self, nb::sig("def __eq__(self, other: object, /) -> bool"))
      .def("__hash__", [](const Communicator& self) { return std::hash<void*>()(&self.group()); })
      .def("__repr__", [](const Communicator& self) {
        return fmt::format("<ricci.Communicator: rank {} of {}>", self.rank(), self.size());
      });
}

}  // namespace ricci::python
