#include "schedule/legality.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "graph/rewrite.hpp"
#include "schedule/choose.hpp"
#include "schedule/even_odd.hpp"
#include "schedule/staging.hpp"
#include "schedule/tile_product.hpp"

namespace ricci::schedule {
namespace {

constexpr double most_points = 1 << 26;

std::string why_not_on_gpu(const Schedule& schedule, const Target& target) {
  if (schedule.lanes > target.max_block_threads)
    return fmt::format("lanes is {}, but a block has at most {} threads", schedule.lanes,
                       target.max_block_threads);
  if (schedule.prefetch_bytes > 0) return "prefetch is for CPUs";
  if (const int most = blocks_with_registers(0, schedule.lanes, target); schedule.resident_blocks > most)
    return fmt::format("resident is {}, but a multiprocessor holds at most {} such blocks",
                       schedule.resident_blocks, most);
  return {};
}

std::string why_not_on_cpu(const Schedule& schedule, const Target& target) {
  const int width = target.vector_bytes / widest_entry(schedule.kernel);
  if (schedule.lanes > width || !std::has_single_bit<unsigned>(schedule.lanes))
    return fmt::format("lanes is {}, but must be a power of two up to {}, the width of a vector",
                       schedule.lanes, width);
  if (schedule.resident_blocks > 0 || schedule.buffers > 0) return "resident and buffers are for GPUs";
  if (schedule.has_elements_in_lanes() && schedule.elements != schedule.lanes)
    return "unless digits of e cover the elements, a CPU takes either one element or one for each lane";
  if (schedule.kernel.tensors[0]->collides && schedule.elements > 1)
    return "updates that may collide are made one element at a time";
  return {};
}

std::string why_not_these_digits(const Stage& stage, const Schedule& schedule) {
  const std::vector<bool> batch = passes::batch_axes(stage.tensor);
  const auto part = schedule.kernel.part_axes.find(stage.tensor);
  const auto goes_to_blocks = [&](int axis) {
    return batch[axis] || (part != schedule.kernel.part_axes.end() && part->second == axis);
  };
  double points = 1;
  for (const auto& [axis, extent, place] : stage.layout.digits) {
    if ((points *= static_cast<double>(extent)) > most_points)
      return fmt::format("its digits make more than {} points", most_points);
    if (axis >= std::ssize(batch))
      return fmt::format("there is no axis i{}: it has {} axes", axis, batch.size());
    if (axis != element_axis && goes_to_blocks(axis))
      return fmt::format("i{} is {}, which the blocks divide among them, so it takes no digit", axis,
                         batch[axis] ? "a batch axis" : "the axis of the parts");
  }
  for (int axis = 0; axis < std::ssize(batch); ++axis)
    if (!goes_to_blocks(axis) && stage.layout.cover(axis) < extent_of(stage.tensor, axis))
      return fmt::format("the digits of i{} cover {} of its {} points", axis, stage.layout.cover(axis),
                         extent_of(stage.tensor, axis));
  if (schedule.elements % stage.layout.cover(element_axis) != 0)
    return fmt::format("the digits of e cover {}, which does not divide the block's {} elements",
                       stage.layout.cover(element_axis), schedule.elements);
  return {};
}

std::string why_not_in_vectors(const Stage& stage, const Schedule& schedule) {
  const auto why_not_along = [&](int axis) {
    return can_vectorise(stage.tensor, axis)
               ? std::string()
               : fmt::format(
                     "a CPU cannot put i{} in lanes: loops along it differ in length, or updates may collide",
                     axis);
  };
  for (const Digit& digit : stage.layout.digits) {
    if (schedule.has_elements_in_lanes() && (digit.place == Place::Lane || digit.axis == element_axis))
      return "each lane has an element to itself, so no digit may be in lanes or of e";
    if (digit.place != Place::Lane) continue;
    if (digit.axis == element_axis) return "on a CPU no digit of e may be in lanes";
    if (std::string reason = why_not_along(digit.axis); !reason.empty()) return reason;
    if (stage.layout.cover(digit.axis) > extent_of(stage.tensor, digit.axis) &&
        !can_pad_vectors(stage.tensor))
      return fmt::format(
          "a CPU cannot pad i{} in lanes, as idle lanes could not skip a loop of varying length", digit.axis);
  }
  if (!schedule.has_elements_in_lanes())
    return stage.layout.cover(element_axis) == schedule.elements
               ? std::string()
               : fmt::format("on a CPU its digits of e must cover all {} elements", schedule.elements);
  const std::vector<bool> batch = passes::batch_axes(stage.tensor);
  for (int axis = 0; axis < std::ssize(batch); ++axis)
    if (std::string reason = batch[axis] ? why_not_along(axis) : ""; !reason.empty()) return reason;
  return {};
}

std::string why_not_these_flags(const Stage& stage, const Schedule& schedule, const Target& target) {
  if (stage.even_odd && !MirroredProduct::match(stage.tensor))
    return "even-odd needs a product with a const matrix that is given, and has mirror symmetry";
  if (stage.uses_mma) {
    if (const std::string reason = why_no_mma(stage.tensor, stage.layout, target); !reason.empty())
      return fmt::format("it cannot use mma: {}", reason);
    if (schedule.lanes % target.warp_lanes != 0)
      return fmt::format("mma needs whole warps of {} lanes", target.warp_lanes);
    if (stage.even_odd) return "mma and even-odd exclude each other";
  }
  if (stage.fetches_ahead) {
    if (const std::string_view reason = why_not_ahead(stage.tensor, schedule.kernel, target); !reason.empty())
      return fmt::format("it cannot fetch ahead: {}", reason);
    if (schedule.buffers < 2) return "to fetch ahead takes two buffers or more";
  }
  return {};
}

}  // namespace

std::string why_illegal(const Schedule& schedule, const Target& target) {
  if (schedule.parked_entries > 0 && schedule.buffers == 0)
    return "only a block with buffers persists, and can keep operands parked";
  if (schedule.kernel.batch().empty() &&
      (schedule.elements > 1 || schedule.buffers > 0 || schedule.prefetch_bytes > 0))
    return "the launch has no batch axis and so one element, with no buffers and no prefetch";
  return target.is_gpu() ? why_not_on_gpu(schedule, target) : why_not_on_cpu(schedule, target);
}

std::string why_illegal(const Stage& stage, const Schedule& schedule, const Target& target) {
  std::string reason = why_not_these_digits(stage, schedule);
  if (reason.empty() && !target.is_gpu()) reason = why_not_in_vectors(stage, schedule);
  return reason.empty() ? why_not_these_flags(stage, schedule, target) : reason;
}

double size_of_code(const Stage& stage, const Schedule& schedule) {
  const i64 rounds =
      stage.layout.loops_rounds ? 1 : ceil_div(stage.layout.lanes_for(schedule.elements), schedule.lanes);
  return static_cast<double>(rounds * stage.layout.count(Place::Register)) *
         size_of_point(stage.tensor, stage.unrolls_sums || stage.even_odd);
}

double size_of_code(const Schedule& schedule) {
  double size = 0;
  for (const Stage& stage : schedule.stages) size += size_of_code(stage, schedule);
  return size;
}

}  // namespace ricci::schedule
