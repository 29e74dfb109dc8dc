// The immutable values behind Python's lazy arrays. NumPy's own conventions are in _lazy.py and _numpy.py.
#include "lazy/node.hpp"
#include "python/call.hpp"
#include "python/errors.hpp"
#include "python/types.hpp"
#include "ricci/collectives.hpp"

namespace ricci::python {
namespace {

using Numbers = std::vector<std::int64_t>;
using Lazies = std::vector<Lazy>;
using Key = nb::typed<nb::tuple, nb::any, nb::ellipsis>;

/// A bound that 64 bits cannot hold is clipped, as Python's own sequences do.
std::optional<std::int64_t> bound_of(nb::handle slice, const char* name) {
  const nb::object bound = slice.attr(name);
  if (bound.is_none()) return std::nullopt;
  const Py_ssize_t number = PyNumber_AsSsize_t(bound.ptr(), nullptr);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return number;
}

Subscript subscript_of(nb::handle item) {
  if (item.is_none()) return new_axis;
  if (item.is(nb::ellipsis())) return ellipsis;
  if (nb::isinstance<Lazy>(item)) return nb::cast<const Lazy&>(item);
  if (nb::isinstance<nb::slice>(item))
    return Slice{bound_of(item, "start"), bound_of(item, "stop"), bound_of(item, "step").value_or(1)};
  std::int64_t index = 0;
  if (!nb::try_cast(item, index)) fail("index {} is out of range", nb::repr(item).c_str());
  return index;
}

Subscripts subscripts_of(const Key& key) {
  Subscripts subscripts;
  for (const nb::handle item : key) subscripts.push_back(subscript_of(item));
  return subscripts;
}

void define_leaves(nb::class_<Lazy>& node) {
  node.def_static("whole", [](std::int64_t number) { return Lazy(number); })
      .def_static("real", [](double number) { return Lazy(number); })
      .def_static("arange", arange)
      .def_static("constant",
                  [](const nb::any& array) {
                    Call call;
                    const View view = call.borrow(array, "array");
                    return call.when_complete([&] { return constant(view); });
                  })
      .def_static("borrowed", [](const nb::any& array) {
        const auto loan = std::make_shared<const Loan>(array, "array");
        return lazy::borrowed(loan->view(), loan);
      });
}

void define_rearrangements(nb::class_<Lazy>& node) {
  node.def("index", [](const Lazy& self, const Key& key) { return self[subscripts_of(key)]; })
      .def("set", [](const Lazy& self, const Key& key,
                     const Lazy& values) { return self.set(subscripts_of(key), values); })
      .def("add", [](const Lazy& self, const Key& key,
                     const Lazy& values) { return self.add(subscripts_of(key), values); })
      .def("reshape", [](const Lazy& self, const Numbers& shape) { return self.reshape(shape); })
      .def("transpose", [](const Lazy& self, const Numbers& axes) { return self.transpose(axes); })
      .def("broadcast_to", [](const Lazy& self, const Numbers& shape) { return self.broadcast_to(shape); })
      .def("roll", roll)
      .def_static("stack", stack)
      .def_static("concatenate", concatenate);
}

void define_arithmetic(nb::class_<Lazy>& node) {
  node.def("astype",
           [](const Lazy& self, const nb::any& type) { return self.astype(type_from(type, "dtype")); })
      .def_static("pointwise", pointwise)
      .def_static("einsum", [](std::string_view subscripts,
                               const Lazies& operands) { return einsum(subscripts, operands); })
      .def("matmul", matmul)
      .def("argmax", argmax)
      .def("argmin", argmin)
      .def("cumsum", cumsum)
      .def("cumprod", cumprod);
  for (const auto& [name, function] : {std::pair("sum", &sum),
                                       {"mean", &mean},
                                       {"amax", &amax},
                                       {"amin", &amin},
                                       {"prod", &prod},
                                       {"any", &any},
                                       {"all", &all}})
    node.def(name, [reduce = function](const Lazy& self, const Numbers& axes) { return reduce(self, axes); });
}

void define_halo(nb::module_& module) {
  nb::class_<LazyHalo>(module, "NodeHalo", "What lies behind LazyHalo.")
      .def("__init__",
           [](LazyHalo* self, const Communicator& communicator, const Numbers& axes,
              const std::vector<std::pair<int, std::int64_t>>& pairs) {
             std::vector<Halo::Ghost> ghosts;
             ghosts.reserve(pairs.size());
             for (const auto& [rank, index] : pairs) ghosts.push_back({rank, index});
             new (self) LazyHalo(communicator, axes, std::move(ghosts));
           })
      .def("ghosts_of", &LazyHalo::ghosts_of)
      .def("extended", &LazyHalo::extended);
}

}  // namespace

void define_lazy(nb::module_& module) {
  nb::class_<Lazy> node(module, "Node", "The value of a Lazy, which is C++'s lazy array.");
  node.def_prop_ro("shape", [](const Lazy& self) { return tuple_of(self.shape()); })
      .def_prop_ro("type", [](const Lazy& self) { return std::string_view(numpy_name(self.type())); })
      .def_prop_ro("is_weak", [](const Lazy& self) { return self.node()->is_weak; });
  define_leaves(node);
  define_rearrangements(node);
  define_arithmetic(node);
  define_halo(module);
}

}  // namespace ricci::python
