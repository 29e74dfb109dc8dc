// An exact solution for any mesh: the sum of two oblique plane waves that have its periods.
#include <fmt/ranges.h>

#include <functional>
#include <numbers>

#include "fem/collective.hpp"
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
  const auto add = [&](std::int32_t element, int facet, const auto& partner) {
    const auto joint = [&](int k) {
      return Joint{mesh.elements[element].corners[facet_corners[facet][k]], partner(k)};
    };
    for (int k = 0; k < (mesh.dimension == 2 ? 2 : 4); ++k) {
      if (length(joint(k).shift() - joint(0).shift()) > slack * length(joint(0).shift()))
        refuse("periodic boundaries differ by a rotation, or by anything but a translation");
      joints.push_back(joint(k));
    }
  };
  for (const ZoneFacet& zone : mesh.zones)
    if (zone.kind == ZoneFacet::Kind::Periodic)
      add(zone.element, zone.facet,
          [&](int k) { return mesh.elements[zone.partner_element].corners[zone.partner_corners[k]]; });
  if (mesh.part)
    for (const PeriodicJoint& joint : mesh.part->joints)
      add(joint.element, joint.facet, [&](int k) { return joint.corners[k]; });
  return joints;
}

/// The longest side of the box around the mesh.
double extent_of(const Mesh& mesh) {
  Box box;
  for (const Hexahedron& element : mesh.elements)
    for (const Point& corner : element.corners) box.add(corner);
  communicator_of(mesh).all_reduce(View(box.low), Reduction::Min);
  communicator_of(mesh).all_reduce(View(box.high), Reduction::Max);
  const Point sides = box.high - box.low;
  return std::ranges::max(std::span(sides).first(mesh.dimension));
}

/// Three independent steps, after each of which the solution repeats: the mesh's shortest periods, and then
/// steps of its extent at right angles to those.
std::vector<Point> periods_of(const Communicator& ranks, const std::vector<Joint>& joints, double extent) {
  std::vector<Point> periods, directions;
  const auto new_direction = [&](const Point& step, double least_sine) {
    Point rest = step;
    for (const Point& direction : directions) rest = rest - dot(rest, direction) * direction;
    const bool is_new = directions.size() < 3 && length(rest) > least_sine * length(step);
    return is_new ? std::optional((1 / length(rest)) * rest) : std::nullopt;
  };
  // The choice depends on no order of elements or ranks.
  const auto shortest = [](std::vector<Point> steps) {
    const auto least = std::ranges::min_element(
        steps, {}, [](const Point& step) { return std::pair(dot(step, step), -1 * step); });
    return steps.empty() ? steps : std::vector{*least};
  };
  for (int round = 0; round < 3; ++round) {
    std::vector<Point> shifts;
    for (const Joint& joint : joints)
      if (new_direction(joint.shift(), 0.01)) shifts.push_back(joint.shift());
    for (const Point& period : shortest(all_gather(ranks, shortest(std::move(shifts)))))
      directions.push_back(new_direction(periods.emplace_back(period), 0).value());
  }
  for (const Point& axis : {Point{1, 0, 0}, Point{0, 1, 0}, Point{0, 0, 1}})
    if (const auto direction = new_direction(axis, 0.5))
      periods.push_back(extent * directions.emplace_back(*direction));
  return periods;
}

std::array<Point, 2> waves_of(const Mesh& mesh, const std::vector<Joint>& joints, double extent) {
  const std::vector<Point> periods = periods_of(communicator_of(mesh), joints, extent);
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
  if (communicator_of(mesh).reduced(mesh.size()) == 0) fail("the mesh has no elements");
  const int components = equation.components = components_of(equation);
  const double extent = extent_of(mesh);
  const std::array<Point, 2> waves = collectively(communicator_of(mesh), [&] {
    const std::vector<Joint> joints = joints_of(mesh);
    const std::array<Point, 2> found = waves_of(mesh, joints, extent);
    require_continuous(equation.h1, joints);
    return found;
  });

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
