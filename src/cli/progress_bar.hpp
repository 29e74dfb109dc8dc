#pragma once

#include <string_view>

namespace ricci::cli {

/// Shows progress if standard error is a terminal. While it lives, the first Ctrl-C or SIGTERM
/// only asks the work to stop.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// Returns whether to go on.
  bool update(double fraction, std::string_view status) const;

 private:
  bool is_shown_;
};

}  // namespace ricci::cli
