#include "ricci/prebuilt.h"

#include "capi_runtime/handles.hpp"
#include "runtime/prebuilt.hpp"

using namespace ricci;
using namespace ricci::capi;

Kernel ricci::kernel_from(const ricci_kernel* kernel) { return kernel_of(kernel); }

ricci_status ricci_prebuilt_open(const void* bytes, size_t size, const void* functions,
                                 ricci_kernel** kernel) {
  return deliver(kernel, [&] {
    return new ricci_kernel(
        runtime::prebuilt_kernel({static_cast<const char*>(non_null(bytes, "the kernel")), size},
                                 static_cast<const runtime::CpuFunction*>(functions)));
  });
}

ricci_status ricci_prebuilt_bind(ricci_status (*open)(ricci_kernel**), const ricci_argument* arguments,
                                 size_t count, ricci_kernel** bound) {
  if (const ricci_status status = open(bound); status != RICCI_OK) return status;
  const std::unique_ptr<ricci_kernel> unbound(*bound);
  return ricci_bind(unbound.get(), arguments, count, bound);
}

ricci_device* ricci_prebuilt_device(const ricci_stream* stream) {
  return stream != nullptr ? handle_of(stream->stream.device()) : nullptr;
}

ricci_argument ricci_prebuilt_array(const char* name, const void* data, ricci_type type, int rank,
                                    const int64_t* shape, const int64_t* strides, uint32_t flags,
                                    const ricci_stream* stream) {
  return {name, {const_cast<void*>(data), type, rank, shape, strides, ricci_prebuilt_device(stream), flags}};
}

ricci_argument ricci_prebuilt_complex(const char* name, const void* number, ricci_type type) {
  const auto part = [&](int place) {
    return ricci::load_scalar(number, place, type == RICCI_C64 ? ricci::Type::F32 : ricci::Type::F64).real();
  };
  return ricci_arg_complex(name, part(0), part(1));
}

ricci_argument ricci_prebuilt_unsigned(const char* name, uint64_t number) {
  return {.name = name, .kind = RICCI_ARGUMENT_UNSIGNED, .integer = static_cast<i64>(number)};
}

int64_t ricci_prebuilt_div(int64_t a, int64_t b) { return apply(Op::FloorDiv, Type::I64, {a}, {b}).bits; }
int64_t ricci_prebuilt_mod(int64_t a, int64_t b) { return apply(Op::Mod, Type::I64, {a}, {b}).bits; }
int64_t ricci_prebuilt_min(int64_t a, int64_t b) { return std::min(a, b); }
int64_t ricci_prebuilt_max(int64_t a, int64_t b) { return std::max(a, b); }
