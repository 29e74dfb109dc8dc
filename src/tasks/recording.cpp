#include "tasks/recording.hpp"

#include "runtime/binding.hpp"
#include "runtime/overlap.hpp"
#include "runtime/owners.hpp"
#include "support/fail.hpp"

namespace ricci::tasks {
namespace {

using runtime::PreparedCall;

/// A call with all that its caller only lent.
struct RecordedCall {
  Kernel kernel;
  std::shared_ptr<PreparedCall> prepared;
  std::deque<std::string> names;
  std::vector<Argument> arguments;
  std::vector<PreparedCall::Output> outputs;
};

Accesses accesses_of(const runtime::Signature& signature, Arguments arguments) {
  Accesses accesses;
  for (const Argument& argument : arguments) {
    const View* array = std::get_if<View>(&argument.value);
    if (const int index = parameter_named(signature, argument.name); array != nullptr && index >= 0)
      (signature.parameters[index].is_written() ? accesses.writes : accesses.reads).push_back(*array);
  }
  return accesses;
}

}  // namespace

void Recording::add(Task task) {
  for (const auto* views : {&task.accesses.reads, &task.accesses.writes})
    for (const View& view : *views) runtime::add_owners(view, task.kept);
  append(std::make_shared<const Task>(std::move(task)));
}

void Recording::append(std::shared_ptr<const Task> task) {
  scopes_.back().sequence.add(std::move(task));
  replay_ = nullptr;
  reporter_.reset();
}

Results Recording::add_call(const Kernel& kernel, Arguments arguments, Device device) {
  const runtime::Binding& binding = kernel.binding();
  const Stream& stream = lanes_.main(device);
  const auto call = std::make_shared<RecordedCall>();
  call->kernel = kernel;
  call->arguments = binding.without_copied(arguments);
  for (Argument& argument : call->arguments) argument.name = call->names.emplace_back(argument.name);
  Accesses accesses = accesses_of(binding.signature(), call->arguments);

  const bool brings_data = call->arguments.size() < arguments.size();
  Prepared* known = brings_data ? nullptr : find_prepared(kernel, arguments, accesses, stream);
  call->prepared = known != nullptr
                       ? known->call
                       : std::make_shared<PreparedCall>(
                             *binding.source(), binding.complete(arguments, runtime::Request::Purpose::Run),
                             call->arguments, &stream);
  call->outputs = call->prepared->rehearse(call->arguments);
  stream.wait();

  std::vector<Results::Item> results;
  for (const PreparedCall::Output& output : call->outputs) {
    results.push_back(output.item);
    accesses.writes.push_back(output.item.array);
  }
  // This stands for the temporaries, in any graph that the task is copied to.
  accesses.writes.emplace_back(call->prepared.get(), Type::Bool, Shape{});
  Scope& scope = scopes_.back();
  if (known != nullptr)
    known->last_task = scope.sequence.size();
  else if (!brings_data)
    scope.prepared.emplace(&binding, Prepared{call->prepared, scope.sequence.size()});
  add({kernel.name(), device, std::move(accesses),
       [call](Queue& queue) { call->prepared->run_into(call->arguments, call->outputs, queue); },
       graph_driver_of(device) != nullptr});
  return Results(std::move(results));
}

Recording::Prepared* Recording::find_prepared(const Kernel& kernel, Arguments arguments,
                                              const Accesses& accesses, const Stream& stream) {
  Scope& scope = scopes_.back();
  const Positions ancestors = scope.sequence.dependences_of(accesses).ancestors;
  for (auto [entry, end] = scope.prepared.equal_range(&kernel.binding()); entry != end; ++entry) {
    Prepared& known = entry->second;
    if (ancestors.contains(known.last_task) && known.call->matches(arguments, &stream) &&
        known.call->holds_numbers_of(arguments))
      return &known;
  }
  return nullptr;
}

Array Recording::add_loop(const View& condition, i64 most_turns, const std::function<void()>& record_body) {
  if (condition.type() != Type::Bool || condition.size() != 1 || condition.data() == nullptr)
    fail("a loop's condition must be one bool in memory, not {}{}", name_of(condition.type()),
         to_string(condition.shape()));
  if (most_turns < 0) fail("a loop cannot be limited to {} turns", most_turns);
  scopes_.emplace_back();
  try {
    record_body();
  } catch (...) {
    scopes_.pop_back();
    throw;
  }
  const auto body = std::make_shared<const Sequence>(std::move(scopes_.back().sequence));
  scopes_.pop_back();

  const Device device = condition.device();
  const Array turns = Array::zeros(device, Type::I64, {});
  bool is_capturable =
      graph_driver_of(device) != nullptr && lanes_.main(device).queue()->can_address(condition.data());
  for (int position = 0; position < body->size(); ++position)
    is_capturable &= body->task(position)->is_capturable && body->task(position)->device == device;
  Accesses accesses = body->accesses();
  accesses.reads.push_back(condition);
  accesses.writes.push_back(turns);
  add({"loop",
       is_capturable ? device : Device::host(),
       std::move(accesses),
       {},
       is_capturable,
       Loop{condition, most_turns, turns, body}});
  return turns;
}

void Recording::add_all(Recording& other) {
  if (&other == this) fail("a graph cannot be recorded in itself");
  const Sequence& theirs = other.sequence();
  for (const Stream& stream : other.lanes_.mains())
    lanes_.main(stream.device()).queue()->watch_as(*stream.queue());
  for (int position = 0; position < theirs.size(); ++position) append(theirs.task(position));
}

const Sequence& Recording::sequence() const {
  if (scopes_.size() > 1)
    fail("the graph is not complete while the body of one of its loops is being recorded");
  return scopes_.front().sequence;
}

void Recording::run(const Stream* stream) {
  const Sequence& all = sequence();
  if (stream != nullptr && stream->queue()->is_capturing())
    fail("a TaskGraph cannot run on a stream that is being captured");
  if (!replay_) replay_ = std::make_shared<const Replay>(all, lanes_, nullptr);
  const std::shared_ptr<const Replay> replay = replay_;  // A host task might record more.
  if (const std::optional<Device> gpu = replay->only_gpu();
      gpu && (stream == nullptr || stream->device() == gpu)) {
    const std::shared_ptr<Queue>& queue =
        stream != nullptr ? stream->queue() : gpu->backend().default_queue();
    if (reporter_.lock() != queue) queue->watch_as(*lanes_.main(*gpu).queue());
    reporter_ = queue;
    return replay->launch(*queue);
  }
  if (stream != nullptr) stream->wait();
  wait_for_devices();
  replay->run();
}

Timeline Recording::profile() {
  Profiler profiler;
  const Replay replay(sequence(), lanes_, &profiler);
  wait_for_devices();
  replay.run();
  return profiler.finish();
}

void Recording::wait_for_devices() const {
  for (const Stream& stream : lanes_.mains()) stream.device().wait();
}

Recording* RecordingQueue::recording_of(const Stream& stream) {
  const auto* queue = dynamic_cast<RecordingQueue*>(stream.queue().get());
  return queue != nullptr ? queue->recording_.get() : nullptr;
}

void RecordingQueue::refuse() {
  fail(
      "a graph's stream only records, so it has no handle and nothing to wait for; leave results in arrays, "
      "and read "
      "them after a run or in a host task");
}

}  // namespace ricci::tasks
