// Ray tracing as one would write it by hand, in C++ or CUDA. It is the reference for kernels/radiation.ric,
// and what that is timed against.
#pragma once

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define RICCI_ANYWHERE __host__ __device__
#else
#define RICCI_ANYWHERE
#endif

namespace ricci::bench {

/// A level of a unit cube, and the box of its cells that a ray may use. Three numbers are z, y, x.
struct RayLevel {
  const double* absorption;
  const double* source;
  int cells[3], first[3], end[3];
};

struct RayScene {
  RayLevel levels[3];
  int rays;
  std::uint64_t seed;
  double emissivity, wall_source, faintest;
};

struct Ray {
  double at[3], direction[3];
  double through = 1, seen = 0;
};

inline constexpr double ray_pi = 3.141592653589793;

RICCI_ANYWHERE inline void aim(Ray& ray, std::uint64_t seed, std::uint64_t cell, std::uint32_t number) {
  std::uint32_t a = number, b = 0, c = cell, d = cell >> 32, key0 = seed, key1 = seed >> 32;
  for (int round = 0; round < 10; ++round, key0 += 0x9E3779B9, key1 += 0xBB67AE85) {
    const std::uint64_t p = std::uint64_t{0xD2511F53} * a, q = std::uint64_t{0xCD9E8D57} * c;
    a = (q >> 32) ^ b ^ key0, b = q, c = (p >> 32) ^ d ^ key1, d = p;
  }
  const double u = (static_cast<double>((std::uint64_t{b} << 32 | a) >> 12) + 0.5) * 0x1p-52,
               v = (static_cast<double>((std::uint64_t{d} << 32 | c) >> 12) + 0.5) * 0x1p-52;
  const double z = 1 - 2 * u, radius = sqrt(fma(-z, z, 1.0));
  ray.direction[0] = z;
  ray.direction[1] = radius * sin(2 * ray_pi * v);
  ray.direction[2] = radius * cos(2 * ray_pi * v);
}

/// Returns the axis of the wall that the ray meets, or -1. Counts the cells that it crosses, if asked to.
RICCI_ANYWHERE inline int march(Ray& ray, const RayLevel& level, double faintest, std::int64_t* steps) {
  int cell[3], step[3];
  double face[3], apart[3], length = 0;
  for (int a = 0; a < 3; ++a) {
    const double h = 1.0 / level.cells[a];
    cell[a] = static_cast<int>(fmin(fmax(floor(ray.at[a] / h), 1.0 * level.first[a]), level.end[a] - 1.0));
    step[a] = ray.direction[a] > 0 ? 1 : -1;
    apart[a] = h / fabs(ray.direction[a]);
    face[a] = fma(1.0 * cell[a] + (step[a] > 0), h, -ray.at[a]) / ray.direction[a];
  }
  const auto cross = [&](int a) {
    length = face[a];
    face[a] += apart[a];
    cell[a] += step[a];
    return cell[a] >= level.first[a] && cell[a] < level.end[a];
  };
  bool is_inside = true;
  for (unsigned taken = 0; is_inside && (taken % 128 != 0 || ray.through > faintest); ++taken) {
    const int place = (cell[0] * level.cells[1] + cell[1]) * level.cells[2] + cell[2];
    const double before = length;
    is_inside = face[0] < face[1] && face[0] < face[2] ? cross(0) : face[1] < face[2] ? cross(1) : cross(2);
    const double left = ray.through * exp(level.absorption[place] * (before - length));
    ray.seen += level.source[place] * (ray.through - left);
    ray.through = left;
    if (steps != nullptr) ++*steps;
  }
  int wall = -1;
  for (int a = 0; a < 3; ++a) {
    ray.at[a] += length * ray.direction[a];
    if (cell[a] < 0 || cell[a] >= level.cells[a]) wall = a;
  }
  return wall;
}

RICCI_ANYWHERE inline double plain_divergence(const RayScene& scene, int z, int y, int x,
                                              std::int64_t* steps = nullptr) {
  const RayLevel& finest = scene.levels[0];
  const int place = (z * finest.cells[1] + y) * finest.cells[2] + x;
  double total = 0;
  for (int number = 0; number < scene.rays; ++number) {
    Ray ray{{(z + 0.5) / finest.cells[0], (y + 0.5) / finest.cells[1], (x + 0.5) / finest.cells[2]}};
    aim(ray, scene.seed, place, number);
    for (int level = 0; ray.through > scene.faintest;) {
      const int wall = march(ray, scene.levels[level], scene.faintest, steps);
      if (wall < 0) {
        ++level;
        continue;
      }
      ray.seen += scene.emissivity * scene.wall_source * ray.through;
      ray.through *= 1 - scene.emissivity;
      for (int a = 0; a < 3; ++a)
        if (a == wall) ray.direction[a] = -ray.direction[a];
    }
    total += ray.seen;
  }
  return 4 * ray_pi * finest.absorption[place] * (finest.source[place] - total / scene.rays);
}

}  // namespace ricci::bench
