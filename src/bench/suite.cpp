#include "bench/suite.hpp"

#include <exception>

#include "support/fail.hpp"

namespace ricci::bench {

bool Selection::includes(const std::string& name) const {
  // A family counts only from its start, or einsum would select feinsum too.
  const std::size_t slash = name.find('/'), own = slash == std::string::npos ? 0 : slash;
  return patterns.empty() || std::ranges::any_of(patterns, [&](const auto& part) {
           return name.starts_with(part) || name.find(part, own) != std::string::npos;
         });
}

void Selection::require_orders(int highest) const {
  for (const int order : orders)
    if (order < 1 || order > highest) fail("the order must be 1 to {}, not {}", highest, order);
}

void in_parallel(std::size_t count, const std::function<void(std::size_t)>& task) {
  std::vector<std::exception_ptr> failures(count);
#pragma omp parallel for schedule(dynamic)
  for (std::size_t i = 0; i < count; ++i) {
    try {
      task(i);
    } catch (...) {
      failures[i] = std::current_exception();
    }
  }
  for (const auto& failure : failures)
    if (failure) std::rethrow_exception(failure);
}

}  // namespace ricci::bench
