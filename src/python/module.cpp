#include "python/binding.hpp"
#include "python/interpreter.hpp"
#include "ricci/version.hpp"

NB_MODULE(_core, module) {
  using namespace ricci::python;
  // Other libraries and daemon threads rightly hold handles until the process ends.
  nb::set_leak_warnings(false);
  module.doc() = "The compiled part of Ricci. Import its names from `ricci` and `ricci.fem`.";
  module.def("version", ricci::version);

  watch_interpreter();
  define_errors(module);
  define_arrays(module);
  define_custom_calls(module);
  define_reports(module);
  define_kernels(module);
  define_einsum(module);
  define_communicator(module);
  define_exchange(module);
  define_fem(module);
  define_solving(module);
  define_lazy(module);
  define_tracing(module);
  define_dg(module);
  define_lagrange(module);
  define_shapes(module);
  define_forms(module);
}
