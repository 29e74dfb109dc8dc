#include "schedule/arrangement.hpp"

#include <algorithm>
#include <set>

#include "schedule/strides.hpp"

namespace ricci::schedule {
namespace {

constexpr i64 region_alignment = 64;

/// A read of local memory.
struct Access : LocalRead {
  const Task* reader = nullptr;
  int step = 0;

  bool is_aligned(const Layout& owner) const { return reader->is_aligned(*this, owner); }
};

struct Lifetime {
  Task* writer = nullptr;
  int step = 0;
  std::vector<Access> reads;

  int end() const { return std::ranges::max(reads, {}, &Access::step).step; }
};

/// Local memory that arrays use one after another.
struct Region {
  i64 bytes = 0;
  std::vector<Tensor> tenants;
};

class Allocator {
 public:
  Allocator(const Schedule& schedule, const Target& target, bool frugal)
      : kernel_(schedule.kernel),
        buffers_(schedule.buffers),
        target_(target),
        frugal_(frugal),
        choose_strides_(schedule, target) {
    result.steps = order_steps(schedule, target, frugal);
    find_lifetimes();
    for (Step& step : result.steps) {
      if (needs_barrier(step)) add_barrier();
      for (const auto& wave : step.waves)
        for (const Task& task : wave)
          if (!lifetimes_.at(task.tensor).reads.empty()) allocate(task);
      ++now_;
    }
    regions_.insert(regions_.end(), fetched_.begin(), fetched_.end());
    for (const Region& region : regions_) {
      for (const Tensor tenant : region.tenants) result.arrays.at(tenant).offset = result.local_bytes;
      result.local_bytes += round_up(region.bytes, region_alignment);
    }
    result.parked_offset = result.local_bytes;
    result.local_bytes += schedule.parked_entries * size_of(Type::F64);
    // A load of a row's last vector may run past the row.
    if (!regions_.empty()) result.local_bytes += 2 * i64{target.vector_bytes};
  }

  Arrangement result;

 private:
  void find_lifetimes() {
    std::vector<Access> either_way;
    for (int s = 0; s < std::ssize(result.steps); ++s)
      for (auto& wave : result.steps[s].waves)
        for (Task& task : wave) {
          lifetimes_[task.tensor] = {&task, s};
          for (const LocalRead& read : task.local_reads) {
            Lifetime& operand = lifetimes_.at(read.read->tensor);
            const Layout& layout = operand.writer->layout;
            const bool survives = operand.step == s || (layout.is_straight() &&
                                                        (target_.is_gpu() || layout.count(Place::Lane) == 1));
            if (!survives || operand.writer->fetches_ahead || !task.is_aligned(read, layout))
              operand.reads.push_back({read, &task, s});
            else if (operand.step != s && read.side == LocalRead::Side::Left)
              either_way.push_back({read, &task, s});
            else if (operand.step != s)
              operand.writer->outlives_step = true;
          }
        }
    // Tiles are short of registers, so they do not hold an operand that is in local memory anyway.
    for (const Access& access : either_way) {
      Lifetime& operand = lifetimes_.at(access.read->tensor);
      if (operand.reads.empty() && !access.reader->loads_operands)
        operand.writer->outlives_step = true;
      else
        operand.reads.push_back(access);
    }
  }

  bool needs_barrier(const Step& step) const {
    if (kernel_.stored_last.contains(step.waves[0][0].tensor) && now_ > last_barrier_ &&
        !has_waited_to_store_) {
      // Only where every stage gives each element to the same one lane has that lane done all the reading.
      const auto may_change_lanes = [](const auto& entry) {
        const Task& task = *entry.second.writer;
        return passes::batch_part(task.tensor, task.tensor->domain) != task.tensor->domain ||
               !task.layout.digits.empty();
      };
      if (std::ranges::any_of(lifetimes_, may_change_lanes)) return true;
    }
    return std::ranges::any_of(lifetimes_, [&](const auto& entry) {
      const Lifetime& life = entry.second;
      return life.step >= last_barrier_ && !life.writer->fetches_ahead &&
             std::ranges::any_of(life.reads, [&](const Access& access) {
               return access.step == now_ && !access.is_aligned(life.writer->layout);
             });
    });
  }

  void add_barrier() {
    result.steps[now_].follows_barrier = target_.is_gpu();
    has_waited_to_store_ |= kernel_.stored_last.contains(result.steps[now_].waves[0][0].tensor);
    last_barrier_ = now_;
  }

  // Whether every access to `old` since the last barrier is by the lane that writes the same entry of the new
  // array.
  bool can_replace(Tensor old, const Task& task, const LocalArray& array) const {
    const Lifetime& life = lifetimes_.at(old);
    const LocalArray& theirs = result.arrays.at(old);
    if (life.end() > now_ || life.step == now_ ||
        !std::ranges::equal(old->shape, task.tensor->shape, passes::is_as_long) ||
        old->type != task.tensor->type || theirs.strides != array.strides ||
        theirs.element_stride != array.element_stride)
      return false;
    if (target_.is_gpu() && life.step >= last_barrier_ && life.writer->layout != task.layout) return false;
    return std::ranges::all_of(life.reads, [&](const Access& access) {
      return access.step < (target_.is_gpu() ? last_barrier_ : now_) ||
             (access.side == LocalRead::Side::Point &&
              access.reader->layout.is_plain(access.reader->tensor) && task.layout.is_plain(task.tensor) &&
              access.is_aligned(task.layout));
    });
  }

  Region& region_for(const Task& task, LocalArray& array) {
    const auto end_of = [&](const Region& region) { return lifetimes_.at(region.tenants.back()).end(); };
    for (Region& region : regions_)
      if (can_replace(region.tenants.back(), task, array) &&
          end_of(region) >= (target_.is_gpu() ? last_barrier_ : now_)) {
        if (end_of(region) == now_) array.replaces = region.tenants.back();
        return region;
      }
    Region* largest_free = nullptr;
    for (Region& region : regions_) {
      if (end_of(region) >= (target_.is_gpu() ? last_barrier_ : now_)) continue;
      if (region.bytes >= array.count * size_of(task.tensor->type)) return region;
      if (largest_free == nullptr || region.bytes > largest_free->bytes) largest_free = &region;
    }
    if (largest_free != nullptr) return *largest_free;
    for (Region& region : regions_)
      if (frugal_ && end_of(region) < now_) {
        add_barrier();
        return region;
      }
    return regions_.emplace_back();
  }

  void allocate(const Task& task) {
    const Tensor tensor = task.tensor;
    std::set<LanePattern> accesses{
        task.lane_pattern(tensor->graph->axes(tensor->shape), LocalRead::Side::Point)};
    for (const Access& access : lifetimes_.at(tensor).reads)
      accesses.insert(access.reader->lane_pattern(access.read->subscripts(), access.side));
    LocalArray array = choose_strides_(tensor, accesses);
    if (task.fetches_ahead) array.buffers = buffers_;
    Region& region = task.fetches_ahead ? fetched_.emplace_back() : region_for(task, array);
    region.bytes = std::max(region.bytes, array.count * array.buffers * size_of(tensor->type));
    region.tenants.push_back(tensor);
    result.arrays.emplace(tensor, std::move(array));
  }

  const passes::Kernel& kernel_;
  int buffers_;
  const Target& target_;
  bool frugal_;  ///< saves memory at the price of more barriers
  StrideChooser choose_strides_;
  std::map<Tensor, Lifetime> lifetimes_;
  std::vector<Region> regions_;
  std::vector<Region> fetched_;  ///< these are never free
  int now_ = 0;
  int last_barrier_ = 0;  ///< the step that it precedes
  bool has_waited_to_store_ = false;
};

}  // namespace

Arrangement arrange(const Schedule& schedule, const Target& target) {
  Arrangement quick = std::move(Allocator(schedule, target, schedule.depth_first).result);
  if (schedule.depth_first || quick.local_bytes <= target.local_bytes / 4) return quick;
  Arrangement frugal = std::move(Allocator(schedule, target, true).result);
  return frugal.local_bytes < quick.local_bytes ? frugal : quick;
}

}  // namespace ricci::schedule
