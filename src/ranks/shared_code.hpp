// Has one rank compile a kernel that several lack. Wants go up the tree, and rank 0 grants the work to the
// first.
#pragma once

#include <functional>
#include <map>

#include "ranks/notes.hpp"

namespace ricci::ranks {

class SharedCode {
 public:
  using Send = std::function<void(int rank, const Note& note)>;
  SharedCode(int rank, Tree tree, Send send) : rank_(rank), tree_(std::move(tree)), send_(std::move(send)) {}

  void want(const std::string& name) { read({.kind = Note::Kind::Want, .text = name, .from = rank_}); }
  /// Nothing while it is awaited. Empty if this rank is to compile it, and then to give() it.
  std::optional<std::string> outcome(const std::string& name) const;
  /// Empty after a failure, which leaves each rank to itself.
  void give(const std::string& name, const std::string& code) {
    read({.kind = Note::Kind::Code, .text = name, .bytes = code, .from = rank_});
  }

  void read(const Note& note);
  void forget() { kernels_.clear(); }

 private:
  struct Kernel {
    std::optional<std::string> code;
    std::vector<int> waiting;
    bool is_granted = false;
  };

  void grant(const std::string& name, Kernel& kernel);

  int rank_;
  Tree tree_;
  Send send_;
  std::map<std::string, Kernel> kernels_;
};

}  // namespace ricci::ranks
