#pragma once

#include "tasks/gpu_graph.hpp"
#include "tasks/lanes.hpp"

namespace ricci::tasks {

/// A sequence that is ready to run, as it was when this was made.
class Replay {
 public:
  /// `profiler` may be null.
  Replay(const Sequence& sequence, Lanes& lanes, Profiler* profiler);

  /// The GPU on which one launch does everything, if there is one.
  std::optional<Device> only_gpu() const;
  void launch(Queue& queue) const;

  /// Is complete on return, also if it throws.
  void run() const;

 private:
  struct Part {
    std::vector<std::shared_ptr<const Task>> tasks;
    std::vector<int> after;
    std::shared_ptr<Queue> queue;
    std::string name;
    std::unique_ptr<GpuGraph> graph;
    std::unique_ptr<Replay> body;  ///< of a loop that the host drives
    mutable runtime::Mark end;
  };

  void start(const Part& part) const;
  static void run_loop(const Loop& loop, const Replay& body);

  std::vector<Part> parts_;
  std::vector<Stream> mains_;
  Profiler* profiler_;
};

}  // namespace ricci::tasks
