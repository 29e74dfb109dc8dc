#include "fem/assembly.hpp"

#include <algorithm>

#include "fem/coefficient.hpp"
#include "fem/element_data.hpp"
#include "fem/numbering.hpp"
#include "fem/product_rule.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

int components_of(const Form& form) {
  constexpr int most = 16;
  if (form.components < 1 || form.components > most)
    fail("a form has 1 to {} components, not {}", most, form.components);
  return form.components;
}

Array at_points(std::string_view name, const Coefficient& coefficient, Device device, const Shape& points) {
  Array field = field_of(coefficient, device, points);
  if (field.type() != Type::F64 || field.shape() != points)
    fail("{} is {}{}, but the points of quadrature need f64{}", name, name_of(field.type()),
         to_string(field.shape()), to_string(points));
  return field;
}

}  // namespace

Array padded_with_zeros(Device device, std::int64_t rows, std::int64_t entries, std::int64_t zeros) {
  Array array(device, Type::F64, {rows, entries + zeros});
  Array::zeros(Device::host(), Type::F64, {rows, zeros}).copy_to(array.slice(1, entries, entries + zeros));
  return array;
}

Assembly::Assembly(Space its_space, Device its_device, const Form& form)
    : space(std::move(its_space)),
      device(its_device),
      components(components_of(form)),
      atomics(form.atomics && !device.is_host()),
      has_mass(space.communicator().reduced(!is_zero(form.h2), Reduction::Max)) {
  if (const int most = space.communicator().reduced(components, Reduction::Max); most != components)
    fail("the form has {} components here, but {} on another rank", components, most);
  const Mesh& mesh = space.mesh();
  const Basis rule = rule_along_axis(space.order(), form.gauss_points),
              depth = depth_of(rule, mesh.dimension == 2);
  const Shape points{mesh.size(), depth.size(), rule.size(), rule.size()};
  h1_ = at_points("h1", form.h1, device, points);
  h2_ = at_points("h2", form.h2, device, points);
  const auto [to_points, to_depth] = Interpolation(mesh.dimension, space.order(), rule);
  const Module module = standard("assembled");
  const Kernel apply = module.kernel("apply").bind({{"terms", is_zero(form.h1) ? 2
                                                              : has_mass       ? 3
                                                                               : 1},
                                                    {"collocated", form.gauss_points == 0 ? 1 : 0},
                                                    {"atomics", atomics ? 1 : 0},
                                                    {"B", to_points.view()},
                                                    {"depth_B", to_depth.view()},
                                                    {"D", rule.derivative.view()},
                                                    {"depth_D", depth.derivative.view()},
                                                    {"x", View(rule.points)},
                                                    {"weights", View(rule.weights)},
                                                    {"depth_weights", View(depth.weights)}});
  const Numbering& numbering = space.numbering();
  for (const Numbering::Group& group : numbering.groups) {
    const ElementKind kind = kind_on(device, group.kind);
    // One large array at a time, since binding copies each.
    Array data = element_data(mesh, space.order(), rule, kind, group.elements);
    const Shape each = padded(data).shape();
    Kernel kernel = apply.bind(
        {{"kind", static_cast<int>(kind)},
         {"columns", group.shape[0]},
         {"rows", group.shape[1]},
         {"layers", group.shape[2]},
         {"data", data.reshape({group.size(), group.members(), each[1], each[2], each[3], each[4]})},
         {"elements", View(group.elements, {group.size(), group.members()})}});
    data = {};
    kernel = kernel.bind({{"node", numbering.nodes_of(group)}});
    Kernels& kernels = kernels_.emplace_back();
    for (int task = 0; task < std::ssize(kernels); ++task) kernels[task] = kernel.bind({{"task", task}});
  }
  surfaces = padded_with_zeros(device, components, atomics ? 0 : numbering.surface_places, 1);
  finish_ = atomics
                ? module.kernel("clear")
                : module.kernel("add_surfaces")
                      .bind({{"starts", View(numbering.copies.starts)}, {"copies", numbering.copies.places}});

  if (space.communicator().size() == 1) return;
  std::vector<std::vector<std::int32_t>> places;
  for (const std::int32_t node : numbering.seam.nodes)
    places.push_back(atomics ? std::vector{node}
                             : numbering.copies.places_at(node, numbering.surface_places));
  exchange_.emplace(numbering.seam, device, components, places);
  for (const Numbering::Group& group : numbering.groups)
    if (group.is_at_seam) places_at_seam_ += group.size() * group.surface_each;
}

View Assembly::checked(std::string_view name, const View& vector) const {
  if (vector.type() != Type::F64 || vector.shape() != shape())
    fail("{} is {}{}, but a vector of this operator is f64{}", name, name_of(vector.type()),
         to_string(vector.shape()), to_string(shape()));
  if (vector.device() != device && (vector.has_device() || !device.is_host()))
    fail("{} is on {}, but the operator is on {}", name, vector.device().target(), device.target());
  return components == 1 ? vector.broadcast({1, space.size()}) : vector;
}

void Assembly::for_each_call(const Work& work, const View& u, const View& w, bool at_seam,
                             const std::function<void(const Kernel&, Arguments)>& visit) const {
  const Numbering& numbering = space.numbering();
  const auto* const direction = std::get_if<Direction>(&work);
  std::int64_t first_patch = 0;
  for (auto kernels = kernels_.begin(); const Numbering::Group& group : numbering.groups) {
    const auto by_patch = [&](const View& vector, std::int64_t first, std::int64_t each) {
      const std::int64_t step = vector.strides()[1];
      return View(vector.data<double>() + (each > 0 ? first * step : 0), {w.shape()[0], group.size(), each},
                  {vector.strides()[0], each * step, step})
          .on(device);
    };
    if (group.is_at_seam == at_seam)
      visit((*kernels)[work.index()],
            {{"h1", h1_},
             {"h2", h2_},
             {"u", u},
             {"beta", direction ? direction->beta : zero_},
             {"previous", direction ? direction->previous : u},
             {"inner", by_patch(w, group.first_inner, group.inner_each)},
             {"surfaces", by_patch(surfaces, group.first_surface, atomics ? 0 : group.surface_each)},
             {"shared", w.slice(1, 0, atomics ? numbering.surface_nodes : 0)},
             {"energies", direction ? direction->energies.slice(0, first_patch, first_patch + group.size())
                                    : View(nullptr, Type::F64, {group.size(), 0}).on(device)}});
    first_patch += group.size();
    ++kernels;
  }
}

Array Assembly::make_energies() const {
  std::int64_t patches = 0;
  for (const Numbering::Group& group : space.numbering().groups) patches += group.size();
  return Array::zeros(device, Type::F64, {patches, components});
}

void Assembly::run_elements(const Work& work, const View& u, const View& w, const Stream& stream) const {
  if (atomics) finish_({{"w", w.slice(1, 0, space.numbering().surface_nodes)}}, stream);
  const auto call = [&](const Kernel& kernel, Arguments arguments) { kernel(arguments, stream); };
  const bool exchanges = exchange_ && !std::holds_alternative<Diagonal>(work);
  const View shared = !exchanges ? View()
                      : atomics  ? w.slice(1, 0, space.numbering().surface_nodes)
                                 : surfaces.slice(1, 0, places_at_seam_);
  for_each_call(work, u, w, true, call);
  if (exchanges) exchange_->start(shared, stream);
  for_each_call(work, u, w, false, call);
  if (exchanges) exchange_->finish(shared, Reduction::Sum, stream);
}

void Assembly::run_whole(const Work& work, const View& u, const View& w, const Stream& stream) const {
  run_elements(work, u, w, stream);
  if (!atomics)
    finish_({{"surfaces", surfaces.slice(0, 0, w.shape()[0])},
             {"w", w.slice(1, 0, space.numbering().surface_nodes)}},
            stream);
}

void Assembly::diagonal(const View& vector) const {
  const Shape shape{1, space.size()};
  run_whole(Diagonal{}, zero_.broadcast(shape), vector.reshape(shape), device.stream());
  space.share(vector);
}

Assembly Assembly::with_recipe(std::string_view recipe) const {
  Assembly other = *this;
  for (Kernels& kernels : other.kernels_)
    for (const Work& work : {Work(Apply{}), Work(Direction{})})
      kernels[work.index()] = kernels[work.index()].with_recipe(recipe);
  return other;
}

std::vector<TuneReport> Assembly::tune(const TuneOptions& options) const {
  const Array u = Array::full(device, Type::F64, {components, space.size()}, 1), w(device, u),
              previous(device, u), energies = make_energies();
  std::vector<TuneReport> reports;
  // The kernels at the seam are those of the interior over again, unless there is none.
  const auto& groups = space.numbering().groups;
  space.communicator().tune_once([&] {
    for (const Work& work : {Work(Apply{}), Work(Direction{zero_, previous, energies})})
      for_each_call(work, u, w, !groups.empty() && groups.back().is_at_seam,
                    [&](const Kernel& kernel, Arguments arguments) {
                      reports.push_back(kernel.tune(arguments, device, options));
                    });
  });
  return reports;
}

}  // namespace ricci::fem
