#pragma once

#include "python/progress.hpp"
#include "ricci/tuning.hpp"

namespace ricci::python {

using Progress = ProgressOf<TuneProgress>;

/// Has `tune` search with these options. If it is interrupted, the best so far is stored first.
TuneReport run_tuner(const Call& call, double budget, const Progress& progress, const std::string& note,
                     const std::function<TuneReport(const TuneOptions&)>& tune);

}  // namespace ricci::python
