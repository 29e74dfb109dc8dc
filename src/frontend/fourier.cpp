#include "frontend/fourier.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "frontend/butterflies.hpp"
#include "frontend/limits.hpp"
#include "frontend/types.hpp"
#include "graph/rewrite.hpp"

namespace ricci::frontend {
namespace {

// A lane holds so many numbers in its registers.
constexpr i64 largest_radix = 16, largest_prime = 31;

/// The entry of a line at a place that is in range wherever the guard holds.
using Line = std::function<Complex(Expr place, Expr guard)>;

/// As few and as equal as can be, the least first. There are none if a prime factor is too large.
std::vector<i64> radices_of(i64 n) {
  std::vector<i64> radices;
  while (n > 1) {
    const double stages = std::ceil(std::log2(n) / std::log2(largest_radix)), ideal = std::pow(n, 1 / stages);
    i64 radix = least_factor(n);
    if (radix > largest_prime) return {};
    for (i64 larger = radix + 1; larger <= largest_radix && static_cast<double>(radix) + 1e-6 < ideal;
         ++larger)
      if (n % larger == 0) radix = larger;
    radices.push_back(radix);
    n /= radix;
  }
  std::ranges::sort(radices);
  return radices;
}

/// Makes the stages of the transforms of many lines, one for each point of some variables.
class Transformer {
 public:
  Transformer(Graph& graph, Type type, Exprs lines) : graph_(graph), type_(type), lines_(std::move(lines)) {}

  Line operator()(const Line& line, i64 n, int sign) const {
    if (n == 1) return line;
    const std::vector<i64> radices = radices_of(n);
    return radices.empty() ? by_convolution(line, n, sign) : in_stages(line, radices, sign);
  }

  Complex zero() const { return {graph_.absorbing_zero(type_), graph_.absorbing_zero(type_)}; }

 private:
  /// exp(2 pi i sign turns / n), from a table over the variables of `turns`.
  Complex root_of_unity(Expr turns, i64 n, int sign) const {
    const Expr nearest = mod(turns + n / 2, graph_.integer(n)) - n / 2;
    const Expr angle = cast(nearest, Type::F64) *
                       graph_.number(sign * 2 * std::numbers::pi / static_cast<double>(n), Type::F64);
    return stored({cast(make(Op::Cos, angle), type_), cast(make(Op::Sin, angle), type_)}, turns->variables,
                  "twiddle");
  }

  static Complex stored(Complex number, const Exprs& variables, std::string_view name) {
    return number.mapped([&](Expr part) { return read(store({{}, part}, variables, name), variables); });
  }

  static Complex at(Complex number, const Exprs& variables, const Exprs& values, Expr guard = {}) {
    graph::Substitution substitution(variables, values, guard);
    return number.mapped(std::ref(substitution));
  }

  /// Cooley and Tukey's method. The line has an axis for each radix, and each stage transforms one in place.
  Line in_stages(const Line& line, const std::vector<i64>& radices, int sign) const {
    Exprs extents;
    for (const i64 radix : radices) extents.push_back(graph_.integer(radix));
    const Exprs digits = indices_over(graph_, extents);
    Complex entry = line(flatten(graph_, digits, extents), {});
    for (auto digit = digits.begin(); digit != digits.end(); ++digit) {
      const i64 radix = (*digit)->extent->value.bits;
      std::vector<Complex> numbers;
      for (i64 j = 0; j < radix; ++j)
        numbers.push_back(with_absorbing_zeros(at(entry, {*digit}, {graph_.integer(j)})));
      numbers = butterflies(numbers, sign);
      if (const Exprs later(digit + 1, digits.end()); !later.empty()) {
        const Exprs rest = extents_of(later);
        const Complex twiddle = root_of_unity(*digit * flatten(graph_, later, rest),
                                              radix * volume(graph_, rest)->value.bits, sign);
        for (i64 k = 1; k < radix; ++k) numbers[k] = numbers[k] * at(twiddle, {*digit}, {graph_.integer(k)});
      }
      Exprs reals, imags;
      for (const auto [real, imag] : numbers) reals.push_back(real), imags.push_back(imag);
      const Expr k = graph_.index(graph_.with_reach((*digit)->extent, graph::Reach::Lane));
      Exprs axes = joined(lines_, digits);
      std::ranges::replace(axes, *digit, k);
      entry = at(stored({choose(k, reals), choose(k, imags)}, axes, "fft"), {k}, {*digit});
    }
    return [=](Expr place, Expr guard) {
      const Exprs reversed(digits.rbegin(), digits.rend());
      return at(entry, reversed, unflatten(place, extents_of(reversed)), guard);
    };
  }

  /// Padding then takes no arithmetic.
  static Complex with_absorbing_zeros(Complex number) {
    return number.mapped([](Expr part) {
      return part->op == Op::Literal && part->value.real() == 0 ? part->graph->absorbing_zero(part->type)
                                                                : part;
    });
  }

  /// Bluestein's method, for a length with a large prime factor.
  Line by_convolution(const Line& line, i64 n, int sign) const {
    const auto padded = static_cast<i64>(std::bit_ceil<std::uint64_t>(2 * n - 1));
    const Expr j = graph_.index(graph_.integer(n));
    const Complex chirps = root_of_unity(j * j, 2 * n, sign);
    const auto chirp = [=](Expr place, Expr guard) { return at(chirps, {j}, {place}, guard); };
    const auto padding = [&](const Line& short_line, bool is_even) -> Line {
      return [&, short_line, is_even](Expr place, Expr /*guard*/) {
        if (is_even) place = make(Op::Min, place, graph_.integer(padded) - place);
        const Expr inside = less(place, j->extent);
        return short_line(place, inside).mapped([&](Expr part) { return select(inside, part, zero().real); });
      };
    };
    const Line data = (*this)(
        padding([&](Expr k, Expr guard) { return line(k, guard) * chirp(k, guard); }, false), padded, -1);
    const Line filter = Transformer(graph_, type_, {})(
        padding([&](Expr k, Expr guard) { return conjugate(chirp(k, guard)); }, true), padded, -1);
    const Line convolved =
        (*this)([&](Expr k, Expr guard) { return data(k, guard) * filter(k, guard); }, padded, 1);
    const Complex scale{graph_.number(1 / static_cast<double>(padded), type_), zero().imag};
    return [=](Expr k, Expr guard) { return convolved(k, guard) * (chirp(k, guard) * scale); };
  }

  Graph& graph_;
  Type type_;
  Exprs lines_;
};

i64 length_of(std::string_view name, const std::vector<Value>& arguments, const Span& where) {
  const std::size_t wanted = name == "irfft" ? 2 : 1;
  if (arguments.size() != wanted)
    fail_at(where, "'{}' takes an array{}", name, wanted == 2 ? " and the length of its result" : " alone");
  if (arguments[0].shape.empty()) fail_at(where, "'{}' takes an array, and acts along its last axis", name);
  const Expr extent = arguments[0].shape.back();
  const std::optional<i64> length = constant(wanted == 2 ? arguments[1].body : extent);
  if (!length || !constant(extent) || (wanted == 2 && !arguments[1].shape.empty()))
    fail_at(where, "the length of '{}' must be a whole number that is known at compile time; name it in <>",
            name);
  if (*length < 1 || *length > max_fourier_length)
    fail_at(where, "the length of '{}' must be from 1 to {}, not {}", name, max_fourier_length, *length);
  if (wanted == 2 && constant(extent) != *length / 2 + 1)
    fail_at(where, "'irfft' of length {} takes {} coefficients, not {}", *length, *length / 2 + 1,
            *constant(extent));
  if (name == "rfft" && arguments[0].imaginary) fail_at(where, "'rfft' takes real numbers; use 'fft'");
  return *length;
}

/// The indices in scope on which an array depends.
Exprs indices_in(const Value& array, std::string_view name, const Span& where) {
  Exprs indices = joined(array.body->variables, array.part(Part::Imaginary).body->variables);
  std::erase_if(indices, [](Expr variable) { return variable->op == Op::Axis; });
  std::ranges::sort(indices);
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
  if (!std::ranges::all_of(indices, [](Expr variable) { return static_cast<bool>(variable->extent); }))
    fail_at(where, "the array of '{}' may not change within a 'while', nor within a sum of varying length",
            name);
  return indices;
}

}  // namespace

Value fourier_transform(std::string_view name, const std::vector<Value>& arguments, const Span& where) {
  const i64 n = length_of(name, arguments, where);
  const Value array = as_real(arguments[0]);
  Graph& graph = array.graph();
  const Exprs shape(array.shape.begin(), array.shape.end() - 1), leading = indices_over(graph, shape);
  const Transformer transform(graph, array.body->type, joined(indices_in(array, name, where), leading));
  const Line given = [&](Expr place, Expr guard) {
    return Complex::of(slice(array, joined(leading, {place}), guard));
  };
  const Line mirrored = [&](Expr place, Expr guard) {
    const Expr is_given = less_equal(place, graph.integer(n / 2));
    const Complex entry = given(select(is_given, place, graph.integer(n) - place), guard);
    return Complex{entry.real, select(is_given, entry.imag, make(Op::Neg, entry.imag))};
  };
  const bool is_inverse = name.starts_with('i');
  const Line line = transform(name == "irfft" ? mirrored : given, n, is_inverse ? 1 : -1);

  Value result{joined(shape, {graph.integer(name == "rfft" ? n / 2 + 1 : n)})};
  const Exprs axes = graph.axes(result.shape);
  const Expr scale = graph.number(is_inverse ? 1 / static_cast<double>(n) : 1, array.body->type);
  const Complex entry = line(axes.back(), {}).mapped([&](Expr part) {
    return substitute(part, leading, {axes.begin(), axes.end() - 1}) * scale;
  });
  result.body = entry.real;
  if (name != "irfft") result.imaginary = entry.imag;
  return result;
}

}  // namespace ricci::frontend
