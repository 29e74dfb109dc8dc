#include "sim/memory.hpp"

#include <algorithm>
#include <cstring>

#include "support/fail.hpp"

namespace ricci::sim {
namespace {

using Space = loops::Buffer::Space;

std::uintptr_t address_of(const void* pointer) { return std::bit_cast<std::uintptr_t>(pointer); }
void* pointer_to(std::uintptr_t address) { return std::bit_cast<void*>(address); }

/// Buffers may overlap at different types, so the shadow is as fine as the smallest entry.
int smallest_entry(const loops::Function& function, Space space) {
  int bytes = sizeof(Scalar);
  for (const auto& buffer : function.buffers)
    if (buffer.space == space) bytes = std::min(bytes, size_of(buffer.type));
  return bytes;
}

bool already_holds(const void* entry, Type type, Scalar value) {
  Scalar stored;
  store_scalar(&stored, 0, type, value);
  return std::memcmp(entry, &stored, size_of(type)) == 0;
}

}  // namespace

Memory::Memory(const loops::Function& function, void* const* operands,
               std::span<const Allocation> allocations, int warp_lanes)
    : function_(function),
      allocations_(allocations),
      warp_lanes_(warp_lanes),
      shared_(ceil_div(function.local_bytes, sizeof(std::uint64_t))),
      shared_shadow_(smallest_entry(function, Space::Local)),
      global_shadow_(smallest_entry(function, Space::Global)) {
  for (const auto& buffer : function.buffers) {
    if (buffer.space == Space::Local) {
      if (buffer.offset < 0 || buffer.offset + buffer.count * size_of(buffer.type) > function.local_bytes)
        bug(fmt::format("in {}, {} lies outside the {} bytes of shared memory", function.name, buffer.name,
                        function.local_bytes));
      bases_.push_back(address_of(shared_.data()) + buffer.offset);
    } else {
      void* operand = operands[buffer.operand];
      bases_.push_back(address_of(buffer.space == Space::Global ? *static_cast<void**>(operand) : operand));
    }
  }
}

void Memory::start_block(i64 block) {
  now_.block = static_cast<std::int32_t>(block);
  ++now_.interval;
  shared_shadow_.forget();
}

template <class Visitor>
void Memory::for_each_cell(const Place& place, Visitor visit) {
  if (place.buffer.space == Space::Constant) return;
  Shadow& shadow = place.buffer.space == Space::Local ? shared_shadow_ : global_shadow_;
  for (int byte = 0; byte < size_of(place.buffer.type); byte += shadow.grain())
    visit(shadow.at(place.address + byte));
}

Scalar Memory::load(int buffer, i64 entry, int thread) {
  const Place place = locate(buffer, entry, thread, "reads");
  for_each_cell(place, [&](Cell& cell) {
    if (cell.awaits_copy) fault(place, "while a copy to it is pending");
    if (place.buffer.space == Space::Local && cell.writes.empty()) fault(place, "which is uninitialised");
    forbid_race(place, cell.writes, "write");
    forbid_race(place, cell.atomics, "sum");
    cell.reads.record(place.access);
  });
  return load_scalar(pointer_to(place.address), 0, place.buffer.type);
}

void Memory::store(int buffer, i64 entry, int thread, Scalar value) {
  const Place place = locate(buffer, entry, thread, "writes");
  if (!place.buffer.written || place.buffer.space == Space::Constant) fault(place, "which is read-only");
  void* target = pointer_to(place.address);
  // Writes of equal bits give one result in any order; a mask through an index array makes them.
  const bool harmless =
      place.buffer.space == Space::Global && already_holds(target, place.buffer.type, value);
  for_each_cell(place, [&](Cell& cell) {
    if (cell.awaits_copy) fault(place, "while a copy to it is pending");
    forbid_race(place, cell.reads, "read");
    if (!harmless) forbid_race(place, cell.writes, "write");
    forbid_race(place, cell.atomics, "sum");
    cell.writes.record(place.access);
  });
  store_scalar(target, 0, place.buffer.type, value);
}

void Memory::add_atomically(int buffer, i64 entry, int thread, Scalar value) {
  const Place place = locate(buffer, entry, thread, "adds to");
  for_each_cell(place, [&](Cell& cell) {
    forbid_race(place, cell.reads, "read");
    forbid_race(place, cell.writes, "write");
    cell.atomics.record(place.access);
  });
  void* target = pointer_to(place.address);
  const Type type = place.buffer.type;
  store_scalar(target, 0, type, apply(Op::Add, type, load_scalar(target, 0, type), value));
}

void Memory::begin_copy(int buffer, i64 entry, int thread) {
  store(buffer, entry, thread, {});
  for_each_cell(locate(buffer, entry, thread, "writes"), [](Cell& cell) { cell.awaits_copy = true; });
}

void Memory::finish_copy(int buffer, i64 entry, int thread, Scalar value) {
  for_each_cell(locate(buffer, entry, thread, "writes"), [](Cell& cell) { cell.awaits_copy = false; });
  store(buffer, entry, thread, value);
}

void Memory::report(int buffer, i64 check, i64 subscript) {
  constexpr i64 low_bits = (i64{1} << runtime::failure_bits) - 1;
  auto* status = static_cast<i64*>(pointer_to(bases_[buffer]));
  if (*status == 0) *status = ((check + 1) << runtime::failure_bits) + (subscript & low_bits);
}

bool Memory::has_failed(int buffer) const {
  return *static_cast<const i64*>(pointer_to(bases_[buffer])) != 0;
}

Memory::Place Memory::locate(int buffer, i64 entry, int thread, std::string_view verb) const {
  const auto& array = function_.buffers[buffer];
  const int bytes = size_of(array.type);
  const Place place{array,
                    entry,
                    {now_.block, static_cast<std::int16_t>(thread), now_.interval},
                    verb,
                    bases_[buffer] + static_cast<std::uintptr_t>(entry) * bytes};
  if (array.space == Space::Global) {
    if (!allocated(place.address, bytes)) fault(place, "which is outside every allocation");
  } else if (entry < 0 || entry >= array.count) {
    fault(place, fmt::format("which is outside its {} entries", array.count));
  }
  if (array.space != Space::Constant && place.address % bytes != 0) fault(place, "which is misaligned");
  return place;
}

bool Memory::allocated(std::uintptr_t address, int bytes) const {
  return std::ranges::any_of(allocations_, [&](const Allocation& allocation) {
    const std::uintptr_t offset = address - address_of(allocation.begin);
    return offset < allocation.bytes && offset + bytes <= allocation.bytes;
  });
}

void Memory::forbid_race(const Place& place, const History& history, std::string_view did) const {
  if (const auto other = history.unordered_with(place.access))
    fault(place, fmt::format("in a race with a {} by {}", did, describe(*other)));
}

void Memory::fault(const Place& place, std::string_view why) const {
  fault(place.access.thread, fmt::format("{} {}[{}], {}", place.verb, place.buffer.name, place.entry, why));
}

void Memory::fault(int thread, std::string_view does) const {
  const Access culprit{now_.block, static_cast<std::int16_t>(thread)};
  bug(fmt::format("in {}, {} {}", function_.name, describe(culprit), does));
}

std::string Memory::describe(Access access) const {
  return fmt::format("thread {} (warp {}) of block {}", access.thread, access.thread / warp_lanes_,
                     access.block);
}

}  // namespace ricci::sim
