// The memory of one simulated launch, in which every access is checked.
#pragma once

#include <string>
#include <vector>

#include "sim/shadow.hpp"
#include "sim/sim.hpp"

namespace ricci::sim {

class Memory {
 public:
  Memory(const loops::Function& function, void* const* operands, std::span<const Allocation> allocations,
         int warp_lanes);

  void start_block(i64 block);
  void barrier() { ++now_.interval; }

  Scalar load(int buffer, i64 entry, int thread);
  void store(int buffer, i64 entry, int thread, Scalar value);
  void add_atomically(int buffer, i64 entry, int thread, Scalar value);
  /// An asynchronous store. Between the two, the entry may be neither read nor written.
  void begin_copy(int buffer, i64 entry, int thread);
  void finish_copy(int buffer, i64 entry, int thread, Scalar value);
  /// Records a failed check in the status buffer, unless one is there already.
  void report(int buffer, i64 check, i64 subscript);
  bool has_failed(int buffer) const;

  /// Throws: "`thread` of the current block `does`".
  [[noreturn]] void fault(int thread, std::string_view does) const;

 private:
  /// One entry of a buffer, as one thread is about to read or write it.
  struct Place {
    const loops::Buffer& buffer;
    i64 entry;
    Access access;
    std::string_view verb;
    std::uintptr_t address;
  };

  Place locate(int buffer, i64 entry, int thread, std::string_view verb) const;
  bool allocated(std::uintptr_t address, int bytes) const;
  template <class Visitor>
  void for_each_cell(const Place& place, Visitor visit);
  void forbid_race(const Place& place, const History& history, std::string_view did) const;
  [[noreturn]] void fault(const Place& place, std::string_view why) const;
  std::string describe(Access access) const;

  const loops::Function& function_;
  std::span<const Allocation> allocations_;
  int warp_lanes_;
  std::vector<std::uint64_t> shared_;
  std::vector<std::uintptr_t> bases_;
  Shadow shared_shadow_;
  Shadow global_shadow_;
  Access now_;
};

}  // namespace ricci::sim
