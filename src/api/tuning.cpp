#include "ricci/tuning.hpp"

#include "database/database.hpp"

namespace ricci {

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
