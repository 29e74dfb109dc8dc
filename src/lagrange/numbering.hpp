// Gives the nodes that cells share one number.
#pragma once

#include "lagrange/entities.hpp"

namespace ricci::fem {

/// Fills i32[E,n], and returns the count of dofs. Throws unless the element's nodes match across facets.
std::int64_t number_continuously(const LagrangeMesh::Cells& cells, const LagrangeElement& element,
                                 std::int32_t* dofs);

}  // namespace ricci::fem
