// The text of one kernel, and what its parameters get.
#pragma once

#include <map>

#include "ricci/fem/basis.hpp"
#include "ricci/kernel.hpp"

namespace ricci::forms {

using Words = std::vector<std::string>;

struct Axis {
  std::string index;
  std::int64_t extent = 0;
};
using Axes = std::vector<Axis>;

Axes operator+(Axes first, const Axes& second);
/// None if the extent is 1.
Axes axis_unless_single(std::string index, std::int64_t extent);
Words indices_of(const Axes& axes);
Shape shape_of(const Axes& axes);
/// Such as "g[c,q]", "g[0,3]" and "g[c < 3, q < 8]".
std::string entry(std::string_view name, const Axes& axes);
std::string entry(std::string_view name, const Words& subscripts);
std::string bounded(std::string_view name, const Axes& axes);
/// "[a, b, c]", nested by the shape.
std::string nested(const Shape& shape, std::span<const std::string> entries);

/// Where a call finds an argument.
struct Supply {
  enum class Kind : std::uint8_t { Field, Constant, Count, Result, Own };
  Kind kind = Kind::Own;
  std::int64_t number = 0;  ///< of a field or a constant, or the count itself
  /// Of an array, the kernel gets entries from this one on, in this shape.
  std::int64_t first = 0;
  Shape shape;
  Array own;
};

class Writer {
 public:
  explicit Writer(std::string name) : name_(std::move(name)) {}

  /// A parameter such as "in u: f64[N]", unless it is there already. Returns its name.
  std::string parameter(std::string_view role, const std::string& name, std::string_view type, Supply supply);
  /// Integers whose first extent is the run-time size `count`.
  std::string indices(const std::string& name, const Array& values, std::string_view count);
  /// Equal tables get one name.
  std::string table(std::string_view stem, const View& values);
  std::string table(std::string_view stem, const fem::Matrix& values, const Axes& axes);

  void line(std::string_view text);
  void open(std::string_view head);
  void close();
  /// Defines an array by a formula in its indices, unless an equal one is there. Returns its name.
  std::string define(std::string_view stem, const Axes& axes, const std::string& formula);
  std::string fresh(std::string_view stem);

  /// The suffix ends the kernel's name.
  std::string text(std::string_view suffix = {}) const;

  std::map<std::string, Array> fixed, tables;
  std::map<std::string, Supply> supplies;

 private:
  std::string name_, body_;
  Words parameters_;
  int depth_ = 1;
  std::map<std::string, int, std::less<>> counts_;
  std::map<std::string, std::string> defined_;
};

}  // namespace ricci::forms
