// The names in an expression's text.
#pragma once

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <string_view>
#include <vector>

namespace ricci::fem {

/// The whole text, cut into runs of letters and digits, and single other characters.
inline std::vector<std::string_view> words_of(std::string_view text) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  std::vector<std::string_view> words;
  while (!text.empty()) {
    const auto length = std::find_if_not(text.begin(), text.end(), is_word) - text.begin();
    words.push_back(text.substr(0, std::max<std::size_t>(length, 1)));
    text.remove_prefix(words.back().size());
  }
  return words;
}

inline bool mentions(std::string_view text, std::initializer_list<std::string_view> wanted) {
  const std::vector<std::string_view> words = words_of(text);
  return std::find_first_of(words.begin(), words.end(), wanted.begin(), wanted.end()) != words.end();
}

}  // namespace ricci::fem
