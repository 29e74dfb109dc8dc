#pragma once

#include <initializer_list>
#include <span>
#include <vector>

namespace ricci {

/// A parameter that borrows a list in braces, a vector or a span.
template <class T>
class ListOf : public std::span<const T> {
 public:
  ListOf() = default;
  ListOf(std::span<const T> list) : std::span<const T>(list) {}
  ListOf(std::initializer_list<T> list) : std::span<const T>(list) {}
  ListOf(const std::vector<T>& list) : std::span<const T>(list) {}
};

}  // namespace ricci
