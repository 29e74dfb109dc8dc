// What the compiler hands the runtime: plain data, with no pointer into the compiler.
#pragma once

#include <string>
#include <vector>

#include "runtime/formula.hpp"
#include "runtime/matrix_product.hpp"

namespace ricci::runtime {

/// One argument of a generated function.
struct Operand {
  enum class Kind : std::uint8_t {
    Parameter,  ///< pointer to the first entry of parameter `index`; dumps are numbered after the parameters
    Temporary,  ///< pointer to temporary `index`
    Table,      ///< pointer to table `index` in the device's memory
    TableValues,  ///< the bytes of table `index` themselves
    Status,       ///< pointer to an i64, zero until a check fails: see `failure_bits`
    Size,         ///< i64: size `index`
    Value,        ///< the Part `detail` of the number given for parameter `index`
    Stride,       ///< i64: the stride of parameter `index` along axis `detail`, in entries
    SliceOffset,  ///< i64: how many entries slice `detail` of parameter `index` lies after slice 0
    RunLength,    ///< i64: see Launch::sort_count
  };
  Kind kind = Kind::Parameter;
  int index = 0;
  int detail = 0;

  bool operator==(const Operand&) const = default;
};

/// A failed check stores (its number + 1) << failure_bits, plus the subscript's low bits in two's complement.
inline constexpr int failure_bits = 48;

/// One run of a generated function over blocks 0 to `blocks` - 1; none when `blocks` is not positive.
///
/// A GPU function takes the operands as its parameters. A CPU function has the type CpuFunction: `operands`
/// points to each one's value, and `scratch` is `local_bytes` of memory, aligned to 64 bytes, for this thread
/// alone. Each thread takes one contiguous range of blocks, and any split gives the same bits.
struct Launch {
  std::string function;
  std::vector<Operand> operands;
  Formula blocks;
  Formula work;  ///< roughly the scalar operations of all blocks, to judge how many CPU threads pay
  int threads = 1;
  int local_bytes = 0;      ///< dynamic shared memory, or scratch
  int resident_blocks = 0;  ///< see loops::Function
  /// GPU: any smaller number of blocks does the same work, and as many as fit the device at once is best.
  bool persists = false;
  /// It reads only sizes and `const` and `fixed` data, so it need not run again until the sizes change.
  bool once = false;
  /// Unless empty, the function is one pass of a merge sort of this many keys. It is run with RunLength 1, 2,
  /// 4, ... until that reaches the count and the number of passes is even. Operands 0 and 1 are the source
  /// and the destination, and change places after each pass.
  Formula sort_count;
};

/// Work for the device's BLAS. Its arrays are parameters, temporaries or tables.
struct LibraryCall {
  MatrixProduct<Formula, Operand> product;
  std::size_t launches_before = 0;
};

using CpuFunction = void (*)(void* const* operands, i64 first_block, i64 end_block, void* scratch);

/// What a call must satisfy, and what it delivers besides its parameters.
struct Contract {
  /// To hold before anything is written.
  struct Condition {
    Formula holds;
    std::string message;
  };
  /// Every entry of a `fixed` parameter, less its index base and plus `offset`, must lie in [0, extent).
  struct IndexRange {
    int parameter = 0;
    i64 offset = 0;
    Formula extent;
    std::string message;
  };
  struct Dump {
    std::string name;
    Type type = Type::F64;
    std::vector<Formula> shape;
  };
  std::vector<Condition> conditions;
  std::vector<IndexRange> index_ranges;
  std::vector<std::string> checks;  ///< each one's message, up to the number that it reports
  std::vector<Dump> dumps;
};

struct Plan {
  /// An array that is computed from the `const` parameters when they are bound.
  struct Table {
    Type type = Type::F64;
    i64 count = 0;
  };
  Contract contract;
  std::string source;  ///< all the functions, as one translation unit; empty for `sim`
  std::vector<Table> tables;
  std::vector<Formula>
      temporary_bytes;           ///< each is aligned to 64 bytes, and keeps its contents between calls
  std::vector<Launch> launches;  ///< in order
  std::vector<LibraryCall> library_calls;  ///< in order
};

}  // namespace ricci::runtime
