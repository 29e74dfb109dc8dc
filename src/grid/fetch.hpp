#pragma once

#include "grid/store.hpp"
#include "ricci/exchange.hpp"

namespace ricci::grid {

/// Brings some rooms of a store up to date from the patches that own their cells, in at most four launches
/// and one message for each rank.
class Fetch {
 public:
  /// Collective. The store has reserved each core with these ghosts.
  Fetch(const Store& store, const std::vector<Box>& cores, const Triple& ghosts);

  /// The stream's later work sees all that comes from this rank.
  void start(const Stream& stream) const;
  void finish(const Stream& stream) const;

 private:
  /// Between listed cells of the pool and a buffer.
  struct Copy {
    Kernel kernel;
    Array buffer;
  };

  Copy copy_by(const Kernel& kernel, const std::vector<std::int32_t>& places, const Array& buffer) const;
  void run(const Copy& copy, const Stream& stream) const;

  Array pool_;
  std::optional<Exchange> exchange_;
  Copy send_, receive_, gather_, scatter_;
};

}  // namespace ricci::grid
