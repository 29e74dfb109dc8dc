// Work on a lazy array that is done outside kernels, such as a message to other ranks.
#pragma once

#include "lazy/node.hpp"

namespace ricci::lazy {

/// Steps run in the order in which they were made, one at a time, whatever the shapes of their arrays.
class Step {
 public:
  virtual ~Step() = default;

  /// The operand is free again at once, in the stream's order. The result is packed.
  virtual void start(const View& operand, const View& result, const Stream& stream) = 0;
  /// Kernels that do not read the result may have been enqueued since the start.
  virtual void finish(const View& /*result*/, const Stream& /*stream*/) {}
  /// Whether the result begins with the operand, which may then be computed there.
  virtual bool extends() const { return false; }
};

/// The beginning of a packed array's last axis, as the last axes of this shape.
View front_of(const View& array, const Shape& shape);

/// The step's result, which has the operand's type.
Lazy after_step(std::shared_ptr<Step> step, const Lazy& operand, const Shape& shape);

/// While it lives, it collects the steps that its thread makes, so that a function runs even those whose
/// results it drops.
class StepLog {
 public:
  StepLog();
  ~StepLog();
  StepLog(const StepLog&) = delete;
  StepLog& operator=(const StepLog&) = delete;

  Nodes steps;

 private:
  StepLog* outer_;
};

/// These, and all that they or the results follow, in order. The thread's log forgets them, since what is
/// evaluated while a function is traced is no part of it.
Nodes claim_steps(const std::vector<Lazy>& results, Nodes steps);

}  // namespace ricci::lazy
