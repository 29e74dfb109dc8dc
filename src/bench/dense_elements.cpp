#include "bench/dense_elements.hpp"

#include <algorithm>
#include <cmath>

namespace ricci::bench {
namespace {

using fem::Point;
using Jet = std::array<double, 4>;  ///< derivatives along three axes, and then the value

/// The tensor-product Lagrange functions of a basis at one point of a rule.
class Functions {
 public:
  Functions(const fem::Basis& basis, const fem::Basis& rule)
      : values_(basis.interpolation_to(rule.points)),
        slopes_{values_.rows, values_.columns, std::vector<double>(values_.entries.size())} {
    for (int point = 0; point < rule.size(); ++point)
      for (int function = 0; function < basis.size(); ++function)
        for (int l = 0; l < basis.size(); ++l)
          slopes_(point, function) += values_(point, l) * basis.derivative(l, function);
  }

  std::vector<Jet> at(int r, int s, int t) const {
    std::vector<Jet> jets;
    for (int k = 0; k < values_.columns; ++k)
      for (int j = 0; j < values_.columns; ++j)
        for (int i = 0; i < values_.columns; ++i) {
          const double a = values_(r, i), b = values_(s, j), c = values_(t, k);
          jets.push_back({slopes_(r, i) * b * c, a * slopes_(s, j) * c, a * b * slopes_(t, k), a * b * c});
        }
    return jets;
  }

 private:
  fem::Matrix values_, slopes_;
};

/// Turns reference derivatives into physical ones, and returns the Jacobian.
double to_physical(std::vector<Jet>& jets, const std::vector<Jet>& of_corners,
                   const fem::Hexahedron& element) {
  std::array<Point, 3> tangents{}, cofactors{};
  for (int corner = 1; corner < 8; ++corner)
    for (int a = 0; a < 3; ++a)
      for (int d = 0; d < 3; ++d)
        tangents[a][d] += of_corners[corner][a] * (element.corners[corner][d] - element.corners[0][d]);
  for (int a = 0; a < 3; ++a)
    for (int d = 0; d < 3; ++d) {
      const Point &p = tangents[(a + 1) % 3], &q = tangents[(a + 2) % 3];
      cofactors[a][d] = p[(d + 1) % 3] * q[(d + 2) % 3] - p[(d + 2) % 3] * q[(d + 1) % 3];
    }
  const double jacobian =
      tangents[0][0] * cofactors[0][0] + tangents[0][1] * cofactors[0][1] + tangents[0][2] * cofactors[0][2];
  for (Jet& jet : jets) {
    const Jet reference = jet;
    for (int d = 0; d < 3; ++d)
      jet[d] =
          (cofactors[0][d] * reference[0] + cofactors[1][d] * reference[1] + cofactors[2][d] * reference[2]) /
          jacobian;
  }
  return jacobian;
}

}  // namespace

std::map<std::int32_t, double> dense_action(const fem::Space& space, const View& nodes,
                                            const fem::Basis& rule, bool is_mass, std::span<const double> u,
                                            std::int64_t element) {
  const fem::Mesh& mesh = space.mesh();
  const Functions functions(fem::Basis::gauss_lobatto(space.order() + 1), rule),
      corners(fem::Basis::gauss_lobatto(2), rule);
  const auto nodes_of = [&](std::int64_t e) {
    return std::span(nodes[e].data<const std::int32_t>(), nodes[e].size());
  };
  std::map<std::int32_t, double> action;
  for (const std::int32_t node : nodes_of(element)) action[node] = 0;
  const int q = rule.size(), first = is_mass ? 3 : 0, end = is_mass ? 4 : 3;
  for (std::int64_t e = 0; e < mesh.size(); ++e) {
    const auto& vertices = mesh.elements[e].vertices;
    if (std::ranges::find_first_of(vertices, mesh.elements[element].vertices) == vertices.end()) continue;
    const auto own = nodes_of(e);
    std::vector<double> sums(own.size());
    for (int point = 0; point < q * q * q; ++point) {
      const int r = point % q, s = point / q % q, t = point / (q * q);
      std::vector<Jet> jets = functions.at(r, s, t);
      const double weight = to_physical(jets, corners.at(r, s, t), mesh.elements[e]) * rule.weights[r] *
                            rule.weights[s] * rule.weights[t];
      for (int part = first; part < end; ++part) {
        double value = 0;
        for (std::size_t a = 0; a < own.size(); ++a) value += jets[a][part] * u[own[a]];
        for (std::size_t a = 0; a < own.size(); ++a) sums[a] += weight * jets[a][part] * value;
      }
    }
    for (std::size_t a = 0; a < own.size(); ++a)
      if (action.contains(own[a])) action[own[a]] += sums[a];
  }
  return action;
}

}  // namespace ricci::bench
