#include "loops/prefetch.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "graph/build.hpp"
#include "graph/linear.hpp"
#include "graph/rewrite.hpp"

namespace ricci::loops {
namespace {

using Kind = Instruction::Kind;

constexpr i64 longest_stream_bytes = i64{1} << 18;
constexpr std::size_t most_streams = 32;

/// The entries of one buffer that one element touches: `span`, counted from a start that depends on the
/// element.
struct Stream {
  int buffer = 0;
  Expr start;
  graph::Interval span;
  i64 longest_access = 0;  ///< the most of it that one instruction runs through

  i64 length() const { return span.high - span.low + 1; }
};

std::vector<Stream> find_streams(const Builder& builder, const std::vector<Address>& accesses, Expr element) {
  // Accesses that touch or nearly touch are one stream; those to far-apart slices of an array are not.
  constexpr i64 largest_gap = 1024;
  std::map<std::pair<int, Expr>, std::vector<graph::Interval>> spans;
  for (const auto& [array, place] : accesses) {
    graph::Linear start = graph::Linear::of(place), within{.offset = std::exchange(start.offset, 0)};
    const auto is_local = [&](const graph::Linear::Term& term) {
      return std::ranges::any_of(term.atom->variables, [&](Expr variable) {
        return variable != element && variable->range.low >= 0;
      });
    };
    std::ranges::copy_if(start.terms, std::back_inserter(within.terms), is_local);
    std::erase_if(start.terms, is_local);
    const Expr first = start.build(*place->graph);
    const graph::Interval span = within.build(*place->graph)->range;
    const bool is_short = span.within(-(i64{1} << 40), i64{1} << 40) &&
                          (span.high - span.low) * size_of(array->type) < longest_stream_bytes;
    if (depends_on(first, element) && is_short) spans[{builder.buffer_of(array), first}].push_back(span);
  }
  std::vector<Stream> streams;
  for (auto& [key, parts] : spans) {
    std::ranges::sort(parts, {}, &graph::Interval::low);
    streams.push_back({key.first, key.second, parts[0]});
    for (const graph::Interval part : parts) {
      if (part.low > streams.back().span.high + largest_gap) streams.push_back({key.first, key.second, part});
      Stream& stream = streams.back();
      stream.span.high = std::max(stream.span.high, part.high);
      stream.longest_access = std::max(stream.longest_access, part.high - part.low + 1);
    }
  }
  streams.resize(std::min(streams.size(), most_streams));
  return streams;
}

bool is_counted_loop(const Instruction& instruction) {
  return instruction.kind == Kind::For && instruction.immediate > 0;
}

// Vector instructions take the time; scalar ones mostly fold into their addresses.
double work_of(const Function& function, const Instruction& instruction) {
  if (instruction.kind == Kind::Store) return 1;
  const bool is_vector = instruction.result != none && function.values[instruction.result].lanes > 1;
  return is_vector && (instruction.kind == Kind::Compute || instruction.kind == Kind::Load) ? 1 : 0.01;
}

double work_of(const Function& function, std::span<const Instruction> body) {
  double work = 0;
  for (const Instruction& instruction : body)
    work += is_counted_loop(instruction)
                ? static_cast<double>(instruction.immediate) * work_of(function, instruction.body)
                : work_of(function, instruction);
  return work;
}

bool touches(const Instruction& instruction, int buffer) {
  return instruction.buffer == buffer || std::ranges::any_of(instruction.body, [&](const Instruction& inner) {
           return touches(inner, buffer);
         });
}

/// The share of an element's work that is done when the stream's last entry is first wanted, at the earliest.
double deadline(const Function& function, const Body& body, const Stream& stream) {
  const auto first_use = std::ranges::find_if(
      body, [&](const Instruction& instruction) { return touches(instruction, stream.buffer); });
  const bool is_taken_in_order = first_use != body.end() && 2 * stream.longest_access >= stream.length();
  return work_of(function, {body.begin(), first_use + (is_taken_in_order ? 1 : 0)}) / work_of(function, body);
}

/// Spreads the prefetches of streams that have the same length. One cursor runs through all of them.
class Spreader {
 public:
  struct Start {
    int buffer = 0;
    Value place = none;
  };

  Spreader(Builder& builder, const Function& function, std::vector<Start> starts, Value cursor, i64 lines,
           i64 line_entries, double work)
      : builder_(builder),
        function_(function),
        starts_(std::move(starts)),
        cursor_(cursor),
        lines_(lines),
        line_entries_(line_entries),
        total_work_(work) {}

  void spread(Body& body, i64 turns) {
    Body result;
    for (auto first = body.begin(); first != body.end();) {
      const auto loop = std::find_if(first, body.end(), is_counted_loop);
      spread_straight({first, loop}, turns, result);
      if (loop == body.end()) break;
      spread(loop->body, turns * loop->immediate);
      result.push_back(std::move(*loop));
      first = loop + 1;
    }
    body = std::move(result);
  }

 private:
  void spread_straight(std::span<Instruction> code, i64 turns, Body& result) {
    double work = 0;
    for (const Instruction& instruction : code) work += work_of(function_, instruction);
    work_done_ += work * static_cast<double>(turns);
    const double due =
        static_cast<double>(lines_) * work_done_ / total_work_ - static_cast<double>(lines_issued_);
    const bool is_last = work_done_ > 0.999 * total_work_;
    const auto whole_lines =
        std::max<i64>(static_cast<i64>(due / static_cast<double>(turns) + (is_last ? 0.999 : 0.5)), 0);
    // A long loop with less than two lines for each turn takes part of one, or the rounding would pile up
    // after it.
    constexpr double many_lines = 32;
    const bool takes_parts = turns > 1 && due >= many_lines && due < 2 * static_cast<double>(turns);
    const i64 entries =
        takes_parts ? ceil_div(static_cast<i64>(due) * line_entries_, turns) : whole_lines * line_entries_;
    const i64 lines = ceil_div(entries, line_entries_);
    lines_issued_ += entries * turns / line_entries_;

    std::vector<Value> places;
    for (const Start& start : lines > 0 ? starts_ : std::vector<Start>{})
      places.push_back(define(result, {.op = Op::Add, .arguments = {start.place, cursor_}}));
    if (lines > 0) {
      const Value step = define(result, {.kind = Kind::Literal, .immediate = entries});
      result.push_back(
          {.kind = Kind::Assign,
           .arguments = {cursor_, define(result, {.op = Op::Add, .arguments = {cursor_, step}})}});
    }
    const i64 streams = std::ssize(starts_), wanted = lines * streams;
    i64 issued = 0;
    double done = 0;
    for (Instruction& instruction : code) {
      done += work_of(function_, instruction);
      for (; issued < wanted && static_cast<double>(issued) * work <= done * static_cast<double>(wanted);
           ++issued)
        result.push_back({.kind = Kind::Prefetch,
                          .arguments = {places[issued % streams]},
                          .buffer = starts_[issued % streams].buffer,
                          .immediate = issued / streams * line_entries_});
      result.push_back(std::move(instruction));
    }
  }

  Value define(Body& body, Instruction instruction) {
    instruction.result = builder_.new_value({Type::I64});
    return body.emplace_back(std::move(instruction)).result;
  }

  Builder& builder_;
  const Function& function_;
  std::vector<Start> starts_;
  Value cursor_;
  i64 lines_, line_entries_;
  double total_work_;
  double work_done_ = 0;
  i64 lines_issued_ = 0;
};

}  // namespace

void append_with_prefetches(Builder& builder, const Function& function, Body body,
                            const std::vector<Address>& accesses, const PrefetchWindow& window) {
  const std::vector<Stream> streams = find_streams(builder, accesses, window.element);
  double bytes = 0;
  for (const Stream& stream : streams)
    bytes += static_cast<double>(stream.length() * size_of(function.buffers[stream.buffer].type));

  std::map<std::pair<i64, i64>, std::vector<Spreader::Start>> by_length;
  for (const Stream& stream : streams) {
    const auto start_of = [&](Expr element) { return substitute(stream.start, {window.element}, {element}); };
    // Each line comes just in time, for a longer wait would push it out of the first cache again.
    const double elements_ahead = 1 - deadline(function, body, stream) + window.lead_bytes / bytes;
    const bool is_unbroken = constant(start_of(window.element + 1) - stream.start) == stream.length();
    const Expr start =
        is_unbroken ? stream.start + std::lround(elements_ahead * static_cast<double>(stream.length()))
                    : start_of(make(Op::Min, window.element + std::max(std::lround(elements_ahead), 1L),
                                    window.last));
    const i64 line_entries = window.line_bytes / size_of(function.buffers[stream.buffer].type);
    by_length[{ceil_div(stream.length(), line_entries), line_entries}].push_back(
        {stream.buffer, builder.value_as(start + stream.span.low, Type::I64)});
  }
  for (auto& [length, starts] : by_length) {
    const Value zero = builder.value_as(window.element->graph->integer(0), Type::I64);
    const Value cursor = builder.emit({.kind = Kind::Variable, .arguments = {zero}}, {Type::I64});
    Spreader(builder, function, std::move(starts), cursor, length.first, length.second,
             work_of(function, body))
        .spread(body, 1);
  }
  builder.append(std::move(body));
}

}  // namespace ricci::loops
