// All-reduce by recursive doubling, whose order MPI's own would not promise, and which can be broken off.
#include "ranks/reduction.hpp"

#include <bit>
#include <list>

#include "ranks/host_task.hpp"
#include "ricci/memory.hpp"
#include "support/fail.hpp"

namespace ricci {
namespace {

using ranks::Group;
using ranks::Transfer;

template <class T>
void combine(Reduction reduction, const View& a, const View& b, const View& result) {
  // The parts of complex numbers add as reals do.
  const auto numbers = [](const View& array) { return static_cast<T*>(array.data()); };
  std::transform(numbers(a), numbers(a) + a.bytes() / sizeof(T), numbers(b), numbers(result),
                 [=](T x, T y) { return combined(reduction, x, y); });
}

class Reducer {
 public:
  struct Kind {
    Type type;
    Shape shape;
    Reduction reduction;
    i64 first_rank, end_rank;
    bool is_meeting = false;

    bool operator==(const Kind&) const = default;
  };

  Reducer(Group& group, const Kind& its_kind) : kind(its_kind), group_(group) {
    // The ranks beyond a power of 2 leave their part to one within it.
    const i64 place = group.rank - kind.first_rank, count = kind.end_rank - kind.first_rank,
              inside = static_cast<i64>(std::bit_floor<std::uint64_t>(count));
    if (place >= inside) {
      add_stage(place - inside, true, nullptr);
      add_stage(place - inside, false, &own_);
      return;
    }
    if (place + inside < count) add_stage(place + inside, false, &theirs_);
    for (i64 bit = 1; bit < inside; bit *= 2) add_stage(place ^ bit, true, &theirs_);
    if (place + inside < count) add_stage(place + inside, true, nullptr);
  }

  void operator()(const View& values) {
    constexpr std::array combiners{combine<bool>,          combine<std::int32_t>,  combine<i64>,
                                   combine<std::uint32_t>, combine<std::uint64_t>, combine<float>,
                                   combine<double>};
    // What a failure broke off must not land among the new values.
    for (Stage& stage : stages_)
      for (Transfer& transfer : stage.transfers)
        if (transfer.epoch != group_.epoch()) transfer.pieces.clear();
    values.copy_to(own_);
    const i64 call = group_.begin(purpose_);
    for (Stage& stage : stages_) {
      group_.start(stage.transfers, purpose_);
      group_.wait(stage.transfers, call);
      if (!stage.combines) continue;
      const bool is_first = group_.rank < stage.transfers[0].peer;
      combiners.at(static_cast<int>(part_type(kind.type)))(kind.reduction, is_first ? own_ : theirs_,
                                                           is_first ? theirs_ : own_, own_);
    }
    group_.end(call);
    own_.copy_to(values);
  }

  const Kind kind;

 private:
  struct Stage {
    std::vector<Transfer> transfers;
    bool combines;
  };

  void add_stage(i64 place, bool sends, const Array* received) {
    const auto peer = static_cast<int>(kind.first_rank + place);
    auto& transfers = stages_.emplace_back(Stage{{}, received == &theirs_}).transfers;
    if (received != nullptr)
      transfers.push_back({Transfer::Way::In, peer, ranks::memory_of(*received), own_.bytes()});
    if (sends) transfers.push_back({Transfer::Way::Out, peer, ranks::memory_of(own_), own_.bytes()});
  }

  Group& group_;
  ranks::Purpose purpose_{kind.is_meeting ? "the end of work that the ranks do together"
                                          : fmt::format("an all-reduce for the {} of {}{}",
                                                        std::array{"sum", "product", "minimum", "maximum"}.at(
                                                            static_cast<int>(kind.reduction)),
                                                        name_of(kind.type), to_string(kind.shape))};
  Array own_{Device::host(), kind.type, kind.shape}, theirs_{Device::host(), kind.type, kind.shape};
  std::vector<Stage> stages_;
};

const std::shared_ptr<Reducer>& reducer_of(Group& group, const Reducer::Kind& kind) {
  constexpr std::size_t most_kept = 16;
  using Recent = std::list<std::shared_ptr<Reducer>>;
  if (!group.reductions) group.reductions = std::make_shared<Recent>();
  Recent& recent = *static_cast<Recent*>(group.reductions.get());
  const auto known = std::ranges::find_if(recent, [&](const auto& reducer) { return reducer->kind == kind; });
  if (known != recent.end())
    recent.splice(recent.begin(), recent, known);
  else
    recent.push_front(std::make_shared<Reducer>(group, kind));
  if (recent.size() > most_kept) recent.pop_back();
  return recent.front();
}

void require_reducible(const View& values, Reduction reduction) {
  if (is_complex(values.type()) && reduction != Reduction::Sum)
    fail("an all-reduce of complex numbers can only sum them");
  if (values.is_read_only()) fail("an all-reduce works in place, but its array is read-only");
}

}  // namespace

void ranks::meet(Group& group) {
  bool nothing = false;
  if (group.size > 1)
    (*reducer_of(group, {Type::Bool, {}, Reduction::Max, 0, group.size, true}))(View(&nothing, {}));
}

void Communicator::all_reduce(const View& values, Reduction reduction, Stretch ranks) const {
  require_reducible(values, reduction);
  if (ranks.first < 0 || ranks.first > rank() || rank() >= ranks.end || ranks.end > size())
    fail("rank {} of {} cannot reduce among the ranks from {} up to before {}", rank(), size(), ranks.first,
         ranks.end);
  if (size() > 1)
    (*reducer_of(*group_, {values.type(), values.shape(), reduction, ranks.first, ranks.end}))(values);
}

void Communicator::all_reduce(const View& values, Reduction reduction) const {
  all_reduce(values, reduction, {0, size()});
}

void Communicator::all_reduce(const View& values, Reduction reduction, const Stream& stream) const {
  require_reducible(values, reduction);
  if (size() == 1) return;
  if (!ranks::records(stream)) {
    stream.wait();
    return all_reduce(values, reduction);
  }
  const Array pinned = values.device().is_host() ? Array() : mirror(values);
  const View on_host = values.device().is_host() ? values : pinned;
  deep_copy(on_host, values, stream);
  ranks::record(stream, *group_, "all-reduce", {.writes = {on_host}},
                [on_host, reducer = reducer_of(*group_, {values.type(), values.shape(), reduction, 0,
                                                         size()})] { (*reducer)(on_host); });
  deep_copy(values, on_host, stream);
}

}  // namespace ricci
