/* What the code that `ricci build` writes needs, besides ricci/ricci.h. All of it is in libricci_runtime.
 * docs/ahead-of-time.md describes those builds. */
#ifndef RICCI_PREBUILT_H
#define RICCI_PREBUILT_H

#include <stdbool.h>

#include "ricci/ricci.h"

#ifndef __cplusplus
typedef float _Complex ricci_c64;
typedef double _Complex ricci_c128;
#else
extern "C++" {
#include <complex>
}

using ricci_c64 = std::complex<float>;
using ricci_c128 = std::complex<double>;

namespace ricci {
class Kernel;
/// The same kernel, with all that is bound to it, for the C++ interface.
Kernel kernel_from(const ricci_kernel* kernel);
}  // namespace ricci

extern "C" {
#endif

/* It fails if the bytes are in a format that this release cannot read, so its own form never changes. */
ricci_status ricci_prebuilt_open(const void* bytes, size_t size, const void* functions,
                                 ricci_kernel** kernel);
/* Binds the kernel that `open` gives. */
ricci_status ricci_prebuilt_bind(ricci_status (*open)(ricci_kernel**), const ricci_argument* arguments,
                                 size_t count, ricci_kernel** bound);

/* Null for a null stream. */
ricci_device* ricci_prebuilt_device(const ricci_stream* stream);
/* An array on the stream's device. */
ricci_argument ricci_prebuilt_array(const char* name, const void* data, ricci_type type, int rank,
                                    const int64_t* shape, const int64_t* strides, uint32_t flags,
                                    const ricci_stream* stream);
ricci_argument ricci_prebuilt_unsigned(const char* name, uint64_t number);
ricci_argument ricci_prebuilt_complex(const char* name, const void* number, ricci_type type);

/* The operations of shapes that C lacks. */
int64_t ricci_prebuilt_div(int64_t a, int64_t b);
int64_t ricci_prebuilt_mod(int64_t a, int64_t b);
int64_t ricci_prebuilt_min(int64_t a, int64_t b);
int64_t ricci_prebuilt_max(int64_t a, int64_t b);

#ifdef __cplusplus
}
#endif

#endif
