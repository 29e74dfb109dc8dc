#include "schedule/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <set>

#include "graph/program.hpp"
#include "support/fail.hpp"

namespace ricci::schedule {
namespace {

using Words = std::vector<std::string_view>;

constexpr std::string_view untuned = "untuned";

constexpr std::string_view blanks = " \t";

struct Setting {
  std::string_view name;
  int Schedule::*field;
  int least;
  int most;
};
constexpr std::array<Setting, 6> settings{{{"lanes", &Schedule::lanes, 1, 1 << 16},
                                           {"elements", &Schedule::elements, 1, 1 << 14},
                                           {"resident", &Schedule::resident_blocks, 0, 64},
                                           {"buffers", &Schedule::buffers, 0, 8},
                                           {"parked", &Schedule::parked_entries, 0, 1 << 16},
                                           {"prefetch", &Schedule::prefetch_bytes, 0, 1 << 20}}};
constexpr std::string_view depth_first = "depth-first";

constexpr std::array<std::pair<std::string_view, bool Stage::*>, 6> flags{
    {{"unroll", &Stage::unrolls_sums},
     {"even-odd", &Stage::even_odd},
     {"defer-stores", &Stage::defers_stores},
     {"mma", &Stage::uses_mma},
     {"load-operands", &Stage::loads_operands},
     {"ahead", &Stage::fetches_ahead}}};
constexpr std::string_view loop_rounds = "loop-rounds";
constexpr std::array<std::string_view, 3> place_names{"lane", "serial", "register"};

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

int number_for(std::string_view name, std::string_view text, int least, int most) {
  if (const auto number = whole_number(text, least, most)) return *number;
  fail("{} is '{}', but must be a whole number from {} to {}", name, text, least, most);
}

std::map<std::string_view, std::string_view> assignments(std::string_view text) {
  std::map<std::string_view, std::string_view> values;
  for (const std::string_view word : split(text, " \t,")) {
    const std::size_t equals = word.find('=');
    if (equals == word.npos) fail("'{}' does not have the form NAME=VALUE", word);
    if (!values.emplace(word.substr(0, equals), word.substr(equals + 1)).second)
      fail("{} is given twice", word.substr(0, equals));
  }
  return values;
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
  if (!knob.words.empty() && !whole_number(text, 0, knob.most))
    fail("{} is '{}', but must be one of {}", knob.name, text, fmt::join(knob.words, ", "));
  return number_for(knob.name, text, 0, knob.most);
}

std::string name_of_axis(int axis) { return axis == element_axis ? "e" : fmt::format("i{}", axis); }

std::string to_string(const Stage& stage) {
  std::string text;
  for (const auto& [axis, extent, place] : stage.layout.digits)
    text +=
        fmt::format(" {}:{}={}", name_of_axis(axis), extent, place_names.at(static_cast<std::size_t>(place)));
  if (stage.layout.loops_rounds) text += fmt::format(" {}", loop_rounds);
  for (const auto& [name, field] : flags)
    if (stage.*field) text += fmt::format(" {}", name);
  return text;
}

Digit parse_digit(std::string_view word) {
  constexpr int longest_digit = 1 << 16;
  const Words parts = split(word, ":=");
  if (parts.size() == 3) {
    const int axis = whole_number(parts[0].substr(1), 0, longest_digit).value_or(element_axis);
    const auto extent = whole_number(parts[1], 1, longest_digit);
    const auto place = std::ranges::find(place_names, parts[2]);
    if (parts[0] == name_of_axis(axis) && extent && place != place_names.end())
      return {axis, *extent, static_cast<Place>(place - place_names.begin())};
  }
  Words names{loop_rounds};
  for (const auto& flag : flags) names.push_back(flag.first);
  fail("'{}' is neither a digit, such as i1:8=lane, i2:4=serial or e:2=register, nor one of {}", word,
       fmt::join(names, ", "));
}

Stage parse_stage(std::string_view text) {
  constexpr std::size_t most_digits = 64;
  Stage stage;
  for (const std::string_view word : split(text, blanks)) {
    const auto flag = std::ranges::find(flags, word, [](const auto& entry) { return entry.first; });
    if (flag != flags.end())
      stage.*flag->second = true;
    else if (word == loop_rounds)
      stage.layout.loops_rounds = true;
    else
      stage.layout.digits.push_back(parse_digit(word));
  }
  if (stage.layout.digits.size() > most_digits) fail("a stage has at most {} digits", most_digits);
  return stage;
}

std::function<void(Schedule&)> parse_setting(std::string_view name, std::string_view value) {
  if (name == depth_first) {
    if (value != "yes" && value != "no") fail("{} is '{}', but must be yes or no", name, value);
    return [is_on = value == "yes"](Schedule& schedule) { schedule.depth_first = is_on; };
  }
  Words names;
  for (const Setting& setting : settings) {
    names.push_back(setting.name);
    if (setting.name != name) continue;
    const int number = number_for(name, value, setting.least, setting.most);
    return [field = setting.field, number](Schedule& schedule) { schedule.*field = number; };
  }
  fail("a block has no setting '{}': use {} or {}", name, fmt::join(names, ", "), depth_first);
}

class FileParser {
 public:
  explicit FileParser(const std::string& file) : file_(file) {}

  void read(std::string_view line, int number) {
    const Words words = split(line, blanks);
    if (words.empty()) return;
    const std::string_view first = words[0], rest = line.substr(line.find(first) + first.size());
    if (first == "ricci") {
      if (words != split(schedule_heading, blanks)) fail("this release reads only '{}'", schedule_heading);
    } else if (first == "launch") {
      begin_launch(number_for(first, words.size() == 2 ? words[1] : rest, 0, 1 << 20), number);
    } else if (first == "recipe") {
      launch_for(first, number).recipe = parse_recipe(rest);
    } else if (first == "block") {
      PinnedLaunch& launch = launch_for(first, number);
      launch.block_line = number;
      for (const auto& [name, value] : assignments(rest))
        launch.settings.push_back(parse_setting(name, value));
    } else if (first.ends_with(':')) {
      launch_for(first, number)
          .stages.push_back({number, std::string(first.substr(0, first.size() - 1)), parse_stage(rest)});
    } else {
      fail("a line begins with launch, recipe, block, or the name of a stage and a colon, and not with '{}'",
           first);
    }
  }

  Pinned launches;

 private:
  void begin_launch(std::size_t launch, int line) {
    if (launches.contains(launch)) fail("launch {} is given twice", launch);
    current_ = &(launches[launch] = {file_, line});
    given_.clear();
  }

  PinnedLaunch& launch_for(std::string_view kind, int line) {
    if (current_ == nullptr) begin_launch(0, line);
    if (!given_.insert(kind).second) fail("the launch has a line '{}' already", kind);
    return *current_;
  }

  const std::string& file_;
  PinnedLaunch* current_ = nullptr;
  std::set<std::string_view> given_;
};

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
  if (split(text, blanks) == Words{untuned}) return recipe;
  for (const auto& [name, value] : assignments(text)) {
    const Knob& knob = knob_named(name);
    recipe.*knob.field = value_of(knob, value);
  }
  return recipe;
}

std::string to_string(const Schedule& schedule) {
  std::string text = "  block";
  for (const Setting& setting : settings)
    text += fmt::format(" {}={}", setting.name, schedule.*setting.field);
  text += fmt::format(" {}={}\n", depth_first, schedule.depth_first ? "yes" : "no");
  const std::vector<std::string> names = stage_names(schedule);
  for (std::size_t number = 0; number < names.size(); ++number) {
    const Stage& stage = schedule.stages[number];
    text += fmt::format("  {}:{}  # {}\n", names[number], to_string(stage), label(stage.tensor));
  }
  return text;
}

Pinned parse_schedules(std::string_view text, const std::string& file) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.size() > longest_schedule)
    fail("{} is longer than the {} bytes that a schedule may have", file, longest_schedule);
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  FileParser parser(file);
  int number = 1;
  try {
    for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
      end = std::min(text.find_first_of("\r\n", begin), text.size());
      const std::string_view line = text.substr(begin, end - begin);
      if (line.find('\0') != line.npos) fail("this is not UTF-8 text");
      parser.read(line.substr(0, line.find('#')), number);
      if (text.substr(end, 2) != "\r\n") ++number;
    }
  } catch (const Error& error) {
    PinnedLaunch{file, number}.refuse(error.what());
  }
  return std::move(parser.launches);
}

}  // namespace ricci::schedule
