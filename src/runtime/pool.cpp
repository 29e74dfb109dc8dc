#include "runtime/pool.hpp"

#include <utility>

#include "support/fail.hpp"

namespace ricci::runtime {
namespace {

constexpr std::size_t blocks_per_wait = 32, most_blocks = 4096;

}  // namespace

Memory Pool::allocate(i64 bytes) {
  bytes = std::max<i64>(bytes, 1);
  Memory block = reuse(bytes);
  if (!block) try {
      block = allocate_(bytes);
    } catch (const Error&) {
      empty();
      block = allocate_(bytes);
    }
  void* begin = block.get();
  return {begin,
          [this, bytes, block = std::move(block)](void*) mutable { release(std::move(block), bytes); }};
}

Memory Pool::reuse(i64 bytes) {
  std::unique_lock lock(mutex_);
  if (!ready_.contains(bytes)) {
    const std::size_t count = released_.count(bytes);
    if (count == 0 || (count < blocks_per_wait && kept_bytes_ + bytes <= limit_ / 2)) return nullptr;
    Blocks waited_for = std::exchange(released_, {});
    lock.unlock();
    const bool is_idle = wait_();
    lock.lock();
    (is_idle ? ready_ : released_).merge(waited_for);
    if (!is_idle) return nullptr;
  }
  kept_bytes_ -= bytes;
  return std::move(ready_.extract(bytes).mapped());
}

void Pool::release(Memory block, i64 bytes) {
  if (bytes > limit_) return void(wait_());
  std::unique_lock lock(mutex_);
  released_.emplace(bytes, std::move(block));
  kept_bytes_ += bytes;
  if (kept_bytes_ <= limit_ && released_.size() + ready_.size() <= most_blocks) return;
  lock.unlock();
  empty();
}

void Pool::empty() {
  std::unique_lock lock(mutex_);
  Blocks blocks = std::exchange(ready_, {});
  blocks.merge(released_);
  for (const auto& [bytes, block] : blocks) kept_bytes_ -= bytes;
  lock.unlock();
  if (!blocks.empty()) wait_();
}

}  // namespace ricci::runtime
