// Matrix products by OpenBLAS and cuBLAS. Both are optional, and are loaded when they are first asked for.
#pragma once

#include "runtime/matrix_product.hpp"

namespace ricci::runtime {

/// Here m, n and the batch are positive, and each line stride is at least 1 and the length of a line.
using Gemm = MatrixProduct<i64, void*>;

/// Whether `load` succeeds. It is not tried if RICCI_BLAS is "off".
bool can_load_blas(void (*load)());

bool has_openblas();
/// Gives the same bits for any number of threads.
void multiply_by_openblas(const Gemm& gemm, int threads);

bool has_cublas();
/// These two need a current context, and return cuBLAS's status.
int create_cublas(void** handle);
int multiply_by_cublas(void* handle, void* stream, void* workspace, std::size_t workspace_bytes,
                       const Gemm* gemm);

}  // namespace ricci::runtime
