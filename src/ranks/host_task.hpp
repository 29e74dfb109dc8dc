#pragma once

#include "ranks/group.hpp"
#include "tasks/recording.hpp"

namespace ricci::ranks {

inline bool records(const Stream& stream) { return tasks::RecordingQueue::recording_of(stream) != nullptr; }

/// Adds a task to the stream's graph, after all earlier ones of the group.
inline void record(const Stream& stream, Group& group, std::string name, tasks::Accesses accesses,
                   std::function<void()> work) {
  accesses.writes.push_back(group.token());
  tasks::RecordingQueue::recording_of(stream)->add({std::move(name), Device::host(), std::move(accesses),
                                                    [work = std::move(work)](runtime::Queue&) { work(); }});
}

/// The memory of some entries of an array, which it keeps alive.
inline std::shared_ptr<void> memory_of(const Array& array, i64 first = 0) {
  return {std::make_shared<Array>(array), static_cast<char*>(array.data()) + first * size_of(array.type())};
}

}  // namespace ricci::ranks
