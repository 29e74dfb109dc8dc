// The code of one block's elements: each step's loops, and each point's loads, arithmetic and stores.
#pragma once

#include <map>

#include "loops/memory_map.hpp"

namespace ricci::loops {

/// The elements in hand.
struct Elements {
  /// The coordinates along the batch axes of the element in a slot.
  std::function<Exprs(Expr slot)> coordinates;
  /// Whether that slot holds an element.
  std::function<Expr(Expr slot)> exists;
  int count = 1;
};

class StepWriter {
 public:
  StepWriter(Builder& builder, MemoryMap& memory, const passes::Kernel& kernel,
             const schedule::Schedule& schedule, const schedule::Arrangement& arrangement)
      : builder_(builder), memory_(memory), kernel_(kernel), schedule_(schedule), arrangement_(arrangement) {}

  /// `thread` is the thread's number on a GPU, and null on a CPU.
  void write(const Elements& elements, Expr thread);

  /// CPU: a colliding scatter applies only the updates whose entries lie in this range.
  std::pair<Expr, Expr> own_entries;
  /// Every access to global memory so far.
  std::vector<Address> global_accesses;

 private:
  /// One pass of the hardware's lanes over the layout's.
  struct Round {
    Expr lane;    ///< the variable that tells lanes apart
    Expr number;  ///< the lane number in the layout
    Expr slot;
    Expr active;
  };
  struct Point {
    Round round;
    Exprs coordinates;
  };
  struct Results {
    Expr value;
    Expr guard;
    Exprs subscripts;
  };
  using RegisterKey = std::tuple<Tensor, Exprs, Expr>;

  void write_for_threads(const schedule::Step& step, Expr thread);
  void write_for_vectors(const schedule::Step& step);
  void repeat(i64 count, const std::function<void(Expr)>& body);
  Round make_round(const schedule::Layout& layout, Expr lane, Expr number) const;
  Exprs write_waves(const schedule::Step& step, const std::vector<Round>& rounds, Expr turn);
  Point point_of(const schedule::Task& task, const Round& round, Expr turn, i64 copy) const;
  Results compute(const schedule::Task& task, const Point& point);
  Expr resolve(Expr read, const schedule::Task& task, const Point& point);
  void store(const schedule::Task& task, const Point& point, const Results& results);
  static RegisterKey register_key(Tensor tensor, std::span<const Expr> subscripts, const Round& round);

  Builder& builder_;
  MemoryMap& memory_;
  const passes::Kernel& kernel_;
  const schedule::Schedule& schedule_;
  const schedule::Arrangement& arrangement_;
  Elements elements_;
  std::map<Tensor, const schedule::Task*> tasks_;
  std::map<RegisterKey, Expr> registers_;
};

}  // namespace ricci::loops
