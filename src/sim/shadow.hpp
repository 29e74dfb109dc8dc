// What the simulator remembers about each piece of memory, in order to find races.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>

namespace ricci::sim {

/// Who makes an access, and when.
struct Access {
  std::int32_t block = 0;
  std::int16_t thread = 0;
  std::uint32_t interval = 0;  ///< counts from 1, and grows at every barrier and every new block
};

/// The reads, or the writes, of one place. Blocks are simulated one after another, so the first access stands
/// for all earlier blocks, and two threads stand for all of the latest interval.
class History {
 public:
  bool empty() const { return interval_ == 0; }

  /// A recorded access that no barrier orders before `now`.
  std::optional<Access> unordered_with(Access now) const {
    if (empty()) return std::nullopt;
    if (first_block_ != now.block) return Access{first_block_, first_thread_};
    if (interval_ != now.interval) return std::nullopt;
    for (const auto thread : threads_)
      if (thread != now.thread) return Access{now.block, thread};
    return std::nullopt;
  }

  void record(Access now) {
    if (empty()) {
      first_block_ = now.block;
      first_thread_ = now.thread;
    }
    if (interval_ != now.interval) threads_ = {now.thread, now.thread};
    if (threads_[0] != now.thread) threads_[1] = now.thread;
    interval_ = now.interval;
  }

 private:
  std::uint32_t interval_ = 0;
  std::int32_t first_block_ = 0;
  std::int16_t first_thread_ = 0;
  std::array<std::int16_t, 2> threads_{};
};

struct Cell {
  History reads;
  History writes;
  History atomics;
  bool awaits_copy = false;
};

/// A cell for every `grain` bytes of an address space, made when it is first touched.
class Shadow {
 public:
  /// Every access must cover whole grains.
  explicit Shadow(int grain) : grain_(grain) {}

  int grain() const { return grain_; }

  Cell& at(std::uintptr_t address) {
    const std::uintptr_t cell = address / grain_, page = cell / page_cells;
    if (recent_ == nullptr || page != recent_page_) {
      recent_ = &pages_[page];
      recent_page_ = page;
    }
    return (*recent_)[cell % page_cells];
  }

  void forget() {
    for (auto& [number, page] : pages_) page = {};
  }

 private:
  static constexpr std::uintptr_t page_cells = 256;
  using Page = std::array<Cell, page_cells>;

  int grain_;
  std::unordered_map<std::uintptr_t, Page> pages_;
  Page* recent_ = nullptr;
  std::uintptr_t recent_page_ = 0;
};

}  // namespace ricci::sim
