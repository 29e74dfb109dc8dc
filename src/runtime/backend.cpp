#include "runtime/backend.hpp"

#include "support/fail.hpp"

namespace ricci::runtime {

Status::Status(Backend& backend, std::string kernel, std::vector<std::string> checks)
    : memory_(backend.allocate_mapped(sizeof(i64))), kernel_(std::move(kernel)), checks_(std::move(checks)) {
  *word() = 0;
}

std::string Status::take_failure() {
  constexpr int spare_bits = 64 - failure_bits;
  const i64 report = std::atomic_ref(*word()).exchange(0);
  const std::size_t check = (static_cast<std::uint64_t>(report) >> failure_bits) - 1;
  const i64 subscript = report << spare_bits >> spare_bits;
  ensure(check < checks_.size(), "a kernel reported a check that it does not have");
  ++failures_;
  return fmt::format("kernel {}: {} {}", kernel_, checks_[check], subscript);
}

void Queue::watch(std::shared_ptr<Status> status) {
  constexpr std::size_t sweep_interval = 64;
  const std::lock_guard lock(mutex_);
  watched_.push_back(std::move(status));
  if (watched_.size() % sweep_interval == 0) forget_orphans();
}

void Queue::watch_as(Queue& other) {
  const std::scoped_lock lock(mutex_, other.mutex_);
  for (const auto& status : other.watched_)
    if (std::ranges::count(watched_, status) == 0) watched_.push_back(status);
}

void Queue::copy(void* destination, const void* source, i64 bytes) {
  backend_.copy(destination, source, bytes);
}

void Queue::wait() {
  synchronise();
  const std::lock_guard lock(mutex_);
  std::string failures;
  for (const auto& status : watched_)
    if (status->has_failed()) failures += (failures.empty() ? "" : "\n") + status->take_failure();
  forget_orphans();
  if (!failures.empty()) throw Error(failures);
}

/// A status whose call is gone gets no new work, but what was enqueued before may still fail.
void Queue::forget_orphans() {
  std::erase_if(watched_, [&](const auto& status) {
    if (status.use_count() > 1) return false;
    synchronise();
    return !status->has_failed();
  });
}

}  // namespace ricci::runtime
