#include "explain/layered_graph.hpp"

#include <algorithm>
#include <cmath>

namespace ricci::analysis {
namespace {

constexpr double gap = 20;
constexpr int sweeps = 12;

/// The non-decreasing sequence nearest to `wishes`: neighbours that disagree share their mean.
std::vector<double> nearest_in_order(const std::vector<double>& wishes) {
  struct Run {
    double sum = 0;
    int count = 0;
    double mean() const { return sum / count; }
  };
  std::vector<Run> runs;
  for (const double wish : wishes) {
    Run run{wish, 1};
    for (; !runs.empty() && runs.back().mean() > run.mean(); runs.pop_back())
      run = {run.sum + runs.back().sum, run.count + runs.back().count};
    runs.push_back(run);
  }
  std::vector<double> values;
  for (const Run& run : runs) values.insert(values.end(), run.count, run.mean());
  return values;
}

}  // namespace

int LayeredGraph::add(int row, double width) {
  if (std::ssize(rows_) <= row) rows_.resize(row + 1);
  nodes_.push_back({row, width});
  return rows_[row].emplace_back(static_cast<int>(nodes_.size()) - 1);
}

void LayeredGraph::connect(int from, int to) {
  int previous = from;
  for (int row = nodes_[from].row + 1; row < nodes_[to].row; ++row) {
    const auto [waypoint, is_new] = waypoints_.try_emplace({from, row});
    if (is_new) link(previous, waypoint->second = add(row, 0));
    previous = waypoint->second;
  }
  link(previous, to);
}

void LayeredGraph::link(int from, int to) {
  nodes_[from].below.push_back(to);
  nodes_[to].above.push_back(from);
}

/// Moves each node towards the mean of its neighbours, as far as the others in its row let it.
void LayeredGraph::settle(std::vector<int>& row, bool looks_up, bool looks_down) {
  for (const int index : row) {
    Node& node = nodes_[index];
    std::vector<int> neighbours = looks_up ? node.above : std::vector<int>{};
    if (looks_down) neighbours.insert(neighbours.end(), node.below.begin(), node.below.end());
    if (!neighbours.empty()) node.x = 0;
    for (const int other : neighbours) node.x += nodes_[other].x / static_cast<double>(neighbours.size());
  }
  std::ranges::stable_sort(row, {}, [&](int index) { return std::round(nodes_[index].x); });

  std::vector<double> packed, shifts;
  for (double end = 0; const int index : row) {
    packed.push_back(end + nodes_[index].width / 2);
    shifts.push_back(nodes_[index].x - packed.back());
    end += nodes_[index].width + gap;
  }
  shifts = nearest_in_order(shifts);
  if (row.empty()) return;
  // Without this, the rows of a long graph drift sideways.
  const double middle = (shifts.front() + packed.back() + nodes_[row.back()].width / 2 + shifts.back()) / 2;
  for (std::size_t i = 0; i < row.size(); ++i) nodes_[row[i]].x = packed[i] + shifts[i] - middle;
}

double LayeredGraph::arrange() {
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    // The first sweeps find the order, and the rest straighten the edges.
    const bool is_late = sweep >= sweeps / 2;
    for (std::vector<int>& row : rows_) settle(row, true, is_late);
    for (auto row = rows_.rbegin(); row != rows_.rend(); ++row) settle(*row, is_late, true);
  }
  double left = INFINITY, width = 0;
  for (const Node& node : nodes_) left = std::min(left, node.x - node.width / 2);
  for (Node& node : nodes_) {
    node.x -= left;
    width = std::max(width, node.x + node.width / 2);
  }
  return width;
}

}  // namespace ricci::analysis
