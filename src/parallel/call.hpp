#pragma once

#include "parallel/tape.hpp"

namespace ricci::tracing {

/// One call of a parallel loop. An outermost one starts the tape and runs the kernel; a nested one only adds
/// to the tape.
class Call {
 public:
  explicit Call(const Loop& loop);
  Call(const Call&) = delete;
  ~Call();

  bool is_nested() const { return is_nested_; }
  /// Whether the host knows that the range has no point. The body is then not traced, as it may name entries
  /// that do not exist.
  bool is_empty() const;
  /// The begin and end of each axis, in turn.
  Ids bounds();
  /// The number of points along each axis, which `purpose` needs to be known on the host.
  Shape extents(std::string_view purpose) const;

  /// Sends a reduction's value to its place.
  void deliver(const Result& result, Id value);
  void finish();
  /// The same for an empty range, whose results are their identities.
  void finish_empty(std::span<const Result> results);

  Tape& tape = Tape::of_this_thread();

 private:
  Device device() const;
  void run();

  const Loop& loop_;
  bool is_nested_ = tape.is_recording();
  std::array<const Result*, most_results> for_host_{};
  int host_results_ = 0;
};

/// Records a loop, and returns its node.
Id record_loop(Tape& tape, std::span<const Id> bounds, const auto& body) {
  const Id loop = tape.open_loop(bounds);
  Ids indices;
  for (Id axis = 0; axis < std::ssize(bounds) / 2; ++axis) indices.push_back(loop + 1 + axis);
  body(indices);
  tape.close();
  return loop;
}

inline Id record_reduction(Tape& tape, Operation combine, Id loop, Id term) {
  return tape.add({.kind = Node::Kind::Reduce, .type = tape.structure[term].type, .operation = combine},
                  std::array{loop, term});
}

inline Id record_identity(Tape& tape, const Result& result) {
  return tape.add({.kind = Node::Kind::Identity, .type = result.type, .operation = result.combine});
}

/// Each iteration's partial starts as the identity, so other arithmetic on it would go wrong in silence.
void require_proper_use(const Structure& structure, Id partial, Id user);

/// The indices as a body takes them.
class IndexValues {
 public:
  IndexValues(const Tape& tape, const Ids& indices) : size_(indices.size()) {
    for (std::size_t axis = 0; axis < size_; ++axis) values_[axis] = tape.value_of(indices[axis]);
  }
  operator Indices() const { return {values_.data(), size_}; }

 private:
  std::array<Value, max_rank> values_;
  std::size_t size_;
};

}  // namespace ricci::tracing
