// The strides of arrays in local memory.
#pragma once

#include <map>
#include <set>

#include "schedule/arrangement.hpp"

namespace ricci::schedule {

/// How one access moves through an array from lane to lane: for each lane digit, its extent, and then what a
/// step of it adds to each subscript.
using LanePattern = std::vector<std::vector<i64>>;

LanePattern lane_pattern(std::span<const Expr> subscripts, const Task& task);

/// On a GPU, orders and pads the axes so that the accesses meet the fewest bank conflicts. On a CPU, pads
/// rows to whole vectors.
class StrideChooser {
 public:
  StrideChooser(const Schedule& schedule, const Target& target) : schedule_(schedule), target_(target) {}
  LocalArray operator()(Tensor tensor, const std::set<LanePattern>& accesses);

 private:
  const Schedule& schedule_;
  const Target& target_;
  std::map<std::tuple<Exprs, Type, std::set<LanePattern>>, LocalArray> known_;
};

}  // namespace ricci::schedule
