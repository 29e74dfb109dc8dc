#include "emit/dialect.hpp"

namespace ricci::emit {
namespace {

constexpr Dialect cuda{
    .prelude = R"(template <class T, int count> struct table { T at[count]; };
template <class T> struct alignas(2 * sizeof(T)) pair { T real, imag; };
template <class T> __device__ inline pair<T> load_pair(T* p, bool wanted) { return wanted ? *(pair<T>*)p : pair<T>{}; }
// Left to itself, the compiler splits many of these in two.
#define PAIRS(T, code) \
__device__ inline pair<T> load_pair(const T* p, bool wanted) { \
  pair<T> z{}; \
  if (wanted) asm("ld.global.nc.v2." #T " {%0,%1}, [%2];" : "=" code(z.real), "=" code(z.imag) : "l"(p)); \
  return z; \
} \
__device__ inline void store_pair(T* p, T real, T imag) { asm volatile("st.global.v2." #T " [%0], {%1,%2};" :: "l"(p), code(real), code(imag) : "memory"); }
PAIRS(f32, "f") PAIRS(f64, "d")
__device__ inline f64 real_from_bits(i64 bits) { return __longlong_as_double(bits); }
__device__ inline void report(i64* status, i64 code) { *(volatile i64*)status = code; }
template <class T> __device__ inline void add(T* total, T term) { atomicAdd(total, term); }
__device__ inline void add(i64* total, i64 term) { atomicAdd((u64*)total, u64(term)); }
template <int to_offset, i64 from_offset, class T> __device__ inline void fetch(T* to, const T* from, bool wanted) {
  constexpr i64 near = from_offset % (1 << 19);  // as much as the instruction can add
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %5, 0; @p cp.async.ca.shared.global [%0+%1], [%2+%3], %4; }"
               :: "r"(u32(__cvta_generic_to_shared(to))), "n"(to_offset * int(sizeof(T))), "l"(from + (from_offset - near)),
                  "n"(int(near) * int(sizeof(T))), "n"(sizeof(T)), "r"(int(wanted)) : "memory");
}
__device__ inline void commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }
template <int pending> __device__ inline void await() { asm volatile("cp.async.wait_group %0;" :: "n"(pending) : "memory"); }
__device__ inline void mma(f64 a, f64 b, f64& c0, f64& c1) {
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};" : "+d"(c0), "+d"(c1) : "d"(a), "d"(b));
}
__device__ inline void mma(f64 a0, f64 a1, f64 b, f64& c0, f64& c1, f64& c2, f64& c3) {
  asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
               : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3) : "d"(a0), "d"(a1), "d"(b));
}
)",
    .signature = R"(extern "C" __global__ void __launch_bounds__({bounds}) {name}({parameters}))",
    .has_parameters = true,
    .has_narrow_local_addresses = true,
    .has_pairs = true,
    .local_memory = "extern __shared__ __align__(64) char local[];",
    .thread = "threadIdx.x",
    .block = "blockIdx.x",
    .block_end = "gridDim.x",
    .barrier = "__syncthreads();",
    // The estimates have 20 bits and flush subnormals, so arguments are scaled away from those.
    .refinements =
        R"(__device__ inline f64 two_to(int power) { return __hiloint2double((1023 + power) << 20, 0); }
__device__ inline f64 reciprocal(f64 x) {
  const f64 scale = two_to((__double2hiint(x) & 0x40000000) != 0 ? -64 : 64), y = x * scale;
  f64 estimate;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(y));
  const f64 error = fma(-y, estimate, 1.0), refined = fma(estimate, fma(error, error, error), estimate);
  return ((__double2hiint(refined) & 0x7ff00000) == 0x7ff00000 ? estimate : refined) * scale;
}
__device__ inline f64 root(f64 x) {
  const bool is_tiny = (__double2hiint(x) & 0x70000000) == 0;
  const f64 y = x * two_to(is_tiny ? 256 : 0);
  f64 inverse;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(y));
  const f64 error = fma(-y, inverse * inverse, 1.0);
  inverse = fma(fma(error, 0.375, 0.5), inverse * error, inverse);
  const f64 estimate = y * inverse, refined = fma(fma(-estimate, estimate, y), 0.5 * inverse, estimate);
  return (y == 0 || __double2hiint(y) == 0x7ff00000 ? y : refined) * two_to(is_tiny ? -128 : 0);
}
)",
};

// Attributes and builtins are spelt out, so that plain clang and hiprtc read it alike. The functions that
// have no instruction come from ROCm's device library. An MFMA's sums run down its columns, so it gets the
// transposed product.
constexpr Dialect hip{
    .prelude = R"(#define DEVICE static inline __attribute__((device, always_inline))
#define BOUNDS(threads, ...) amdgpu_flat_work_group_size(threads, threads), amdgpu_waves_per_eu(waves_on_simd(threads, ##__VA_ARGS__))
constexpr int waves_on_simd(int threads, int blocks = 1) { return ((threads + 63) / 64 * blocks + 3) / 4; }
// The same table, unknown to the compiler, whose scheduler moves only memory accesses across this point.
template <class T> DEVICE auto afresh(const T* table) {
  i64 zero;
  __builtin_amdgcn_sched_barrier(0x3f0);
  asm volatile("s_mov_b64 %0, 0" : "=s"(zero));
  return (const __attribute__((address_space(4))) T*)((i64)table + zero);
}
template <class T> DEVICE void finish(T value) { asm volatile("" :: "v"(value)); }
template <class T> struct alignas(2 * sizeof(T)) pair { T real, imag; };
template <class T> DEVICE pair<T> load_pair(const T* p, bool wanted) { return wanted ? *(const pair<T>*)p : pair<T>{}; }
template <class T> DEVICE void store_pair(T* p, T real, T imag) { *(pair<T>*)p = {real, imag}; }
DEVICE f64 real_from_bits(i64 bits) { return __builtin_bit_cast(f64, bits); }
DEVICE void report(i64* status, i64 code) { *(volatile i64*)status = code; }
template <class T> DEVICE void add(T* total, T term) { __hip_atomic_fetch_add(total, term, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); }
DEVICE void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
template <class T> DEVICE void mma(T a, T b, T& c0, T& c1, T& c2, T& c3) {
  typedef T sums __attribute__((ext_vector_type(4)));
  const sums c = __builtin_amdgcn_mfma_f64_16x16x4f64(b, a, sums{c0, c1, c2, c3}, 0, 0, 0);
  c0 = c[0], c1 = c[1], c2 = c[2], c3 = c[3];
}
#define MATH(name, for_f64, for_f32) template <class... T> DEVICE f64 math_##name(T... x) { return for_f64(x...); } \
                                     template <class... T> DEVICE f32 math_##name##f(T... x) { return for_f32(x...); }
#define BUILTIN(name) MATH(name, __builtin_##name, __builtin_##name##f)
#define LIBRARY(name, doubles, floats) extern "C" __attribute__((device)) f64 __ocml_##name##_f64 doubles; \
  extern "C" __attribute__((device)) f32 __ocml_##name##_f32 floats; MATH(name, __ocml_##name##_f64, __ocml_##name##_f32)
#define UNARY(name) LIBRARY(name, (f64), (f32))
#define BINARY(name) LIBRARY(name, (f64, f64), (f32, f32))
BUILTIN(fma) BUILTIN(fabs) BUILTIN(sqrt) BUILTIN(floor) BUILTIN(ceil) BUILTIN(trunc) BUILTIN(rint) BUILTIN(copysign)
UNARY(cbrt) UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p) UNARY(sin) UNARY(cos)
UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh)
UNARY(atanh) UNARY(erf) UNARY(erfc) BINARY(pow) BINARY(atan2) BINARY(hypot) BINARY(fmod)
)",
    .signature = R"(extern "C" __attribute__((global, BOUNDS({bounds}))) void {name}({parameters}))",
    .has_parameters = true,
    .has_narrow_local_addresses = true,
    .has_pairs = true,
    .local_memory = "extern __attribute__((shared, aligned(64))) char local[];",
    .thread = "__builtin_amdgcn_workitem_id_x()",
    .block = "__builtin_amdgcn_workgroup_id_x()",
    .block_end = "__builtin_amdgcn_grid_size_x() / __builtin_amdgcn_workgroup_size_x()",
    .barrier = "barrier();",
    .math_prefix = "math_",
};

// `local` is not restrict: compilers would hoist all coefficients out of the loops, and spill them.
// A vector of bools is a vector of integers, each 0 or -1.
constexpr Dialect cpu{
    .prelude = R"(#define INLINE static inline __attribute__((always_inline))
#define EACH(count) _Pragma("GCC unroll 16") for (int lane = 0; lane < (count); ++lane)
INLINE f64 real_from_bits(i64 bits) { return __builtin_bit_cast(f64, bits); }
INLINE void report(i64* status, i64 code) { __atomic_store_n(status, code, __ATOMIC_RELAXED); }
template <class T, int lanes> struct vector_of { typedef T type __attribute__((vector_size(sizeof(T) * lanes))); };
template <class T, int lanes> using vector = typename vector_of<T, lanes>::type;

template <class V, class T> INLINE V splat(T x) {
  if constexpr (sizeof(V) / sizeof(T) == 2) return V{x, x};
  else if constexpr (sizeof(V) / sizeof(T) == 4) return V{x, x, x, x};
  else if constexpr (sizeof(V) / sizeof(T) == 8) return V{x, x, x, x, x, x, x, x};
  else return V{x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x};
}
// Keeps GCC 12 from merging the lanes of a gather or scatter into a shuffle, some of which it gets wrong.
template <class T> INLINE volatile T& alone(T& entry) { return entry; }
template <class V, class T, class I> INLINE V gather(const T* p, I i) {
  if constexpr (sizeof(V) / sizeof(T) == 2) return V{p[i[0]], p[i[1]]};
  else if constexpr (sizeof(V) / sizeof(T) == 4) return V{p[i[0]], p[i[1]], p[i[2]], p[i[3]]};
  else if constexpr (sizeof(V) / sizeof(T) == 8) return V{p[i[0]], p[i[1]], p[i[2]], p[i[3]], p[i[4]], p[i[5]], p[i[6]], p[i[7]]};
  else return V{p[i[0]], p[i[1]], p[i[2]], p[i[3]], p[i[4]], p[i[5]], p[i[6]], p[i[7]],
                p[i[8]], p[i[9]], p[i[10]], p[i[11]], p[i[12]], p[i[13]], p[i[14]], p[i[15]]};
}
template <class V, class T> INLINE V load(const T* p) { V v; __builtin_memcpy(&v, p, sizeof v); return v; }
template <class V, class T> INLINE void store(T* p, V v) { __builtin_memcpy(p, &v, sizeof v); }
template <class T> INLINE i32 gap(const T* p) { return -(u64)p % 64 / sizeof(T); }
template <class V, class T> INLINE void store_past_cache(T* p, V v, [[maybe_unused]] bool wanted) {
#ifdef __x86_64__
  if constexpr (sizeof v >= 16) {
    if (wanted && (u64)p % sizeof v == 0) {
#ifdef __clang__
      return __builtin_nontemporal_store(v, (V*)p);
#else
      asm("%vmovntps %1, %0" : "=m"(*(V*)p) : "v"(v));
      return;
#endif
    }
  }
#endif
  store(p, v);
}
INLINE void drain() {
#ifdef __x86_64__
  __builtin_ia32_sfence();
#endif
}

template <class M> INLINE bool some(M m) {
#ifdef __AVX512DQ__
  if constexpr (sizeof m == 64) return __builtin_ia32_cvtd2mask512((vector<i32, 16>)m);
#endif
#ifdef __AVX__
  if constexpr (sizeof m == 32) return __builtin_ia32_movmskps256((vector<f32, 8>)m);
#endif
  bool found = false;
  EACH(int(sizeof m / sizeof m[0])) found |= m[lane] != 0;
  return found;
}
// The mask has entries of the same size as the data's.
template <class V, class T, class M> INLINE V load_where(const T* p, M m) {
  [[maybe_unused]] constexpr int bytes = sizeof(V), entry = sizeof(T);
#ifdef __AVX512DQ__
  if constexpr (bytes == 64 && entry == 8) return (V)__builtin_ia32_loadupd512_mask((const f64*)p, vector<f64, 8>{}, __builtin_ia32_cvtq2mask512(m));
  if constexpr (bytes == 64 && entry == 4) return (V)__builtin_ia32_loadups512_mask((const f32*)p, vector<f32, 16>{}, __builtin_ia32_cvtd2mask512(m));
#endif
#ifdef __AVX__
  if constexpr (bytes == 32 && entry == 8) return (V)__builtin_ia32_maskloadpd256((const vector<f64, 4>*)p, m);
  if constexpr (bytes == 32 && entry == 4) return (V)__builtin_ia32_maskloadps256((const vector<f32, 8>*)p, m);
#endif
  V v = {};
  EACH(bytes / entry) if (m[lane]) v[lane] = p[lane];
  return v;
}
template <class V, class T, class I, class M> INLINE V gather_where(const T* p, I i, M m) {
#ifdef __AVX512DQ__
  if constexpr (sizeof(V) == 64 && sizeof(T) == 8)
    return (V)__builtin_ia32_gatherdiv8df(vector<f64, 8>{}, p, __builtin_convertvector(i, vector<i64, 8>), __builtin_ia32_cvtq2mask512(m), 8);
#endif
  // With no branch, which would be mispredicted: the lanes that are left out read a zero.
  static const T zero = 0;
  V v = {};
  EACH(int(sizeof(V) / sizeof(T))) v[lane] = *(m[lane] ? p + i[lane] : &zero);
  return v;
}
template <class V, class T, class M> INLINE void store_where(T* p, M m, V v) {
  [[maybe_unused]] constexpr int bytes = sizeof(V), entry = sizeof(T);
#ifdef __AVX512DQ__
  if constexpr (bytes == 64 && entry == 8) return __builtin_ia32_storeupd512_mask((f64*)p, (vector<f64, 8>)v, __builtin_ia32_cvtq2mask512(m));
  if constexpr (bytes == 64 && entry == 4) return __builtin_ia32_storeups512_mask((f32*)p, (vector<f32, 16>)v, __builtin_ia32_cvtd2mask512(m));
#endif
  EACH(bytes / entry) if (m[lane]) p[lane] = v[lane];
}
// Lane k of the result is entry place(k) of a and b together.
template <class V, class F> INLINE V shuffle(V a, V b, F place) {
  constexpr int lanes = sizeof a / sizeof a[0];
#ifdef __clang__
  V v;
  EACH(lanes) v[lane] = place(lane) < lanes ? a[place(lane)] : b[place(lane) - lanes];
  return v;
#else
  decltype(a < b) places = {};
  EACH(lanes) places[lane] = place(lane);
  return __builtin_shuffle(a, b, places);
#endif
}
template <class V, class T> INLINE V load_alternate(const T* p) {
  constexpr int lanes = sizeof(V) / sizeof(T);
  return shuffle(load<V>(p), load<V>(p + lanes - 1), [](int lane) { return 2 * lane + (2 * lane >= lanes); });
}
template <class V, class T> INLINE void store_alternate(T* p, V v) {
  constexpr int lanes = sizeof(V) / sizeof(T);
#ifdef __AVX512DQ__
  if constexpr (sizeof v == 64) {
    const auto even = [] {
      if constexpr (lanes == 8) return vector<i64, 8>{-1, 0, -1, 0, -1, 0, -1, 0};
      else return (vector<i32, 16>)splat<vector<i64, 8>>(0xffffffffll);
    }();
    store_where(p, even, shuffle(v, v, [](int lane) { return lane / 2; }));
    return store_where(p + lanes, even, shuffle(v, v, [](int lane) { return (lanes + lane) / 2; }));
  }
#endif
  EACH(lanes) alone(p[2 * lane]) = v[lane];
}
template <class V> INLINE V fused(V a, V b, V c) {
  [[maybe_unused]] constexpr int bytes = sizeof(V), entry = sizeof(a[0]);
#ifdef __AVX512F__
  if constexpr (bytes == 64 && entry == 8) return __builtin_ia32_vfmaddpd512_mask(a, b, c, -1, 4);
  if constexpr (bytes == 64 && entry == 4) return __builtin_ia32_vfmaddps512_mask(a, b, c, -1, 4);
#endif
#ifdef __FMA__
  if constexpr (bytes == 32 && entry == 8) return __builtin_ia32_vfmaddpd256(a, b, c);
  if constexpr (bytes == 32 && entry == 4) return __builtin_ia32_vfmaddps256(a, b, c);
  if constexpr (bytes == 16 && entry == 8) return __builtin_ia32_vfmaddpd(a, b, c);
  if constexpr (bytes == 16 && entry == 4) return __builtin_ia32_vfmaddps(a, b, c);
#endif
#ifdef __aarch64__
  if constexpr (bytes == 16 && entry == 8) { asm("fmla %0.2d, %1.2d, %2.2d" : "+w"(c) : "w"(a), "w"(b)); return c; }
  if constexpr (bytes == 16 && entry == 4) { asm("fmla %0.4s, %1.4s, %2.4s" : "+w"(c) : "w"(a), "w"(b)); return c; }
#endif
  EACH(bytes / entry) c[lane] = entry == 8 ? __builtin_fma(a[lane], b[lane], c[lane]) : __builtin_fmaf(a[lane], b[lane], c[lane]);
  return c;
}
// Within 1 ulp. The power of two comes in two factors, so that subnormal results are rounded once.
template <class V> INLINE V exponential(V x) {
  constexpr int lanes = sizeof x / 8;
  if constexpr (lanes == 1) {
    return exponential(vector<f64, 2>{x, x})[0];
  } else {
#if defined __FMA__ || defined __aarch64__
    using U = vector<u64, lanes>;
    x = x < -746 ? splat<V>(-746.0) : x;
    x = x > 710 ? splat<V>(710.0) : x;
    const V shift = splat<V>(0x1.8p52 + 2046), shifted = fused(x, splat<V>(0x1.71547652b82fep0), shift), n = shifted - shift;
    const V r = fused(n, splat<V>(-0x1.abc9e3b39803fp-56), fused(n, splat<V>(-0x1.62e42fefa39efp-1), x));
    constexpr f64 factorials[] = {479001600, 39916800, 3628800, 362880, 40320, 5040, 720, 120, 24, 6, 2, 1, 1};
    V p = splat<V>(1 / 6227020800.0);
    EACH(13) p = fused(p, r, splat<V>(1 / factorials[lane]));
    const U both = (U)shifted & 0xfff, first = both >> 1;
    return p * (V)(first << 52) * (V)((both - first) << 52);
#else
    EACH(lanes) x[lane] = __builtin_exp(x[lane]);
    return x;
#endif
  }
}
)",
    .signature =
        R"(extern "C" void {name}(void* const* operands, i64 first_block, i64 end_block, char* local))",
    .block = "first_block",
    .block_end = "end_block",
    .math_prefix = "__builtin_",
    .has_exponential = true,
};

}  // namespace

const Dialect& Dialect::of(const Target& target) {
  if (target.kind == Target::Kind::Hip) return hip;
  if (target.kind == Target::Kind::OpenCl) return opencl;
  return target.is_gpu() ? cuda : cpu;
}

}  // namespace ricci::emit
