// An exact solution for any mesh: the sum of two oblique plane waves that have its periods.
#include <fmt/ranges.h>

#include <functional>
#include <numbers>

#include "fem/equation_data.hpp"
#include "fem/point.hpp"
#include "fem/words.hpp"

namespace ricci::fem {
namespace {

constexpr double turn = 2 * std::numbers::pi;
/// Loose enough for coordinates that have passed through single precision.
constexpr double slack = 1e-3;

[[noreturn]] void refuse(const std::string& cause) {
  fail("no solution can be manufactured where {}: give a source or an exact solution of your own", cause);
}

/// The two places of a periodic corner.
struct Joint {
  Point from, to;

  Point shift() const { return to - from; }
};

std::vector<Joint> joints_of(const Mesh& mesh) {
  std::vector<Joint> joints;
  for (const ZoneFacet& zone : mesh.zones) {
    if (zone.kind != ZoneFacet::Kind::Periodic) continue;
    const auto joint = [&](int k) {
      return Joint{mesh.elements[zone.element].corners[facet_corners[zone.facet][k]],
                   mesh.elements[zone.partner_element].corners[zone.partner_corners[k]]};
    };
    for (int k = 0; k < (mesh.dimension == 2 ? 2 : 4); ++k) {
      if (length(joint(k).shift() - joint(0).shift()) > slack * length(joint(0).shift()))
        refuse("periodic boundaries differ by a rotation, or by anything but a translation");
      joints.push_back(joint(k));
    }
  }
  return joints;
}

/// The longest side of the box around the mesh.
double extent_of(const Mesh& mesh) {
  double extent = 0;
  for (int d = 0; d < mesh.dimension; ++d) {
    double low = HUGE_VAL, high = -HUGE_VAL;
    for (const Hexahedron& element : mesh.elements)
      for (const Point& corner : element.corners) {
        low = std::min(low, corner[d]);
        high = std::max(high, corner[d]);
      }
    extent = std::max(extent, high - low);
  }
  return extent;
}

/// Three independent steps, after each of which the solution repeats: the mesh's shortest periods, and then
/// steps of its extent at right angles to those.
std::vector<Point> periods_of(const std::vector<Joint>& joints, double extent) {
  std::vector<Point> shifts, periods, directions;
  for (const Joint& joint : joints) shifts.push_back(joint.shift());
  std::stable_sort(shifts.begin(), shifts.end(),
                   [](const Point& a, const Point& b) { return dot(a, a) < dot(b, b); });
  const auto try_direction = [&](const Point& step, double least_sine) {
    Point rest = step;
    for (const Point& direction : directions) rest = rest - dot(rest, direction) * direction;
    if (directions.size() == 3 || length(rest) <= least_sine * length(step)) return false;
    directions.push_back((1 / length(rest)) * rest);
    return true;
  };
  for (const Point& shift : shifts)
    if (try_direction(shift, 0.01)) periods.push_back(shift);
  for (const Point& axis : {Point{1, 0, 0}, Point{0, 1, 0}, Point{0, 0, 1}})
    if (try_direction(axis, 0.5)) periods.push_back(extent * directions.back());
  return periods;
}

std::array<Point, 2> waves_of(const Mesh& mesh, const std::vector<Joint>& joints, double extent) {
  const std::vector<Point> periods = periods_of(joints, extent);
  const double scale = turn / dot(periods[0], cross(periods[1], periods[2]));
  const Point a = scale * cross(periods[1], periods[2]), b = scale * cross(periods[2], periods[0]),
              c = (mesh.dimension == 2 ? 0 : scale) * cross(periods[0], periods[1]);
  const std::array waves{a + b + c, a - b + c};
  for (const Joint& joint : joints)
    for (const Point& wave : waves)
      if (!(std::abs(std::remainder(dot(wave, joint.shift()), turn)) < slack))
        refuse("a periodic translation is no whole combination of the shortest ones");
  return waves;
}

/// The source holds h1's gradient, and nothing for a jump.
void require_continuous(const Expression& h1, const std::vector<Joint>& joints) {
  if (h1.constant()) return;
  if (mentions(h1.text(),
               {"<", ">", "=", "%", "floor", "ceil", "trunc", "rint", "copysign", "fmod", "i32", "i64"}))
    refuse(h1.name() + " may jump");
  std::vector<double> places;
  for (const Joint& joint : joints)
    for (const Point& place : {joint.from, joint.to}) places.insert(places.end(), place.begin(), place.end());
  const View points = View(places, {2 * std::ssize(joints), 3}).permute({1, 0});
  const std::vector<double> values = h1(Array(Device("reference"), points)).to_vector<double>();
  for (std::size_t k = 0; k < values.size(); k += 2)
    if (std::abs(values[k] - values[k + 1]) > 1e-5 * (values[k] + values[k + 1]))
      refuse(h1.name() + " differs across a periodic boundary");
}

std::string number(double value) { return Expression::text_of(value); }

/// The text of `vector` . (x, y, z), with a prefix before each of those names.
std::string along(const Point& vector, std::string_view prefix = "") {
  std::string text;
  for (int d = 0; d < 3; ++d)
    if (vector[d] != 0)
      text += fmt::format("{}{}*{}{}", vector[d] < 0 ? " - " : " + ", number(std::abs(vector[d])), prefix,
                          "xyz"[d]);
  return text.substr(text.starts_with(" + ") ? 3 : 1);
}

/// The text of f at (x, y, z) + step.
std::string shifted(const Expression& f, const Point& step) {
  std::string text;
  for (const std::string_view word : words_of(f.text()))
    text += word == "x" || word == "y" || word == "z"
                ? fmt::format("({} + {})", word, number(step[word[0] - 'x']))
                : std::string(word);
  return "(" + text + ")";
}

/// The text of `wave` . grad f, by central differences of order 6.
std::string slope(const Expression& f, const Point& wave, double extent) {
  const double step = extent / 2048 / length(wave);
  const auto difference = [&](int steps) {
    return fmt::format("({} - {})", shifted(f, (steps * step) * wave), shifted(f, (-steps * step) * wave));
  };
  return fmt::format("(45*{} - 9*{} + {}) / {}", difference(1), difference(2), difference(3),
                     number(60 * step));
}

}  // namespace

Equation manufactured(const Mesh& mesh, Equation equation) {
  if (mesh.size() == 0) fail("the mesh has no elements");
  const int components = equation.components = components_of(equation);
  const std::vector<Joint> joints = joints_of(mesh);
  const double extent = extent_of(mesh);
  const std::array<Point, 2> waves = waves_of(mesh, joints, extent);
  require_continuous(equation.h1, joints);

  using Term = std::function<std::string(const Point& wave, const std::string& phase)>;
  const auto sum_over_waves = [&](const std::string& name, const Term& term) {
    std::vector<std::string> sums;
    for (int c = 0; c < components; ++c)
      sums.push_back(term(waves[0], fmt::format("{} + {}", along(waves[0]), c + 1)) + " + " +
                     term(waves[1], fmt::format("{} + {}", along(waves[1]), 2 * c + 2)));
    return Expression(components == 1 ? sums[0] : fmt::format("[{}]", fmt::join(sums, ", ")),
                      "the manufactured " + name);
  };
  const std::string &h1 = equation.h1.text(), &h2 = equation.h2.text();
  equation.exact = sum_over_waves(
      "solution", [](const Point& /*wave*/, const std::string& phase) { return "sin(" + phase + ")"; });
  equation.source = sum_over_waves("source", [&](const Point& wave, const std::string& phase) {
    const std::string diffusion =
        fmt::format("(({})*{} + ({}))*sin({})", h1, number(dot(wave, wave)), h2, phase);
    return equation.h1.constant()
               ? diffusion
               : fmt::format("{} - cos({})*{}", diffusion, phase, slope(equation.h1, wave, extent));
  });
  for (Condition& condition : equation.dirichlet) condition.value = equation.exact;
  for (Condition& condition : equation.neumann)
    condition.value = sum_over_waves("flux", [&](const Point& wave, const std::string& phase) {
      return fmt::format("({})*({})*cos({})", h1, along(wave, "n"), phase);
    });
  return equation;
}

}  // namespace ricci::fem
