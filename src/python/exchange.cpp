// Halos and transposes.
#include "ricci/exchange.hpp"

#include "python/call.hpp"
#include "python/errors.hpp"
#include "python/types.hpp"

namespace ricci::python {
namespace {

/// A Halo or a Transpose, with what it takes to make a result.
template <class Plan>
struct Planned {
  void start(const nb::any& source, std::string_view name) const {
    Call call(device);
    const View input = borrow(call, source, name, Call::Use::Read);
    call.run([&](const std::optional<Stream>& stream) { plan.start(input, *stream); });
  }

  nb::any finish(const nb::any& result, std::string_view name) const {
    Call call(device);
    const View output = borrow(call, result, name, Call::Use::Write);
    call.run([&](const std::optional<Stream>& stream) { plan.finish(output, *stream); });
    return result;
  }

  View borrow(Call& call, nb::handle array, std::string_view name, Call::Use use) const {
    const View view = call.borrow(array, name, use);
    if (view.device() != device && !(view.device().is_host() && device.is_host()))
      fail("'{}' is on {}, but the plan is for {}", name, view.device().target(), device.target());
    return view;
  }

  Plan plan;
  Device device;
  Type type;
  Shape result_shape;
};

template <class Plan>
nb::class_<Planned<Plan>> define_plan(nb::module_& module, const char* name, const char* doc,
                                      const char* source_name, const char* result_name) {
  using Self = Planned<Plan>;
  return nb::class_<Self>(module, name, doc)
      .def(
          "start", [=](const Self& self, const nb::any& source) { self.start(source, source_name); },
          nb::arg(source_name), "Sends the messages. The array is free again at once.")
      .def(
          "finish", [=](const Self& self, const nb::any& result) { return self.finish(result, result_name); },
          nb::arg(result_name), "Waits for the messages, and fills and returns the array.")
      .def(
          "__call__",
          [=](const Self& self, const nb::any& source, const nb::any& result) {
            Call call(self.device);
            const View input = self.borrow(call, source, source_name, Call::Use::Read);
            const auto both = [&](const View& output, const Stream& stream) {
              self.plan.start(input, stream);
              self.plan.finish(output, stream);
            };
            if (!result.is_none()) self.borrow(call, result, result_name, Call::Use::Write);
            return call.fill(self.device, result, result_name, self.result_shape, both, self.type);
          },
          nb::arg(source_name), nb::arg(result_name) = nb::none(),
          "Both in turn. Returns the result, which is by default a new array.");
}

void define_halo(nb::module_& module) {
  define_plan<Halo>(module, "Halo", "Fetches entries of other ranks' arrays, which are called ghosts.",
                    "values", "ghosts")
      .def(
          "__init__",
          [](Planned<Halo>* self, const Communicator& communicator, std::int64_t size,
             const std::vector<std::pair<int, std::int64_t>>& pairs, const std::optional<Place>& place,
             std::int64_t fields, const nb::any& dtype) {
            const Device device = place ? device_at(*place) : Device::host();
            const Type type = type_from(dtype, "dtype");
            std::vector<Halo::Ghost> ghosts;
            ghosts.reserve(pairs.size());
            for (const auto& [rank, index] : pairs) ghosts.push_back({rank, index});
            const Shape shape = fields == 1 ? Shape{std::ssize(ghosts)} : Shape{fields, std::ssize(ghosts)};
            without_gil([&] {
              new (self)
                  Planned<Halo>{{communicator, device, type, fields, size, ghosts}, device, type, shape};
            });
          },
          "communicator"_a, "size"_a, "ghosts"_a, "device"_a = nb::none(), nb::kw_only(), "fields"_a = 1,
          "dtype"_a = "float64",
          "For arrays [size] or [fields,size]. Each ghost is a rank, and an index there.")
      .def(
          "wanted", [](const Planned<Halo>& self) { return numpy_copy(View(self.plan.wanted())); },
          "The entries of this rank that go out, which may be computed first.");
}

void define_transpose(nb::module_& module) {
  using Self = Planned<Transpose>;
  define_plan<Transpose>(module, "Transpose",
                         "Takes an array that is shared out along one axis to the same along another.",
                         "before", "after")
      .def(
          "__init__",
          [](Self* self, const Communicator& communicator, const std::vector<std::int64_t>& extents,
             int from_axis, int to_axis, const std::optional<Place>& place, const nb::any& dtype) {
            const Device device = place ? device_at(*place) : Device::host();
            const Type type = type_from(dtype, "dtype");
            const Shape shape = shape_of(nb::tuple(nb::cast(extents)));
            without_gil([&] {
              const Transpose plan(communicator, device, type, shape, from_axis, to_axis);
              new (self) Self{plan, device, type, plan.shape_after()};
            });
          },
          "communicator"_a, "shape"_a, "from_axis"_a, "to_axis"_a, "device"_a = nb::none(), nb::kw_only(),
          "dtype"_a = "float64", "`shape` is that of the whole array, which is cut as by share_of.")
      .def_prop_ro("shape_before", [](const Self& self) { return tuple_of(self.plan.shape_before()); })
      .def_prop_ro("shape_after", [](const Self& self) { return tuple_of(self.result_shape); });
  module.def(
      "share_of",
      [](std::int64_t count, int part, int parts) {
        const Stretch share = share_of(count, part, parts);
        return nb::slice(share.first, share.end);
      },
      "count"_a, "part"_a, "parts"_a,
      "One of the nearly equal stretches into which `count` things are cut. The longer ones come first.");
}

}  // namespace

void define_exchange(nb::module_& module) {
  define_halo(module);
  define_transpose(module);
}

}  // namespace ricci::python
