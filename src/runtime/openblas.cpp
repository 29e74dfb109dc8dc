#include <omp.h>

#include <algorithm>
#include <limits>
#include <mutex>

#include "runtime/blas.hpp"
#include "runtime/system.hpp"

namespace ricci::runtime {
namespace {

constexpr i64 largest_int = std::numeric_limits<int>::max();

struct OpenBlas {
  enum Threading : int { None, Pthreads, OpenMp };
  enum Flag : int { RowMajor = 101, Plain = 111, Transposed = 112 };
  template <class T>
  using Multiply = void(Flag order, Flag, Flag, int m, int n, int k, T alpha, const T* a, int, const T* b,
                        int, T beta, T* c, int);

  Multiply<float>* multiply_f32;
  Multiply<double>* multiply_f64;
  Threading (*threading)();
  int (*threads)();
  void (*set_threads)(int);
};

const OpenBlas& openblas() {
  static const OpenBlas functions = [] {
    SharedLibrary library("libopenblas.so.0");
    library.pin();
    OpenBlas found{};
    library.find("cblas_sgemm", found.multiply_f32);
    library.find("cblas_dgemm", found.multiply_f64);
    library.find("openblas_get_parallel", found.threading);
    library.find("openblas_get_num_threads", found.threads);
    library.find("openblas_set_num_threads", found.set_threads);
    return found;
  }();
  return functions;
}

/// OpenBLAS's own pool of threads rests while any of these lives. Then the host program's setting returns.
class PoolAtRest {
 public:
  PoolAtRest() {
    const std::lock_guard lock(mutex);
    if (holders++ > 0 || openblas().threading() != OpenBlas::Pthreads) return;
    hosts_threads = openblas().threads();
    openblas().set_threads(1);
  }
  PoolAtRest(const PoolAtRest&) = delete;
  ~PoolAtRest() {
    const std::lock_guard lock(mutex);
    if (--holders == 0 && hosts_threads > 1) openblas().set_threads(hosts_threads);
  }

 private:
  static inline std::mutex mutex;
  static inline int holders = 0, hosts_threads = 0;
};

/// The part of a product that one call of the library takes. It depends on the product alone.
struct Piece {
  i64 m, n, k;

  static Piece of(const Gemm& gemm) {
    // Each call packs its operands anew, which large pieces repay; threads want many.
    constexpr i64 longest_side = 1024, shortest_side = 256, enough_pieces = 16, whole_vectors = 16;
    i64 side = longest_side;
    while (side > shortest_side &&
           gemm.batch * ceil_div(gemm.m, side) * ceil_div(gemm.n, side) < enough_pieces)
      side /= 2;
    const auto share = [&](i64 extent) {
      return round_up(ceil_div(extent, ceil_div(extent, side)), whole_vectors);
    };
    Piece piece{share(gemm.m), share(gemm.n), largest_int};
    // The library takes 32-bit strides, and a single line needs none.
    if (gemm.a.line_stride > largest_int) (gemm.a.transposed ? piece.k : piece.m) = 1;
    if (gemm.b.line_stride > largest_int) (gemm.b.transposed ? piece.n : piece.k) = 1;
    if (gemm.c.line_stride > largest_int) piece.m = 1;
    return piece;
  }
};

template <class T>
void multiply(OpenBlas::Multiply<T>* function, const Gemm& gemm, int threads) {
  // The library keeps a fixed number of buffers for its callers.
  constexpr i64 most_callers = 64;
  constexpr double work_per_thread = 1e6;
  const Piece piece = Piece::of(gemm);
  const i64 rows = ceil_div(gemm.m, piece.m), columns = ceil_div(gemm.n, piece.n);
  const i64 pieces = gemm.batch * rows * columns;
  const auto flag = [](const Gemm::Matrix& x) {
    return x.transposed ? OpenBlas::Transposed : OpenBlas::Plain;
  };
  const auto stride = [](const Gemm::Matrix& x) {
    return static_cast<int>(std::min(x.line_stride, largest_int));
  };
  const auto run = [&](i64 number) {
    const i64 i = number / columns % rows * piece.m, j = number % columns * piece.n;
    const auto entry = [&](const Gemm::Matrix& x, i64 row, i64 column) {
      if (x.transposed) std::swap(row, column);
      return static_cast<T*>(x.array) + x.offset + number / columns / rows * x.batch_stride +
             row * x.line_stride + column;
    };
    for (i64 l = 0; l == 0 || l < gemm.k; l += piece.k)
      function(OpenBlas::RowMajor, flag(gemm.a), flag(gemm.b), std::min(piece.m, gemm.m - i),
               std::min(piece.n, gemm.n - j), std::min(piece.k, gemm.k - l), 1, entry(gemm.a, i, l),
               stride(gemm.a), entry(gemm.b, l, j), stride(gemm.b), l == 0 ? 0 : 1, entry(gemm.c, i, j),
               stride(gemm.c));
  };

  const double work = static_cast<double>(gemm.batch * gemm.m * gemm.n) * static_cast<double>(gemm.k);
  const i64 workers =
      std::min({static_cast<i64>(work / work_per_thread) + 1, pieces, most_callers, i64{threads}});
  const PoolAtRest rest;
#pragma omp parallel num_threads(workers)
  {
    omp_set_num_threads(1);  // for an OpenBLAS that runs on OpenMP; it ends with this region
#pragma omp for schedule(guided)
    for (i64 number = 0; number < pieces; ++number) run(number);
  }
}

}  // namespace

// A build without threads may lack the locks that calls from several threads need.
bool has_openblas() {
  return can_load_blas([] { openblas(); }) && openblas().threading() != OpenBlas::None;
}

void multiply_by_openblas(const Gemm& gemm, int threads) {
  if (gemm.type == Type::F32) return multiply<float>(openblas().multiply_f32, gemm, threads);
  multiply<double>(openblas().multiply_f64, gemm, threads);
}

}  // namespace ricci::runtime
