// The cells or facets of one integral, in the order in which its kernels take them.
#pragma once

#include "ricci/fem/form.hpp"

namespace ricci::forms {

class Entities {
 public:
  /// They follow the dofs of `guide`, so that vectors are read and written in stretches.
  Entities(const fem::LagrangeMesh& mesh, const fem::Integral& integral, const Array& guide);

  std::int64_t size() const { return std::ssize(cells_) / sides_; }
  int sides() const { return sides_; }

  /// From i32[cells, nodes], i32[size(), sides(), nodes] for cells that are turned as AtPoint describes.
  /// With `is_factorised` the nodes come in the order of their product.
  Array dofs(const fem::LagrangeElement& element, const Array& of_cells, bool is_factorised) const;

 private:
  void sort_by(const Array& guide);
  /// For each node of a turned cell, the cell's own.
  std::vector<int> turned_nodes(const fem::LagrangeElement& element, std::size_t turn) const;

  int sides_ = 1;
  std::vector<std::int32_t> cells_;  ///< [size(), sides()]
  std::vector<std::uint8_t> turns_;  ///< the same, but none for cells: facet * orientations + orientation
};

}  // namespace ricci::forms
