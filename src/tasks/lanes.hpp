#pragma once

#include <map>

#include "runtime/backend.hpp"

namespace ricci::tasks {

/// The streams on which one graph works. They have no order with any other.
class Lanes {
 public:
  /// Tasks are prepared and captured on this one, and it reports their failed checks.
  const Stream& main(Device device) { return at(device, 0); }
  /// Each of a few others in turn.
  const Stream& next(Device device) {
    constexpr int others = 8;
    return at(device, 1 + handed_out_++ % others);
  }

  const std::vector<Stream>& mains() const { return mains_; }

 private:
  const Stream& at(Device device, int number) {
    const std::pair key(&device.backend(), number);
    if (streams_.contains(key)) return streams_.at(key);
    const Stream& made = streams_.emplace(key, Stream(device.backend().create_side_queue())).first->second;
    if (number == 0) mains_.push_back(made);
    return made;
  }

  std::map<std::pair<const runtime::Backend*, int>, Stream> streams_;
  std::vector<Stream> mains_;
  int handed_out_ = 0;
};

}  // namespace ricci::tasks
