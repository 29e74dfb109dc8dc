#pragma once

#include <algorithm>
#include <list>
#include <mutex>
#include <optional>

namespace ricci::api {

/// A small cache of cheaply copied handles, which drops the least recently used. Threads may share it.
template <class Key, class Value>
class RecentlyUsed {
 public:
  explicit RecentlyUsed(std::size_t capacity) : capacity_(capacity) {}

  /// Takes a predicate on keys, so that a hit need not allocate a key.
  std::optional<Value> find(const auto& matches) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(items_, matches, &Item::key);
    if (found == items_.end()) return std::nullopt;
    items_.splice(items_.begin(), items_, found);
    return found->value;
  }

  Value add(Key key, Value value) {
    std::list<Item> evicted;  // It dies after the lock is released, as freeing memory may wait for a GPU.
    const std::lock_guard lock(mutex_);
    items_.push_front({std::move(key), value});
    if (items_.size() > capacity_) evicted.splice(evicted.end(), items_, std::prev(items_.end()));
    return value;
  }

 private:
  struct Item {
    Key key;
    Value value;
  };

  std::size_t capacity_;
  std::mutex mutex_;
  std::list<Item> items_;
};

}  // namespace ricci::api
