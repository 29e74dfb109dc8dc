#pragma once

#include <optional>

#include "passes/locality.hpp"

namespace ricci::passes {

/// A *transform* is a contraction that has been written out: along one axis it chooses among formulas, each
/// of which mixes the same data. Those share their work only if one lane has them all. Gives that axis.
std::optional<int> transform_axis(Tensor tensor);

inline bool is_transform(Tensor tensor) { return transform_axis(tensor).has_value(); }

}  // namespace ricci::passes
