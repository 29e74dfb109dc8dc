// The processes of a parallel program, which are called ranks.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ricci/array.hpp"

namespace ricci {

namespace ranks {
class Group;
}

enum class Reduction : std::uint8_t { Sum, Product, Min, Max };

/// NaN propagates.
template <Entry T>
T combined(Reduction reduction, T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (reduction == Reduction::Sum) return a + b;
    if (reduction == Reduction::Product) return a * b;
    if (std::isnan(b)) return b;
  } else if constexpr (std::is_same_v<T, bool>) {
    if (reduction == Reduction::Sum) return a || b;
    if (reduction == Reduction::Product) return a && b;
  } else {
    // Integers wrap round, as they do in kernels.
    const std::make_unsigned_t<T> x = a, y = b;
    if (reduction == Reduction::Sum) return static_cast<T>(x + y);
    if (reduction == Reduction::Product) return static_cast<T>(x * y);
  }
  return reduction == Reduction::Min ? std::min(a, b) : std::max(a, b);
}

/// The numbers from `first` up to before `end`.
struct Stretch {
  std::int64_t first = 0, end = 0;

  std::int64_t size() const { return end - first; }
};

/// One of the nearly equal stretches into which `count` things are cut. The longer ones come first.
Stretch share_of(std::int64_t count, int part, int parts);

/// All that sends or receives is *collective*: each rank makes the same such calls, in the same order. If
/// they do not, all get an Error that names the two calls. One thread may use a communicator at a time.
class Communicator {
 public:
  /// This process alone, which needs no MPI.
  Communicator();
  /// All that mpirun or srun started, or else this process alone. Unless the program has started MPI, this
  /// starts it and ends it at exit.
  static Communicator world();
  /// Collective. Takes what MPI_Comm_c2f() gives, or mpi4py's py2f(). Ricci's messages stay apart from the
  /// program's, which may free its communicator afterwards.
  static Communicator borrow(int fortran_handle);

  int rank() const;
  int size() const;
  /// Among the ranks of this machine.
  int local_rank() const;
  /// The device of this target, or else the best. A machine's GPUs are dealt out by local rank.
  Device device(std::string_view target = {}) const;

  /// If `work` throws on any rank, all throw one Error with that message, and can go on afterwards. Meanwhile
  /// a kernel that several ranks lack is compiled by one of them.
  void together(const std::function<void()>& work) const;
  /// The same in two calls on one thread, for languages without exceptions.
  void begin_together() const;
  void end_together(const std::optional<std::string>& failure = {}) const;
  /// Calls `tune` on rank 0 alone, and gives the others what it stores in the tuning database.
  void tune_once(const std::function<void()>& tune) const;

  /// Combines an array's entries over the ranks, in place. All get the same bits, which depend on the number
  /// of ranks alone. A graph's stream records it.
  void all_reduce(const View& values, Reduction reduction, const Stream& stream) const;
  /// The same, complete on return.
  void all_reduce(const View& values, Reduction reduction = Reduction::Sum) const;
  /// The same within each of several stretches of ranks, of which each rank names its own.
  void all_reduce(const View& values, Reduction reduction, Stretch ranks) const;
  template <Entry T>
  T reduced(T number, Reduction reduction = Reduction::Sum) const {
    all_reduce(View(&number, {}), reduction);
    return number;
  }

  // For setting up. records.hpp has these for plain data.

  using Letters = std::map<int, std::string>;
  /// Takes bytes by the rank that they go to, and returns those for this rank by where they come from.
  Letters deliver(Letters letters) const;
  /// Rank 0's.
  std::string broadcast(std::string bytes) const;
  /// Those of all ranks, one after another.
  std::string all_gather(std::string bytes) const;

  struct Traffic {
    std::int64_t messages = 0, bytes = 0;
  };
  /// What this rank has sent so far.
  Traffic traffic() const;

  ranks::Group& group() const { return *group_; }
  bool operator==(const Communicator&) const = default;

 private:
  explicit Communicator(std::shared_ptr<ranks::Group> group) : group_(std::move(group)) {}

  std::shared_ptr<ranks::Group> group_;
};

}  // namespace ricci
