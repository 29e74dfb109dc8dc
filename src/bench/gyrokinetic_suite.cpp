#include "bench/gyrokinetic_suite.hpp"

#include <algorithm>
#include <complex>
#include <random>

#include "ricci/ricci.hpp"
#include "support/fail.hpp"

namespace ricci::bench {
namespace {

using std::int64_t;
using Complex = std::complex<double>;
using timing::Harness;

constexpr int64_t species = 2;

struct Grid {
  int64_t modes, velocities, theta, radial;

  Shape shape() const { return {modes, velocities, theta, radial}; }
  double points() const { return static_cast<double>(modes * velocities * theta * radial); }
  double places() const { return points() / static_cast<double>(velocities); }
};

/// CGYRO's case nl01. One axis is as long as the device suits.
Grid grid_for(const Harness& harness, int64_t Grid::*free_axis, double bytes_of_point) {
  if (harness.is_interpreted()) return {3, 4, 5, 8};
  Grid grid{16, 256, 24, 96};
  if (!harness.device().is_host() && !harness.dictates_size()) return grid;
  const double each = grid.points() / static_cast<double>(grid.*free_axis);
  grid.*free_axis =
      std::max<int64_t>(harness.count_for(static_cast<int64_t>(each), each * bytes_of_point), 1);
  return grid;
}

/// The result of a kernel for one toroidal mode, velocity or species, theta and radial mode, by plain loops.
using Definition = std::function<Complex(int64_t n, int64_t v, int64_t t, int64_t r)>;

struct Case {
  Kernel kernel;
  std::vector<std::pair<const char*, Array>> arrays;  ///< the result is last
  Grid grid;
  Cost cost;
  Definition definition;
};

Array complex_random(const Harness& harness, const Shape& shape) {
  Shape pairs = shape;
  pairs.push_back(2);
  const Array parts = harness.random(pairs);
  return {harness.device(), View(parts.data(), Type::C128, shape).on(harness.device())};
}

template <class T>
T entry_of(const View& array) {
  return array.to_vector<T>()[0];
}

Kernel kernel_named(const char* name) { return standard("gyrokinetics").kernel(name); }

Case field(const Harness& harness) {
  const Grid grid = grid_for(harness, &Grid::velocities, 24);
  const Shape places{grid.modes, grid.theta, grid.radial};
  const Array weight = harness.random(grid.shape()), scale = harness.random(places),
              h = complex_random(harness, grid.shape());
  return {
      kernel_named("field"),
      {{"weight", weight}, {"scale", scale}, {"h", h}, {"phi", Array(harness.device(), Type::C128, places)}},
      grid,
      {24 * (grid.points() + grid.places()), 4 * grid.points()},
      [=](int64_t n, int64_t /*v*/, int64_t t, int64_t r) {
        Complex sum;
        for (int64_t v = 0; v < grid.velocities; ++v)
          sum += entry_of<double>(weight[n][v][t][r]) * entry_of<Complex>(h[n][v][t][r]);
        return entry_of<double>(scale[n][t][r]) * sum;
      }};
}

Case moments(const Harness& harness) {
  const Grid grid = grid_for(harness, &Grid::velocities, 16);
  const Array weight = harness.random({grid.velocities, species}), h = complex_random(harness, grid.shape());
  return {kernel_named("moments"),
          {{"weight", weight},
           {"h", h},
           {"moment", Array(harness.device(), Type::C128, {grid.modes, species, grid.theta, grid.radial})}},
          grid,
          {16 * (grid.points() + species * grid.places()), 4 * grid.points()},
          [=](int64_t n, int64_t s, int64_t t, int64_t r) {
            Complex sum;
            for (int64_t v = 0; v < grid.velocities; ++v)
              sum += entry_of<double>(weight[v][s]) * entry_of<Complex>(h[n][v][t][r]);
            return sum;
          }};
}

Case stream(const Harness& harness) {
  const Grid grid = grid_for(harness, &Grid::velocities, 32);
  std::vector<std::int32_t> kinds, shifts;
  for (int v = 0; v < grid.velocities; ++v) kinds.push_back(v % 2);
  for (int n = 0; n < grid.modes; ++n) shifts.push_back(3 * n);
  const Array speed = harness.random({grid.velocities, grid.theta}),
              phase = complex_random(harness, {grid.modes}),
              moment = complex_random(harness, {grid.modes, species, grid.theta, grid.radial}),
              h = complex_random(harness, grid.shape());
  const auto definition = [=](int64_t n, int64_t v, int64_t t, int64_t r) {
    constexpr std::array centred{-1, 9, -45, 0, 45, -9, 1}, dissipative{-1, 6, -15, 20, -15, 6, -1};
    const auto own_speed = entry_of<double>(speed[v][t]);
    Complex rate;
    for (int d = 0; d < 7; ++d) {
      const int64_t turn = t + d < 3                 ? -1
                           : t + d - 3 >= grid.theta ? 1
                                                     : 0,
                    theta = t + d - 3 - turn * grid.theta;
      const int64_t radial = (r + (turn + grid.radial) * shifts[n]) % grid.radial;
      const auto twist = turn == 0 ? Complex(1) : entry_of<Complex>(phase[n]);
      const auto whole = entry_of<Complex>(h[n][v][theta][radial]),
                 rough = whole - entry_of<Complex>(moment[n][kinds[v]][theta][radial]);
      rate -= (turn < 0 ? conj(twist) : twist) *
              (own_speed * centred[d] * whole + std::abs(own_speed) * dissipative[d] * rough) / 60.0;
    }
    return rate;
  };
  return {kernel_named("stream").bind({{"species", View(kinds)}}),
          {{"speed", speed},
           {"shift", Array(harness.device(), View(shifts))},
           {"phase", phase},
           {"moment", moment},
           {"h", h},
           {"rate", Array(harness.device(), Type::C128, grid.shape())}},
          grid,
          {32 * grid.points() + 16 * species * grid.places(), 44 * grid.points()},
          definition};
}

/// Mode (n, p) of the real function whose modes of n >= 0 are in a plane.
Complex mode_of(const std::vector<Complex>& plane, const Grid& grid, int64_t n, int64_t p) {
  if (n < 0) return conj(mode_of(plane, grid, -n, -p));
  const int64_t middle = grid.radial / 2;
  if (n >= grid.modes || p >= middle || p < -middle || (n == 0 && p == -middle)) return 0;
  return n > 0 ? plane[n * grid.radial + middle + p] : (plane[middle + p] + conj(plane[middle - p])) / 2.0;
}

Case bracket(const Harness& harness) {
  const Grid grid = grid_for(harness, &Grid::velocities, 48);
  const Array h = complex_random(harness, grid.shape()), psi = complex_random(harness, grid.shape());
  const auto convolution = [=](int64_t n, int64_t v, int64_t t, int64_t r) {
    const auto plane_of = [&](const View& field) {
      return field.permute({1, 2, 0, 3})[v][t].to_vector<Complex>();
    };
    const std::vector<Complex> first = plane_of(h), second = plane_of(psi);
    const int64_t p = r - grid.radial / 2;
    Complex sum;
    for (int64_t m = -grid.modes; m <= grid.modes; ++m)
      for (int64_t q = -grid.radial; q <= grid.radial; ++q)
        sum += static_cast<double>(m * p - q * n) * mode_of(first, grid, m, q) *
               mode_of(second, grid, n - m, p - q);
    return sum;
  };
  // Five real transforms, each at the 4 N log2 N of split radix for half as many complex points, less
  // padding.
  const double fine = 1.5 * static_cast<double>(grid.radial), across = 3 * static_cast<double>(grid.modes);
  const double flops = 5 * 4 * 1.5 * (std::log2(fine) + 1.5 * std::log2(across));
  return {kernel_named("bracket"),
          {{"h", h}, {"psi", psi}, {"result", Array(harness.device(), Type::C128, grid.shape())}},
          grid,
          {48 * grid.points(), flops * grid.points()},
          convolution};
}

template <class Stored>
Case collide(const Harness& harness) {
  Grid grid = grid_for(harness, &Grid::theta, 256 * sizeof(Stored));
  if (harness.device().is_host()) grid.modes = 2;
  const Shape shape{grid.modes, grid.theta, grid.radial, grid.velocities, grid.velocities};
  const Array h = complex_random(harness, grid.shape()), matrix(harness.device(), type_of<Stored>, shape);
  const Kernel narrow = compile("kernel narrow<S>(in x: f64[N], out y: S[N]) { y = S(x) }").kernel();
  for (int64_t n = 0; n < grid.modes; ++n)
    narrow({{"x", harness.random({matrix[n].size()})}, {"y", matrix[n].reshape({matrix[n].size()})}});
  return {kernel_named("collide"),
          {{"matrix", matrix}, {"h", h}, {"mixed", Array(harness.device(), Type::C128, grid.shape())}},
          grid,
          {static_cast<double>(matrix.bytes()) + 32 * grid.points(), 4 * static_cast<double>(matrix.size())},
          [=](int64_t n, int64_t i, int64_t t, int64_t r) {
            const std::vector<Stored> entries = matrix[n][t][r].to_vector<Stored>();
            Complex sum;
            for (int64_t j = 0; j < grid.velocities; ++j)
              sum += double{entries[j * grid.velocities + i]} * entry_of<Complex>(h[n][j][t][r]);
            return sum;
          }};
}

/// At the first and last entries, and some others.
double error_of(const Case& problem) {
  constexpr int samples = 12;
  const Array& given = problem.arrays.back().second;
  const Array result = given.rank() == 4
                           ? given
                           : given.reshape({problem.grid.modes, 1, problem.grid.theta, problem.grid.radial});
  std::mt19937_64 engine(1);
  std::vector<double> found, expected;
  for (int sample = 0; sample < samples; ++sample) {
    const auto pick = [&](int axis) {
      const int64_t last = result.shape()[axis] - 1;
      return sample < 2 ? sample * last : std::uniform_int_distribution<int64_t>(0, last)(engine);
    };
    const int64_t n = pick(0), v = pick(1), t = pick(2), r = pick(3);
    const Complex own = entry_of<Complex>(result[n][v][t][r]), plain = problem.definition(n, v, t, r);
    found.insert(found.end(), {own.real(), own.imag()});
    expected.insert(expected.end(), {plain.real(), plain.imag()});
  }
  return relative_error(found, expected);
}

std::vector<Record> measure(const Harness& harness, const char* name, const Case& problem,
                            const Selection& selection) {
  std::vector<Argument> arguments;
  for (const auto& [key, array] : problem.arrays) arguments.emplace_back(key, array);
  if (selection.tuning) problem.kernel.tune(arguments, harness.device(), *selection.tuning);
  const Array& result = problem.arrays.back().second;
  const auto under = [&](const std::optional<std::string>& recipe) {
    const Kernel kernel = recipe ? problem.kernel.with_recipe(*recipe) : problem.kernel;
    harness.poison(View(result.data(), Type::F64, {2 * result.size()}).on(harness.device()));
    const double seconds = harness.seconds([&] { kernel(arguments); });
    return Record{.name = name,
                  .elements = problem.grid.velocities * problem.grid.theta,
                  .points = static_cast<int64_t>(problem.grid.points()),
                  .seconds = seconds,
                  .cost = problem.cost,
                  .error = error_of(problem),
                  .recipe = recipe};
  };
  if (selection.recipes.empty()) return {under(std::nullopt)};
  std::vector<Record> records;
  std::ranges::transform(selection.recipes, std::back_inserter(records), under);
  return records;
}

}  // namespace

std::vector<Job> gyrokinetic_suite(const Harness& harness, const Selection& selection) {
  constexpr std::pair<const char*, Case (*)(const Harness&)> cases[] = {{"field", field},
                                                                        {"moments", moments},
                                                                        {"stream", stream},
                                                                        {"bracket", bracket},
                                                                        {"collide/f64", collide<double>},
                                                                        {"collide/f32", collide<float>}};
  if (!selection.orders.empty()) fail("the suite gyrokinetics takes no --order");
  std::vector<Job> jobs;
  for (const auto& named : cases)
    if (selection.includes(named.first))
      jobs.emplace_back([&harness, named, selection] {
        return measure(harness, named.first, named.second(harness), selection);
      });
  if (jobs.empty()) fail("no case of the suite gyrokinetics has such a name");
  return jobs;
}

}  // namespace ricci::bench
