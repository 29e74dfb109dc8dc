#include "parallel/call.hpp"

#include <fmt/ranges.h>

#include <cstring>
#include <list>

#include "parallel/site.hpp"
#include "ricci/parallel.hpp"
#include "runtime/backend.hpp"
#include "support/fail.hpp"

namespace ricci::tracing {
namespace {

/// Where `trace` collects the loops of this thread, which then do not run.
thread_local std::vector<TracedLoop>* collected = nullptr;

/// A word for each result that goes to the host.
const Array& cells_on(Device device) {
  thread_local std::list<Array> all;
  const auto found = std::ranges::find(all, device, &Array::device);
  return found != all.end() ? *found : all.emplace_back(device, Type::I64, Shape{i64{most_results}});
}

void require_waitable(const Stream* stream) {
  if (stream != nullptr && stream->queue()->recorder() != nullptr)
    fail("a graph's stream only records, so leave results in arrays: each a TypedView with no axes");
}

[[noreturn]] void fail_with_legend(const Error& error, const Tape& tape) {
  std::vector<std::string> arrays;
  for (const View& array : tape.arrays)
    arrays.push_back(
        fmt::format("a{} is {}{}", arrays.size(), name_of(array.type()), to_string(array.shape())));
  fail("{}\nnote: the loop's arrays are numbered as its body first uses them: {}", error.what(),
       fmt::join(arrays, ", "));
}

}  // namespace

void require_proper_use(const Structure& structure, Id partial, Id user) {
  using enum Operation;
  const auto operands = structure.operands_of(user);
  if (structure[user].kind != Node::Kind::Compute || std::ranges::count(operands, partial) == 0) return;
  const Operation combine = structure[partial].operation, operation = structure[user].operation;
  if (combine == Add && operation == Subtract && operands[1] != partial) return;
  if (std::ranges::count(std::array{Add, Subtract, Multiply, Divide, Min, Max}, operation) > 0)
    fail(
        "the body combines a partial result in another way than the loop does; a result is a sum, unless "
        "parallel_reduce gets it as Min(result) or Max(result)");
}

Call::Call(const Loop& loop) : loop_(loop) {
  if (loop.end.size() > max_rank) fail("a range has at most {} axes", max_rank);
  if (is_nested_ && loop.stream != nullptr) fail("a nested loop has no stream of its own");
  if (!is_nested_) tape.start();
}

Call::~Call() {
  if (is_nested_) return;
  tape.stop();
  tape.owners.clear();
}

bool Call::is_empty() const {
  for (std::size_t axis = 0; axis < loop_.end.size() && (is_nested_ || collected == nullptr); ++axis) {
    const Bound &begin = loop_.begin[axis], &end = loop_.end[axis];
    if (begin.traced == Value::None && end.traced == Value::None && end.number <= begin.number) return true;
  }
  return false;
}

Ids Call::bounds() {
  Ids ids;
  const auto add = [&](const Bound& bound, Use use) {
    ids.push_back(bound.traced != Value::None ? tape.id_of(bound.traced) : tape.integer(bound.number, use));
  };
  for (std::size_t axis = 0; axis < loop_.end.size(); ++axis) {
    add(loop_.begin[axis], Use::Offset);
    add(loop_.end[axis], is_nested_ ? Use::LocalExtent : axis == 0 ? Use::Count : Use::OuterEnd);
  }
  return ids;
}

Shape Call::extents(std::string_view purpose) const {
  Shape shape;
  for (std::size_t axis = 0; axis < loop_.end.size(); ++axis) {
    const Bound &begin = loop_.begin[axis], &end = loop_.end[axis];
    if (begin.traced != Value::None || end.traced != Value::None)
      fail("{} needs bounds that are not traced; give it a wider range, and choose with when(...)", purpose);
    shape.push_back(end.number > begin.number ? end.number - begin.number : 0);
  }
  return shape;
}

Device Call::device() const {
  if (loop_.stream != nullptr) return loop_.stream->device();
  const auto placed = std::ranges::find_if(tape.arrays, &View::has_device);
  return placed != tape.arrays.end() ? placed->device() : Device::host();
}

void Call::deliver(const Result& result, Id value) {
  if (is_nested_ != (result.variable != nullptr))
    fail("the result of {}", is_nested_ ? "a nested loop must be a Traced variable"
                                        : "an outermost loop must be a number or a TypedView");
  if (is_nested_) return tape.assign(*result.variable, value);
  if (result.array != nullptr) {
    if (result.array->rank() != 0)
      fail("an array for a result must have no axes, but this has the shape {}; take one entry, as array[0]",
           to_string(result.array->shape()));
    return tape.store(tape.load(tape.array(*result.array), {}), Operation::Assign, value);
  }
  require_waitable(loop_.stream);
  const Device place = device();
  const View cell = View(cells_on(place).data<i64>() + host_results_, result.type, {}).on(place);
  for_host_[host_results_++] = &result;
  tape.store(tape.load(tape.array(cell), {}), Operation::Assign, value);
}

void Call::finish() {
  if (is_nested_) return;
  tape.stop();
  if (tape.has_open_scope())
    fail("the body of a parallel loop caught an exception from a nested loop or a 'when'");
  try {
    run();
  } catch (const Error& error) {
    fail_with_legend(error, tape);
  }
}

void Call::finish_empty(std::span<const Result> results) {
  for (const Result& result : results) {
    if (result.number != nullptr && !is_nested_) {
      require_waitable(loop_.stream);
      const Op op = result.combine == Operation::Add   ? Op::Add
                    : result.combine == Operation::Min ? Op::Min
                                                       : Op::Max;
      store_scalar(result.number, 0, result.type, ricci::identity_of(op, result.type));
    } else {
      deliver(result, record_identity(tape, result));
    }
  }
  if (!tape.arrays.empty()) finish();
}

void Call::run() {
  thread_local Spelling spelling;
  thread_local std::vector<Argument> arguments;
  const std::shared_ptr<const LoopKernel> found = loop_.site.kernel_for(loop_.label, tape, spelling);
  found->list_arguments(tape, spelling, arguments);
  if (collected != nullptr)
    return collected->push_back(
        {found->source.text, found->kernel, arguments,
         std::make_shared<std::pair<decltype(found), decltype(tape.owners)>>(found, tape.owners)});
  loop_.stream != nullptr ? found->kernel(arguments, *loop_.stream) : found->kernel(arguments);
  if (host_results_ == 0) return;

  const Device place = device();
  loop_.stream != nullptr ? loop_.stream->wait() : place.wait();
  std::array<i64, most_results> words;
  cells_on(place).copy_to(View(words));
  for (int k = 0; k < host_results_; ++k)
    std::memcpy(for_host_[k]->number, &words[k], size_of(for_host_[k]->type));
}

}  // namespace ricci::tracing

ricci::TracedLoop ricci::trace(const std::function<void()>& action) {
  using tracing::collected;
  std::vector<TracedLoop> loops;
  const auto restore = [outer = collected](auto* /*own*/) { collected = outer; };
  const std::unique_ptr<std::vector<TracedLoop>, decltype(restore)> collecting(collected = &loops, restore);
  action();
  if (loops.size() != 1) fail("trace takes one parallel loop, but there were {}", loops.size());
  return std::move(loops[0]);
}
