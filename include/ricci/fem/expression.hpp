// Functions of position, as users type them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "ricci/array.hpp"

namespace ricci::fem {

/// One expression of the kernel language in x, y and z, and on a boundary in the outward normal nx, ny and
/// nz. It is a number, or a list such as [y, -x, 0], and may call the functions of `linalg`.
class Expression {
 public:
  /// Throws, with `name` and the column, unless the text is exactly one such expression.
  Expression(std::string text, std::string name = "expression");
  Expression(const char* text) : Expression(std::string(text)) {}
  template <class Number>
  requires std::is_arithmetic_v<Number> Expression(Number number) : Expression(text_of(number)) {}

  const std::string& text() const;
  const std::string& name() const;
  int components() const;
  bool uses_normal() const;
  /// Its components, if it names no coordinate and no normal.
  const std::optional<std::vector<double>>& constant() const;

  /// Runs where the points live. They and the normals are f64[3,...], and the result is f64[...], after an
  /// axis of components if there are several.
  Array operator()(const View& points, const std::optional<View>& normals = {}) const;

  /// Text that gives this very number.
  static std::string text_of(double number);

 private:
  struct Contents;
  std::shared_ptr<const Contents> contents_;
};

}  // namespace ricci::fem
