// Where in the source a tensor comes from.
#pragma once

#include <map>

#include "frontend/source.hpp"
#include "graph/program.hpp"

namespace ricci::frontend {

struct Origin {
  /// A `for` block, whose index is `first` plus the position along one of the tensor's leading axes.
  struct Block {
    Span index;
    graph::Expr first;
  };
  Span name;  ///< of a parameter or of a statement's target, or a whole argument of a call
  std::vector<Block> blocks;
  std::vector<Span> calls;  ///< the outermost first
};

/// A program in which every real result that has a name or is passed to a function is a tensor.
struct TracedProgram {
  graph::Program program;
  std::map<graph::Tensor, Origin> origins;  ///< their spans last as long as the module
};

}  // namespace ricci::frontend
