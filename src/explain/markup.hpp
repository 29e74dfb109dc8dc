// The parts of the page.
#pragma once

#include "ricci/explain.hpp"

namespace ricci::analysis {

/// For an element's contents, or an attribute in quotes.
std::string escaped(std::string_view text);

/// The launches from top to bottom, each a region that holds its steps, with the arrays between them.
std::string dataflow_svg(const Explanation& explanation);
/// The explanation must have limits.
std::string roofline_svg(const Explanation& explanation);

/// page.css, as it was at build time.
std::string_view style_sheet();

}  // namespace ricci::analysis
