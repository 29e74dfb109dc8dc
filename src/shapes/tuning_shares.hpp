#pragma once

#include "ricci/tuning.hpp"

namespace ricci::fem {

/// Spreads one budget and one measure of progress over several tunings.
class TuningShares {
 public:
  TuningShares(const TuneOptions& whole, std::size_t count)
      : whole_(whole), count_(static_cast<double>(count)) {}

  /// False once the user has asked to stop.
  bool goes_on() const { return goes_on_; }

  /// The options borrow this object.
  TuneOptions share(std::size_t turn) {
    return {.budget_seconds = whole_.budget_seconds / count_,
            .progress =
                [this, turn](TuneProgress progress) {
                  progress.fraction = (static_cast<double>(turn) + progress.fraction) / count_;
                  return goes_on_ = goes_on_ && (!whole_.progress || whole_.progress(progress));
                },
            .note = whole_.note};
  }

 private:
  const TuneOptions& whole_;
  double count_;
  bool goes_on_ = true;
};

}  // namespace ricci::fem
