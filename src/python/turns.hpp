#pragma once

#include <memory>
#include <mutex>

namespace ricci::python {

/// Lets threads share what has working memory, by taking turns.
class Turns {
 public:
  /// Call it without the GIL.
  auto take(const auto& work) const {
    const std::lock_guard lock(*mutex_);
    return work();
  }

 private:
  std::shared_ptr<std::recursive_mutex> mutex_ = std::make_shared<std::recursive_mutex>();
};

}  // namespace ricci::python
