#include <fmt/core.h>

#include "explain/facts.hpp"
#include "explain/layered_graph.hpp"
#include "explain/markup.hpp"

namespace ricci::analysis {
namespace {

using Launch = Explanation::Launch;

constexpr double box_height = 42, margin = 20, least_width = 420;
/// Above a region's first row, for its title.
constexpr double heading = 26;
/// Text cannot be measured here, so these are generous widths of a character.
constexpr double title_advance = 7.9, detail_advance = 6.1;

class Picture {
 public:
  explicit Picture(const Explanation& explanation) {
    for (const Launch& launch : explanation.launches) add(launch);
  }

  std::string svg() {
    const double content = graph_.arrange(), width = std::max(content + 2 * margin, least_width);
    place_rows();
    const double height = tops_[row_] + box_height + 2;
    left_ = (width - content) / 2;
    std::string text = fmt::format(
        R"(<svg class="dataflow" role="img" aria-label="The dataflow graph" viewBox="0 0 {0:.0f} {1:.0f}" )"
        R"(style="width:{0:.0f}px;min-width:{2:.0f}px">)"
        R"(<marker id="tip" viewBox="0 0 8 8" refX="7" refY="4" markerUnits="userSpaceOnUse" markerWidth="7" markerHeight="7" orient="auto">)"
        R"(<path d="M0 0L8 4L0 8z"/></marker>)",
        width, height, 0.65 * width);
    for (const Region& region : regions_)
      text += fmt::format(R"(<rect class="region" x="1" y="{:.0f}" width="{:.0f}" height="{:.0f}" rx="10"/>)",
                          tops_[region.first_row] - heading - 8, width - 2,
                          tops_[region.last_row] - tops_[region.first_row] + box_height + heading + 22);
    for (const Box& box : boxes_) text += draw(box);
    for (std::size_t number = 0; const Region& region : regions_)
      text += fmt::format(
          R"(<a href="#launch-{0}"><text class="region-title" x="12" y="{1:.0f}">Launch {0}{2}</text></a>)",
          ++number, tops_[region.first_row] - heading + 10, region.remark);
    return text + "</svg>\n";
  }

 private:
  struct Box {
    int node = 0;
    std::string style, title, shape, detail, tooltip;
  };
  struct Region {
    int first_row = 0, last_row = 0;
    std::string remark;
  };

  int add(int row, Box box) {
    const auto length = [](const std::string& text) { return static_cast<double>(text.size()); };
    const double width =
        std::max(title_advance * length(box.title) + detail_advance * (length(box.shape) + 1),
                 detail_advance * length(box.detail));
    box.node = graph_.add(row, width + 22);
    return boxes_.emplace_back(std::move(box)).node;
  }

  int add(int row, const Explanation::Transfer& transfer, const std::string& remark) {
    return add(row, {.style = transfer.is_temporary ? "temporary" : "array",
                     .title = transfer.array,
                     .shape = transfer.shape,
                     .detail = quantity(transfer.bytes, "B") + remark,
                     .tooltip = "in main memory"});
  }

  /// What it reads shares a row with what the launch before it wrote.
  void add(const Launch& launch) {
    std::vector<int> steps;
    Region region{row_ + 1, row_ + 1, launch.runs_once ? ", once" : launch.is_library_call ? ", BLAS" : ""};
    for (const Explanation::Step& step : launch.steps) {
      int row = region.first_row;
      for (const std::size_t operand : step.operands)
        row = std::max(row, graph_.nodes()[steps[operand]].row + 1);
      region.last_row = std::max(region.last_row, row);
      steps.push_back(add(row, {0, step.is_reduction ? "reduction" : "step", step.name, step.shape,
                                step.operation, quantity(step.flops, "flop")}));
      for (const std::size_t operand : step.operands) graph_.connect(steps[operand], steps.back());
    }
    for (const Explanation::Transfer& read : launch.reads) {
      const auto written = writes_.find(read.array);
      const bool is_at_hand = written != writes_.end() && written->second.launch == regions_.size();
      const int array =
          is_at_hand
              ? written->second.node
              : add(row_, read,
                    written == writes_.end() ? "" : fmt::format(", from launch {}", written->second.launch));
      for (const std::size_t step : read.steps) graph_.connect(array, steps[step]);
    }
    row_ = region.last_row + 1;
    regions_.push_back(region);
    for (const Explanation::Transfer& write : launch.writes) {
      const int array = add(row_, write, "");
      writes_[write.array] = {array, regions_.size()};
      for (const std::size_t step : write.steps) graph_.connect(steps[step], array);
    }
  }

  /// Rows lie further apart where more edges run between them.
  void place_rows() {
    std::vector<double> gaps(row_ + 1, 20);
    for (const auto& node : graph_.nodes())
      gaps[node.row] = std::min(gaps[node.row] + 4.0 * static_cast<double>(node.below.size()), 110.0);
    for (const Region& region : regions_) {
      gaps[region.first_row - 1] += heading + 4;
      gaps[region.last_row] += 12;
    }
    for (const double gap : gaps) tops_.push_back(tops_.back() + box_height + gap);
  }

  /// All the way to the boxes that they reach.
  std::string edges_from(const LayeredGraph::Node& node) const {
    std::string text;
    const double x = left_ + node.x, top = tops_[node.row], y = top + box_height;
    if (node.width == 0) text += fmt::format(R"(<path class="edge" d="M{:.1f} {:.0f}V{:.0f}"/>)", x, top, y);
    for (const int index : node.below) {
      const LayeredGraph::Node& next = graph_.nodes()[index];
      // Edges arrive side by side, in the order of their sources.
      const auto before =
          std::ranges::count_if(next.above, [&](int other) { return graph_.nodes()[other].x < node.x; });
      const double share = (static_cast<double>(before) + 0.5) / static_cast<double>(next.above.size());
      const double end_x = left_ + next.x + (share - 0.5) * 0.7 * next.width, end_y = tops_[next.row];
      const double bend = next.width > 0 ? end_y - 6 : end_y;
      text += fmt::format(
          R"(<path class="edge{0}" d="M{1:.1f} {2:.0f}C{1:.1f} {3:.0f} {4:.1f} {3:.0f} {4:.1f} {5:.0f}V{6:.0f}"/>)",
          next.width > 0 ? " arrow" : "", x, y, (y + bend) / 2, end_x, bend, end_y);
      if (next.width == 0) text += edges_from(next);
    }
    return text + "\n";
  }

  std::string draw(const Box& box) const {
    const LayeredGraph::Node& node = graph_.nodes()[box.node];
    return fmt::format(
        R"svg(<g class="{}">{}<g transform="translate({:.1f} {:.0f})"><title>{}</title>)svg"
        R"(<rect x="{:.1f}" width="{:.1f}" height="{}" rx="6"/>)"
        R"(<text y="17"><tspan class="name">{}</tspan> {}</text><text y="33">{}</text></g></g>)",
        box.style, edges_from(node), left_ + node.x, tops_[node.row], escaped(box.tooltip), -node.width / 2,
        node.width, box_height, escaped(box.title), escaped(box.shape), escaped(box.detail));
  }

  struct Write {
    int node = 0;
    std::size_t launch = 0;  ///< from 1
  };

  LayeredGraph graph_;
  std::vector<Box> boxes_;
  std::vector<Region> regions_;
  std::map<std::string, Write> writes_;  ///< the last of each array
  int row_ = 0;                          ///< the lowest so far, which holds arrays
  double left_ = 0;
  std::vector<double> tops_{2};  ///< of each row
};

}  // namespace

std::string dataflow_svg(const Explanation& explanation) { return Picture(explanation).svg(); }

}  // namespace ricci::analysis
