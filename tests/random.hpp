// Seeded choices for randomised tests, the same with every standard library.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <numeric>
#include <random>
#include <vector>

namespace ricci::test {

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::int64_t below(std::int64_t bound) { return static_cast<std::int64_t>(engine_() % bound); }
  std::int64_t between(std::int64_t least, std::int64_t most) { return least + below(most - least + 1); }
  bool one_in(int count) { return below(count) == 0; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(std::ssize(choices))];
  }

  std::vector<std::int64_t> permutation(std::int64_t count) {
    std::vector<std::int64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (std::int64_t i = 1; i < count; ++i) std::swap(order[i], order[below(i + 1)]);
    return order;
  }

 private:
  std::mt19937_64 engine_;
};

inline bool is_soak_run() { return std::getenv("RICCI_TEST_PROGRAMS") != nullptr; }

/// The seeds of a randomised test. For a soak run, RICCI_TEST_PROGRAMS says how many and RICCI_TEST_SEED
/// which is the first.
inline std::vector<std::uint64_t> seeds(std::uint64_t usual_count) {
  const auto setting = [](const char* name, std::uint64_t otherwise) -> std::uint64_t {
    const char* text = std::getenv(name);
    return text != nullptr ? std::strtoull(text, nullptr, 10) : otherwise;
  };
  std::vector<std::uint64_t> all(setting("RICCI_TEST_PROGRAMS", usual_count));
  std::iota(all.begin(), all.end(), setting("RICCI_TEST_SEED", 1));
  return all;
}

}  // namespace ricci::test
