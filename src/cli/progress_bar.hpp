#pragma once

#include "ricci/tuning.hpp"

namespace ricci::cli {

/// Shows the tuner's progress if standard error is a terminal. While it lives, the first Ctrl-C or SIGTERM
/// only asks the tuner to stop.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// Returns whether to go on.
  bool update(const TuneProgress& progress) const;

 private:
  bool is_shown_;
};

}  // namespace ricci::cli
