#include "fem/barycentric.hpp"

#include <utility>

#include "ricci/fem/basis.hpp"

namespace ricci::fem {

// It is a weighted mean of the nodes on the simplex's faces.
std::array<double, 4> recursive_node(const Powers& index, std::array<bool, 4> among) {
  int degree = 0;
  for (int corner = 0; corner < 4; ++corner) degree += among[corner] ? index[corner] : 0;
  std::array<double, 4> node{};
  for (int corner = 0; corner < 4; ++corner)
    if (among[corner] && index[corner] == degree) return node[corner] = 1, node;
  const std::vector<double> line = Basis::gauss_lobatto(degree + 1).points;
  double total = 0;
  for (int corner = 0; corner < 4; ++corner) {
    if (!std::exchange(among[corner], false)) continue;
    const double weight = 1 + line[degree - index[corner]];
    const std::array<double, 4> on_face = recursive_node(index, among);
    for (int other = 0; other < 4; ++other) node[other] += weight * on_face[other];
    total += weight;
    among[corner] = true;
  }
  for (double& coordinate : node) coordinate /= total;
  return node;
}

long double monomial(const Powers& powers, const std::array<long double, 4>& at) {
  long double value = 1;
  for (int corner = 0; corner < 4; ++corner)
    for (int k = 0; k < powers[corner]; ++k) value *= at[corner];
  return value;
}

long double slope(Powers powers, const std::array<long double, 4>& at, int corner) {
  const int power = powers[corner]--;
  return power * monomial(powers, at);
}

}  // namespace ricci::fem
