// How the blocks of a launch divide a kernel's elements.
#pragma once

#include "loops/steps.hpp"

namespace ricci::loops {

/// What writing a launch takes on any target.
class Blocks {
 public:
  Blocks(Function& function, const schedule::Schedule& schedule, const schedule::Arrangement& arrangement,
         Environment& environment);

 protected:
  Expr variable(Expr variable, Instruction::Kind kind);
  Elements all_present(std::function<Exprs(Expr)> coordinates, int count);
  /// The elements of a block, the last of which may not be full.
  Elements elements_of(Expr block);

  graph::Graph& graph_;
  Function& function_;
  const passes::Kernel& kernel_;
  const schedule::Schedule& schedule_;
  const schedule::Arrangement& arrangement_;
  const Target& target_;
  Exprs batch_;
  Builder builder_;
  MemoryMap memory_;
  StepWriter steps_;

 private:
  bool is_repeatable() const;
};

/// Each writes the function's body, and returns the number of blocks.
Expr write_gpu_blocks(Function& function, const schedule::Schedule& schedule,
                      const schedule::Arrangement& arrangement, Environment& environment);
Expr write_cpu_blocks(Function& function, const schedule::Schedule& schedule,
                      const schedule::Arrangement& arrangement, Environment& environment);

}  // namespace ricci::loops
