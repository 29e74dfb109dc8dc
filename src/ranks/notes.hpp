// Messages outside the order of collective calls. A rank reads them while it waits.
#pragma once

#include <list>
#include <string>
#include <vector>

#include "ranks/transport.hpp"
#include "support/scalar.hpp"

namespace ricci::ranks {

struct Note {
  enum class Kind : i64 {
    Inquiry,  ///< the sender has long waited in call `number`
    Notice,   ///< some rank has failed, with the calls before `number` complete
    Report,   ///< the first failure below the sender
    Verdict,
    Want,   ///< of the kernel `text`
    Grant,  ///< the receiver's branch is to compile it
    Code
  };
  Kind kind{};
  i64 number = 0;
  std::uint64_t detail = 0;
  std::string text;
  std::string bytes;
  int from = 0;
};

/// The ranks as a binary tree under rank 0, so that none talks to more than three.
struct Tree {
  Tree(int rank, int size);

  std::optional<int> parent;
  std::vector<int> children;
};

class Notes {
 public:
  static constexpr int tags = 4;

  explicit Notes(Transport* transport) : transport_(transport) {}

  /// Does not wait.
  void send(int rank, const Note& note, i64 epoch);
  /// Those of earlier epochs are dropped, and those of the next wait for it.
  std::optional<Note> receive(i64 epoch);

 private:
  Transport* transport_;
  std::list<std::unique_ptr<Request>> under_way_;
};

}  // namespace ricci::ranks
