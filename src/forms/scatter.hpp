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

  /// Opens the block of a cell, within that of e.
  virtual void open(Writer& out) const;
  /// An entry of that cell's row of `dofs`, which becomes a parameter.
  virtual std::string dof(Writer& out, const std::string& name, const Array& dofs, const Axes& node) const;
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
/// The same in patches of so many consecutive cells, which add what they share on the chip. For cells with
/// one axis of nodes.
std::unique_ptr<Scatter> patch_scatter(const Array& dofs, std::int64_t size, LocalAxes axes, int cells,
                                       Device device);
std::unique_ptr<Scatter> atomic_scatter(const Array& dofs, std::int64_t size, LocalAxes axes);
/// Into one number.
std::unique_ptr<Scatter> total_of(std::int64_t count, LocalAxes axes, Device device);

}  // namespace ricci::forms
