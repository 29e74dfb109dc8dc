#pragma once

#include <map>
#include <mutex>

#include "ricci/array.hpp"
#include "runtime/plan.hpp"
#include "runtime/signature.hpp"

namespace ricci::runtime {

/// A `const` table shapes the code and may travel with each launch, so larger data must be `fixed`.
inline constexpr i64 max_const_entries = 1 << 20;

/// Ricci's own packed copy of a `const` or `fixed` argument, examined once.
class Snapshot {
 public:
  /// Throws if the data are too large for a `const`, or repeat a value that must be unique.
  Snapshot(const Parameter& parameter, const View& source);

  const Array& on_host() const { return host_; }
  /// Made on first use, and kept as long as the snapshot.
  const Array& on(Device device) const;
  const TableStructure& structure() const { return structure_; }

  /// Throws unless every entry, as an index, meets the requirement for this extent.
  void require(const Contract::IndexRange& range, i64 extent) const;

 private:
  i64 index_at(i64 position) const;
  std::string describe_entry(i64 position) const;
  void require_unique() const;

  std::string name_;
  Array host_;
  TableStructure structure_;
  i64 least_ = 0;  ///< the positions of an index array's extremes
  i64 greatest_ = 0;
  mutable std::mutex mutex_;
  mutable std::map<const Backend*, Array> copies_;
};

}  // namespace ricci::runtime
