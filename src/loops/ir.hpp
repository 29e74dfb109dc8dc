// The loop IR: structured code for one block of a launch, common to every target.
#pragma once

#include <string>
#include <vector>

#include "runtime/plan.hpp"
#include "support/scalar.hpp"

namespace ricci::loops {

/// An index into Function::values. A value is visible after its definition, to the end of the enclosing body.
using Value = int;
inline constexpr Value none = -1;

struct ValueType {
  Type type = Type::I64;
  int lanes = 1;  ///< more than 1 for a SIMD vector, on CPUs only
};

/// An array that Load and Store address, in entries of its type.
struct Buffer {
  enum class Space : std::uint8_t {
    Global,    ///< operand number `operand` points to it
    Constant,  ///< operand number `operand` is the `count` entries themselves
    Local,  ///< `count` entries at byte `offset` of the block's shared or scratch memory; these may overlap
  };
  std::string name;
  Type type = Type::F64;
  Space space = Space::Global;
  int operand = -1;
  i64 offset = 0;
  i64 count = 0;
  bool written = false;
  /// The target's compiler may know that no other pointer reaches it, and so keep its entries in registers.
  bool restricted = true;
  /// The two parts of each complex number. On a GPU a pair is aligned to its size.
  bool holds_pairs = false;
};

struct Instruction {
  enum class Kind : std::uint8_t {
    Literal,    ///< result = the Scalar `immediate`
    Operand,    ///< result = operand number `immediate`, a number
    Thread,     ///< result = the thread's number in its block (GPU)
    Block,      ///< result = the block's number (GPU), or the first of the range (CPU)
    BlockEnd,   ///< result = the number of blocks (GPU), or the end of the range (CPU)
    Lanes,      ///< result = {0, 1, 2, ...}
    Broadcast,  ///< result = arguments[0] in every lane
    Compute,    ///< result = op(arguments); a Cast is C's, so the value is in range; no FloorDiv, Min or Max,
                ///< and integer Div and Mod only by positive or safe divisors, with C's truncation
    Variable,   ///< result = arguments[0] until an Assign changes it
    Assign,     ///< the Variable arguments[0] becomes arguments[1]
    Load,   ///< result = buffer[arguments[0] + immediate] if the guard arguments[1] is none or true, else 0
    Store,  ///< buffer[arguments[0] + immediate] = arguments[2] if the guard arguments[1] is none or true
    ///< CPU: it may bypass the cache if there is an arguments[3], and that is true
    AtomicAdd,  ///< GPU: a Store that adds to the entry, in one indivisible step
    Gap,    ///< CPU: result = the entries from buffer[arguments[0]] to a line's start if arguments[1], else 0
    Drain,  ///< CPU: other threads see the stores that bypassed the cache before they see later ones
    Prefetch,  ///< a hint that buffer[arguments[0] + immediate] will be wanted
    For,       ///< `body` for result = arguments[0], arguments[0] + 1, ... below arguments[1];
               ///< `immediate` is the number of turns, where that is known
    While,     ///< `body` for as long as the Variable arguments[0] is true
    If,        ///< `body` if arguments[0]
    Barrier,   ///< all threads of the block meet, and see each other's writes
    Fence,     ///< the target's compiler moves no load across it, unless that is from a `restricted` buffer
    Forget,  ///< the target's compiler loads afresh the entries of table `buffer` that the next Loads ask for
    Finish,  ///< the target's compiler has computed arguments[0] by here
    Fetch,   ///< starts a Store whose value is source[arguments[2] + source_offset]
    Commit,  ///< the thread's Fetches since the last Commit become a group
    Await,   ///< all but the thread's last `immediate` groups are complete
    Mma,     ///< a whole warp does the MmaAtom with `immediate` rows for each lane. The arguments are the
             ///< left entry of each row, the right entry, and then the Variables of the sums, row by row
    Report,  ///< where arguments[0] is true, check `immediate` fails at subscript arguments[1]; `buffer` is
             ///< the status
    Failed,  ///< result = whether any check has failed by now, as the status `buffer` shows
    Any,     ///< CPU: result = whether one of the first `active_lanes` of arguments[0] is true
    Comment,  ///< `text`, for the reader
  };
  Kind kind = Kind::Compute;
  Op op = Op::Add;
  Value result = none;
  std::vector<Value> arguments;
  int buffer = -1;
  int source = -1;
  i64 source_offset = 0;
  i64 immediate = 0;
  /// How many lanes of a vector Load or Store touch memory. A scalar index means entries `lane_stride` apart.
  int active_lanes = 1;
  i64 lane_stride = 1;
  bool follows_data = false;  ///< its index comes from memory, so no compiler can know a pattern in it
  bool is_in_loop = false;    ///< of a `while`, whose lanes end at different times
  std::string text;
  std::vector<Instruction> body;
};

using Body = std::vector<Instruction>;

struct Function {
  std::string name;
  std::vector<runtime::Operand> operands;
  std::vector<Buffer> buffers;
  std::vector<ValueType> values;
  Body body;
  int threads = 1;
  int local_bytes = 0;
  /// How many blocks should fit a multiprocessor at once, which caps the registers; 0 leaves that open.
  int resident_blocks = 0;
  /// Reciprocals and square roots of f64 may be 1 ulp off, where that spares them a branch.
  bool refines_estimates = false;
};

/// Throws std::logic_error if a value is used out of scope or at the wrong type.
void verify(const Function& function);

}  // namespace ricci::loops
