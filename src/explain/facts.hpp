// An explanation in words, for the text and the page alike.
#pragma once

#include "ricci/explain.hpp"

namespace ricci::analysis {

struct Fact {
  std::string label;
  std::string value;
  std::string remark;
};

/// Three significant digits and an SI prefix, as in "302 MB" or "90.1 µs".
std::string quantity(double value, std::string_view unit);

/// Such as "NVIDIA H100 (cuda:sm_90)".
std::string place_of(const Explanation& explanation);
/// The sizes, the limits and where the schedules came from.
std::vector<Fact> circumstances(const Explanation& explanation);
/// Bytes, flops, intensity, and the bound and the time where they are known.
std::vector<Fact> kernel_facts(const Explanation& explanation);
/// The same, unless the launch is the whole kernel, and then its shape and resources.
std::vector<Fact> launch_facts(const Explanation& explanation, const Explanation::Launch& launch);

}  // namespace ricci::analysis
