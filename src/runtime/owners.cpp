#include "runtime/owners.hpp"

#include <bit>
#include <map>

#include "runtime/overlap.hpp"

namespace ricci::runtime {
namespace {

struct Registry {
  struct Entry {
    std::uintptr_t bytes;
    std::weak_ptr<void> owner;
  };
  std::mutex mutex;
  std::map<std::uintptr_t, Entry, std::greater<>> entries;
};

/// It is never destroyed, because static arrays may outlive any other static.
Registry& registry() {
  static Registry& only = *new Registry;
  return only;
}

struct Registration {
  explicit Registration(Memory owned) : memory(std::move(owned)) {}
  Registration(const Registration&) = delete;
  ~Registration() {
    const std::lock_guard lock(registry().mutex);
    registry().entries.erase(std::bit_cast<std::uintptr_t>(memory.get()));
  }

  Memory memory;
};

}  // namespace

Memory registered(Memory memory, i64 bytes) {
  void* begin = memory.get();
  Memory owner(std::make_shared<Registration>(std::move(memory)), begin);
  const std::lock_guard lock(registry().mutex);
  registry().entries[std::bit_cast<std::uintptr_t>(begin)] = {static_cast<std::uintptr_t>(bytes), owner};
  return owner;
}

Memory owner_of(const void* address) {
  const auto number = std::bit_cast<std::uintptr_t>(address);
  const std::lock_guard lock(registry().mutex);
  const auto below = registry().entries.lower_bound(number);
  if (below == registry().entries.end() || number - below->first >= below->second.bytes) return nullptr;
  return below->second.owner.lock();
}

void add_owners(const View& view, std::vector<Memory>& owners) {
  for_each_piece(view, [&](const View& piece) {
    if (Memory owner = owner_of(piece.data())) owners.push_back(std::move(owner));
  });
}

}  // namespace ricci::runtime
