#include "bench/dg_operators.hpp"

#include <fmt/core.h>

#include <numeric>
#include <random>

namespace ricci::bench {
namespace {

Array random_matrix(const Shape& shape) {
  Array matrix(Device::host(), Type::F64, shape);
  std::mt19937 engine(matrix.size());
  std::generate_n(matrix.data<double>(), matrix.size(),
                  [&] { return std::uniform_real_distribution<double>(-1, 1)(engine); });
  return matrix;
}

double bytes_of_an_element(const Field& field) {
  const Shape shape = field.shape(1);
  return std::accumulate(
      shape.begin(), shape.end(), double{sizeof(double)},
      [](double bytes, std::int64_t extent) { return bytes * static_cast<double>(extent); });
}

void repeat(Field& field, int count) {
  Shape components{count};
  for (const std::int64_t extent : field.components) components.push_back(extent);
  field.components = components;
  field.separate = true;
}

}  // namespace

DgOperators::DgOperators(Module dg, int degree)
    : module_(std::move(dg)),
      degree_(degree),
      n_((degree + 1) * (degree + 2) * (degree + 3) / 6),
      m_((degree + 1) * (degree + 2) / 2),
      D_(random_matrix({3, n_, n_})),
      L_(random_matrix({n_, 4, m_})),
      M_(random_matrix({n_, n_})) {}

/// The first input is the geometry, which the fields share. `flops` are those of one field.
ElementCase DgOperators::make(const std::string& name, const Argument& matrix, std::vector<Field> inputs,
                              Field output, double flops, std::optional<int> fields) const {
  const int count = fields.value_or(1);
  std::vector<Argument> bound{matrix};
  if (count > 1) {
    bound.emplace_back("b", count);
    repeat(inputs.back(), count);
    repeat(output, count);
  }
  Cost cost{bytes_of_an_element(output), count * flops};
  for (const Field& input : inputs) cost.bytes += bytes_of_an_element(input);
  return {.name = fields ? fmt::format("{}-b{}", name, count) : name,
          .order = degree_,
          .points = std::int64_t{count} * n_,
          .kernel = module_.kernel(count > 1 ? name + "_fields" : name).bind(bound),
          .inputs = std::move(inputs),
          .output = std::move(output),
          .cost = cost};
}

// A sum of k products takes 2k - 1 flops. The metric is three sums of three products at each node.

ElementCase DgOperators::grad(std::optional<int> fields) const {
  return make("grad", {"D", D_}, {{"J", {3, 3}}, {"u", {}, {n_}}}, {"du", {3}, {n_}},
              n_ * (3 * (2 * n_ - 1) + 15), fields);
}

ElementCase DgOperators::div(std::optional<int> fields) const {
  return make("div", {"D", D_}, {{"J", {3, 3}}, {"v", {3}, {n_}}}, {"w", {}, {n_}}, n_ * (15 + 6 * n_ - 1),
              fields);
}

ElementCase DgOperators::lift(std::optional<int> fields) const {
  return make("lift", {"L", L_}, {{"Js", {4}}, {"flux", {4}, {m_}}}, {"w", {}, {n_}},
              4 * m_ + n_ * (8 * m_ - 1), fields);
}

ElementCase DgOperators::div_of_three_arrays() const {
  ElementCase problem = div();
  problem.name = "div_arrays";
  problem.inputs.back().separate = true;
  return problem;
}

ElementCase DgOperators::lift_of_mean() const {
  return make("lift_mean", {"L", L_}, {{"Js", {4}}, {"inner", {4}, {m_}}, {"outer", {4}, {m_}}},
              {"w", {}, {n_}}, lift().cost.flops + 4 * m_);
}

ElementCase DgOperators::mass() const {
  return make("mass", {"M", M_}, {{"jacobian"}, {"u", {}, {n_}}}, {"w", {}, {n_}}, 2 * n_ * n_);
}

std::vector<ElementCase> DgOperators::einsums() const {
  std::vector cases{grad(), div(), lift()};
  cases[0].einsum = {"rij,xre,ej->xei", D_};
  cases[1].einsum = {"rij,xre,xej->ei", D_};
  cases[2].einsum = {"ifj,fe,fej->ei", L_};
  return cases;
}

}  // namespace ricci::bench
