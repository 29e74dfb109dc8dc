// The `reference` target: tensors evaluated one point at a time, exactly as they are written.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "graph/expr.hpp"

namespace ricci::graph {

using Bytes = std::vector<std::byte>;

struct Evaluation {
  std::vector<Bytes> values;  ///< packed, one for each tensor asked for
  i64 status = 0;             ///< the first failed check, as runtime::failure_bits describes
};

/// `sizes` has one entry for each of Signature::sizes. `inputs` has one packed host array for each parameter;
/// those that the tensors do not read may be null.
Evaluation evaluate(const std::vector<Tensor>& tensors, std::span<const i64> sizes,
                    std::span<const void* const> inputs);

}  // namespace ricci::graph
