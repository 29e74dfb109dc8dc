#include "runtime/cache.hpp"

#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <charconv>

#include "ricci/version.hpp"
#include "runtime/system.hpp"
#include "support/fail.hpp"

namespace ricci::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "ricci-";
constexpr std::size_t digest_length = 32;
constexpr int default_limit_mib = 1024;
/// Longer than any writer takes, and short enough to order entries by use.
constexpr std::chrono::hours a_while{1};

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

/// It covers the name too, so that a whole entry under another's name is no entry.
std::string checksum(const std::string& name, std::string_view contents) {
  return digest(name + digest(contents));
}

bool is_own(const std::string& name) {
  const std::size_t dot = prefix.size() + digest_length;
  return name.starts_with(prefix) && name.find_first_not_of("0123456789abcdef", prefix.size()) == dot &&
         name[dot] == '.';
}

bool is_pending(const Cache::Entry& entry) {
  return entry.file.filename().string().find(PendingFile::marker) != std::string::npos;
}

bool is_old(fs::file_time_type time) { return time < fs::file_time_type::clock::now() - a_while; }

/// Other processes add and remove files meanwhile, so a file that cannot be examined is left out.
std::vector<Cache::Entry> own_files(const fs::path& folder) {
  std::vector<Cache::Entry> files;
  std::error_code error;
  for (fs::directory_iterator item(folder, error), end; item != end; item.increment(error)) {
    if (!is_own(item->path().filename())) continue;
    std::error_code no_size, no_time;
    Cache::Entry entry{item->path(), static_cast<i64>(item->file_size(no_size)),
                       item->last_write_time(no_time)};
    if (!no_size && !no_time) files.push_back(std::move(entry));
  }
  std::ranges::sort(files, std::greater{}, &Cache::Entry::used);
  return files;
}

fs::path chosen_folder() {
  if (const fs::path folder = environment("RICCI_CACHE_DIR"); !folder.empty()) return folder;
  if (const fs::path folder = environment("XDG_CACHE_HOME"); folder.is_absolute()) return folder / "ricci";
  if (const fs::path home = environment("HOME"); !home.empty()) return home / ".cache" / "ricci";
  return {};
}

i64 chosen_limit() {
  const std::string text = environment("RICCI_CACHE_MIB");
  int mib = default_limit_mib;
  std::from_chars(text.data(), text.data() + text.size(), mib);
  if (!text.empty() && (mib < 0 || std::to_string(mib) != text))
    fail("RICCI_CACHE_MIB must be a whole number of mebibytes, not '{}'", text);
  return i64{mib} << 20;
}

}  // namespace

Supplier*& supplier() {
  thread_local Supplier* current = nullptr;
  return current;
}

std::string supplied(const std::string& name, const std::function<std::string()>& make) {
  return supplier() != nullptr ? supplier()->supply(name, make) : make();
}

Cache::Cache(fs::path folder, i64 limit_bytes) : folder_(std::move(folder)), limit_bytes_(limit_bytes) {}

Cache Cache::from_environment() { return {chosen_folder(), chosen_limit()}; }

std::string Cache::name_for(std::string_view source, std::span<const std::string> options,
                            std::string_view architecture, std::string_view extension) {
  std::string key = fmt::format("{}\n{}\n{}\n", version(), architecture, digest(source));
  for (const std::string& option : options) key += option + '\n';
  return fmt::format("{}{}.{}.{}", prefix, digest(key), architecture, extension);
}

std::optional<std::string> Cache::find(const std::string& name) const {
  const fs::path file = folder_ / name;
  // An entry is code that this process will run, and anyone can compute a checksum.
  struct stat facts {};
  if (folder_.empty() || stat(file.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode)) return std::nullopt;
  if (facts.st_uid != geteuid() && facts.st_uid != 0) return std::nullopt;

  std::string contents;
  try {
    contents = read_file(file);
  } catch (const Error&) {
    return std::nullopt;
  }
  if (contents.size() < digest_length) return std::nullopt;
  const std::string stored = contents.substr(contents.size() - digest_length);
  contents.resize(contents.size() - digest_length);
  if (stored != checksum(name, contents)) return std::nullopt;

  // Thousands of ranks may start at once, so only the first in a while marks the use.
  std::error_code ignored;
  if (is_old(fs::last_write_time(file, ignored)))
    fs::last_write_time(file, fs::file_time_type::clock::now(), ignored);
  return contents;
}

void Cache::store(const std::string& name, std::string_view contents) const {
  create_folder();
  PendingFile(folder_ / name, {contents, checksum(name, contents)}, PendingFile::Access::Private).publish();
  trim();
}

std::string Cache::find_or_make(const std::string& name, const std::function<std::string()>& make) const {
  if (std::optional<std::string> found = find(name)) return std::move(*found);
  std::string contents = supplied(name, make);
  try {
    store(name, contents);
  } catch (const Error&) {
    // The cache only saves time, so a run goes on without it.
  }
  return contents;
}

void Cache::require_writable() const {
  create_folder();
  const PendingFile probe(folder_ / name_for("", {}, "any", "probe"), {"probe"},
                          PendingFile::Access::Private);
}

std::vector<Cache::Entry> Cache::entries() const {
  std::vector<Entry> files = own_files(folder_);
  std::erase_if(files, is_pending);
  return files;
}

int Cache::clear() const {
  int removed = 0;
  for (const Entry& entry : own_files(folder_)) {
    std::error_code error;
    removed += fs::remove(entry.file, error) ? 1 : 0;
    if (error) fail("cannot remove {}: {}", entry.file.string(), error.message());
  }
  return removed;
}

void Cache::create_folder() const {
  if (folder_.empty()) fail("there is no cache folder: set RICCI_CACHE_DIR");
  std::error_code error;
  if (fs::create_directories(folder_, error)) fs::permissions(folder_, fs::perms::owner_all, error);
  if (error) fail("cannot make the cache folder {}: {}", folder_.string(), error.message());
}

void Cache::trim() const {
  i64 total = 0;
  for (const Entry& entry : own_files(folder_)) {
    const bool unwanted = is_pending(entry) ? is_old(entry.used) : (total += entry.bytes) > limit_bytes_;
    std::error_code ignored;
    if (unwanted) fs::remove(entry.file, ignored);
  }
}

}  // namespace ricci::runtime
