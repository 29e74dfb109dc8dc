#pragma once

#include <map>

#include "runtime/backend.hpp"

namespace ricci::runtime {

/// Keeps released blocks for later requests of their size.
///
/// Work on any stream may still use a released block, also on streams that Ricci has never seen. So it is
/// handed out again only after a wait for the whole device, and one such wait serves many blocks.
class Pool {
 public:
  /// `allocate` throws an Error if there is no room, and `wait` says whether it could. The pool keeps up to
  /// `limit` bytes that nobody uses.
  Pool(std::function<Memory(std::size_t)> allocate, std::function<bool()> wait, i64 limit)
      : allocate_(std::move(allocate)), wait_(std::move(wait)), limit_(limit) {}

  Memory allocate(i64 bytes);
  /// Frees the blocks that nobody uses.
  void empty();

 private:
  using Blocks = std::multimap<i64, Memory>;

  Memory reuse(i64 bytes);
  void release(Memory block, i64 bytes);

  std::function<Memory(std::size_t)> allocate_;
  std::function<bool()> wait_;
  i64 limit_;
  std::mutex mutex_;
  Blocks released_;  ///< since the last wait
  Blocks ready_;
  i64 kept_bytes_ = 0;
};

}  // namespace ricci::runtime
