// Places a directed graph in rows, so that edges run downwards and seldom cross.
#pragma once

#include <map>
#include <vector>

namespace ricci::analysis {

class LayeredGraph {
 public:
  struct Node {
    int row = 0;
    double width = 0;  ///< 0 where an edge only passes through the row
    double x = 0;      ///< of its middle
    std::vector<int> above, below;
  };

  int add(int row, double width);
  /// `to` lies in a lower row. The edges from one node share their way for as long as they can.
  void connect(int from, int to);
  /// Gives the nodes their x, from 0, and returns the width of the whole.
  double arrange();

  const std::vector<Node>& nodes() const { return nodes_; }

 private:
  void link(int from, int to);
  void settle(std::vector<int>& row, bool looks_up, bool looks_down);

  std::vector<Node> nodes_;
  std::vector<std::vector<int>> rows_;
  std::map<std::pair<int, int>, int> waypoints_;  ///< by the edge's source and the row
};

}  // namespace ricci::analysis
