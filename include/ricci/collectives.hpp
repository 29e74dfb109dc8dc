// Lazy arrays that depend on other ranks. A function that has these becomes several kernels, with messages
// between. To call it or to evaluate them is collective, but to trace it is not.
#pragma once

#include "ricci/exchange.hpp"
#include "ricci/lazy.hpp"

namespace ricci {

/// The array's entries, combined over the ranks.
Lazy all_reduce(const Communicator& communicator, const Lazy& array, Reduction reduction = Reduction::Sum);

/// A Halo for lazy arrays of any type, with any leading axes. Copies share their buffers.
class LazyHalo {
 public:
  /// For arrays that end in these axes, which a ghost's index counts as one.
  LazyHalo(const Communicator& communicator, const Shape& axes, std::vector<Halo::Ghost> ghosts);

  /// [...,G], in the order in which the ghosts were listed.
  Lazy ghosts_of(const Lazy& array) const { return fetched(array, false); }
  /// [...,N+G]: the array with those axes as one, and then its ghosts. A computed array is written there at
  /// once, and an argument is copied.
  Lazy extended(const Lazy& array) const { return fetched(array, true); }

 private:
  class Plans;
  class Fetch;

  Lazy fetched(const Lazy& array, bool extends) const;

  std::shared_ptr<Plans> plans_;
};

}  // namespace ricci
