#include "bench/suite.hpp"

#include "support/fail.hpp"

namespace ricci::bench {

bool Selection::includes(const std::string& name) const {
  return patterns.empty() || std::ranges::any_of(patterns, [&](const auto& part) {
           return name.find(part) != std::string::npos;
         });
}

void Selection::require_orders(int highest) const {
  for (const int order : orders)
    if (order < 1 || order > highest) fail("the order must be 1 to {}, not {}", highest, order);
}

}  // namespace ricci::bench
