// Small tools for code that serves one rank or many.
#pragma once

#include <numeric>

#include "ricci/records.hpp"

namespace ricci::fem {

/// Communicator::together(), for work that has a result.
auto collectively(const Communicator& communicator, const auto& work) {
  std::optional<decltype(work())> result;
  communicator.together([&] { result.emplace(work()); });
  return std::move(*result);
}

/// A sum that may pass the range of doubles.
inline long double total_over(const Communicator& communicator, long double own) {
  const std::vector<long double> all = all_gather(communicator, std::vector{own});
  return std::accumulate(all.begin(), all.end(), 0.0L);
}

/// In increasing order.
template <class T>
std::vector<T> distinct(std::vector<T> items) {
  std::sort(items.begin(), items.end());
  return {items.begin(), std::unique(items.begin(), items.end())};
}

/// Of all ranks.
template <class T>
std::vector<T> distinct(const Communicator& communicator, std::vector<T> items) {
  return distinct(all_gather(communicator, distinct(std::move(items))));
}

/// -1 if it is not there.
std::int32_t place_in(const auto& sorted, auto item) {
  const auto found = std::lower_bound(sorted.begin(), sorted.end(), item);
  return found != sorted.end() && *found == item ? static_cast<std::int32_t>(found - sorted.begin()) : -1;
}

}  // namespace ricci::fem
