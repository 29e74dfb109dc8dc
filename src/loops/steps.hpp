// The code of one block's elements: each step's loops, and each point's loads, arithmetic and stores.
#pragma once

#include <map>
#include <set>

#include "loops/memory_map.hpp"

namespace ricci::loops {

/// The elements in hand.
struct Elements {
  /// The coordinates along the batch axes of the element in a slot.
  std::function<Exprs(Expr slot)> coordinates;
  /// Whether that slot holds an element.
  std::function<Expr(Expr slot)> exists;
  /// If given, the slot whose element a spare one may do again, rather than stand idle.
  std::function<Expr(Expr slot)> stand_in;
  int count = 1;
  /// Which buffer holds what is fetched ahead for them.
  Expr buffer;
  /// The coordinate along Kernel::part_axes.
  Expr part;
};

class StepWriter {
 public:
  StepWriter(Builder& builder, MemoryMap& memory, const schedule::Schedule& schedule,
             const schedule::Arrangement& arrangement, const Target& target);

  /// `thread` is the thread's number on a GPU, and null on a CPU.
  void write(const Elements& elements, Expr thread);
  /// Starts the stages that fetch ahead, which `write` leaves out.
  void fetch(const Elements& elements, Expr thread);

  /// Stores what `write` expects to find parked in local memory. Returns whether there is anything.
  bool park(Expr thread);

  /// CPU: a colliding scatter applies only the updates whose entries lie in this range.
  std::pair<Expr, Expr> own_entries;
  /// Every access to global memory so far.
  std::vector<Address> global_accesses;
  /// CPU: unless null, the variable that counts elements. Each vector then prefetches its like in the next.
  Expr prefetches_along;

 private:
  /// One pass of the hardware's lanes over the layout's.
  struct Round {
    Expr lane;    ///< the variable that tells lanes apart
    Expr number;  ///< the lane number in the layout
    Expr group;   ///< what the layout's digits leave of the slot
    Expr active;
  };
  struct Point {
    Round round;
    Exprs digits;
    Expr slot;
    Expr element;  ///< the slot, or its stand-in
    Expr present;  ///< whether the lane has an element
    Expr active;   ///< and this point of it is no padding
    Exprs coordinates;
  };
  struct Results {
    Expr value;
    Expr guard;
    Exprs subscripts;
  };
  using RegisterKey = std::tuple<Tensor, Exprs, Expr, Expr>;
  /// One row of an atom: the points for which a lane loads each side, and the places of its sums among all
  /// points.
  struct Tile {
    Point left, right;
    std::vector<std::size_t> sums;
  };

  void write_for_threads(const schedule::Step& step, Expr thread);
  void write_for_vectors(const schedule::Step& step);
  void repeat(i64 count, const std::function<void(Expr)>& body);
  /// Whether it fetches ahead, or is the last copy to global memory.
  bool is_mere_copy(const schedule::Task& task) const;
  /// Whether Round::active already says if the lane has an element.
  bool guards_whole_rounds(const schedule::Layout& layout) const;
  Round make_round(const schedule::Layout& layout, Expr lane, Expr number) const;
  Exprs write_waves(const schedule::Step& step, const std::vector<Round>& rounds, Expr turn);
  std::vector<Point> points_of(const schedule::Task& task, const std::vector<Round>& rounds, Expr turn) const;
  /// The point's validity takes no account of `ignored_axis`.
  Point point_of(const schedule::Task& task, const Round& round, Exprs digits,
                 std::optional<int> ignored_axis = {}) const;
  /// `sum` is the value of a body that tensor cores compute.
  Results compute(const schedule::Task& task, const Point& point, Expr sum);
  Expr resolve(Expr read, const schedule::Task& task, const Point& point);
  Expr resolve_global(Expr read, passes::Storage storage, const Point& point);
  void prefetch(passes::Storage storage, Tensor tensor, std::span<const Expr> subscripts, const Point& point);
  void store(const schedule::Task& task, const Point& point, const Results& results);
  static RegisterKey register_key(Tensor tensor, std::span<const Expr> subscripts, const Point& point);

  // In tiles.cpp.
  /// The sum at each of the points.
  Exprs multiply_tiles(const schedule::Task& task, const std::vector<Point>& points);
  void accumulate(const schedule::Task& task, const std::vector<std::vector<Tile>>& instructions,
                  const Exprs& sums);
  Expr tile_operand(const schedule::Task& task, Expr side, const Point& point, const Exprs& indices);

  /// A read of the parked right side, if it can be parked; otherwise `value` itself.
  Expr parked(const schedule::Task& task, const Point& point, Expr value);

  Builder& builder_;
  MemoryMap& memory_;
  const passes::Kernel& kernel_;
  const schedule::Schedule& schedule_;
  const schedule::Arrangement& arrangement_;
  const Target& target_;
  Elements elements_;
  std::map<Tensor, const schedule::Task*> tasks_;
  std::set<Tensor> last_copies_;  ///< to global memory, which nothing else reads
  std::map<RegisterKey, Expr> registers_;
  Tensor parking_;
  i64 parked_entries_ = 0;
  /// By the number of lanes that differ, and the value.
  std::map<std::pair<i64, Expr>, Expr> parking_places_;
};

}  // namespace ricci::loops
