#include "python/jax.hpp"

#include <nanobind/stl/shared_ptr.h>

#include "python/call.hpp"
#include "python/errors.hpp"
#include "python/types.hpp"

namespace ricci::python {
namespace {

nb::object from_jax(const char* function) { return nb::module_::import_("ricci._jax").attr(function); }

}  // namespace

void Route::add(nb::handle array, bool is_operand) {
  const Library& library = Library::of(array);
  has_jax_ |= library.is_jax;
  has_others_ |= !library.is_jax || !is_operand;
  is_traced_ |= library.is_traced;
}

View form_of(nb::handle array, std::string_view name) {
  // A stack takes no null pointers.
  static std::uint64_t nothing = 0;
  return {&nothing, type_of_entries(array, name), shape_of(array.attr("shape"))};
}

bool is_weak_number(nb::handle array) {
  if (!Library::of(array).is_jax) return false;
  const nb::object abstract = array.attr("aval");
  return nb::tuple(abstract.attr("shape")).empty() && nb::cast<bool>(abstract.attr("weak_type"));
}

nb::object jax_array(nb::handle array, std::string_view name) {
  if (Library::of(array).is_jax) return nb::borrow(array);
  Call call;
  const View view = call.borrow(array, name);
  return from_jax("constant")(numpy_of(call.when_complete([&] { return Array(Device::host(), view); })),
                              name);
}

nb::object jax_full(const View& form, nb::handle number, std::string_view name) {
  return from_jax("full")(tuple_of(form.shape()), numpy_name(form.type()), number, name);
}

nb::object stage(std::string_view name, CustomCall::Work work, const nb::list& operands, Views results,
                 const nb::dict& aliases) {
  nb::list forms;
  for (const View& result : results)
    forms.append(nb::make_tuple(tuple_of(result.shape()), numpy_name(result.type())));
  return from_jax("stage")(CustomCall::make(name, std::move(work)), operands, forms, aliases);
}

nb::object jit(std::string_view name, std::function<nb::object(const nb::list&)> trace) {
  return from_jax("jit")(name, nb::cpp_function([trace = std::move(trace)](const nb::list& operands) {
                           return trace(operands);
                         }));
}

}  // namespace ricci::python
