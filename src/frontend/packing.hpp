// A packed axis: the points of a small domain, such as a triangle, one after another with the last index
// fastest.
#pragma once

#include <string>

#include "frontend/value.hpp"

namespace ricci::frontend {

class Packing {
 public:
  /// The values of one index. The limits depend on the variables of the earlier ones alone.
  struct Range {
    Expr variable;
    Expr first;
    Expr end;
  };

  /// Throws an Error if the domain is too large.
  Packing(std::vector<Range> ranges, std::string text);

  std::size_t rank() const { return ranges_.size(); }
  Expr extent() const { return extent_; }
  const std::string& text() const { return text_; }
  bool has_points_of(const Packing& other) const { return coordinates_ == other.coordinates_; }

  /// The point at a place of the axis.
  Exprs point_at(Expr place) const;
  Expr contains(const Exprs& point) const;
  /// Meaningless for a point outside the domain.
  Expr place_of(const Exprs& point) const;

 private:
  Exprs variables() const;
  void scan(std::vector<i64>& point, i64& visits);
  /// The number of a point's row in the box round the domain, by all its indices but the last.
  Expr row_of(const Exprs& point) const;

  std::vector<Range> ranges_;
  std::string text_;
  Expr extent_;
  std::vector<std::vector<i64>> coordinates_;  ///< of all points, for each index
  std::vector<graph::Interval> box_;
  std::vector<i64> row_starts_;  ///< the place at which a row's last index would be 0
};

/// Those of an operation on both values, entry by entry. An axis with two different domains is plain.
Packings common_packings(const Value& left, const Value& right);

}  // namespace ricci::frontend
