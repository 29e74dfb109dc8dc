#pragma once

#include "fem/seam.hpp"
#include "ricci/exchange.hpp"

namespace ricci::fem {

/// Combines the copies of a seam's nodes on a device: each rank's own first, and then the ranks' in their
/// order, so that all get the same bits.
class SeamExchange {
 public:
  /// For vectors.
  SeamExchange(const Seam& seam, Device device, std::int64_t components);
  /// For arrays that hold a node in several places, by the seam's order. The first of those gets the sum, and
  /// the others 0.
  SeamExchange(const Seam& seam, Device device, std::int64_t components,
               const std::vector<std::vector<std::int32_t>>& places);

  /// In place of a Reduction: the owner's entry.
  static constexpr auto from_owner = static_cast<Reduction>(4);

  /// `values` is f64[components,Z].
  void start(const View& values, const Stream& stream) const;
  void finish(const View& values, Reduction reduction, const Stream& stream) const;
  void operator()(const View& values, Reduction reduction, const Stream& stream) const {
    start(values, stream);
    finish(values, reduction, stream);
  }

 private:
  Shape buffer_shape_;
  std::optional<Exchange> exchange_;
  Kernel pack_;
  std::array<Kernel, 5> unpack_;
};

}  // namespace ricci::fem
