// What lies behind a Communicator: collective calls that never wait for ever.
//
// Every call is made of messages between two ranks, tagged by its purpose, so calls that do not match stall.
// A rank that stalls asks its peers what they did in that call. A rank that fails sends notice round the
// tree, and all settle on one message. That starts a new *epoch*, with other tags.
#pragma once

#include <chrono>
#include <span>

#include "ranks/shared_code.hpp"
#include "ricci/communicator.hpp"
#include "runtime/cache.hpp"

namespace ricci::ranks {

/// What a collective call is, in words that follow "is in".
struct Purpose {
  explicit Purpose(std::string words);

  std::shared_ptr<const std::string> text;
  std::uint64_t hash;
};

/// Some memory that goes to a rank or comes from one, any number of times.
struct Transfer {
  enum class Way : std::uint8_t { Out, In };

  bool is_done() const;

  Way way;
  int peer;
  std::shared_ptr<void> memory;
  i64 bytes;

  std::vector<std::unique_ptr<Request>> pieces;
  i64 epoch = -1;  ///< for which the pieces were made
};

class Group final : runtime::Supplier {
 public:
  /// Without a transport it is this process alone.
  explicit Group(Transport* transport);

  /// Returns the call's number.
  i64 begin(const Purpose& purpose);
  void start(std::span<Transfer> transfers, const Purpose& purpose);
  /// Throws if any rank fails, or is in another call.
  void wait(std::span<const Transfer> transfers, i64 call);
  void end(i64 call) { std::erase(open_calls_, call); }

  void begin_together();
  /// Calls `meet` unless this rank has failed. If any has, it throws what all agree on.
  void end_together(std::optional<std::string> failure, void (*meet)(Group&));
  /// What a failure does to a process that is alone: its exchanges may be started anew.
  void break_off_calls();

  /// As the program ends: answers the ranks that still wait for this one, until all have ended.
  static void close(std::span<Group* const> groups);

  i64 epoch() const { return epoch_; }
  /// Stands for the order of calls among a graph's tasks.
  View token() { return {this, Type::Bool, {}}; }

  Transport* const transport;
  const int rank, size;
  const Tree tree{rank, size};
  Communicator::Traffic traffic;
  i64 plans = 0;  ///< made so far, which tells them apart
  /// The reductions that were used last.
  std::shared_ptr<void> reductions;

 private:
  using Clock = std::chrono::steady_clock;

  struct Call {
    std::shared_ptr<const std::string> purpose;
    std::uint64_t digest = 0;  ///< of all purposes so far
  };
  /// Of some ranks. A rank's depth is 2 for each `together` that it is in, and 1 more unless it is at the end
  /// of the last.
  struct Summary {
    i64 rank = -1;  ///< the first that failed
    bool is_common = false;
    i64 least_depth = 0, most_depth = 0;
  };
  struct Report : Summary {
    std::string text;
  };
  struct Level {
    runtime::Supplier* outer_supplier;
    bool is_ending = false;
    /// Set once a failure has taken all ranks out of it.
    std::optional<std::string> verdict;
  };
  /// All that a failure wipes out.
  struct Trouble {
    std::optional<i64> first_doomed;  ///< call
    std::optional<std::string> mismatch;
    std::vector<Report> reports;
    std::optional<Report> verdict;
  };

  std::string supply(const std::string& name, const std::function<std::string()>& make) override;

  /// Calls `is_over` with the time so far, and reads notes in between.
  template <class Test>
  void poll(const Test& is_over);
  void read_notes();
  void answer(const Note& inquiry);
  void doom(i64 call);
  std::string settle(const std::optional<std::string>& failure);
  void give_up_after(Clock::duration waited, std::string_view awaited) const;
  void send(int to, Note::Kind kind, const Report& report);
  void send(int to, const Note& note) { notes_.send(to, note, epoch_); }
  Call& call_numbered(i64 number) { return history_[number % std::ssize(history_)]; }

  Notes notes_{transport};
  SharedCode code_{rank, tree, [this](int to, const Note& note) { send(to, note); }};
  Clock::duration timeout_;
  i64 epoch_ = 0, calls_ = 0;
  std::vector<Call> history_;
  std::vector<i64> open_calls_;
  Trouble trouble_;
  std::vector<Level> levels_;
  bool shares_code_ = true, has_ended_ = false;
};

}  // namespace ricci::ranks
