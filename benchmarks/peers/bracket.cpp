// Ricci's bracket beside CGYRO's arrangement: separate passes to pack, transform by cuFFT, multiply,
// transform back and unpack. nvcc builds it. Usage: bench_bracket [RADIAL TOROIDAL [RECIPE]], by default for
// nl01.
#include <cufft.h>

#include <complex>
#include <cstdio>

#include "bench/record.hpp"
#include "ricci/ricci.hpp"
#include "timing/harness.hpp"

namespace {

using namespace ricci;

/// The transforms are [plane, nx, ny], of which the spectra keep half of the last axis.
struct Sizes {
  int nr, nn, planes, nx = 3 * nr / 2, ny = 3 * nn, half = ny / 2 + 1;

  __host__ __device__ long spectral() const { return long{planes} * nx * half; }
  __host__ __device__ long physical() const { return long{planes} * nx * ny; }
};

__device__ long own_place() { return long{blockIdx.x} * blockDim.x + threadIdx.x; }

/// cuFFT destroys its input, so the padding is written every time.
__global__ void pack(Sizes s, const double2* f, double2* along_x, double2* along_y) {
  const long place = own_place();
  if (place >= s.spectral()) return;
  const int row = place / s.half, n = place - long{row} * s.half, k = row % s.nx, plane = row / s.nx;
  const int p = 2 * k < s.nx ? k : k - s.nx;
  double2 mode{0, 0};
  if (n < s.nn && p < s.nr / 2 && p >= (n == 0) - s.nr / 2) {
    const double2* middle = f + (long{n} * s.planes + plane) * s.nr + s.nr / 2;
    mode = middle[p];
    if (n == 0) mode = {(mode.x + middle[-p].x) / 2, (mode.y - middle[-p].y) / 2};
  }
  along_x[place] = {-p * mode.y, p * mode.x};
  along_y[place] = {-n * mode.y, n * mode.x};
}

__global__ void multiply(Sizes s, const double* slopes, double* product) {
  const long place = own_place(), count = s.physical();
  if (place < count)
    product[place] =
        slopes[place] * slopes[3 * count + place] - slopes[count + place] * slopes[2 * count + place];
}

__global__ void unpack(Sizes s, const double2* spectrum, double2* result) {
  const int place = own_place(), r = place % s.nr, n = place / s.nr % s.nn, plane = place / s.nr / s.nn;
  if (plane >= s.planes) return;
  const double2 mode = spectrum[(long{plane} * s.nx + (r - s.nr / 2 + s.nx) % s.nx) * s.half + n];
  const double scale = 1.0 / (s.nx * s.ny);
  result[(long{n} * s.planes + plane) * s.nr + r] = {scale * mode.x, scale * mode.y};
}

void check(cufftResult status) {
  if (status != CUFFT_SUCCESS) throw Error("cuFFT fails with " + std::to_string(status));
}

cufftHandle plan(Sizes s, cufftType type, cudaStream_t stream) {
  cufftHandle handle = 0;
  int extents[] = {s.nx, s.ny};
  check(cufftPlanMany(&handle, 2, extents, nullptr, 1, 0, nullptr, 1, 0, type, s.planes));
  check(cufftSetStream(handle, stream));
  return handle;
}

unsigned blocks_for(long count) { return (count + 255) / 256; }

}  // namespace

int main(int count, char** words) try {
  constexpr int velocities = 256, theta = 24;
  const Sizes s{count > 2 ? std::stoi(words[1]) : 96, count > 2 ? std::stoi(words[2]) : 16,
                velocities * theta};
  const Device device("cuda");
  const timing::Harness harness(device, false);
  const auto stream = static_cast<cudaStream_t>(device.stream().handle());
  const Array fields = harness.random({2, s.nn, s.planes, s.nr, 2}),
              results = harness.poisoned(fields.shape());
  const Array spectra(device, Type::C128, {4, s.spectral()}), grids(device, Type::F64, {5, s.physical()});
  const auto pairs = [](const View& array) { return static_cast<double2*>(array.data()); };
  const auto state = [&](const View& parts) {
    return View(parts.data(), Type::C128, {s.nn, velocities, theta, s.nr}).on(device);
  };

  const cufftHandle backward = plan(s, CUFFT_Z2D, stream), forward = plan(s, CUFFT_D2Z, stream);
  const double peer = harness.seconds([&] {
    for (int f = 0; f < 2; ++f)
      pack<<<blocks_for(s.spectral()), 256, 0, stream>>>(s, pairs(fields[f]), pairs(spectra[2 * f]),
                                                         pairs(spectra[2 * f + 1]));
    for (int k = 0; k < 4; ++k) check(cufftExecZ2D(backward, pairs(spectra[k]), grids[k].data<double>()));
    multiply<<<blocks_for(s.physical()), 256, 0, stream>>>(s, grids.data<double>(), grids[4].data<double>());
    check(cufftExecD2Z(forward, grids[4].data<double>(), pairs(spectra[0])));
    unpack<<<blocks_for(results[0].size() / 2), 256, 0, stream>>>(s, pairs(spectra[0]), pairs(results[0]));
  });

  Kernel bracket = standard("gyrokinetics").kernel("bracket");
  if (count > 3) bracket = bracket.with_recipe(words[3]);
  const double own = harness.seconds([&] {
    bracket({{"h", state(fields[0])}, {"psi", state(fields[1])}, {"result", state(results[1])}});
  });
  const double error = bench::relative_error(results[1].to_vector<double>(), results[0].to_vector<double>());
  std::printf(
      "%s, %d by %d modes: Ricci %.3g ms, with cuFFT %.3g ms, %.2f times as fast; they differ by %.0e\n",
      device.name().c_str(), s.nr, s.nn, 1e3 * own, 1e3 * peer, peer / own, error);
  return error <= bench::tolerance ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
