// OpenCL C 1.2, which is C and not C++.
#include "emit/dialect.hpp"
#include "runtime/opencl_calls.hpp"

namespace ricci::emit {

// Only infinities and NaNs are written as bits, and they must not need f64. The macros of the `#undef` lines
// look like the names of arrays. Other compilers than NVIDIA's may have no assembler.
constinit const Dialect opencl{
    .prelude = R"(#pragma OPENCL FP_CONTRACT OFF
#undef M_PI_2
#undef M_PI_4
#undef M_SQRT1_2
#define real_from_bits(bits) ((bits) << 12 != 0 ? NAN : (bits) >> 63 != 0 ? -INFINITY : INFINITY)
#define report(status, code) *(volatile global i64*)(status) = (code)
#ifdef __NV_CL_C_VERSION
#define keep_order() __asm__ volatile("" ::: "memory")
#else
#define keep_order()
#endif
)",
    .signature = "kernel __attribute__((reqd_work_group_size({threads}, 1, 1))) void {name}({parameters})",
    .has_parameters = true,
    .has_narrow_local_addresses = true,
    .local_memory = "local char shared[{bytes}] __attribute__((aligned(64)));",
    .thread = "(u32)get_local_id(0)",
    .block = "(u32)get_group_id(0)",
    .block_end = "(u32)get_num_groups(0)",
    .barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
    .language = {.scalar_types = R"(typedef int i32;
typedef long i64;
typedef uint u32;
typedef ulong u64;
typedef float f32;
)",
                 .f64_prelude = runtime::opencl_f64_prelude,
                 .stored_bool = "uchar",
                 .long_suffix = "l",
                 .f32_function_suffix = "",
                 .cast = "({})({})",
                 .fence = "keep_order();",
                 .global_space = "global ",
                 .restricted = " restrict",
                 .local_array = "local {0}* const {1} = (local {0}*)(shared + {2});",
                 .table_parameter = "const table{1}{0} {2}",
                 .table_declaration = "typedef struct {{ {0} at[{1}]; }} table{1}{0};\n",
                 .has_buffers = true},
};

}  // namespace ricci::emit
