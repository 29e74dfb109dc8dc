// What Kernel::tune takes and gives, and the database in which it keeps its results.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace ricci {

struct TuneProgress {
  double fraction = 0;  ///< of the candidates or of the budget, whichever is further on
  int timed = 0;
  double speedup = 1;  ///< of the best so far
};

struct TuneOptions {
  /// Candidates are left untried so as to end by then. A compiler that is running is waited for.
  double budget_seconds = 20;
  /// Called several times a second, on the caller's thread. Return false to stop with the best so far.
  std::function<bool(const TuneProgress&)> progress;
  /// For people who list the database; by default the kernel's name, sizes and types.
  std::string note;
};

struct TuneReport {
  struct Candidate {
    enum class Outcome { Untried, Timed, Duplicate, TooLarge, Spills, Wrong, Failed };

    std::string recipe;
    Outcome outcome = Outcome::Untried;
    std::string detail;  ///< the recipe that a duplicate repeats, or what went wrong
    double seconds = 0;  ///< if it was timed
    int registers = 0;   ///< on CUDA
    int spill_bytes = 0;
  };
  struct Launch {
    std::string name;
    std::string recipe;  ///< the one that was chosen
    double seconds = 0;
    double untuned_seconds = 0;
    std::vector<Candidate> candidates;
  };

  std::string key;
  std::vector<std::pair<std::string, std::int64_t>> sizes;  ///< at which it was timed
  std::vector<Launch> launches;  ///< none if the arrays are empty, or a BLAS does all the work
  /// Of all launches together; 0 if it was stopped before anything was timed.
  double seconds = 0;
  double untuned_seconds = 0;
  /// Why `reference` could not check the candidates, which were then compared with the untuned code alone.
  std::string unchecked;
  /// False if it ended before any candidate could be compared.
  bool is_stored = false;
};

/// The user's own entries, a line of JSON each.
std::string export_tuning();
/// Adds the entries of such a file, and returns how many were new. Kernels that have run keep their code.
int import_tuning(const std::filesystem::path& file);

}  // namespace ricci
