// Tuning, and what it and explaining report.
#include "python/reports.hpp"

#include <nanobind/stl/filesystem.h>

#include "python/errors.hpp"
#include "ricci/explain.hpp"

namespace ricci::python {
namespace {

using Sizes = nb::typed<nb::dict, std::string, int>;

const char* outcome_of(const TuneReport::Candidate& candidate) {
  using enum TuneReport::Candidate::Outcome;
  switch (candidate.outcome) {
    case Untried: return "untried";
    case Timed: return "timed";
    case Duplicate: return "duplicate";
    case TooLarge: return "too large";
    case Spills: return "spills";
    case Wrong: return "wrong";
    case Failed: return "failed";
  }
  bug("an outcome of no known kind");
}

void define_tuning(nb::module_& module) {
  nb::class_<TuneProgress>(module, "TuneProgress")
      .def_ro("fraction", &TuneProgress::fraction)
      .def_ro("timed", &TuneProgress::timed)
      .def_ro("speedup", &TuneProgress::speedup);

  using Candidate = TuneReport::Candidate;
  using Launch = TuneReport::Launch;
  nb::class_<TuneReport> report(module, "TuneReport", "What a search timed, and what it chose.");
  nb::class_<Candidate>(report, "Candidate")
      .def_ro("recipe", &Candidate::recipe)
      .def_prop_ro("outcome", outcome_of)
      .def_ro("detail", &Candidate::detail)
      .def_ro("seconds", &Candidate::seconds)
      .def_ro("registers", &Candidate::registers)
      .def_ro("spill_bytes", &Candidate::spill_bytes);
  nb::class_<Launch>(report, "Launch")
      .def_ro("name", &Launch::name)
      .def_ro("recipe", &Launch::recipe)
      .def_ro("seconds", &Launch::seconds)
      .def_ro("untuned_seconds", &Launch::untuned_seconds)
      .def_ro("candidates", &Launch::candidates);
  report.def_ro("key", &TuneReport::key)
      .def_prop_ro("sizes",
                   [](const TuneReport& self) {
                     Sizes sizes;
                     for (const auto& [name, value] : self.sizes) sizes[name.c_str()] = value;
                     return sizes;
                   })
      .def_ro("launches", &TuneReport::launches)
      .def_ro("seconds", &TuneReport::seconds)
      .def_ro("untuned_seconds", &TuneReport::untuned_seconds)
      .def_ro("unchecked", &TuneReport::unchecked)
      .def_ro("is_stored", &TuneReport::is_stored)
      .def("__repr__", [](const TuneReport& self) {
        return fmt::format("<ricci.TuneReport: {:.3g} s, untuned {:.3g} s, {}stored>", self.seconds,
                           self.untuned_seconds, self.is_stored ? "" : "not ");
      });

  module.def(
      "export_tuning", [] { return without_gil(export_tuning); },
      "The user's own entries of the tuning database, a line of JSON each.");
  module.def(
      "import_tuning",
      [](const std::filesystem::path& file) {
        require_readable(file);
        return without_gil([&] { return import_tuning(file); });
      },
      "file"_a, "Adds the entries of such a file, and returns how many were new.");
}

void define_explanation(nb::module_& module) {
  nb::class_<Cost>(module, "Cost").def_ro("bytes", &Cost::bytes).def_ro("flops", &Cost::flops);
  nb::class_<Limits>(module, "Limits")
      .def_ro("bytes_per_second", &Limits::bytes_per_second)
      .def_ro("flops_per_second", &Limits::flops_per_second);

  using Resources = Explanation::Resources;
  using Launch = Explanation::Launch;
  nb::class_<Explanation> explanation(module, "Explanation", "Why a kernel is as fast as it is. Print it.");
  nb::class_<Resources>(explanation, "Resources")
      .def_ro("registers", &Resources::registers)
      .def_ro("spill_bytes", &Resources::spill_bytes)
      .def_ro("occupancy", &Resources::occupancy)
      .def_ro("limiter", &Resources::limiter);
  nb::class_<Launch>(explanation, "Launch")
      .def_ro("name", &Launch::name)
      .def_ro("cost", &Launch::cost)
      .def_ro("seconds", &Launch::seconds)
      .def_ro("blocks", &Launch::blocks)
      .def_ro("threads", &Launch::threads)
      .def_ro("local_bytes", &Launch::local_bytes)
      .def_ro("recipe", &Launch::recipe)
      .def_ro("schedule", &Launch::schedule)
      .def_ro("resources", &Launch::resources);
  explanation.def_ro("kernel", &Explanation::kernel)
      .def_ro("target", &Explanation::target)
      .def_ro("device", &Explanation::device)
      .def_prop_ro("sizes",
                   [](const Explanation& self) {
                     Sizes sizes;
                     for (const Explanation::Size& size : self.sizes) sizes[size.name.c_str()] = size.value;
                     return sizes;
                   })
      .def_ro("limits", &Explanation::limits)
      .def_ro("cost", &Explanation::cost)
      .def_ro("seconds", &Explanation::seconds)
      .def_prop_ro("bound_seconds",
                   [](const Explanation& self) {
                     return self.limits ? std::optional(self.cost.seconds(*self.limits)) : std::nullopt;
                   })
      .def_ro("schedule_origin", &Explanation::schedule_origin)
      .def_ro("launches", &Explanation::launches)
      .def_ro("source", &Explanation::source)
      .def_ro("notes", &Explanation::notes)
      .def("text", &Explanation::text)
      .def("html", &Explanation::html, "A whole page, which loads nothing else.")
      .def("__repr__", &Explanation::text);
}

}  // namespace

TuneReport run_tuner(const Call& call, double budget, const Progress& progress, const std::string& note,
                     const std::function<TuneReport(const TuneOptions&)>& tune) {
  return with_progress<TuneProgress>(call, progress, [&](const auto& goes_on) {
    return tune({budget, goes_on, note});
  });
}

void define_reports(nb::module_& module) {
  define_tuning(module);
  define_explanation(module);
}

}  // namespace ricci::python
