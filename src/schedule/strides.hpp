// The strides of arrays in local memory.
#pragma once

#include <map>
#include <set>

#include "schedule/arrangement.hpp"

namespace ricci::schedule {

/// On a GPU, orders and pads the axes so that the accesses meet the fewest bank conflicts. On a CPU, pads
/// rows to whole vectors.
class StrideChooser {
 public:
  StrideChooser(const Schedule& schedule, const Target& target) : schedule_(schedule), target_(target) {}
  LocalArray operator()(Tensor tensor, const std::set<LanePattern>& accesses);

 private:
  const Schedule& schedule_;
  const Target& target_;
  std::map<std::tuple<Exprs, std::vector<int>, Type, std::set<LanePattern>>, LocalArray> known_;
};

}  // namespace ricci::schedule
