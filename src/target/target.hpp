#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ricci {

/// A tensor-core instruction on f64: a warp adds a `rows` x `depth` matrix times a `depth` x `columns` one to
/// its accumulators. Lane (g, q) gives entries (g, q) of the first and (q, g) of the second, and holds
/// columns / depth sums of row g. Where there are more rows than values of g, each lane does that for
/// several.
struct MmaAtom {
  int rows = 0;
  int columns = 0;
  int depth = 0;
  /// Then the lane's number is q * rows + g, and its sums lie `depth` columns apart. Otherwise it is g *
  /// depth + q, and they are adjacent.
  bool has_rows_fastest = false;

  int sums() const { return columns / depth; }
};

/// What the compiler knows about the machine that it generates code for.
struct Target {
  enum class Kind { Cpu, Cuda, Hip, OpenCl, Sim, Reference };

  Kind kind = Kind::Cpu;
  /// "avx512", "avx2", "sse2" or "neon" for a CPU; "sm_90" and the like for CUDA, and "gfx90a" for HIP; the
  /// warp width for `sim`.
  std::string architecture;

  int vector_bytes = 0;  ///< CPU
  int vector_registers = 0;
  bool has_fma = true;
  int cache_line_bytes = 64;

  int warp_lanes = 0;  ///< GPU
  int max_block_threads = 0;
  int multiprocessor_registers = 0;  ///< each four bytes wide
  int thread_registers = 0;
  int multiprocessor_warps = 0;
  int multiprocessor_blocks = 0;
  int shared_banks = 0;  ///< each four bytes wide
  int parameter_bytes = 0;
  /// How much of a table a warp can hold in scalar registers; 0 where a constant bank serves instead.
  int scalar_table_bytes = 0;
  /// The 32nds of a thread's registers within which its compiler keeps many loads in flight, and spills
  /// nothing.
  int ample_register_share = 16;
  /// Its compiler knows when local memory limits the blocks, and without a cap gives one up rather than
  /// spill.
  bool minds_local_memory = false;
  bool copies_asynchronously = false;  ///< from global to shared memory
  bool adds_atomically = false;        ///< any number, to global memory
  /// The first has one row for each group of lanes. Any others differ from it in their rows alone.
  std::vector<MmaAtom> atoms;

  /// The most memory that one block may have to itself: shared memory on a GPU, scratch memory on a CPU.
  int local_bytes = 0;
  /// How many blocks with that much fit a multiprocessor.
  int fullest_blocks = 1;

  /// Whether the device has a BLAS; null where there is no device. Asking loads the library, which is slow.
  bool (*has_blas)() = nullptr;

  /// Whether kernels run as blocks of threads.
  bool is_gpu() const { return is_accelerator() || kind == Kind::Sim; }
  /// Whether the device has memory of its own, and works while the host goes on.
  bool is_accelerator() const { return kind == Kind::Cuda || kind == Kind::Hip || kind == Kind::OpenCl; }
  std::string name() const;
  /// False for a CPU target whose instructions this processor lacks.
  bool runs_on_this_processor() const;

  /// Reads "cpu", "cpu:avx2", "cuda:sm_90", "sim:64", "reference" and the like. It needs no device: a bare
  /// "cpu" is this processor, a bare "cuda" is sm_90, and a bare "hip" is gfx90a.
  static Target parse(std::string_view text);
};

}  // namespace ricci
