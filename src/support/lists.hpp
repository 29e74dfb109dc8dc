// Short lists as sets that keep their order.
#pragma once

#include <algorithm>
#include <vector>

namespace ricci {

template <class T>
bool has(const std::vector<T>& list, const T& item) {
  return std::ranges::count(list, item) > 0;
}

template <class T>
std::vector<T> joined(std::vector<T> first, const std::vector<T>& second) {
  for (const T& item : second)
    if (!has(first, item)) first.push_back(item);
  return first;
}

template <class T>
std::vector<T> only(std::vector<T> list, const std::vector<T>& wanted) {
  std::erase_if(list, [&](const T& item) { return !has(wanted, item); });
  return list;
}

template <class T>
std::vector<T> without(std::vector<T> list, const std::vector<T>& unwanted) {
  std::erase_if(list, [&](const T& item) { return has(unwanted, item); });
  return list;
}

}  // namespace ricci
