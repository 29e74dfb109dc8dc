#include "lazy/program.hpp"

#include <memory_resource>

#include "lazy/step.hpp"
#include "runtime/binding.hpp"
#include "support/fail.hpp"

namespace ricci::lazy {

Program::Program(const std::vector<Lazy>& inputs, const std::vector<Lazy>& results, const Nodes& steps,
                 Source::Numbers numbers)
    : result_count_(results.size()) {
  const std::vector<Stage> stages =
      steps.empty() ? std::vector{Stage{.reads = inputs, .writes = results}} : cut(results, steps);
  Places places = places_for(inputs, stages);
  borrowed_ = std::move(places.borrowed);
  temporaries_ = std::move(places.temporaries);
  for (std::size_t number = 0; const Stage& stage : stages) {
    Action& action = actions_.emplace_back(Action{stage.kind, std::move(places.of_stages[number++])});
    if (stage.kind != Stage::Kind::Kernel) {
      action.step = stage.writes[0].node()->step;
      continue;
    }
    action.source = std::make_unique<const Source>(stage.reads, stage.writes, numbers);
    action.kernel = action.source->kernel();
    std::ranges::copy_if(action.source->captured_leaves, std::back_inserter(borrowed_),
                         [](const auto& leaf) { return leaf->kind == Node::Kind::Borrowed; });
  }
  if (has_steps()) share_constants();
}

/// Each kernel has bound a copy of its own, which would take memory and crowd the cache.
void Program::share_constants() {
  std::map<std::pair<const void*, runtime::Role>, std::shared_ptr<const runtime::Snapshot>> first_copies;
  for (Action& action : actions_) {
    if (!action.source) continue;
    runtime::Request request = action.kernel.binding().request();
    for (const Argument& constant : action.source->constants) {
      const View& data = std::get<View>(constant.value);
      if (data.size() == 0) continue;
      const int index = parameter_named(*request.signature, constant.name);
      auto& copy = request.snapshots[index];
      copy = first_copies.try_emplace({data.data(), request.signature->parameters[index].role}, copy)
                 .first->second;
      request.given.parameters[index] = copy->on_host();
    }
    action.kernel = Kernel(
        std::make_shared<const runtime::Binding>(action.kernel.binding().source(), std::move(request)));
  }
}

Device Program::device_for(Inputs inputs, Views outputs) const {
  for (const Input& input : inputs)
    if (const View* array = std::get_if<View>(&input.argument.value); array != nullptr && array->has_device())
      return array->device();
  for (const auto& leaf : borrowed_)
    if (leaf->view.has_device()) return leaf->view.device();
  const auto placed = std::ranges::find_if(outputs, &View::has_device);
  return placed != outputs.end() ? placed->device() : Device::host();
}

Program::Views Program::temporaries_on(Device device) const {
  auto& [arrays, views] = workspaces_[&device.backend()];
  while (views.size() < temporaries_.size()) {
    const auto& [type, shape, whole] = temporaries_[views.size()];
    views.push_back(whole ? front_of(views[*whole], shape) : arrays.emplace_back(device, type, shape));
  }
  return views;
}

Argument Program::argument_at(Place place, Inputs inputs, Views temporaries) const {
  if (place.kind == Place::Kind::Input) return inputs[place.position].argument;
  return {"", place.kind == Place::Kind::Borrowed ? borrowed_[place.position]->view
                                                  : temporaries[place.position]};
}

void Program::add_arguments(auto& list, const Action& action, Inputs inputs, Views temporaries,
                            Views outputs) const {
  const Source& source = *action.source;
  list.reserve(action.places.reads.size() + source.captured.size() + source.result_names.size());
  for (std::size_t position = 0; const Place place : action.places.reads)
    list.emplace_back(argument_at(place, inputs, temporaries)).name = source.input_names[position++];
  list.insert(list.end(), source.captured.begin(), source.captured.end());
  for (std::size_t position = 0; const Place place : action.places.writes)
    list.emplace_back(source.result_names[position++], temporaries[place.position]);
  if (!action.places.writes.empty()) return;
  for (std::size_t position = 0; const View& output : outputs)
    list.emplace_back(source.result_names[position++], output);
}

Arrays Program::call(const Action& action, Inputs inputs, Views temporaries, Views outputs,
                     const std::optional<Stream>& stream) const {
  std::array<std::byte, 48 * sizeof(Argument)> room;
  std::pmr::monotonic_buffer_resource memory(room.data(), room.size());
  std::pmr::vector<Argument> list(&memory);
  add_arguments(list, action, inputs, temporaries, outputs);
  const std::span<const Argument> arguments = list;
  Arrays arrays;
  for (const Results::Item& made : stream ? action.kernel(arguments, *stream) : action.kernel(arguments))
    arrays.push_back(made.array);
  return arrays;
}

Arrays Program::run(Inputs inputs, Views outputs, const std::optional<Stream>& given) const {
  if (!has_steps()) return call(actions_[0], inputs, {}, outputs, given);
  const Stream stream = given ? *given : device_for(inputs, outputs).stream();
  const std::lock_guard lock(mutex_);
  const Views views = temporaries_on(stream.device());
  Arrays results;
  for (const Action& action : actions_) {
    if (action.kind == Stage::Kind::Start)
      action.step->start(std::get<View>(argument_at(action.places.reads[0], inputs, views).value),
                         views[action.places.writes[0].position], stream);
    else if (action.kind == Stage::Kind::Finish)
      action.step->finish(views[action.places.writes[0].position], stream);
    else
      results = call(action, inputs, views, outputs, stream);
  }
  return results;
}

std::vector<Function::Call> Program::calls(Inputs inputs) const {
  const std::lock_guard lock(mutex_);
  const Views temporaries = has_steps() ? temporaries_on(device_for(inputs, {})) : Views();
  std::vector<Function::Call> all;
  for (const Action& action : actions_) {
    if (!action.source) continue;
    Function::Call& call =
        all.emplace_back(Function::Call{action.source->text, action.kernel, {}, action.source->result_names});
    add_arguments(call.arguments, action, inputs, temporaries, {});
  }
  return all;
}

}  // namespace ricci::lazy
