#include "runtime/blas.hpp"
#include "runtime/toolkit.hpp"
#include "support/fail.hpp"

namespace ricci::runtime {
namespace {

struct Cublas {
  using Handle = void*;
  template <class T>
  using Multiply = int(Handle, int transpose_a, int transpose_b, i64 m, i64 n, i64 k, const T* alpha,
                       const T* a, i64, i64, const T* b, i64, i64, const T* beta, T* c, i64, i64, i64 batch);

  int (*create)(Handle*);
  int (*set_stream)(Handle, void* stream);
  int (*set_workspace)(Handle, void*, std::size_t);
  Multiply<float>* multiply_f32;
  Multiply<double>* multiply_f64;
};

const Cublas& cublas() {
  static const Cublas functions = [] {
    const std::optional<SharedLibrary> library = cuda_toolkit.open("libcublas", "libcublasLt");
    if (!library) fail("libcublas.so is not installed");
    Cublas found{};
    library->find("cublasCreate_v2", found.create);
    library->find("cublasSetStream_v2", found.set_stream);
    library->find("cublasSetWorkspace_v2", found.set_workspace);
    library->find("cublasSgemmStridedBatched_64", found.multiply_f32);
    library->find("cublasDgemmStridedBatched_64", found.multiply_f64);
    return found;
  }();
  return functions;
}

// cuBLAS takes matrices column after column, so to it this is the product of the transposes, b first.
template <class T>
int multiply(Cublas::Multiply<T>* function, void* handle, const Gemm& gemm) {
  const T one = 1, zero = 0;
  const Gemm::Matrix &a = gemm.a, &b = gemm.b, &c = gemm.c;
  const auto first = [](const Gemm::Matrix& x) { return static_cast<T*>(x.array) + x.offset; };
  return function(handle, b.transposed, a.transposed, gemm.n, gemm.m, gemm.k, &one, first(b), b.line_stride,
                  b.batch_stride, first(a), a.line_stride, a.batch_stride, &zero, first(c), c.line_stride,
                  c.batch_stride, gemm.batch);
}

}  // namespace

bool has_cublas() {
  return can_load_blas([] { cublas(); });
}

// A new handle uses neither TF32 nor atomics.
int create_cublas(void** handle) { return cublas().create(handle); }

int multiply_by_cublas(void* handle, void* stream, void* workspace, std::size_t workspace_bytes,
                       const Gemm* gemm) {
  const Cublas& api = cublas();
  if (const int status = api.set_stream(handle, stream)) return status;
  if (const int status = api.set_workspace(handle, workspace, workspace_bytes)) return status;
  return gemm->type == Type::F32 ? multiply<float>(api.multiply_f32, handle, *gemm)
                                 : multiply<double>(api.multiply_f64, handle, *gemm);
}

}  // namespace ricci::runtime
