#include "bench/mesh_case.hpp"

#include <fmt/core.h>

#include "bench/operators.hpp"
#include "ricci/fem/fem.hpp"

namespace ricci::bench {
namespace {

constexpr double h1 = 1.5, h2 = 0.5;

void add(Cost& total, Cost each, std::int64_t elements) {
  total.bytes += each.bytes * static_cast<double>(elements);
  total.flops += each.flops * static_cast<double>(elements);
}

/// Fills in the errors of `w`, element by element, since their sizes may differ by orders of magnitude.
void compare_with_stored_form(const fem::Mesh& mesh, const Array& u, const Array& w, Record& record) {
  const Device device = u.device();
  const Array factors(device, fem::stored_factors(fem::node_coordinates(mesh, record.order)).slice(0, 0, 6));
  const Array coefficient = Array::full(device, Type::F64, factors[0].shape(), h1);
  const auto basis = fem::Basis::gauss_lobatto(record.order + 1);
  const Kernel stored = standard("helmholtz").kernel("laplace_stored").bind({{"D", basis.derivative.view()}});
  const std::int64_t nodes = u[0].size();

  double unscaled = 0;
  for (const std::int64_t first : {std::int64_t{0}, u.shape()[0] - mesh.size()}) {
    const Array result =
        stored({{"g", factors}, {"h1", coefficient}, {"u", u.slice(0, first, first + mesh.size())}});
    const auto expected = result.to_vector<double>(),
               found = w.slice(0, first, first + mesh.size()).to_vector<double>();
    for (std::int64_t e = 0; e < mesh.size(); ++e) {
      const double error = relative_error(std::span(found).subspan(e * nodes, nodes),
                                          std::span(expected).subspan(e * nodes, nodes));
      unscaled = worse(unscaled, error);
      record.error = worse(record.error, error / fem::rounding_gain(mesh.elements[e]));
    }
  }
  record.unscaled_error = unscaled;
}

}  // namespace

Record measure_mesh(const timing::Harness& harness, const fem::Mesh& mesh, int order) {
  const int n = order + 1;
  const std::int64_t points = mesh.size() * n * n * n;
  const std::int64_t copies = harness.count_for(points, 2.0 * sizeof(double) * static_cast<double>(points));
  const fem::Geometry geometry(fem::replicate(mesh, copies), order);
  const fem::Helmholtz laplace(geometry, harness.device(), h1);
  const Array u = harness.random(geometry.field_shape()), w = harness.poisoned(geometry.field_shape());

  Record record{"mesh", order, geometry.size(), u.size(), harness.seconds([&] { laplace.apply(u, w); })};
  for (const fem::ElementKind kind : fem::element_kinds)
    add(record.cost, laplace_cost(kind, n), std::ssize(geometry.elements_of(kind)));
  add(record.stored_cost.emplace(), stored_cost(n), geometry.size());
  compare_with_stored_form(mesh, u, w, record);
  record.note = fmt::format("{} x {} elements, {}", copies, mesh.size(),
                            !harness.is_out_of_cache(static_cast<double>(u.bytes() + w.bytes())) ? "in cache"
                            : copies > 1 ? "replicated to be out of cache"
                                         : "out of cache");
  return record;
}

double helmholtz_error(const timing::Harness& harness, const fem::Geometry& geometry) {
  const Array u = harness.random(geometry.field_shape());
  const auto apply_on = [&](Device device) {
    const Array input = u.to(device), w = harness.poisoned(u.shape()).to(device);
    const fem::Helmholtz helmholtz(geometry, device, h1, h2);
    helmholtz.apply(input, w);
    return w.to_vector<double>();
  };
  return relative_error(apply_on(harness.device()), apply_on(Device("reference")));
}

}  // namespace ricci::bench
