#include "tasks/replay.hpp"

#include <fmt/core.h>

#include "tasks/nvtx.hpp"
#include "tasks/steps.hpp"

namespace ricci::tasks {

Replay::Replay(const Sequence& sequence, Lanes& lanes, Profiler* profiler) : profiler_(profiler) {
  for (const Step& step : steps_of(sequence)) {
    const Task& first = *sequence.task(step.positions[0]);
    Part part{.after = step.after, .queue = lanes.main(first.device).queue(), .name = first.name};
    for (const int position : step.positions) part.tasks.push_back(sequence.task(position));
    if (part.tasks.size() > 1) part.name += fmt::format(" and {} more", part.tasks.size() - 1);
    if (first.is_capturable) {
      part.graph = std::make_unique<GpuGraph>(sequence, step.positions, *part.queue, profiler);
      part.queue = lanes.next(first.device).queue();
    } else if (first.loop) {
      part.body = std::make_unique<Replay>(*first.loop->body, lanes, profiler);
    }
    parts_.push_back(std::move(part));
  }
  mains_ = lanes.mains();
}

std::optional<Device> Replay::only_gpu() const {
  if (parts_.size() != 1 || !parts_[0].graph) return std::nullopt;
  return parts_[0].tasks[0]->device;
}

void Replay::launch(Queue& queue) const {
  const NvtxRange range(parts_[0].name);
  parts_[0].graph->launch(queue);
}

void Replay::run() const {
  std::size_t started = 0;
  std::exception_ptr failure;
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (...) {
      if (!failure) failure = std::current_exception();
    }
  };
  attempt([&] {
    for (const Part& part : parts_) {
      for (const int earlier : part.after) part.queue->follow(*parts_[earlier].queue, parts_[earlier].end);
      start(part);
      part.queue->move(part.end);
      ++started;
    }
  });
  for (const Part& part : std::span(parts_).first(started)) attempt([&] { part.queue->await(part.end); });
  for (const Stream& stream : mains_) attempt([&] { stream.wait(); });
  if (failure) std::rethrow_exception(failure);
}

void Replay::start(const Part& part) const {
  const NvtxRange range(part.name);
  if (part.graph) return part.graph->launch(*part.queue);
  const Task& task = *part.tasks[0];
  const auto work = [&] { task.loop ? run_loop(*task.loop, *part.body) : task.work(*part.queue); };
  if (profiler_ == nullptr) return work();
  part.queue->wait();
  profiler_->time(task, [&] {
    work();
    part.queue->wait();
  });
}

void Replay::run_loop(const Loop& loop, const Replay& body) {
  i64 turns = 0;
  const auto goes_on = [&] {
    bool condition = false;
    loop.condition.copy_to(View(&condition, loop.condition.shape()));
    return condition;
  };
  for (; turns < loop.most_turns && goes_on(); ++turns) body.run();
  View(&turns, {}).copy_to(loop.turns);
}

}  // namespace ricci::tasks
