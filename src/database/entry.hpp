// What tuning found out about one program on one device, and its form as a line of JSON.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "schedule/recipe.hpp"

namespace ricci::database {

struct Entry {
  std::string key;
  std::string contractions;  ///< the second key, which only an einsum of one launch has
  std::string target;        ///< such as "cuda:sm_90"
  std::string device;        ///< such as "NVIDIA H100"
  /// One for each launch, in canonical order. The rest is for people, and shapes no code.
  std::vector<schedule::Recipe> recipes;
  double seconds = 0;
  double untuned_seconds = 0;
  std::string date;  ///< in UTC, such as "2027-01-31T12:00:00Z"
  std::string note;
  std::string choice;  ///< in an entry of store_choice(), which has no recipes

  bool operator==(const Entry&) const = default;
};

inline constexpr std::size_t longest_entry = 1 << 16;

/// The time now, as an entry's date.
std::string current_date();

/// One line, without its end.
std::string to_string(const Entry& entry);
/// Throws an Error that says why, if the text is damaged or not for this release.
Entry parse_entry(std::string_view text);

}  // namespace ricci::database
