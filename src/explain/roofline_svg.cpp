#include <fmt/core.h>

#include <cmath>

#include "explain/facts.hpp"
#include "explain/markup.hpp"

namespace ricci::analysis {
namespace {

constexpr double left = 84, right = 700, top = 14, bottom = 330;

/// A logarithmic axis.
struct Axis {
  double start = 0, end = 0;  ///< on the page
  double low = INFINITY, high = 0;

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  double operator()(double value) const {
    return start + (end - start) * std::log(value / low) / std::log(high / low);
  }

  std::vector<double> ticks() const {
    std::vector<double> values;
    for (int power = static_cast<int>(std::ceil(std::log10(low))); std::pow(10, power) <= high; ++power)
      values.push_back(std::pow(10, power));
    return values;
  }
};

struct Point {
  std::string style, label;
  double intensity = 0;
  double attainable = 0;  ///< flops a second
  std::optional<double> reached;
};

std::vector<Point> points_of(const Explanation& explanation) {
  std::vector<Point> points;
  const auto add = [&](std::string style, std::string label, const Cost& cost,
                       std::optional<double> seconds) {
    if (cost.intensity() <= 0) return;
    points.push_back({std::move(style), std::move(label), cost.intensity(),
                      cost.flops / cost.seconds(*explanation.limits),
                      seconds > 0 ? std::optional(cost.flops / *seconds) : std::nullopt});
  };
  if (std::ranges::count(explanation.launches, false, &Explanation::Launch::runs_once) > 1)
    for (std::size_t number = 1; const Explanation::Launch& launch : explanation.launches) {
      if (!launch.runs_once) add("part", std::to_string(number), launch.cost, launch.seconds);
      ++number;
    }
  add("whole", explanation.kernel, explanation.cost, explanation.seconds);
  return points;
}

std::string grid(const Axis& x, const Axis& y) {
  std::string text =
      fmt::format(R"(<path class="grid" d="M{} {}H{}V{}H{}z"/>)", left, top, right, bottom, left);
  for (const double tick : x.ticks())
    text += fmt::format(
        R"(<path class="grid" d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}" text-anchor="middle">{4:g}</text>)",
        x(tick), top, bottom, bottom + 18, tick);
  for (const double tick : y.ticks())
    text += fmt::format(
        R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4}</text>)",
        left, y(tick), right, left - 8, quantity(tick, "flop/s"));
  return text + fmt::format(R"(<text x="{}" y="{}" text-anchor="middle">Arithmetic intensity, flop/B</text>)"
                            "\n",
                            (left + right) / 2, bottom + 40);
}

std::string roof(const Limits& limits, const Axis& x, const Axis& y) {
  const double ridge = limits.flops_per_second / limits.bytes_per_second;
  const double foot = y(x.low * limits.bytes_per_second), corner = x(ridge),
               peak = y(limits.flops_per_second);
  const std::string outline = fmt::format("M{} {:.1f}L{:.1f} {:.1f}H{}", left, foot, corner, peak, right);
  const double degrees = std::atan2(peak - foot, corner - left) * 180 / M_PI;
  // Both labels stand above the slope, where no point can be.
  return fmt::format(
      R"(<path class="under" d="{0}V{1}H{2}z"/><path class="roof" d="{0}"/><path class="peak" d="M{2} {7:.1f}H{6:.1f}"/>)"
      R"svg(<text class="limit" x="24" y="-8" transform="translate({2} {3:.1f}) rotate({4:.1f})">{5}</text>)svg"
      R"(<text class="limit" x="{2}" y="{7:.1f}" dx="8" dy="-6">{8}</text>)"
      "\n",
      outline, bottom, left, foot, degrees, quantity(limits.bytes_per_second, "B/s"), corner, peak,
      quantity(limits.flops_per_second, "flop/s"));
}

std::string draw(const Point& point, const Axis& x, const Axis& y) {
  const double rate = point.reached.value_or(point.attainable);
  std::string text =
      fmt::format(R"svg(<g class="{}" transform="translate({:.1f} {:.1f})"><title>{}</title>)svg",
                  point.style, x(point.intensity), y(rate), quantity(rate, "flop/s"));
  const double to_roof = y(point.attainable) - y(rate);
  if (point.reached)
    text += fmt::format(R"(<path d="M0 0V{:.1f}"/><circle class="reached" r="5"/>)", to_roof);
  const bool is_whole = point.style == "whole", has_room = x(point.intensity) < right - 170;
  return text +
         fmt::format(
             R"(<circle class="bound" cy="{:.1f}" r="5"/><text x="{}" y="{:.1f}" text-anchor="{}">{}</text></g>)"
             "\n",
             to_roof, is_whole ? (has_room ? 9 : -9) : 0, is_whole ? 18 : std::min(to_roof, 0.0) - 11,
             is_whole ? (has_room ? "start" : "end") : "middle", escaped(point.label));
}

}  // namespace

std::string roofline_svg(const Explanation& explanation) {
  const Limits& limits = *explanation.limits;
  const std::vector<Point> points = points_of(explanation);
  const double ridge = limits.flops_per_second / limits.bytes_per_second;
  Axis x{left, right}, y{bottom, top};
  // The margins leave room for labels.
  for (const double intensity : {ridge / 50, ridge * 6}) x.include(intensity);
  for (const Point& point : points) {
    for (const double intensity : {point.intensity / 5, point.intensity * 2}) x.include(intensity);
    for (const double factor : {0.5, 1.5}) y.include(factor * point.reached.value_or(point.attainable));
  }
  for (const double rate : {x.low * limits.bytes_per_second / 1.5, limits.flops_per_second * 2})
    y.include(rate);

  std::string text =
      fmt::format(R"(<svg class="roofline" role="img" aria-label="The roofline" viewBox="0 0 {} {}">)",
                  right + 20, bottom + 48);
  text += grid(x, y) + roof(limits, x, y);
  for (const Point& point : points) text += draw(point, x, y);
  return text + "</svg>\n";
}

}  // namespace ricci::analysis
