#include "database/database.hpp"

#include <algorithm>
#include <mutex>
#include <set>

#include "database/coloured_graph.hpp"
#include "runtime/system.hpp"
#include "support/fail.hpp"

namespace ricci::database {
namespace {

namespace fs = std::filesystem;
using runtime::environment;

constexpr std::size_t largest_file = 64 << 20;

fs::path chosen_folder() {
  if (const fs::path folder = environment("RICCI_TUNING_DIR"); !folder.empty()) return folder;
  if (const fs::path data = environment("XDG_DATA_HOME"); data.is_absolute()) return data / "ricci/tuning";
  if (const fs::path home = environment("HOME"); !home.empty()) return home / ".local/share/ricci/tuning";
  return {};
}

std::string prefix_for(std::string target) {
  std::ranges::replace(target, ':', '-');
  return target + ".";
}

std::string suffix_for(const std::string& device) { return fmt::format(".{:016x}.json", hash_of(device)); }

/// A file's name holds all that lookup needs, so that only the entry which serves is read.
std::vector<std::string> names_in(const fs::path& folder, std::string_view prefix = {}) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator item(folder, error), end; item != end; item.increment(error))
    if (std::string name = item->path().filename(); name.starts_with(prefix) && name.ends_with(".json"))
      names.push_back(std::move(name));
  return names;
}

/// The entries on those lines that hold `part`.
std::vector<Entry> parse_lines(std::string_view text, std::string_view name, std::string_view part) {
  std::vector<Entry> entries;
  for (std::size_t begin = 0, number = 1; begin < text.size(); ++number) {
    const std::string_view line = text.substr(begin, text.find('\n', begin) - begin);
    begin += line.size() + 1;
    if (line.find(part) == line.npos || line.find_first_not_of(" \t\r") == line.npos) continue;
    try {
      entries.push_back(parse_entry(line));
    } catch (const Error& error) {
      warn_of_ignoring(fmt::format("{}:{}", name, number), error.what());
    }
  }
  return entries;
}

constexpr std::string_view shipped_name = "kernels/tuned.jsonl";

}  // namespace

void warn_of_ignoring(std::string_view entry, std::string_view reason) {
  static std::mutex mutex;
  static std::set<std::string> given;
  const std::string warning =
      fmt::format("ricci: warning: ignoring the tuning entry {}: {}\n", entry, reason);
  const std::lock_guard lock(mutex);
  if (given.insert(warning).second) std::fputs(warning.c_str(), stderr);
}

Database Database::from_environment() { return Database(chosen_folder()); }

bool Database::is_switched_on() {
  const std::string setting = environment("RICCI_TUNING");
  if (!setting.empty() && setting != "on" && setting != "off")
    fail("RICCI_TUNING must be on or off, not '{}'", setting);
  return setting != "off";
}

std::optional<Match> Database::find_among(const std::vector<std::string>& names, std::string Entry::*field,
                                          const std::string& key, const std::string& target,
                                          const DeviceName& device) const {
  if (key.empty()) return std::nullopt;
  std::vector<Entry> entries;
  for (const std::string& name : names)
    if (name.find(key) != name.npos && (!device || name.ends_with(suffix_for(device()))))
      if (std::optional<Entry> entry = read(folder_ / name)) entries.push_back(std::move(*entry));
  const bool is_shipped = entries.empty();
  if (is_shipped) entries = parse_lines(shipped_, shipped_name, key);
  std::erase_if(entries, [&](const Entry& entry) { return entry.*field != key || entry.target != target; });
  if (entries.empty()) return std::nullopt;
  const auto age = [](const Entry& entry) { return std::tie(entry.date, entry.key, entry.device); };
  return Match{std::ranges::max(entries, {}, age), is_shipped};
}

std::optional<Match> Database::find(const std::string& key, const std::string& target,
                                    const DeviceName& device) const {
  return find_among(names_in(folder_, prefix_for(target)), &Entry::key, key, target, device);
}

std::optional<Match> Database::find(const graph::Program& program,
                                    const runtime::Specialisation& specialisation, const std::string& target,
                                    const DeviceName& device) const {
  const std::vector<std::string> names = names_in(folder_, prefix_for(target));
  if (names.empty() && shipped_.find(target) == shipped_.npos) return std::nullopt;

  const auto find_by = [&](std::string Entry::*field, const std::string& key) {
    return find_among(names, field, key, target, device);
  };
  std::optional<ProgramKey> key = key_of(program, specialisation);
  if (!key) return std::nullopt;
  std::optional<Match> match = find_by(&Entry::key, key->text);
  if (!match && key->ignores_numbers && (key = key_of(program, specialisation, LongNumbers::Covered)))
    match = find_by(&Entry::key, key->text);
  if (!match) return find_by(&Entry::contractions, key_of_contractions(program));
  match->key = std::move(key);
  return match;
}

std::vector<Entry> Database::own_entries() const {
  std::vector<Entry> entries;
  for (const std::string& name : names_in(folder_))
    if (std::optional<Entry> entry = read(folder_ / name)) entries.push_back(std::move(*entry));
  std::ranges::sort(entries, {}, [](const Entry& e) { return std::tie(e.target, e.device, e.note, e.key); });
  return entries;
}

std::vector<Entry> Database::shipped_entries() const { return parse_lines(shipped_, shipped_name, ""); }

void Database::store(const Entry& entry) const {
  require_writable();
  PendingFile(file_of(entry), {to_string(entry), "\n"}, PendingFile::Access::Ordinary).publish();
}

void Database::require_writable() const {
  if (folder_.empty()) fail("there is no folder for tuning entries: set RICCI_TUNING_DIR");
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error) fail("cannot make the folder {} for tuning entries: {}", folder_.string(), error.message());
  const PendingFile probe(folder_ / "probe", {"probe"}, PendingFile::Access::Private);
}

int Database::import_from(const fs::path& file) const {
  const std::string text = runtime::read_up_to(file, largest_file);
  if (text.size() > largest_file) fail("{} is larger than {} MiB", file.string(), largest_file >> 20);
  return import_text(text, file.string());
}

int Database::import_text(const std::string& text, const std::string& name) const {
  const std::vector<Entry> entries = parse_lines(text, name, "");
  if (entries.empty() && !text.empty()) fail("{} has no tuning entry that this release can use", name);
  int stored = 0;
  for (const Entry& entry : entries) {
    std::error_code ignored;
    const std::optional<Entry> own =
        fs::exists(file_of(entry), ignored) ? read(file_of(entry)) : std::nullopt;
    if (own && (own == entry || own->date > entry.date)) continue;
    store(entry);
    ++stored;
  }
  return stored;
}

int Database::remove(std::string_view key) const {
  int removed = 0;
  for (const Entry& entry : own_entries()) {
    std::error_code error;
    if (entry.key == key && fs::remove(file_of(entry), error)) ++removed;
    if (error) fail("cannot remove {}: {}", file_of(entry).string(), error.message());
  }
  return removed;
}

fs::path Database::file_of(const Entry& entry) const {
  const std::string keys = entry.contractions.empty() ? entry.key : entry.key + "." + entry.contractions;
  return folder_ / (prefix_for(entry.target) + keys + suffix_for(entry.device));
}

std::optional<Entry> Database::read(const fs::path& file) const try {
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) fail("it is not a plain file");
  Entry entry = parse_entry(runtime::read_up_to(file, longest_entry));
  if (file_of(entry) != file) fail("its name is that of another entry");
  return entry;
} catch (const Error& error) {
  warn_of_ignoring(file.string(), error.what());
  return std::nullopt;
}

}  // namespace ricci::database
