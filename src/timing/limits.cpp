#include "timing/limits.hpp"

#include <cmath>

namespace ricci::timing {
namespace {

constexpr int word = sizeof(double);

/// Keeps the CPU's bound honest should Ricci's own streams be slow.
void add_arrays(const View& inputs, const View& output, int threads) {
  const auto* a = inputs.data<const double>();
  auto* b = output.data<double>();
  const std::int64_t n = output.size();
  if (inputs.size() == n) {
#pragma omp parallel for simd num_threads(threads)
    for (std::int64_t i = 0; i < n; ++i) b[i] = a[i];
  } else {
#pragma omp parallel for simd num_threads(threads)
    for (std::int64_t i = 0; i < n; ++i)
      b[i] = a[i] + a[n + i] + a[2 * n + i] + a[3 * n + i] + a[4 * n + i] + a[5 * n + i] + a[6 * n + i] +
             a[7 * n + i];
  }
}

double bandwidth(const Harness& harness, std::string_view probe, int streams) {
  // Short launches understate a GPU's bandwidth, so each moves a few GiB.
  const std::int64_t repeats = harness.device().is_host() ? 1 : std::max(2, 8 / streams);
  // An odd number of these keeps the streams out of each other's cache sets.
  const std::int64_t chunk = 64;
  const std::int64_t n = repeats * chunk * (harness.count_for(chunk, 1.0 * chunk * word * (streams + 1)) | 1);
  const Array a = harness.random(streams == 1 ? Shape{n} : Shape{streams, n}), b = harness.poisoned({n});
  const Kernel kernel = harness.probes().kernel(probe);
  double seconds = harness.best_seconds([&] { kernel({{"a", a}, {"b", b}}); });
  if (harness.device().is_host() && !harness.is_interpreted())
    seconds = std::min(seconds, harness.best_seconds([&] { add_arrays(a, b, harness.device().threads()); }));
  return static_cast<double>(a.bytes() + b.bytes()) / seconds;
}

/// Where a device has tensor cores, only a product of matrices reaches its peak.
double matrix_flops(const Harness& harness) {
  constexpr int n = 32, products = 12;
  constexpr double flops_each = products * n * (2 * n - 1);
  const Device device = harness.device();
  const std::int64_t count = harness.is_interpreted() ? 1
                             : device.is_host()       ? std::int64_t{device.threads()} << 10
                                                      : 1 << 21;
  const Array a = harness.random({count, n}), b = harness.poisoned({count, n});
  // Entries of this size keep the length of a vector about the same.
  const Array matrix = harness.random({n, n}, {}, std::sqrt(3.0 / n));
  const Kernel kernel = harness.probes().kernel("matrix_chain").bind({{"A", matrix}});
  return flops_each * static_cast<double>(count) / harness.best_seconds([&] {
    kernel({{"a", a}, {"b", b}});
  });
}

}  // namespace

double scalar_flops(const Harness& harness) {
  constexpr int terms = 64;
  constexpr double flops_each = 2 * 13 * terms;
  const Device device = harness.device();
  const std::int64_t n = harness.is_interpreted() ? 64
                         : device.is_host()       ? std::int64_t{device.threads()} << 16
                                                  : 1 << 24;
  const Array a = harness.random({n}), b = harness.poisoned({n});
  const Kernel kernel = harness.probes().kernel("multiply_add").bind({{"seeds", harness.random({terms, 2})}});
  return flops_each * static_cast<double>(n) / harness.best_seconds([&] { kernel({{"a", a}, {"b", b}}); });
}

Limits measure_limits(const Harness& harness) {
  return {std::max(bandwidth(harness, "copy", 1), bandwidth(harness, "add_eight", 8)),
          std::max(scalar_flops(harness), matrix_flops(harness))};
}

}  // namespace ricci::timing
