// The record of one call of a parallel loop. Its structure keys the kernel, and the rest are arguments.
#pragma once

#include <vector>

#include "ricci/tracing.hpp"
#include "support/scalar.hpp"

namespace ricci::tracing {

/// A node's place on the tape.
using Id = std::int32_t;
inline constexpr Id none = -1;

/// What an integer of the host's is used for, in the order in which they claim run-time sizes.
enum class Use : std::uint8_t {
  Count,        ///< the end of an outermost loop's first axis
  OuterEnd,     ///< of its other axes
  LocalExtent,  ///< of a nested loop, or of scratch
  Stack,        ///< the number of arrays in a stack
  FirstExtent,  ///< of an array
  Extent,       ///< along its other axes
  Offset,       ///< any other part of a bound
  Operand,
};

struct Node {
  enum class Kind : std::uint8_t {
    Real,      ///< number `detail` of the tape's reals
    Integer,   ///< and of its integers
    Literal,   ///< `detail` itself
    Identity,  ///< of `operation`
    Compute,   ///< `operation` of the operands
    Array,     ///< number `detail` of the tape's arrays. The operands are its extents
    Scratch,   ///< zeros, with the operands as extents
    Load,      ///< {array, subscripts...}, after the Store `detail` to that array
    Store,     ///< {load, value, condition}, the last only in a branch: combines by `operation`
    Loop,      ///< {begin, end} for each axis. `detail` is 1 if anything in it writes
    Index,     ///< {loop}, along axis `detail`
    End,       ///< of its own loop
    Reduce,    ///< {loop, term}, by `operation`
  };
  Kind kind = Kind::Compute;
  Type type = Type::I64;
  Operation operation = Operation::Assign;
  std::uint8_t operand_count = 0;
  Id first_operand = 0;
  Id loop = none;  ///< the innermost around it
  std::int32_t detail = 0;
  const char* function = nullptr;

  bool is_writing_loop() const { return kind == Kind::Loop && detail == 1; }
  bool operator==(const Node&) const = default;
};

struct Structure {
  std::vector<Node> nodes;
  std::vector<Id> operands;
  std::vector<Use> uses;  ///< of each integer

  Id size() const { return static_cast<Id>(nodes.size()); }
  const Node& operator[](Id id) const { return nodes[id]; }
  std::span<const Id> operands_of(Id id) const {
    return std::span(operands).subspan(nodes[id].first_operand, nodes[id].operand_count);
  }
  /// Whether `inner` is the loop `outer`, or lies in it. All loops lie in `none`.
  bool is_within(Id inner, Id outer) const {
    while (inner > outer) inner = nodes[inner].loop;
    return inner == outer;
  }
  bool operator==(const Structure&) const = default;
};

/// Each thread has one, whose memory serves all its calls.
class Tape {
 public:
  static Tape& of_this_thread();
  /// The same, which must be recording.
  static Tape& recording();

  void start();
  void stop() { is_recording_ = false; }
  bool is_recording() const { return is_recording_; }
  bool has_open_scope() const { return !scopes_.empty(); }
  /// The innermost open loop.
  Id loop() const { return loop_; }

  std::int64_t now() const { return origin_ + structure.size(); }
  Value value_of(Id id) const { return Value{origin_ + id}; }
  /// Refuses a value that has outlived its loop.
  Id id_of(Value value) const;

  Id add(Node node, std::span<const Id> operands = {});
  Id literal(int number, Type type = Type::I64);
  Id integer(i64 number, Use use, Type type = Type::I64);
  Id compute(Operation operation, Type type, std::initializer_list<Id> operands);
  Id array(const View& view);
  /// It belongs to an iteration of `owner`, which is open.
  Id scratch(Type type, std::span<const Id> extents, Id owner);
  Id load(Id array, std::span<const Id> subscripts);
  void store(Id load, Operation combine, Id value);
  void assign(Variable& variable, Id value);

  /// The indices are the nodes that follow the one returned.
  Id open_loop(std::span<const Id> bounds);
  void open_branch(Id condition);
  /// Ends the innermost loop or branch.
  void close();

  Structure structure;
  std::vector<double> reals;
  std::vector<i64> integers;
  std::vector<View> arrays;
  /// Of the arrays, which the body may have made and dropped.
  std::vector<std::shared_ptr<void>> owners;

 private:
  struct Scope {
    Id node = none;       ///< the loop, or the conjunction of this branch's condition with those around it
    Id condition = none;  ///< of a branch
  };
  struct Contents {
    Id array = none;
    Id last_store = none;
  };

  Id& last_store_to(Id array);
  Id guard() const;
  void mark_as_writing(Id loop);

  bool is_recording_ = false;
  std::int64_t origin_ = 1;  ///< No two recordings share a Value.
  Id loop_ = none;
  std::vector<Scope> scopes_;
  std::vector<Contents> contents_;
};

/// A few nodes, held without the heap.
class Ids {
 public:
  void push_back(Id id) { ids_.at(size_++) = id; }
  const Id* begin() const { return ids_.data(); }
  const Id* end() const { return ids_.data() + size_; }
  Id operator[](std::size_t place) const { return ids_[place]; }
  std::size_t size() const { return size_; }

 private:
  std::array<Id, std::size_t{2} * max_rank> ids_;
  std::size_t size_ = 0;
};

}  // namespace ricci::tracing
