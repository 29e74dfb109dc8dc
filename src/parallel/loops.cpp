// parallel_for and parallel_reduce on the tape.
#include <optional>

#include "parallel/call.hpp"

namespace ricci::tracing {
namespace {

using Terms = std::array<Id, most_results>;

/// A reduction of the language is a formula, and writes nothing. So a body that writes leaves its terms in
/// arrays, which this returns, for a second loop to reduce.
Terms keep_terms(Call& call, const Ids& places, std::span<const Id> terms) {
  Tape& tape = call.tape;
  Ids extents;
  for (const i64 extent : call.extents("a reduction that also writes"))
    extents.push_back(tape.integer(extent, call.is_nested()      ? Use::LocalExtent
                                           : extents.size() == 0 ? Use::FirstExtent
                                                                 : Use::Extent));
  Terms arrays;
  for (std::size_t k = 0; k < terms.size(); ++k) {
    arrays[k] = tape.scratch(tape.structure[terms[k]].type, extents, tape.structure[tape.loop()].loop);
    tape.store(tape.load(arrays[k], places), Operation::Assign, terms[k]);
  }
  return arrays;
}

Ids from_corner(Tape& tape, const Ids& indices, const Ids& bounds) {
  Ids places;
  for (std::size_t axis = 0; axis < indices.size(); ++axis)
    places.push_back(tape.compute(Operation::Subtract, Type::I64, {indices[axis], bounds[2 * axis]}));
  return places;
}

}  // namespace

void for_each(const Loop& loop, const std::function<void(Indices)>& body) {
  Call call(loop);
  if (call.is_empty()) return;
  record_loop(call.tape, call.bounds(), [&](const Ids& indices) { body(IndexValues(call.tape, indices)); });
  call.finish();
}

void reduce(const Loop& loop, std::span<const Result> results,
            const std::function<void(Indices, std::span<Value>)>& body) {
  Call call(loop);
  if (call.is_empty()) return call.finish_empty(results);
  Tape& tape = call.tape;
  const Ids bounds = call.bounds();
  const std::size_t count = results.size();
  Terms terms;
  std::optional<Terms> arrays;
  Id summed = record_loop(tape, bounds, [&](const Ids& indices) {
    std::array<Value, most_results> values;
    const Id first = tape.structure.size(), end = first + static_cast<Id>(count);
    for (std::size_t k = 0; k < count; ++k) values[k] = tape.value_of(record_identity(tape, results[k]));
    body(IndexValues(tape, indices), {values.data(), count});
    for (Id user = end; user < tape.structure.size(); ++user)
      for (const Id operand : tape.structure.operands_of(user))
        if (first <= operand && operand < end) require_proper_use(tape.structure, operand, user);
    for (std::size_t k = 0; k < count; ++k) terms[k] = tape.id_of(values[k]);
    if (tape.structure[tape.loop()].is_writing_loop())
      arrays = keep_terms(call, from_corner(tape, indices, bounds), {terms.data(), count});
  });
  if (arrays)
    summed = record_loop(tape, bounds, [&](const Ids& indices) {
      const Ids places = from_corner(tape, indices, bounds);
      for (std::size_t k = 0; k < count; ++k) terms[k] = tape.load((*arrays)[k], places);
    });
  // The results that are arrays come first, as they may say where the loop runs.
  for (const bool is_array : {true, false})
    for (std::size_t k = 0; k < count; ++k)
      if ((results[k].array != nullptr) == is_array)
        call.deliver(results[k], record_reduction(tape, results[k].combine, summed, terms[k]));
  call.finish();
}

}  // namespace ricci::tracing
