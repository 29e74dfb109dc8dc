// How what the cells or facets of one integral give is added up.
#pragma once

#include "forms/points.hpp"

namespace ricci::forms {

/// The axes of what a cell or facet gives: its sides and components, if there are several, and its nodes.
struct LocalAxes {
  Axes sides, components, nodes;

  Axes rows() const { return sides + components; }
};

class Scatter {
 public:
  virtual ~Scatter() = default;

  /// Where it overwrites the result, so many of the first dofs must start at 0.
  virtual std::int64_t dofs_to_clear() const = 0;
  /// Sends the array `local` on, within the block of e. Launches after the first add to what it has sent.
  virtual void write(Writer& out, const std::string& local, bool is_first, bool overwrites) const = 0;
  /// What must follow the last launch.
  virtual std::optional<Writer> finish(bool /*overwrites*/) const { return std::nullopt; }
};

/// Dofs that one cell alone has go straight to the result. The others are stored side by side, and a second
/// kernel adds each dof's copies in a fixed order.
std::unique_ptr<Scatter> ordered_scatter(const Array& dofs, std::int64_t size, LocalAxes axes, Device device);
std::unique_ptr<Scatter> atomic_scatter(const Array& dofs, std::int64_t size, LocalAxes axes);
/// Into one number.
std::unique_ptr<Scatter> total_of(std::int64_t count, LocalAxes axes, Device device);

}  // namespace ricci::forms
