#include "database/entry.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "database/keys.hpp"
#include "schedule/text.hpp"
#include "support/fail.hpp"
#include "target/target.hpp"

namespace ricci::database {
namespace {

using Json = nlohmann::ordered_json;

constexpr int version = 1;

constexpr std::size_t hash_digits = 16;

/// Entries come from other people, and what they say is shown on terminals and in comments.
std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, ' ');
  return text;
}

/// Keys become parts of file names.
void require_key(const std::string& key) {
  if (!key.starts_with(key_version) || key.size() != key_version.size() + hash_digits ||
      key.find_first_not_of("0123456789abcdef", key_version.size()) != key.npos)
    fail("'{}' is not a key of this release, which begin with {}", key, key_version);
}

Entry entry_of(const Json& json) {
  const auto text = [&](const char* name) { return printable(json.value(name, "")); };
  if (!json.is_object() || !json.contains("version")) fail("it is not a tuning entry");
  if (json["version"] != version)
    fail("its version is not {}, the only one that this release reads", version);
  Entry entry{.key = text("key"),
              .contractions = text("contractions"),
              .target = text("target"),
              .device = text("device"),
              .seconds = json.value("seconds", 0.0),
              .untuned_seconds = json.value("untuned_seconds", 0.0),
              .date = text("date"),
              .note = text("note"),
              .choice = text("choice")};
  for (const std::string& recipe : json.at("recipes").get<std::vector<std::string>>())
    entry.recipes.push_back(schedule::parse_recipe(printable(recipe)));
  require_key(entry.key);
  if (!entry.contractions.empty()) require_key(entry.contractions);
  if (!entry.contractions.empty() && entry.recipes.size() != 1)
    fail("an einsum's entry must have one recipe");
  if (Target::parse(entry.target).name() != entry.target) fail("its target has no architecture");
  return entry;
}

}  // namespace

std::string current_date() { return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))); }

std::string to_string(const Entry& entry) {
  Json json{{"version", version},
            {"note", entry.note},
            {"target", entry.target},
            {"device", entry.device},
            {"key", entry.key}};
  if (!entry.contractions.empty()) json["contractions"] = entry.contractions;
  if (!entry.choice.empty()) json["choice"] = entry.choice;
  json["recipes"] = Json::array();
  for (const schedule::Recipe& recipe : entry.recipes) json["recipes"].push_back(to_string(recipe));
  json["seconds"] = entry.seconds;
  json["untuned_seconds"] = entry.untuned_seconds;
  json["date"] = entry.date;
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Entry parse_entry(std::string_view text) try {
  if (text.size() > longest_entry) fail("it is longer than {} bytes", longest_entry);
  // Deep nesting would overflow the stack when values are copied.
  const auto is_shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    return depth <= 2;
  };
  const Json json = Json::parse(text, is_shallow, false);
  if (json.is_discarded()) fail("it is not valid JSON");
  return entry_of(json);
} catch (const Json::exception& error) {
  fail("a field is missing or of the wrong type: {}", error.what());
}

}  // namespace ricci::database
