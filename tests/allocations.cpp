#include "allocations.hpp"

#include <cstdlib>
#include <new>

namespace {
thread_local int allocations = 0;
}

void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  ++allocations;
  return std::malloc(bytes);
}
void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

int ricci::test::allocations_of(const std::function<void()>& action) {
  const int before = allocations;
  action();
  return allocations - before;
}
