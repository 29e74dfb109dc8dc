// Ricci's ray tracing on one level beside the plain one: an OpenMP loop, or a CUDA kernel if nvcc builds
// this. Usage: bench_rays CELLS RAYS [EMISSIVITY]
#include <chrono>
#include <cstdio>

#include "bench/ray_medium.hpp"
#include "bench/record.hpp"
#include "ricci/ricci.hpp"

namespace {

using namespace ricci;

#ifdef __CUDACC__
constexpr const char* target = "cuda";

__global__ void trace(bench::RayScene scene, int n, double* divergence) {
  const int place = blockIdx.x * blockDim.x + threadIdx.x;
  if (place < n * n * n)
    divergence[place] = bench::plain_divergence(scene, place / (n * n), place / n % n, place % n);
}

void trace_plainly(const bench::RayScene& scene, int n, double* divergence) {
  trace<<<(n * n * n + 127) / 128, 128>>>(scene, n, divergence);
  cudaDeviceSynchronize();
}
#else
constexpr const char* target = "cpu";

void trace_plainly(const bench::RayScene& scene, int n, double* divergence) {
#pragma omp parallel for schedule(dynamic, 64)
  for (int place = 0; place < n * n * n; ++place)
    divergence[place] = bench::plain_divergence(scene, place / (n * n), place / n % n, place % n);
}
#endif

double seconds_of(const std::function<void()>& call) {
  const auto start = std::chrono::steady_clock::now();
  call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main(int count, char** words) try {
  if (count < 3) throw Error("usage: bench_rays CELLS RAYS [EMISSIVITY]");
  const int n = std::stoi(words[1]);
  const radiation::Settings settings{.cells = n,
                                     .patch = n,
                                     .rays = std::stoi(words[2]),
                                     .emissivity = count > 3 ? std::stod(words[3]) : 1,
                                     .wall_emission = 1};
  const Device device(target);
  const bench::RayMedium medium(settings);
  const radiation::Tracer tracer({}, device, settings, medium.medium());
  tracer.start(device.stream());

  bench::RayScene scene = medium.scene({0, n});
  const Array fields(device, View(scene.levels[0].absorption, {2, n, n, n})),
      plain(device, Type::F64, {n, n, n});
  scene.levels[0].absorption = fields[0].data<double>();
  scene.levels[0].source = fields[1].data<double>();
  double own = HUGE_VAL, peer = HUGE_VAL;
  for (int round = 0; round < 5; ++round) {
    own = std::min(own, seconds_of([&] {
                     tracer.trace(device.stream());
                     device.stream().wait();
                   }));
    peer = std::min(peer, seconds_of([&] { trace_plainly(scene, n, plain.data<double>()); }));
  }
  const double error =
      bench::relative_error(tracer.divergence({0, n}).to_vector<double>(), plain.to_vector<double>());
  std::printf(
      "%s, %d^3 cells, %d rays: Ricci %.3g s, by hand %.3g s, %.2f times as fast; they differ by %.0e\n",
      device.name().c_str(), n, settings.rays, own, peer, peer / own, error);
  return error <= 1e-9 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
