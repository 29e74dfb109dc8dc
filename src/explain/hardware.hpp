// What the vendors publish about their GPUs, and what their compilers report about a function.
#pragma once

#include "ricci/explain.hpp"
#include "runtime/plan.hpp"
#include "runtime/resources.hpp"
#include "target/target.hpp"

namespace ricci::analysis {

struct Card {
  std::string_view name;
  Limits limits;
};

/// The best-known card of the target's architecture, if that is made for f64.
std::optional<Card> nominal_card(const Target& target);

Explanation::Resources resources_of(const runtime::Launch& launch, const runtime::Resources& given,
                                    const Target& target);

}  // namespace ricci::analysis
