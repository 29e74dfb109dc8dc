#pragma once

#include <string>

#include "frontend/value.hpp"

namespace ricci::frontend {

/// Writes size expressions for messages, with the names that the source gives the sizes.
class SizeNames {
 public:
  explicit SizeNames(const runtime::Signature& signature) : signature_(signature) {}

  /// Such as "2*N - 1".
  std::string size(Expr size) const;
  /// Such as "[E,8,8]".
  std::string shape(const Exprs& shape) const;
  /// Such as "axis 1 of 'u' (shape [E,8,8])". The array's name is already quoted.
  std::string axis(std::size_t axis, std::string_view array, const Exprs& extents) const;

 private:
  std::string sum(Expr size, int depth) const;
  std::string atom(Expr size, int depth) const;

  const runtime::Signature& signature_;
};

}  // namespace ricci::frontend
