// The tuning database: the user's own entries, a file each, and those that ship with Ricci. A file appears
// atomically and is never changed, so any number of processes may share the folder without locks.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "database/entry.hpp"
#include "database/keys.hpp"
#include "passes/memory.hpp"

namespace ricci::database {

/// kernels/tuned.jsonl, as it was at build time.
std::string_view shipped_text();

/// Gives a device's name, which may take time to find out. Without one, any device of the target will do.
using DeviceName = std::function<std::string()>;

/// The entry that serves a program.
struct Match {
  Entry entry;
  bool is_shipped = false;
  /// The program's key if that found the entry, and nothing if only its contractions did.
  std::optional<ProgramKey> key;

  /// One for each launch; none if the entry is for another number of launches.
  std::vector<schedule::Recipe> recipes_for(const std::vector<passes::Kernel>& launches) const;
};

/// The numbers of the launches, in the order of an entry's recipes, which no reordering of the source
/// changes.
std::vector<std::size_t> canonical_order(const std::vector<passes::Kernel>& launches, const ProgramKey& key);

class Database {
 public:
  explicit Database(std::filesystem::path folder, std::string_view shipped = shipped_text())
      : folder_(std::move(folder)), shipped_(shipped) {}
  /// Follows RICCI_TUNING_DIR. With no home folder either, there are only the shipped entries.
  static Database from_environment();
  /// Whether RICCI_TUNING lets compilations use entries.
  static bool is_switched_on();

  const std::filesystem::path& folder() const { return folder_; }

  /// An exact key comes before contractions, and then the user's entry for this device before a shipped one
  /// for its architecture. Here and below, an entry that cannot be read is left out with a warning.
  std::optional<Match> find(const graph::Program& program, const runtime::Specialisation& specialisation,
                            const std::string& target, const DeviceName& device) const;

  std::optional<Match> find(const std::string& key, const std::string& target,
                            const DeviceName& device) const;

  std::vector<Entry> own_entries() const;
  std::vector<Entry> shipped_entries() const;

  /// Replaces the entry for the same key and device. Throws an Error if the folder cannot take it.
  void store(const Entry& entry) const;
  /// Throws what store() would about the folder.
  void require_writable() const;
  /// Stores the file's entries, but for those of which there is a newer one. Returns how many it stored.
  int import_from(const std::filesystem::path& file) const;
  /// The same for lines that are at hand. `name` stands for them in messages.
  int import_text(const std::string& text, const std::string& name) const;
  /// Removes the user's entries with this key, and returns their number.
  int remove(std::string_view key) const;

 private:
  std::optional<Match> find_among(const std::vector<std::string>& names, std::string Entry::*field,
                                  const std::string& key, const std::string& target,
                                  const DeviceName& device) const;
  std::filesystem::path file_of(const Entry& entry) const;
  std::optional<Entry> read(const std::filesystem::path& file) const;

  std::filesystem::path folder_;
  std::string_view shipped_;
};

/// Says on standard error, once in a process, that an entry is not used.
void warn_of_ignoring(std::string_view entry, std::string_view reason);

}  // namespace ricci::database
