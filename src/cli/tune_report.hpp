#pragma once

#include "ricci/device.hpp"
#include "ricci/tuning.hpp"

namespace ricci::cli {

/// Each launch's winner, and what became of the other candidates.
void print_summary(const TuneReport& report, Device device);
void print_json(const TuneReport& report, Device device);

}  // namespace ricci::cli
