// What NVIDIA publishes about its architectures, and what its assembler reports about a function.
#pragma once

#include "ricci/explain.hpp"
#include "runtime/plan.hpp"
#include "target/target.hpp"

namespace ricci::analysis {

struct Card {
  std::string_view name;
  Limits limits;
};

/// The best-known card of the target's architecture, if that is made for f64.
std::optional<Card> nominal_card(const Target& target);

/// From ptxas's log.
Explanation::Resources resources_of(const runtime::Launch& launch, const std::string& log,
                                    const Target& target);

}  // namespace ricci::analysis
