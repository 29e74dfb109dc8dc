#include "bench/table.hpp"

#include <fmt/core.h>

#include <cmath>

namespace ricci::bench {
namespace {

constexpr std::string_view row_format = "{} {:>5} {:>9} {:>12} {:>9} {:>9} {:>15} {:>8}  {}\n";
constexpr std::string_view summary_format = "{} {:>5} {:>24} {:>7} {:>12}  {}\n";

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

double geometric_mean(const std::vector<double>& values) {
  double logarithms = 0;
  for (const double value : values) logarithms += std::log(value);
  return std::exp(logarithms / static_cast<double>(values.size()));
}

}  // namespace

void Table::describe(std::FILE* out, Device device, const Limits& limits) {
  fmt::print(out, "{} ({}, {} threads): {:.1f} GB/s, {:.1f} GFLOP/s\n", device.name(), device.target(),
             device.threads(), limits.bytes_per_second / 1e9, limits.flops_per_second / 1e9);
}

Table::Table(std::FILE* out, Device device, const Limits& limits, int name_width)
    : out_(out), limits_(limits), name_width_(name_width) {
  describe(out, device, limits);
  fmt::print(out, row_format, padded("case"), "order", "elements", "microseconds", "Gpoint/s", "of bound",
             "of stored bound", "error", "note");
}

std::string Table::padded(std::string_view name) const { return fmt::format("{:<{}}", name, name_width_); }

void Table::add(const Record& record) {
  const std::string method = record.method.empty() ? "" : record.method + " ";
  const auto share = [&](const Cost& cost) { return cost.seconds(limits_) / record.seconds; };
  std::string remark = record.recipe ? method + *record.recipe : record.note;
  if (record.published)
    remark = fmt::format("{:.2e} elements/s, {:>4} of published bound  {}",
                         static_cast<double>(record.elements) / record.seconds,
                         percent(record.published->seconds(limits_) / record.seconds), remark);
  fmt::print(out_, row_format, padded(record.name), record.order, record.elements,
             fmt::format("{:.2f}", record.seconds * 1e6),
             fmt::format("{:.3f}", static_cast<double>(record.points) / record.seconds / 1e9),
             percent(share(record.cost)), record.stored_cost ? percent(share(*record.stored_cost)) : "",
             fmt::format("{:.0e}", record.error), remark);
  std::fflush(out_);

  const std::string name = record.name.substr(0, record.name.find('/'));
  const std::string recipe = method + (record.recipe == "" ? "untuned" : record.recipe.value_or(""));
  auto family = std::ranges::find_if(
      families_, [&](const Family& known) { return known.name == name && known.recipe == recipe; });
  if (family == families_.end()) family = families_.insert(family, {name, recipe});
  family->shares.push_back(share(record.cost));
}

void Table::summarise() const {
  const auto has_several = [](const Family& family) { return family.shares.size() > 1; };
  if (std::ranges::none_of(families_, has_several)) return;
  fmt::print(out_, "\n");
  fmt::print(out_, summary_format, padded("family"), "cases", "of bound: geometric mean", "lowest",
             "80% or more", "");
  for (const Family& family : families_)
    if (has_several(family))
      fmt::print(out_, summary_format, padded(family.name), family.shares.size(),
                 percent(geometric_mean(family.shares)), percent(std::ranges::min(family.shares)),
                 std::ranges::count_if(family.shares, [](double share) { return share >= 0.8; }),
                 family.recipe);
}

}  // namespace ricci::bench
