// What every measurement needs: sizes, data and timing.
#pragma once

#include <atomic>
#include <functional>
#include <span>

#include "ricci/module.hpp"

namespace ricci::timing {

class Harness {
 public:
  /// A random array repeats after this many entries for each centre: a prime, so no two elements nearby
  /// agree.
  static constexpr std::int64_t period = 10007;

  /// Unless `points` is 0, it is the size of every case.
  Harness(Device device, bool quick, std::int64_t points = 0);

  Device device() const { return device_; }
  /// Whether the device is `reference` or `sim`, which are far too slow for large arrays.
  bool is_interpreted() const;
  const Module& probes() const { return probes_; }

  bool is_out_of_cache(double bytes) const { return bytes >= out_of_cache_bytes(); }
  /// Whether count_for overrides the sizes that cases have of their own.
  bool dictates_size() const { return points_ > 0 || is_interpreted(); }
  /// How many items to run: enough to be out of cache, and on a GPU about 2^24 points or more.
  std::int64_t count_for(std::int64_t points_each, double bytes_each) const;

  /// Entry i is `centres[i % centres.size()]` plus a number drawn uniformly from -`spread` to `spread`.
  Array random(const Shape& shape, std::span<const double> centres = {}, double spread = 1) const;
  /// Full of NaN, so that an entry which is never written cannot pass for right.
  Array poisoned(const Shape& shape) const;
  void poison(const View& packed) const;

  /// The median time of one call, after warming up.
  double seconds(const std::function<void()>& call) const;
  /// The shortest instead: a bound must not be relaxed by whatever else the machine is doing.
  double best_seconds(const std::function<void()>& call) const;

 private:
  void fill(const View& packed, std::span<const double> pattern) const;
  std::vector<double> samples_of(const std::function<void()>& call) const;
  double out_of_cache_bytes() const { return 4.0 * static_cast<double>(device_.cache_bytes()); }

  Device device_;
  bool quick_;
  std::int64_t points_;
  Module probes_;
  mutable std::atomic<unsigned> arrays_drawn_ = 0;
};

double median(std::vector<double> values);

}  // namespace ricci::timing
