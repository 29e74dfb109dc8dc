#include "frontend/butterflies.hpp"

#include <cmath>
#include <numbers>

namespace ricci::frontend {
namespace {

/// exp(2 pi i turns / n). Its zeros and ones are exact, so that they cost nothing.
Complex root_of_unity(i64 turns, i64 n, Expr like) {
  const long double angle =
      2 * std::numbers::pi_v<long double> * static_cast<long double>(turns % n) / static_cast<long double>(n);
  const auto number = [&](long double value) {
    return std::abs(value) < 1e-9L ? like->graph->absorbing_zero(like->type)
                                   : like->graph->number(static_cast<double>(value), like->type);
  };
  return {number(std::cos(angle)), number(std::sin(angle))};
}

/// Numbers j and n - j share their products, and so do results k and n - k.
std::vector<Complex> of_odd_length(const std::vector<Complex>& x, int sign) {
  const i64 n = std::ssize(x);
  const Expr zero = x[0].real->graph->absorbing_zero(x[0].real->type);
  std::vector<Complex> y(n);
  for (i64 k = 0; 2 * k < n; ++k) {
    Complex even = x[0], odd{zero, zero};
    for (i64 j = 1; 2 * j < n; ++j) {
      const Complex root = root_of_unity(sign * j * k, n, zero);
      even = even + (x[j] + x[n - j]) * Complex{root.real, zero};
      odd = odd + (x[j] - x[n - j]) * Complex{zero, root.imag};
    }
    y[k] = even + odd;
    y[(n - k) % n] = even - odd;
  }
  return y;
}

}  // namespace

i64 least_factor(i64 number) {
  for (i64 factor = 2; factor * factor <= number; ++factor)
    if (number % factor == 0) return factor;
  return number;
}

std::vector<Complex> butterflies(const std::vector<Complex>& numbers, int sign) {
  const i64 n = std::ssize(numbers), radix = n > 4 && n % 4 == 0 ? 4 : least_factor(n), rest = n / radix;
  if (n == 2) return {numbers[0] + numbers[1], numbers[0] - numbers[1]};
  if (rest == 1) return of_odd_length(numbers, sign);

  std::vector<std::vector<Complex>> rows(radix);
  for (i64 m = 0; m < rest; ++m) {
    std::vector<Complex> column;
    for (i64 j = 0; j < radix; ++j) column.push_back(numbers[j * rest + m]);
    for (i64 k = 0; const Complex number : butterflies(column, sign)) {
      rows[k].push_back(number * root_of_unity(sign * k * m, n, number.real));
      ++k;
    }
  }
  std::vector<Complex> results(n);
  for (i64 k = 0; k < radix; ++k)
    for (i64 high = 0; const Complex number : butterflies(rows[k], sign))
      results[k + radix * high++] = number;
  return results;
}

}  // namespace ricci::frontend
