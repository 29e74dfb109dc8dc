// Finds the memory of an Array from any address in it, so that whoever was given only a view can keep it.
#pragma once

#include "runtime/backend.hpp"

namespace ricci::runtime {

/// The same memory, which owner_of() knows as long as it lives.
Memory registered(Memory memory, i64 bytes);
/// Null if the address is in no registered memory.
Memory owner_of(const void* address);

/// Appends the owners of those of the view's pieces that lie in an Array.
void add_owners(const View& view, std::vector<Memory>& owners);

}  // namespace ricci::runtime
