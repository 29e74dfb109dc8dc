#include "ricci/tuning.hpp"

#include <fmt/ranges.h>

#include "cli/command.hpp"
#include "database/database.hpp"
#include "schedule/text.hpp"
#include "support/fail.hpp"

namespace ricci::cli {
namespace {

using database::Database;

void print(const database::Entry& entry, std::string_view owner) {
  std::vector<std::string> recipes;
  if (!entry.choice.empty()) recipes.push_back(entry.choice);
  for (const schedule::Recipe& recipe : entry.recipes) recipes.push_back(to_string(recipe));
  const std::string untuned =
      entry.choice.empty() ? fmt::format(", untuned {:.1f} us", entry.untuned_seconds * 1e6) : "";
  fmt::print("{}  {}\n  {}, {} ({}), {}: {:.1f} us{}\n  {}\n", entry.key, entry.note, owner, entry.device,
             entry.target, entry.date, entry.seconds * 1e6, untuned, fmt::join(recipes, "; "));
}

void list(bool shipped) {
  const Database entries = Database::from_environment();
  const std::vector<database::Entry> own = entries.own_entries(), others = entries.shipped_entries();
  for (const database::Entry& entry : shipped ? others : own) print(entry, shipped ? "shipped" : "yours");
  fmt::print("{}: {} of your own, and {} shipped\n",
             entries.folder().empty() ? "no folder" : entries.folder().string(), own.size(), others.size());
}

void remove(const std::string& key) {
  const int removed = Database::from_environment().remove(key);
  if (removed == 0) fail("none of your entries has the key '{}'", key);
  fmt::print("removed {}\n", removed);
}

}  // namespace

Command tuning_command() {
  const auto word = std::make_shared<std::string>();
  const auto shipped = std::make_shared<bool>();
  return {
      "tuning",
      "List, export, import or remove entries of the tuning database",
      {},
      [] { list(false); },
      {{"list",
        "List your entries",
        {{"--shipped", "List those that ship with Ricci instead", shipped.get()}},
        [=] { list(*shipped); }},
       {"export", "Print your entries, a line of JSON each", {}, [] { fmt::print("{}", export_tuning()); }},
       {"import",
        "Add exported entries, but for those of which you have newer ones",
        {{"FILE", "What export printed", word.get(), true}},
        [=] { fmt::print("imported {}\n", import_tuning(*word)); }},
       {"remove", "Remove your entries for one kernel", {{"KEY", "As list shows it", word.get(), true}}, [=] {
          remove(*word);
        }}}};
}

}  // namespace ricci::cli
