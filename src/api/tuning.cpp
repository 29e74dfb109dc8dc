#include "ricci/tuning.hpp"

#include "database/coloured_graph.hpp"
#include "database/database.hpp"
#include "ricci/choice.hpp"
#include "support/fail.hpp"

namespace ricci {

namespace {

std::string key_of(std::string_view question) {
  return fmt::format("{}{:016x}", database::key_version, database::hash_of(question));
}

}  // namespace

void store_choice(std::string_view question, Device device, std::string_view answer, double seconds) {
  constexpr std::size_t longest = 4096;
  if (answer.empty() || answer.size() > longest || question.size() > longest)
    fail("a choice needs an answer, and it and its question may each have at most {} bytes", longest);
  if (device.target() == "reference") fail("reference is not tuned");
  database::Database::from_environment().store({.key = key_of(question),
                                                .target = device.target(),
                                                .device = device.name(),
                                                .seconds = seconds,
                                                .date = database::current_date(),
                                                .note = std::string(question),
                                                .choice = std::string(answer)});
}

std::optional<std::string> stored_choice(std::string_view question, Device device) {
  if (!database::Database::is_switched_on()) return std::nullopt;
  const auto match = database::Database::from_environment().find(key_of(question), device.target(),
                                                                 [&] { return device.name(); });
  if (!match || match->entry.choice.empty()) return std::nullopt;
  return match->entry.choice;
}

std::string export_tuning() {
  std::string text;
  for (const database::Entry& entry : database::Database::from_environment().own_entries())
    text += to_string(entry) + "\n";
  return text;
}

int import_tuning(const std::filesystem::path& file) {
  return database::Database::from_environment().import_from(file);
}

}  // namespace ricci
