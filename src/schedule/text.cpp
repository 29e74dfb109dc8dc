#include "schedule/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "support/fail.hpp"

namespace ricci::schedule {
namespace {

using Words = std::vector<std::string_view>;

constexpr std::string_view untuned = "untuned";

Words split(std::string_view text, std::string_view separators) {
  Words words;
  for (std::size_t begin = 0, end = 0; (begin = text.find_first_not_of(separators, end)) != text.npos;) {
    end = text.find_first_of(separators, begin);
    words.push_back(text.substr(begin, end - begin));
  }
  return words;
}

std::optional<int> whole_number(std::string_view text, int least, int most) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_valid = error == std::errc{} && end == text.data() + text.size();
  return is_valid && least <= number && number <= most ? std::optional(number) : std::nullopt;
}

const Knob& knob_named(std::string_view name) {
  Words names;
  for (const Knob& knob : knobs()) {
    if (knob.name == name) return knob;
    names.push_back(knob.name);
  }
  fail("a recipe has no knob '{}': use {}", name, fmt::join(names, ", "));
}

int value_of(const Knob& knob, std::string_view text) {
  if (const auto word = std::ranges::find(knob.words, text); word != knob.words.end())
    return static_cast<int>(word - knob.words.begin()) + 1;
  if (const auto number = whole_number(text, 0, knob.most)) return *number;
  if (!knob.words.empty())
    fail("{} is '{}', but must be one of {}", knob.name, text, fmt::join(knob.words, ", "));
  fail("{} is '{}', but must be a whole number from 0 to {}", knob.name, text, knob.most);
}

}  // namespace

std::string to_string(const Recipe& recipe) {
  std::vector<std::string> words;
  for (const Knob& knob : knobs()) {
    const int value = recipe.*knob.field;
    if (value == 0) continue;
    words.push_back(value <= std::ssize(knob.words) ? fmt::format("{}={}", knob.name, knob.words[value - 1])
                                                    : fmt::format("{}={}", knob.name, value));
  }
  return words.empty() ? std::string(untuned) : fmt::format("{}", fmt::join(words, " "));
}

Recipe parse_recipe(std::string_view text) {
  Recipe recipe;
  Words given;
  for (const std::string_view word : split(text, " \t,")) {
    if (word == untuned) continue;
    const std::size_t equals = word.find('=');
    if (equals == word.npos) fail("'{}' in a recipe does not have the form KNOB=VALUE", word);
    const Knob& knob = knob_named(word.substr(0, equals));
    if (std::ranges::count(given, knob.name) > 0) fail("a recipe gives {} twice", knob.name);
    given.push_back(knob.name);
    recipe.*knob.field = value_of(knob, word.substr(equals + 1));
  }
  return recipe;
}

}  // namespace ricci::schedule
