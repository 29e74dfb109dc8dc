// Which of an entry's recipes belongs to which launch.
#include <algorithm>
#include <numeric>
#include <set>

#include "database/database.hpp"

namespace ricci::database {

std::vector<std::size_t> canonical_order(const std::vector<passes::Kernel>& launches, const ProgramKey& key) {
  std::vector<std::set<int>> parameters;
  for (const passes::Kernel& launch : launches) {
    std::set<int>& ranks = parameters.emplace_back();
    const auto add = [&](passes::Storage storage) {
      if (storage.kind == passes::Storage::Kind::Parameter) ranks.insert(key.ranks.at(storage.index));
    };
    for (const auto& [tensor, source] : launch.sources) add(source);
    for (const auto& [tensor, destinations] : launch.destinations) std::ranges::for_each(destinations, add);
  }
  std::vector<std::size_t> order(launches.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return std::tie(parameters[a], a) < std::tie(parameters[b], b);
  });
  return order;
}

std::vector<schedule::Recipe> Match::recipes_for(const std::vector<passes::Kernel>& launches) const {
  std::vector<schedule::Recipe> recipes(launches.size());
  if (key) {
    if (entry.recipes.size() != launches.size()) return {};
    const std::vector<std::size_t> order = canonical_order(launches, *key);
    for (std::size_t place = 0; place < order.size(); ++place) recipes[order[place]] = entry.recipes[place];
    return recipes;
  }
  const auto sums = [](graph::Tensor tensor) { return tensor->body && tensor->body->reduces; };
  for (std::size_t k = 0; k < launches.size(); ++k)
    if (launches.size() == 1 || std::ranges::any_of(launches[k].tensors, sums)) recipes[k] = entry.recipes[0];
  return recipes;
}

}  // namespace ricci::database
