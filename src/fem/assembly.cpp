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

Array rows_of(const Array& array, std::span<const std::int32_t> rows) {
  Shape shape = array.shape();
  shape[0] = std::ssize(rows);
  Array chosen(Device::host(), Type::I32, shape);
  const std::int64_t each = array.strides()[0];
  for (auto* next = chosen.data<std::int32_t>(); const std::int32_t row : rows)
    next = std::copy_n(array.data<const std::int32_t>() + row * each, each, next);
  return chosen;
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

  for (const ElementKind kind : element_kinds) {
    std::vector<std::int32_t> elements = elements_on(device, geometry_, kind), positions;
    if (elements.empty()) continue;
    for (const std::int32_t element : elements) positions.push_back(numbering.position_of[element]);
    std::sort(positions.begin(), positions.end());
    std::ranges::transform(positions, elements.begin(),
                           [&](std::int32_t at) { return numbering.element_at[at]; });
    const Kernel kernel = with_quadrature(apply, kind)
                              .bind({{"data", padded(geometry_.data(kind, elements))},
                                     {"elements", View(elements)},
                                     {"positions", View(positions)},
                                     {"node", rows_of(numbering.nodes, elements)}});
    classes_.push_back({kind, elements, kernel.bind({{"iterates", 0}}), kernel.bind({{"iterates", 1}})});
  }
  // The row after the last element's stays 0.
  surfaces = Array::zeros(device, Type::F64,
                          {components, atomics ? 1 : (space.mesh().size() + 1) * numbering.surface_each()});
  finish_ = atomics ? module_.kernel("clear")
                    : module_.kernel("add_surfaces")
                          .bind({{"starts", View(numbering.starts)}, {"copies", numbering.copies}});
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
  const std::int64_t elements = space.mesh().size();
  const auto by_element = [&](const View& vector, std::int64_t rows, std::int64_t each, std::int64_t step) {
    return View(vector.data(), Type::F64, {components, rows, each}, {vector.strides()[0], each * step, step})
        .on(device);
  };
  const View shared = w.slice(1, 0, numbering.surface_nodes),
             inner = by_element(w.slice(1, numbering.surface_nodes, numbering.size), elements,
                                numbering.inner_each(), w.strides()[1]);

  for (std::int64_t first = 0; const Class& group : classes_) {
    const std::int64_t count = std::ssize(group.elements);
    visit(direction ? group.iterating : group.kernel,
          {{"h1", h1_},
           {"h2", h2_},
           {"u", u},
           {"inner", inner},
           {"surfaces", by_element(surfaces, atomics ? 0 : elements + 1, numbering.surface_each(), 1)},
           {"shared", shared},
           {"beta", direction ? direction->beta : zero_},
           {"previous", direction ? direction->previous : u},
           {"energies", direction ? direction->energies.slice(0, first, first + count)
                                  : View(nullptr, Type::F64, {0, components}).on(device)}});
    first += count;
  }
}

void Assembly::apply_elements(const View& u, const View& w, const std::optional<Direction>& direction,
                              const Stream& stream) const {
  if (atomics) finish_({{"w", w.slice(1, 0, space.numbering().surface_nodes)}}, stream);
  for_each_call(u, w, direction,
                [&](const Kernel& kernel, Arguments arguments) { kernel(arguments, stream); });
}

Assembly Assembly::with_recipe(std::string_view recipe) const {
  Assembly other = *this;
  for (Class& group : other.classes_)
    for (Kernel* kernel : {&group.kernel, &group.iterating}) *kernel = kernel->with_recipe(recipe);
  return other;
}

std::vector<TuneReport> Assembly::tune(const TuneOptions& options) const {
  const Array u = Array::full(device, Type::F64, {components, space.size()}, 1), w(device, u),
              previous(device, u),
              energies = Array::zeros(device, Type::F64, {space.mesh().size(), components});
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
  for (const Class& group : classes_) {
    const Array data = geometry_.data(group.kind, group.elements).to(device),
                elements(device, View(group.elements));
    with_quadrature(diagonals, group.kind)(
        {{"data", padded(data)}, {"elements", elements}, {"h1", h1_}, {"h2", h2_}, {"field", field}});
  }
  GatherScatter(space, device).assemble(field, vector);
  return vector;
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
