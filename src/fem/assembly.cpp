#include "fem/assembly.hpp"

#include <algorithm>

#include "fem/class_kernels.hpp"
#include "fem/numbering.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

bool is_zero(const Coefficient& coefficient) {
  const auto* number = std::get_if<double>(&coefficient);
  return number != nullptr && *number == 0;
}

int components_of(const Form& form) {
  constexpr int most = 16;
  if (form.components < 1 || form.components > most)
    fail("a form has 1 to {} components, not {}", most, form.components);
  return form.components;
}

Basis rule_of(const Space& space, int gauss_points) {
  if (gauss_points == 0) return Basis::gauss_lobatto(space.order() + 1);
  if (gauss_points <= space.order() || gauss_points > max_order + 1)
    fail("order {} needs {} to {} Gauss points, or 0 for its own nodes, not {}", space.order(),
         space.order() + 1, max_order + 1, gauss_points);
  return Basis::gauss(gauss_points);
}

Matrix product(const Matrix& a, const Matrix& b) {
  Matrix c{a.rows, b.columns, std::vector<double>(static_cast<std::size_t>(a.rows) * b.columns)};
  for (int i = 0; i < a.rows; ++i)
    for (int j = 0; j < b.columns; ++j)
      for (int l = 0; l < a.columns; ++l) c(i, j) += a(i, l) * b(l, j);
  return c;
}

}  // namespace

Assembly::Assembly(Space its_space, Device its_device, const Form& form)
    : space(std::move(its_space)),
      device(its_device),
      components(components_of(form)),
      atomics(form.atomics && !device.is_host()),
      has_stiffness(!is_zero(form.h1)),
      has_mass(!is_zero(form.h2)),
      geometry_(space.mesh(), space.order(), rule_of(space, form.gauss_points)),
      to_points_(geometry_.basis.interpolation_to(geometry_.quadrature.points)),
      to_depth_(geometry_.dimension == 2 ? Matrix{1, 1, {1}} : to_points_),
      h1_(at_points("h1", form.h1)),
      h2_(at_points("h2", form.h2)) {
  const Numbering& numbering = space.numbering();
  const Kernel apply = module_.kernel("apply").bind({{"collocated", form.gauss_points == 0 ? 1 : 0},
                                                     {"atomics", atomics ? 1 : 0},
                                                     {"B", to_points_.view()},
                                                     {"depth_B", to_depth_.view()},
                                                     {"D", geometry_.quadrature.derivative.view()},
                                                     {"depth_D", geometry_.depth.derivative.view()}});

  for (const Numbering::Group& group : numbering.groups) {
    const ElementKind kind = kind_on(device, group.kind);
    const Array data = geometry_.data(kind, group.elements);
    const Shape each = padded(data).shape();
    const Kernel kernel =
        with_quadrature(apply, kind)
            .bind(
                {{"columns", group.shape[0]},
                 {"rows", group.shape[1]},
                 {"layers", group.shape[2]},
                 {"data", data.reshape({group.size(), group.members(), each[1], each[2], each[3], each[4]})},
                 {"elements", View(group.elements, {group.size(), group.members()})},
                 {"node", group.nodes}});
    kernels_.push_back({kernel.bind({{"iterates", 0}}), kernel.bind({{"iterates", 1}})});
  }
  // The place after the last stays 0.
  surfaces = Array::zeros(device, Type::F64, {components, (atomics ? 0 : numbering.surface_places) + 1});
  finish_ = atomics
                ? module_.kernel("clear")
                : module_.kernel("add_surfaces")
                      .bind({{"starts", View(numbering.copies.starts)}, {"copies", numbering.copies.places}});
}

View Assembly::at_points(std::string_view name, const Coefficient& coefficient) {
  const int q = geometry_.quadrature.size();
  const Shape shape{geometry_.size(), geometry_.depth.size(), q, q};
  const auto* field = std::get_if<View>(&coefficient);
  // The compiler specialises on zero strides, so a uniform coefficient costs no memory traffic.
  if (field == nullptr)
    return numbers_.emplace_back(Array::full(device, Type::F64, {}, std::get<double>(coefficient)))
        .broadcast(shape);
  if (field->type() != Type::F64 || field->shape() != shape)
    fail("{} is {}{}, but the points of quadrature need f64{}", name, name_of(field->type()),
         to_string(field->shape()), to_string(shape));
  return *field;
}

Kernel Assembly::with_quadrature(const Kernel& kernel, ElementKind kind) const {
  return kernel.bind({{"kind", static_cast<int>(kind)},
                      {"terms", (has_stiffness ? 1 : 0) + (has_mass || !has_stiffness ? 2 : 0)},
                      {"x", View(geometry_.quadrature.points)},
                      {"weights", View(geometry_.quadrature.weights)},
                      {"depth_weights", View(geometry_.depth.weights)}});
}

View Assembly::checked(std::string_view name, const View& vector) const {
  if (vector.type() != Type::F64 || vector.shape() != shape())
    fail("{} is {}{}, but a vector of this operator is f64{}", name, name_of(vector.type()),
         to_string(vector.shape()), to_string(shape()));
  if (vector.device() != device && (vector.has_device() || !device.is_host()))
    fail("{} is on {}, but the operator is on {}", name, vector.device().target(), device.target());
  return components == 1 ? vector.broadcast({1, space.size()}) : vector;
}

void Assembly::for_each_call(const View& u, const View& w, const std::optional<Direction>& direction,
                             const std::function<void(const Kernel&, Arguments)>& visit) const {
  const Numbering& numbering = space.numbering();
  std::int64_t first_patch = 0;
  for (auto kernels = kernels_.begin(); const Numbering::Group& group : numbering.groups) {
    const auto by_patch = [&](const View& vector, std::int64_t first, std::int64_t each) {
      const std::int64_t step = vector.strides()[1];
      return View(vector.data<double>() + (each > 0 ? first * step : 0), {components, group.size(), each},
                  {vector.strides()[0], each * step, step})
          .on(device);
    };
    visit(direction ? kernels->iterating : kernels->plain,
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

void Assembly::apply_elements(const View& u, const View& w, const std::optional<Direction>& direction,
                              const Stream& stream) const {
  if (atomics) finish_({{"w", w.slice(1, 0, space.numbering().surface_nodes)}}, stream);
  for_each_call(u, w, direction,
                [&](const Kernel& kernel, Arguments arguments) { kernel(arguments, stream); });
}

Assembly Assembly::with_recipe(std::string_view recipe) const {
  Assembly other = *this;
  for (Kernels& kernels : other.kernels_)
    for (Kernel* kernel : {&kernels.plain, &kernels.iterating}) *kernel = kernel->with_recipe(recipe);
  return other;
}

std::vector<TuneReport> Assembly::tune(const TuneOptions& options) const {
  const Array u = Array::full(device, Type::F64, {components, space.size()}, 1), w(device, u),
              previous(device, u), energies = make_energies();
  std::vector<TuneReport> reports;
  for (const auto& wanted : {std::optional<Direction>(), std::optional(Direction{zero_, previous, energies})})
    for_each_call(u, w, wanted, [&](const Kernel& kernel, Arguments arguments) {
      reports.push_back(kernel.tune(arguments, device, options));
    });
  return reports;
}

void Assembly::apply(const View& u, const View& w, const Stream& stream) const {
  apply_elements(u, w, std::nullopt, stream);
  if (!atomics)
    finish_({{"surfaces", surfaces}, {"w", w.slice(1, 0, space.numbering().surface_nodes)}}, stream);
}

Array Assembly::diagonal() const {
  const Kernel diagonals =
      module_.kernel("diagonals")
          .bind({{"values", to_points_.view()},
                 {"slopes", product(geometry_.quadrature.derivative, to_points_).view()},
                 {"depth_values", to_depth_.view()},
                 {"depth_slopes", product(geometry_.depth.derivative, to_depth_).view()}});
  const Array field(device, Type::F64, space.field_shape());
  Array vector(device, Type::F64, {space.size()});
  for (const ElementKind kind : element_kinds) {
    const std::vector<std::int32_t> members = elements_on(device, geometry_, kind);
    if (members.empty()) continue;
    const Array data = geometry_.data(kind, members).to(device), elements(device, View(members));
    with_quadrature(diagonals, kind)(
        {{"data", padded(data)}, {"elements", elements}, {"h1", h1_}, {"h2", h2_}, {"field", field}});
  }
  GatherScatter(space, device).assemble(field, vector);
  return vector;
}

// From measurements on Hopper and Zen 5. Patches pay where the surfaces are much of the work.
PatchShape patch_for(const Mesh& mesh, int order, Device device, const Form& form) {
  constexpr std::int64_t fewest_elements =
      4096;  // or a launch for those left over costs more than patches save
  constexpr PatchShape alone{1, 1, 1}, cube{2, 2, 2};
  if (mesh.size() < fewest_elements || order > (device.is_host() ? 7 : 5)) return alone;
  if (mesh.dimension == 2) return order <= 3 ? PatchShape{4, 4, 1} : alone;
  if (order == 1) return {4, 4, 2};
  if (device.is_host()) return cube;
  // A thread has a line of each element of a stack, for which only the mass leaves it the registers.
  if (is_zero(form.h1) && order > 2 && form.components == 1) return {1, 1, order == 3 ? 3 : 2};
  return !form.atomics && order + (form.gauss_points == 0 ? 0 : 1) <= 3 ? cube : alone;
}

Array quadrature_coordinates(const Space& space, int gauss_points) {
  const Array nodes = node_coordinates(space.mesh(), space.order());
  const Matrix along = Basis::gauss_lobatto(space.order() + 1)
                           .interpolation_to(rule_of(space, gauss_points).points),
               depth = space.mesh().dimension == 2 ? Matrix{1, 1, {1}} : along;
  return standard("assembled")
      .kernel("interpolate")({{"B", along.view()}, {"depth_B", depth.view()}, {"field", nodes}});
}

}  // namespace ricci::fem
