#include "runtime/snapshot.hpp"

#include <limits>

#include "support/fail.hpp"

namespace ricci::runtime {

Snapshot::Snapshot(const Parameter& parameter, const View& source) : name_(parameter.name) {
  if (parameter.role == Role::Const && source.size() > max_const_entries)
    fail("'{}' has {} entries, but a const table may have only {}: declare it fixed", name_, source.size(),
         max_const_entries);
  host_ = Array(Device::host(), source);
  if (parameter.role == Role::Const) structure_ = structure_of(host_.data(), host_.type(), host_.shape());
  if (!is_integer(host_.type())) return;

  const auto find_extremes = [&](const auto* entries) {
    i64 low = std::numeric_limits<i64>::max(), high = std::numeric_limits<i64>::min();
    for (i64 position = 0, count = host_.size(); position < count; ++position) {
      if (entries[position] < low) low = entries[position], least_ = position;
      if (entries[position] > high) high = entries[position], greatest_ = position;
    }
  };
  switch (host_.type()) {
    case Type::I32: find_extremes(host_.data<std::int32_t>()); break;
    case Type::U32: find_extremes(host_.data<std::uint32_t>()); break;
    default: find_extremes(static_cast<const i64*>(host_.data()));
  }
  if (parameter.unique) require_unique();
}

const Array& Snapshot::on(Device device) const {
  if (device.is_host()) return host_;
  const std::lock_guard lock(mutex_);
  return copies_.try_emplace(&device.backend(), device, host_).first->second;
}

void Snapshot::require(const Contract::IndexRange& range, i64 extent) const {
  if (host_.size() == 0) return;
  for (const i64 position : {least_, greatest_}) {
    const __int128_t subscript = __int128_t{index_at(position)} - host_.index_base() + range.offset;
    if (subscript < 0 || subscript >= extent)
      fail("{} is out of range: {}{}, and the axis has extent {}", range.message, describe_entry(position),
           host_.index_base() != 0 ? " counting from 1" : "", extent);
  }
}

/// A u64 beyond the range of i64 comes out negative, and so is out of every range.
i64 Snapshot::index_at(i64 position) const { return load_scalar(host_.data(), position, host_.type()).bits; }

std::string Snapshot::describe_entry(i64 position) const {
  Shape indices;
  for (int axis = 0; axis < host_.rank(); ++axis)
    indices.push_back(position / host_.strides()[axis] % host_.shape()[axis]);
  return fmt::format("{}{} is {}", name_, to_string(indices), to_string({index_at(position)}, host_.type()));
}

void Snapshot::require_unique() const {
  std::vector<i64> sorted(host_.size());
  for (i64 position = 0; position < std::ssize(sorted); ++position) sorted[position] = index_at(position);
  std::ranges::sort(sorted);
  const auto repeated = std::ranges::adjacent_find(sorted);
  if (repeated == sorted.end()) return;

  const auto next_after = [&](i64 position) {
    while (index_at(++position) != *repeated) continue;
    return position;
  };
  const i64 first = next_after(-1);
  fail("'{}' is declared unique, but {} and {}", name_, describe_entry(first),
       describe_entry(next_after(first)));
}

}  // namespace ricci::runtime
