#include "ricci/graph.hpp"

#include "support/fail.hpp"
#include "tasks/recording.hpp"

namespace ricci {

TaskGraph::TaskGraph() : recording_(std::make_shared<tasks::Recording>()) {}

Stream TaskGraph::stream(Device device) const {
  return Stream(std::make_shared<tasks::RecordingQueue>(device, recording_));
}

void TaskGraph::host_task(std::string name, Accesses accesses, std::function<void()> function) const {
  if (!function) fail("the host task '{}' has no function", name);
  recording_->add({std::move(name), Device::host(), std::move(accesses),
                   [function = std::move(function)](runtime::Queue&) { function(); }});
}

Array TaskGraph::repeat_while(const View& condition, std::int64_t most_turns,
                              const std::function<void()>& body) const {
  if (!body) fail("a loop has no body");
  return recording_->add_loop(condition, most_turns, body);
}

void TaskGraph::run() const { recording_->run(nullptr); }

void TaskGraph::run(const Stream& stream) const {
  tasks::Recording* outer = tasks::RecordingQueue::recording_of(stream);
  outer != nullptr ? outer->add_all(*recording_) : recording_->run(&stream);
}

Timeline TaskGraph::profile() const { return recording_->profile(); }

std::vector<TaskGraph::Task> TaskGraph::tasks() const {
  const tasks::Sequence& sequence = recording_->sequence();
  std::vector<Task> all;
  all.reserve(sequence.size());
  for (int position = 0; position < sequence.size(); ++position)
    all.push_back({sequence.task(position)->name, sequence.task(position)->device, sequence.after(position)});
  return all;
}

}  // namespace ricci
