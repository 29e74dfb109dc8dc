// How each shape is a collapsed box, and the functions of one variable whose products are its modes.
#pragma once

#include "ricci/fem/modal_basis.hpp"

namespace ricci::fem {

using ModeIndex = std::array<int, 3>;

/// Whether the cell narrows along axis `narrow` to nothing, as axis `rising` goes to 1.
bool collapses(CellShape shape, int rising, int narrow);
/// How many axes this one collapses.
int collapse_count(CellShape shape, int rising);
/// The ReferenceCell's axis that is the basis's axis.
int reference_axis(CellShape shape, int axis);

/// The collapsed coordinates of one of the basis's points.
Point collapsed_point(const ModalBasis& basis, int point);
/// Entry [a][b] is the derivative of collapsed coordinate b along Cartesian axis a.
std::array<Point, 3> chain_at(CellShape shape, const Point& collapsed);

/// Entry (m, i) is the factor of an axis's function m at z[i]. The functions are numbered as the tables of
/// shapes.ric want them.
Matrix axis_table(CellShape shape, int modes, int axis, std::span<const double> z);

}  // namespace ricci::fem
