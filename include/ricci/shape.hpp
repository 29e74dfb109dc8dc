#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "ricci/type.hpp"

namespace ricci {

/// One number for each axis of an array, held without the heap: its extents, or its strides.
class Shape {
 public:
  Shape() = default;
  Shape(std::span<const std::int64_t> values) {
    for (const std::int64_t value : values) push_back(value);
  }
  Shape(std::initializer_list<std::int64_t> values) : Shape(std::span(values)) {}
  Shape(const std::vector<std::int64_t>& values) : Shape(std::span(values)) {}

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const std::int64_t* begin() const { return values_.data(); }
  const std::int64_t* end() const { return values_.data() + size_; }
  std::int64_t operator[](std::size_t axis) const { return values_[axis]; }
  std::int64_t& operator[](std::size_t axis) { return values_[axis]; }

  void push_back(std::int64_t value) {
    if (size_ == values_.size()) refuse_rank();
    values_[size_++] = value;
  }

  bool operator==(const Shape& other) const {
    return std::equal(begin(), end(), other.begin(), other.end(), [](auto a, auto b) { return a == b; });
  }

 private:
  [[noreturn]] static void refuse_rank();

  std::size_t size_ = 0;
  std::array<std::int64_t, max_rank> values_{};
};

/// Such as "[6,100,8]".
std::string to_string(const Shape& shape);

}  // namespace ricci
