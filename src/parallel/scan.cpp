// parallel_scan, as loops on the tape. Each stretch of terms is summed, those sums are scanned likewise, and
// then each stretch is scanned in a block's own memory. So the order of additions depends on the count alone.
#include "parallel/call.hpp"
#include "support/fail.hpp"

namespace ricci::tracing {
namespace {

constexpr int lanes = 32, rows = 8, stretch = lanes * rows;
/// The number of partial sums that each step of a stretch's scan adds up.
constexpr int radix = 4;

class Scanner {
 public:
  using Term = std::function<Id(Id place)>;
  using Consumer = std::function<void(Id place, Id sum_before)>;

  Scanner(Call& call, Type type) : tape_(call.tape), type_(type), is_nested_(call.is_nested()) {}

  /// Returns the total.
  Id scan(i64 count, const Term& term, const Consumer& consume) {
    const Id end = extent(count);
    const auto term_or_zero = [&](Id place) { return or_zero(less(place, end), term(place)); };
    if (count <= stretch) {
      const Id total = sum(end, term);
      // An outermost scan has one kernel for all short counts.
      scan_stretch(is_nested_ ? end : number(stretch), is_nested_ ? count : stretch, number(0), end,
                   term_or_zero, consume);
      return total;
    }
    const i64 stretches = (count - 1) / stretch + 1;
    const Id stretch_count = extent(stretches), sums = scratch(stretch_count),
             carries = scratch(stretch_count);
    repeat(stretch_count, [&](Id own) { write(sums, own, sum_stretch(times(own, stretch), term_or_zero)); });
    const auto sum_of = [&](Id own) { return read(sums, own); };
    const auto keep = [&](Id own, Id carry) { write(carries, own, carry); };
    const Id total = scan(stretches, std::cref(sum_of), std::cref(keep));
    repeat(stretch_count, [&](Id own) {
      const Id carry = read(carries, own);
      scan_stretch(number(stretch), stretch, times(own, stretch), end, term_or_zero,
                   [&](Id place, Id before) { consume(place, add(carry, before)); });
    });
    return total;
  }

 private:
  Id sum_stretch(Id start, const auto& term) {
    const Id columns = scratch(number(lanes));
    repeat(number(lanes), [&](Id lane) {
      write(columns, lane,
            sum(number(rows), [&](Id row) { return term(add(add(start, times(row, lanes)), lane)); }));
    });
    return sum(number(lanes), [&](Id lane) { return read(columns, lane); });
  }

  // A statement reads all its values before it writes any, so each step can be in place.
  void scan_stretch(Id length, i64 most, Id start, Id end, const auto& term, const auto& consume) {
    const Id partials = scratch(length);
    const auto behind = [&](Id own, int distance, const auto& value) {
      const Id other = tape_.compute(Operation::Subtract, Type::I64, {own, number(distance)});
      return or_zero(less(number(distance - 1), own), value(other));
    };
    repeat(length, [&](Id own) {
      write(partials, own, behind(own, 1, [&](Id other) { return term(add(start, other)); }));
    });
    for (int step = 1; step < most; step *= radix)
      repeat(length, [&](Id own) {
        Id total = read(partials, own);
        for (int distance = step; distance < step * radix && distance < most; distance += step)
          total = add(total, behind(own, distance, [&](Id other) { return read(partials, other); }));
        write(partials, own, total);
      });
    repeat(length, [&](Id own) {
      const Id place = add(start, own);
      tape_.open_branch(less(place, end));
      consume(place, read(partials, own));
      tape_.close();
    });
  }

  Id repeat(Id end, const auto& body) {
    return record_loop(tape_, std::array{number(0), end}, [&](const Ids& indices) { body(indices[0]); });
  }
  Id sum(Id end, const auto& term) {
    Id value = none;
    const Id loop = repeat(end, [&](Id index) { value = term(index); });
    return record_reduction(tape_, Operation::Add, loop, value);
  }

  Id number(int value) { return tape_.literal(value); }
  Id extent(i64 count) { return tape_.integer(count, is_nested_ ? Use::LocalExtent : Use::Count); }
  Id add(Id a, Id b) { return tape_.compute(Operation::Add, tape_.structure[a].type, {a, b}); }
  Id times(Id a, int b) { return tape_.compute(Operation::Multiply, Type::I64, {a, number(b)}); }
  Id less(Id a, Id b) { return tape_.compute(Operation::Less, Type::Bool, {a, b}); }
  Id or_zero(Id condition, Id value) {
    return tape_.compute(Operation::Select, type_, {condition, value, tape_.literal(0, type_)});
  }
  Id scratch(Id length) { return tape_.scratch(type_, {&length, 1}, tape_.loop()); }
  Id read(Id array, Id place) { return tape_.load(array, {&place, 1}); }
  void write(Id array, Id place, Id value) { tape_.store(read(array, place), Operation::Assign, value); }

  Tape& tape_;
  Type type_;
  bool is_nested_;
};

/// The indices of the point at a place in the range, whose last axis is fastest.
Ids point_at(Tape& tape, Id place, const Ids& bounds) {
  std::array<Id, max_rank> offsets;
  const std::size_t rank = bounds.size() / 2;
  for (std::size_t axis = rank; axis-- > 1;) {
    const Id extent = tape.compute(Operation::Subtract, Type::I64, {bounds[2 * axis + 1], bounds[2 * axis]});
    offsets[axis] = tape.compute(Operation::Remainder, Type::I64, {place, extent});
    place = tape.compute(Operation::Divide, Type::I64, {place, extent});
  }
  offsets[0] = place;
  Ids indices;
  for (std::size_t axis = 0; axis < rank; ++axis)
    indices.push_back(tape.compute(Operation::Add, Type::I64, {bounds[2 * axis], offsets[axis]}));
  return indices;
}

}  // namespace

void scan(const Loop& loop, const Result& total,
          const std::function<Value(Indices, Value partial, bool is_final)>& body) {
  if (total.combine != Operation::Add) fail("a scan can only add");
  Call call(loop);
  const bool has_total = total.number != nullptr || total.array != nullptr || total.variable != nullptr;
  if (call.is_empty()) return call.finish_empty({&total, has_total ? 1U : 0U});
  Tape& tape = call.tape;
  const i64 count = View(nullptr, total.type, call.extents("a scan")).size();
  const Ids bounds = call.bounds();
  const auto pass = [&](Id place, Id before, bool is_final) {
    const IndexValues indices(tape, point_at(tape, place, bounds));
    return tape.id_of(body(indices, tape.value_of(before), is_final));
  };
  const auto term = [&](Id place) {
    const Id nothing = record_identity(tape, total), value = pass(place, nothing, false);
    require_proper_use(tape.structure, nothing, value);
    for (Id id = nothing; id < tape.structure.size(); ++id)
      if (tape.structure[id].kind == Node::Kind::Store || tape.structure[id].kind == Node::Kind::Scratch)
        fail("the body of a scan may write, or have a Scratch, only where is_final is true");
    return value;
  };
  const auto finish = [&](Id place, Id before) { pass(place, before, true); };
  const Id sum = Scanner(call, total.type).scan(count, std::cref(term), std::cref(finish));
  if (has_total) call.deliver(total, sum);
  call.finish();
}

}  // namespace ricci::tracing
