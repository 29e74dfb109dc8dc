#pragma once

#include <chrono>
#include <cstring>

#include "runtime/backend.hpp"

namespace ricci::runtime {

/// For a device whose work is done when its call returns.
class HostQueue final : public Queue {
 public:
  using Queue::Queue;

  void* handle() const override { return nullptr; }
  void write_word(void* destination, std::uint64_t word) override {
    std::memcpy(destination, &word, sizeof word);
  }
  double time(const std::function<void()>& enqueue) override {
    const auto start = std::chrono::steady_clock::now();
    enqueue();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

 private:
  void synchronise() override {}
};

}  // namespace ricci::runtime
