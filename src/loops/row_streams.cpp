#include "loops/row_streams.hpp"

#include <algorithm>

#include "graph/build.hpp"
#include "graph/linear.hpp"
#include "graph/rewrite.hpp"

namespace ricci::loops {
namespace {

using Kind = Instruction::Kind;

bool loads(const Body& body, int buffer) {
  return std::ranges::any_of(body, [&](const Instruction& instruction) {
    return (instruction.kind == Kind::Load && instruction.buffer == buffer) ||
           loads(instruction.body, buffer);
  });
}

bool stores_whole_vector(const Function& function, const Instruction& store) {
  return store.kind == Kind::Store && store.arguments[1] == none &&
         function.values[store.arguments[0]].lanes == 1 && store.active_lanes > 1 && store.lane_stride == 1 &&
         store.active_lanes == function.values[store.arguments[2]].lanes;
}

bool are_neighbours(const Address& a, const Address& b) {
  constexpr i64 farthest = 64;
  const std::optional<i64> distance = a.array == b.array ? constant(a.place - b.place) : std::nullopt;
  return distance && std::abs(*distance) <= farthest;
}

}  // namespace

RowStreams::RowStreams(Builder& builder, const Function& function, const Body& body,
                       std::span<const Address> accesses, Exprs row, const Exprs& along, Expr lane)
    : builder_(builder), function_(function), row_(std::move(row)) {
  constexpr std::size_t most_streams = 32;
  const Expr zero = lane->graph->integer(0);
  // A stride is a variable too, and the only kind that may be negative.
  const auto is_in_scope = [&](Expr variable) {
    return variable->range.low < 0 ||
           std::ranges::count(row_, variable) + std::ranges::count(along, variable) > 0;
  };
  for (const auto& [array, place] : accesses) {
    const Address stream{array, substitute(place, {lane}, {zero})};
    if (streams_.size() < most_streams && !place->reads && place - stream.place == lane &&
        std::ranges::all_of(stream.place->variables, is_in_scope) &&
        std::ranges::none_of(streams_, [&](const Address& known) { return are_neighbours(known, stream); }))
      streams_.push_back(stream);
  }
  for (const Address& stream : streams_) {
    const int buffer = builder.buffer_of(stream.array);
    const auto fills = [&](const Instruction& store) {
      return store.buffer == buffer && stores_whole_vector(function, store);
    };
    if (std::ranges::none_of(body, fills) || loads(body, buffer)) continue;
    outputs_.insert(buffer);
    if (!first_output_)
      first_output_ = {stream.array, substitute(stream.place, along, Exprs(along.size(), zero))};
  }
}

void RowStreams::bypass_cache(Body& body, Value is_large) const {
  for (Instruction& store : body)
    if (stores_whole_vector(function_, store) && outputs_.contains(store.buffer))
      store.arguments.push_back(is_large);
}

void RowStreams::prefetch(int bytes_in_flight, Expr is_large) const {
  std::vector<Address> fresh;
  for (const Address& stream : streams_) {
    const auto follows_another = [&](Expr coordinate) {
      const Address next{stream.array, substitute(stream.place, {coordinate}, {coordinate + 1})};
      return std::ranges::any_of(streams_, [&](const Address& other) { return are_neighbours(other, next); });
    };
    if (std::ranges::none_of(row_, follows_another)) fresh.push_back(stream);
  }
  for (const Address& stream : fresh) {
    const Tensor array = stream.array;
    const Expr place = stream.place;
    const int buffer = builder_.buffer_of(array);
    builder_.when(outputs_.contains(buffer) ? negation(is_large) : place->graph->boolean(true), [&] {
      builder_.emit(
          {.kind = Kind::Prefetch,
           .arguments = {builder_.value(place)},
           .buffer = buffer,
           .immediate = bytes_in_flight / std::min<i64>(std::ssize(fresh), 4) / size_of(array->type)});
      return Exprs{};
    });
  }
}

}  // namespace ricci::loops
