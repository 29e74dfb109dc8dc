#include <fmt/core.h>

#include <sstream>

#include "explain/facts.hpp"
#include "explain/markup.hpp"
#include "ricci/version.hpp"

namespace ricci {
namespace {

using analysis::escaped;
using analysis::Fact;

std::string list_of(std::string_view style, const std::vector<Fact>& facts) {
  std::string text = fmt::format(R"(<dl class="{}">)", style);
  for (const auto& [label, value, remark] : facts)
    text += fmt::format("<div><dt>{}</dt><dd><b>{}</b> <small>{}</small></dd></div>\n", label, escaped(value),
                        escaped(remark));
  return text + "</dl>\n";
}

std::string roofline_section(const Explanation& explanation) {
  if (!explanation.limits) return "";
  return fmt::format("<section><h2>Roofline</h2>\n{}<p>A ring is the bound{}.{}</p></section>\n",
                     analysis::roofline_svg(explanation),
                     explanation.seconds ? ", and a dot the measured speed" : "",
                     explanation.cost.flops == 0 ? " This kernel has no flops, and so no place in the plot."
                     : explanation.launches.size() > 1 ? " Numbers stand for those launches that have flops."
                                                       : "");
}

std::string dataflow_section(const Explanation& explanation) {
  if (explanation.launches.empty()) return "";
  return fmt::format(
      R"(<section><h2>Dataflow</h2><p class="legend"><span class="array">argument</span> )"
      R"(<span class="temporary">temporary in main memory</span> <span class="step">pointwise</span> )"
      R"(<span class="reduction">reduction</span> <span class="region">fused into one launch</span></p>)"
      "\n<div class=\"scroll\">{}</div></section>\n",
      analysis::dataflow_svg(explanation));
}

std::string launch_sections(const Explanation& explanation) {
  std::string text;
  for (std::size_t number = 1; const Explanation::Launch& launch : explanation.launches) {
    text += fmt::format(R"(<section id="launch-{0}"><h2>Launch {0} <code>{1}</code></h2>)", number++,
                        escaped(launch.name));
    text += list_of("facts", analysis::launch_facts(explanation, launch));
    if (!launch.schedule.empty())
      text += fmt::format("<h3>Schedule</h3><pre>{}</pre>", escaped(launch.schedule));
    text += "</section>\n";
  }
  return text;
}

std::string source_section(const std::string& source) {
  if (source.empty()) return "";
  std::string text = R"(<section><h2>Generated source</h2><pre class="source">)";
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t comment = std::min(line.find("//"), line.size());
    text += "<span>" + escaped(line.substr(0, comment));
    if (comment < line.size()) text += "<i>" + escaped(line.substr(comment)) + "</i>";
    text += "</span>\n";
  }
  return text + "</pre></section>\n";
}

}  // namespace

std::string analysis::escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    switch (letter) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '"': result += "&quot;"; break;
      default: result += letter;
    }
  }
  return result;
}

std::string Explanation::html() const {
  std::string page =
      fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0} on {1}</title>
<style>
{2}</style></head>
<body><header><h1><code>{0}</code> <small>on {1}</small></h1>
)",
                  escaped(kernel), escaped(analysis::place_of(*this)), analysis::style_sheet());
  page +=
      list_of("facts", analysis::circumstances(*this)) + list_of("figures", analysis::kernel_facts(*this));
  for (const std::string& note : notes) page += fmt::format("<p class=\"note\">{}</p>\n", escaped(note));
  page += "</header>\n" + roofline_section(*this) + dataflow_section(*this) + launch_sections(*this) +
          source_section(source);
  return page + fmt::format("<footer>Ricci {}</footer></body></html>\n", version());
}

}  // namespace ricci
