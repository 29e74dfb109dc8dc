#pragma once

#include "passes/locality.hpp"

namespace ricci::passes {

/// The same entries, tile by tile if the map is large and reads along another axis than it writes.
Tensor tiled_if_permuting(Tensor map);

}  // namespace ricci::passes
