#include "timing/harness.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace ricci::timing {

Harness::Harness(Device device, bool quick, std::int64_t points)
    : device_(device), quick_(quick), points_(points), probes_(standard("probes")) {}

bool Harness::is_interpreted() const { return device_.is_host() && !device_.target().starts_with("cpu"); }

std::int64_t Harness::count_for(std::int64_t points_each, double bytes_each) const {
  constexpr std::int64_t gpu_points = 1 << 24, interpreted_points = 1 << 10;
  if (dictates_size())
    return std::max<std::int64_t>((points_ > 0 ? points_ : interpreted_points) / points_each, 1);
  const auto past_cache = static_cast<std::int64_t>(std::ceil(out_of_cache_bytes() / bytes_each));
  return std::max<std::int64_t>(past_cache, device_.is_host() ? 1 : gpu_points / points_each);
}

Array Harness::random(const Shape& shape, std::span<const double> centres, double spread) const {
  std::mt19937 engine(++arrays_drawn_);
  std::uniform_real_distribution<double> noise(-spread, spread);
  std::vector<double> pattern(period * std::max<std::size_t>(centres.size(), 1));
  for (std::size_t i = 0; i < pattern.size(); ++i)
    pattern[i] = noise(engine) + (centres.empty() ? 0 : centres[i % centres.size()]);

  Array array(device_, Type::F64, shape);
  fill(array, pattern);
  return array;
}

Array Harness::poisoned(const Shape& shape) const {
  Array array(device_, Type::F64, shape);
  poison(array);
  return array;
}

void Harness::poison(const View& packed) const { fill(packed, std::array{std::nan("")}); }

void Harness::fill(const View& packed, std::span<const double> pattern) const {
  const Array source(device_, View(pattern));
  probes_.kernel("repeat")({{"pattern", source}, {"a", packed.reshape({packed.size()})}});
  device_.wait();
}

double Harness::seconds(const std::function<void()>& call) const { return median(samples_of(call)); }

double Harness::best_seconds(const std::function<void()>& call) const {
  return std::ranges::min(samples_of(call));
}

std::vector<double> Harness::samples_of(const std::function<void()>& call) const {
  // A batch keeps a GPU busy while the host enqueues.
  const int batch = device_.is_host() ? 1 : 4;
  const auto sample = [&] {
    return device_.stream().time([&] {
      for (int i = 0; i < batch; ++i) call();
    }) / batch;
  };
  sample();
  std::vector<double> samples(is_interpreted() ? 1 : quick_ ? 5 : 15);
  std::ranges::generate(samples, sample);
  return samples;
}

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace ricci::timing
