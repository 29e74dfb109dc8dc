// How what the cells or facets of one integral give is added up.
#pragma once

#include "forms/points.hpp"

namespace ricci::forms {

/// The axes of what a cell or facet gives: its sides and components, if there are several, and its nodes.
struct LocalAxes {
  Axes sides, components, nodes;

  Axes rows() const { return sides + components; }
};

/// The vector in which a task's result grows, as a parameter. Returns its entry at a dof.
std::string result_entry(Writer& out, const std::string& dof, const Axes& components);

class Scatter {
 public:
  virtual ~Scatter() = default;

  /// Whether it can do without a result that starts at 0.
  virtual bool can_overwrite() const { return false; }
  /// Sends the array `local` on, within the block of e. Launches after the first add to what it has sent.
  virtual void write(Writer& out, const std::string& local, bool is_first, bool overwrites) const = 0;
  /// What must follow the last launch.
  virtual std::optional<Writer> finish(bool /*overwrites*/) const { return std::nullopt; }
};

/// Dofs that one cell alone has go straight to the result. The others are stored side by side, and a second
/// kernel adds each dof's copies in a fixed order.
std::unique_ptr<Scatter> ordered_scatter(const Array& dofs, std::int64_t size, LocalAxes axes, Device device);
std::unique_ptr<Scatter> atomic_scatter(const Array& dofs, LocalAxes axes);
/// Into one number.
std::unique_ptr<Scatter> total_of(std::int64_t count, LocalAxes axes, Device device);

}  // namespace ricci::forms
