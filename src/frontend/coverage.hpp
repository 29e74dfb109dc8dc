#pragma once

#include <map>
#include <set>

#include "frontend/write.hpp"

namespace ricci::frontend {

/// Which entries of an array are certainly written.
class Coverage {
 public:
  /// Of an array that is written throughout.
  Coverage() = default;
  /// Of an array in which nothing is written yet.
  explicit Coverage(Exprs shape) : shape_(std::move(shape)), complete_(false) {}

  void add(const Region& region);

  /// Whether it is known, without a proof, that everything is written.
  bool is_complete() const { return complete_; }
  bool is_untouched() const { return !complete_ && regions_.empty(); }

  /// Whether the entries at `subscripts` are written wherever `condition` holds. An axis whose subscript is
  /// null or missing is wanted whole.
  bool covers(Exprs subscripts, Expr condition);

 private:
  /// For each axis, one position, or none for all of them.
  using Slice = std::vector<std::optional<i64>>;
  std::optional<Slice> slice_written_by(const Region& region) const;
  void add_slice(const Slice& slice);
  bool holds_slice_of(const Exprs& subscripts) const;
  Region wanted(Exprs subscripts, Expr condition) const;

  Exprs shape_;
  bool complete_ = true;
  std::vector<Region> regions_;
  std::size_t regions_when_last_asked_ = 0;  ///< whether they cover everything

  // Arrays are mostly filled by slices, such as d[0] or m[:,1,2]. Counting settles any number of those at
  // once.
  std::set<Slice> slices_;
  std::set<std::vector<std::size_t>>
      pinned_axes_;  ///< the axes on which a slice has positions, for each kind
  std::map<std::pair<Slice, std::size_t>, i64> parts_written_;  ///< of a slice, along one of its whole axes
};

}  // namespace ricci::frontend
