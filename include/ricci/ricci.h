/* Ricci's C interface, for C99 and later.
 *
 * A function that can fail returns a status, leaves null in any handle that it was to make, and throws
 * nothing. Several threads may use one handle at once. Handles may be destroyed in any order, and destroying
 * a null handle does nothing. */
#ifndef RICCI_RICCI_H
#define RICCI_RICCI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Status */

typedef enum ricci_status {
  RICCI_OK = 0,
  RICCI_ERROR = 1, /* something that the caller can mend: bad source, bad arguments, a missing device */
  RICCI_OUT_OF_MEMORY = 2, /* of the host's */
  RICCI_INTERNAL_ERROR = 3
} ricci_status;

/* Why this thread's last failed function failed. The text lasts until the thread's next failure. */
const char* ricci_last_error(void);
/* Such as "0.1.0". */
const char* ricci_version(void);

/* Devices and streams */

/* Devices stay open until the program ends. */
typedef struct ricci_device ricci_device;
typedef struct ricci_stream ricci_stream;

/* `target` is such as "cpu" or "cuda", or null or empty for the best one present. `index` picks among GPUs.
 */
ricci_status ricci_device_open(const char* target, int index, ricci_device** device);
/* Such as "NVIDIA H100". For both functions a null device is the host. */
const char* ricci_device_name(const ricci_device* device);
int ricci_device_is_host(const ricci_device* device);

/* A flag of streams: each call waits for its work, and returns the failures of its checks. */
enum { RICCI_BLOCKING = 1 };

ricci_status ricci_stream_create(ricci_device* device, unsigned flags, ricci_stream** stream);
/* `native` is a cudaStream_t or hipStream_t that outlives the handle, or null for the default stream. */
ricci_status ricci_stream_borrow(ricci_device* device, void* native, unsigned flags, ricci_stream** stream);
/* Fails, once, if a kernel on the stream met a subscript out of range. */
ricci_status ricci_stream_wait(const ricci_stream* stream);
/* The same for the calls on this device that named no stream. */
ricci_status ricci_device_wait(ricci_device* device);
void ricci_stream_destroy(ricci_stream* stream);

/* Views and arguments */

/* No type is 0, so a view whose type was left out is refused. */
typedef enum ricci_type {
  RICCI_BOOL = 1,
  RICCI_I32 = 2,
  RICCI_I64 = 3,
  RICCI_U32 = 4,
  RICCI_U64 = 5,
  RICCI_F32 = 6,
  RICCI_F64 = 7,
  RICCI_C64 = 8, /* float _Complex */
  RICCI_C128 = 9
} ricci_type;

/* The flags of views. */
enum {
  RICCI_READ_ONLY = 1,
  RICCI_ONE_BASED = 2, /* the entries are indices that count from 1 */
  /* The first axis is separate arrays: `data` points to shape[0] addresses, and strides[0] is not read. */
  RICCI_STACK = 4,
  /* The axes were reversed for a column-major caller who did not ask for it. A `const` matrix, which that
   * would silently transpose, is refused. */
  RICCI_ORDER_UNSTATED = 8
};

/* An array that the caller owns. Ricci keeps none of these pointers after the function that takes them,
 * though a GPU uses the entries until its stream has done the work. */
typedef struct ricci_view {
  void* data;             /* entry [0, 0, ...] */
  int32_t type;           /* a ricci_type */
  int32_t rank;           /* up to 12 */
  const int64_t* shape;   /* `rank` extents */
  const int64_t* strides; /* in entries, of any sign; null if packed, with the last axis fastest */
  ricci_device* device;   /* the one that is to address `data`; null for the host */
  uint32_t flags;
} ricci_view;

typedef enum ricci_argument_kind {
  RICCI_ARGUMENT_VIEW = 0,
  RICCI_ARGUMENT_REAL = 1,
  RICCI_ARGUMENT_INTEGER = 2,
  RICCI_ARGUMENT_UNSIGNED = 3, /* `integer` holds its bits */
  RICCI_ARGUMENT_TYPE = 4,     /* `integer` holds a ricci_type */
  RICCI_ARGUMENT_COMPLEX = 5
} ricci_argument_kind;

/* A value for one of a kernel's parameters, sizes or type variables. */
typedef struct ricci_argument {
  const char* name;
  ricci_view view;
  int32_t kind; /* a ricci_argument_kind, which says what member holds the value */
  double real, imag;
  int64_t integer;
} ricci_argument;

/* A packed array in host memory. Set `strides`, `device` or `flags` in the result for any other. */
ricci_view ricci_view_of(void* data, ricci_type type, int rank, const int64_t* shape);
/* The same, read-only. */
ricci_view ricci_const_view_of(const void* data, ricci_type type, int rank, const int64_t* shape);

ricci_argument ricci_arg(const char* name, ricci_view view);
/* A number for an array parameter stands for every entry. */
ricci_argument ricci_arg_real(const char* name, double number);
ricci_argument ricci_arg_complex(const char* name, double real, double imag);
ricci_argument ricci_arg_integer(const char* name, int64_t number);
ricci_argument ricci_arg_type(const char* name, ricci_type type);

/* Memory, for programs that have no allocator of their own for a device */

typedef struct ricci_array ricci_array;

/* A packed array whose entries are not initialised. */
ricci_status ricci_array_create(ricci_device* device, ricci_type type, int rank, const int64_t* shape,
                                ricci_array** array);
/* It is valid as long as the array. */
ricci_view ricci_array_view(const ricci_array* array);
void ricci_array_destroy(ricci_array* array);
/* Between any layouts and devices. It is complete on return. */
ricci_status ricci_copy(const ricci_view* destination, const ricci_view* source);

/* Kernels */

typedef struct ricci_kernel ricci_kernel;

/* A new handle with these sizes, types, and `const` and `fixed` parameters given for good. Data are copied.
 */
ricci_status ricci_bind(const ricci_kernel* kernel, const ricci_argument* arguments, size_t count,
                        ricci_kernel** bound);
/* With a null stream it runs where the arrays live, on that device's default stream. Every `out` and `inout`
 * needs a view. */
ricci_status ricci_call(const ricci_kernel* kernel, const ricci_argument* arguments, size_t count,
                        const ricci_stream* stream);
void ricci_kernel_destroy(ricci_kernel* kernel);

/* All of the above is in libricci_runtime. The rest needs the compiler, which is in libricci. */

typedef struct ricci_module ricci_module;

ricci_status ricci_load(const char* path, ricci_module** module);
ricci_status ricci_compile(const char* text, ricci_module** module);
/* A file of the standard library, such as "helmholtz". */
ricci_status ricci_standard(const char* name, ricci_module** module);
/* `name` may be null if there is just one. The kernel outlives the module. */
ricci_status ricci_module_kernel(const ricci_module* module, const char* name, ricci_kernel** kernel);
void ricci_module_destroy(ricci_module* module);

/* A new handle with every launch scheduled by a recipe, or pinned to a schedule's text. */
ricci_status ricci_with_recipe(const ricci_kernel* kernel, const char* recipe, ricci_kernel** scheduled);
ricci_status ricci_with_schedule(const ricci_kernel* kernel, const char* schedule, ricci_kernel** scheduled);

/* Compiles what such a call needs, and runs nothing. Arrays that are left out count as packed. */
ricci_status ricci_prepare(const ricci_kernel* kernel, const ricci_argument* arguments, size_t count,
                           ricci_device* device);

typedef struct ricci_timing {
  double seconds;
  double untuned_seconds;
} ricci_timing;

/* Finds the fastest schedule for such a call, and stores it in the tuning database. It writes to none of the
 * arrays. `timing` may be null. */
ricci_status ricci_tune(const ricci_kernel* kernel, const ricci_argument* arguments, size_t count,
                        ricci_device* device, double budget_seconds, ricci_timing* timing);

typedef enum ricci_stage {
  RICCI_STAGE_SOURCE = 0,
  RICCI_STAGE_SCHEDULE = 1,
  RICCI_STAGE_GRAPH = 2,
  RICCI_STAGE_EXPLANATION = 3
} ricci_stage;

/* Text for a target such as "cuda:sm_90", which need not be present. Release it with ricci_text_destroy. */
ricci_status ricci_emit(const ricci_kernel* kernel, const ricci_argument* arguments, size_t count,
                        const char* target, ricci_stage stage, char** text);
void ricci_text_destroy(char* text);

/* NumPy's einsum */

ricci_status ricci_einsum(const char* subscripts, const ricci_view* operands, size_t count,
                          const ricci_view* output, const ricci_stream* stream);

/* An einsum for repeated calls, which then read no subscripts and allocate nothing. */
typedef struct ricci_contraction ricci_contraction;

ricci_status ricci_contraction_create(const char* subscripts, ricci_contraction** contraction);
/* A new handle with a copy of one operand given for good; calls pass the others. Positions count from 0. */
ricci_status ricci_contraction_bind(const ricci_contraction* contraction, size_t position,
                                    const ricci_view* operand, ricci_contraction** bound);
ricci_status ricci_contraction_call(const ricci_contraction* contraction, const ricci_view* operands,
                                    size_t count, const ricci_view* output, const ricci_stream* stream);
void ricci_contraction_destroy(ricci_contraction* contraction);

/* The spectral-element operator w = D^T h1 G D u + h2 B u, on the caller's own geometric factors */

/* Each application reads the arrays as they are then, so one operator serves any meshes and orders. */
typedef struct ricci_helmholtz ricci_helmholtz;

typedef struct ricci_geometry {
  ricci_view derivative; /* [n,n] on the host: entry [i,l] is the slope of polynomial l at point i */
  ricci_view factors;    /* [6,E,n,n,n]: G11, G22, G33, G12, G13 and G23 */
  ricci_view mass;       /* [E,n,n,n]: B */
} ricci_geometry;

typedef struct ricci_class_counts {
  int64_t affine;
  int64_t trilinear;
  int64_t curved;
} ricci_class_counts;

ricci_status ricci_helmholtz_create(ricci_helmholtz** helmholtz);
/* `u` and `w` are [E,n,n,n], or [F,E,n,n,n] for fields that share the coefficients. `h2` may be null. */
ricci_status ricci_helmholtz_apply(const ricci_helmholtz* helmholtz, const ricci_geometry* geometry,
                                   const ricci_view* h1, const ricci_view* h2, const ricci_view* u,
                                   const ricci_view* w, const ricci_stream* stream);
/* Promises that these very arrays keep their values and their place until they are released. Affine and
 * trilinear elements then run from a snapshot. `coordinates` is [3,E,n,n,n], and `counts` may be null. */
ricci_status ricci_helmholtz_fix(ricci_helmholtz* helmholtz, const ricci_geometry* geometry,
                                 const ricci_view* coordinates, ricci_class_counts* counts);
ricci_status ricci_helmholtz_release(ricci_helmholtz* helmholtz, const ricci_geometry* geometry);
void ricci_helmholtz_destroy(ricci_helmholtz* helmholtz);

/* Many ranks. Making a halo or a transpose is collective, as is all that sends: each rank makes the same such
 * calls, in the same order. One thread at a time may use a communicator and what is made from it. */

typedef struct ricci_communicator ricci_communicator;

/* All that mpirun or srun started, or else this process alone. It starts and ends MPI unless you have. */
ricci_status ricci_communicator_world(ricci_communicator** communicator);
/* Collective. Takes MPI_Comm_c2f(comm), and works on a copy that lasts until MPI_Finalize. */
ricci_status ricci_communicator_borrow(int fortran_handle, ricci_communicator** communicator);
/* These give -1 for a null handle. The local rank counts within a machine. */
int ricci_communicator_rank(const ricci_communicator* communicator);
int ricci_communicator_size(const ricci_communicator* communicator);
int ricci_communicator_local_rank(const ricci_communicator* communicator);
/* As ricci_device_open, but a machine's GPUs are dealt out by local rank. */
ricci_status ricci_communicator_device(const ricci_communicator* communicator, const char* target,
                                       ricci_device** device);
void ricci_communicator_destroy(ricci_communicator* communicator);

/* Between these, a kernel that several ranks lack is compiled by one of them. `failure` is null, or says what
 * went wrong on this rank, such as ricci_last_error(). If any rank has one, all fail with the same message.
 */
ricci_status ricci_begin_together(const ricci_communicator* communicator);
ricci_status ricci_end_together(const ricci_communicator* communicator, const char* failure);

typedef enum ricci_reduction {
  RICCI_SUM = 0,
  RICCI_PRODUCT = 1,
  RICCI_MIN = 2,
  RICCI_MAX = 3
} ricci_reduction;

/* Combines an array's entries over the ranks, in place. All get the same bits. */
ricci_status ricci_all_reduce(const ricci_communicator* communicator, const ricci_view* values,
                              ricci_reduction reduction, const ricci_stream* stream);

/* Fetches entries of other ranks' arrays, which are called ghosts. */
typedef struct ricci_halo ricci_halo;

typedef struct ricci_ghost {
  int32_t rank;
  int64_t index;
} ricci_ghost;

/* For arrays [fields,size], or [size] if there is one field. Each rank has a size of its own. */
ricci_status ricci_halo_create(const ricci_communicator* communicator, ricci_device* device, ricci_type type,
                               int64_t fields, int64_t size, const ricci_ghost* ghosts, size_t count,
                               ricci_halo** halo);
/* The array is free again at once, in the stream's order. A null stream is the device's default one. */
ricci_status ricci_halo_start(const ricci_halo* halo, const ricci_view* values, const ricci_stream* stream);
/* Fills [fields,count] or [count], in the order in which the ghosts were listed. */
ricci_status ricci_halo_finish(const ricci_halo* halo, const ricci_view* ghosts, const ricci_stream* stream);
void ricci_halo_destroy(ricci_halo* halo);

/* One of the nearly equal stretches into which `count` things are cut: from `first` up to before `end`. */
ricci_status ricci_share_of(int64_t count, int part, int parts, int64_t* first, int64_t* end);

/* Takes an array that is shared out along one axis, by ricci_share_of, to the same along another. */
typedef struct ricci_transpose ricci_transpose;

/* `shape` is that of the whole array, which has `rank` axes. */
ricci_status ricci_transpose_create(const ricci_communicator* communicator, ricci_device* device,
                                    ricci_type type, int rank, const int64_t* shape, int from_axis,
                                    int to_axis, ricci_transpose** transpose);
/* As for a halo. The axes keep their order: give strides to have another in memory. */
ricci_status ricci_transpose_start(const ricci_transpose* transpose, const ricci_view* before,
                                   const ricci_stream* stream);
ricci_status ricci_transpose_finish(const ricci_transpose* transpose, const ricci_view* after,
                                    const ricci_stream* stream);
void ricci_transpose_destroy(ricci_transpose* transpose);

#ifdef __cplusplus
}
#endif

#endif
