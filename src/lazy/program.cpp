#include "lazy/program.hpp"

#include <memory_resource>

#include "lazy/step.hpp"
#include "runtime/binding.hpp"
#include "support/fail.hpp"

namespace ricci::lazy {

Program::Program(const std::vector<Lazy>& inputs, const std::vector<Lazy>& results, const Nodes& steps,
                 Source::Numbers numbers)
    : result_count_(results.size()) {
  add_stages(inputs,
             steps.empty() ? std::vector{Stage{.reads = inputs, .writes = results}} : cut(results, steps),
             numbers);
  if (has_steps()) share_constants();
}

void Program::add_stages(const std::vector<Lazy>& inputs, const std::vector<Stage>& stages,
                         Source::Numbers numbers) {
  std::unordered_map<const Node*, Place> places;
  for (const Lazy& input : inputs)
    places.emplace(input.node().get(), Place{Place::Kind::Input, places.size()});
  std::unordered_map<const Node*, const Stage*> last_uses;
  const Stage* last_kernel = nullptr;
  for (const Stage& stage : stages) {
    for (const auto* arrays : {&stage.reads, &stage.writes})
      for (const Lazy& array : *arrays) last_uses[array.node().get()] = &stage;
    if (stage.kind == Stage::Kind::Kernel) last_kernel = &stage;
  }
  std::vector<const Stage*> busy_until;
  const auto temporary_for = [&](const Lazy& array, const Stage& stage) {
    std::size_t position = 0;
    while (position < temporaries_.size() &&
           (busy_until[position] >= &stage || temporaries_[position].type() != array.type() ||
            temporaries_[position].shape() != array.shape()))
      ++position;
    if (position == temporaries_.size()) temporaries_.emplace_back(nullptr, array.type(), array.shape());
    busy_until.resize(temporaries_.size());
    busy_until[position] = last_uses.at(array.node().get());
    return Place{Place::Kind::Temporary, position};
  };
  const auto place_of = [&](const Lazy& array) {
    if (const auto known = places.find(array.node().get()); known != places.end()) return known->second;
    if (array.node()->kind != Node::Kind::Borrowed) refuse_foreign_input();
    borrowed_.push_back(array.node());
    return Place{Place::Kind::Borrowed, borrowed_.size() - 1};
  };

  for (const Stage& stage : stages) {
    Action& action = actions_.emplace_back(Action{stage.kind});
    for (const Lazy& array : stage.reads) action.reads.push_back(place_of(array));
    if (&stage != last_kernel)
      for (const Lazy& array : stage.writes) {
        if (stage.kind != Stage::Kind::Finish) places[array.node().get()] = temporary_for(array, stage);
        action.writes.push_back(place_of(array));
      }
    if (stage.kind != Stage::Kind::Kernel) {
      action.step = stage.writes[0].node()->step;
      continue;
    }
    action.source = std::make_unique<const Source>(stage.reads, stage.writes, numbers);
    action.kernel = action.source->kernel();
    std::ranges::copy_if(action.source->captured_leaves, std::back_inserter(borrowed_),
                         [](const auto& leaf) { return leaf->kind == Node::Kind::Borrowed; });
  }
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

Argument Program::argument_at(Place place, Inputs inputs, Views temporaries) const {
  if (place.kind == Place::Kind::Input) return inputs[place.position].argument;
  return {"", place.kind == Place::Kind::Borrowed ? borrowed_[place.position]->view
                                                  : temporaries[place.position]};
}

void Program::add_arguments(auto& list, const Action& action, Inputs inputs, Views temporaries,
                            Views outputs) const {
  const Source& source = *action.source;
  list.reserve(action.reads.size() + source.captured.size() + source.result_names.size());
  for (std::size_t position = 0; const Place place : action.reads)
    list.emplace_back(argument_at(place, inputs, temporaries)).name = source.input_names[position++];
  list.insert(list.end(), source.captured.begin(), source.captured.end());
  for (std::size_t position = 0; const Place place : action.writes)
    list.emplace_back(source.result_names[position++], temporaries[place.position]);
  if (!action.writes.empty()) return;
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
  auto& [arrays, views] = workspaces_[&stream.device().backend()];
  while (arrays.size() < temporaries_.size()) {
    const View& form = temporaries_[arrays.size()];
    views.push_back(arrays.emplace_back(stream.device(), form.type(), form.shape()));
  }
  Arrays results;
  for (const Action& action : actions_) {
    if (action.kind == Stage::Kind::Start)
      action.step->start(std::get<View>(argument_at(action.reads[0], inputs, views).value),
                         views[action.writes[0].position], stream);
    else if (action.kind == Stage::Kind::Finish)
      action.step->finish(views[action.writes[0].position], stream);
    else
      results = call(action, inputs, views, outputs, stream);
  }
  return results;
}

std::vector<Function::Call> Program::calls(Inputs inputs) const {
  std::vector<Function::Call> all;
  for (const Action& action : actions_) {
    if (!action.source) continue;
    Function::Call& call =
        all.emplace_back(Function::Call{action.source->text, action.kernel, {}, action.source->result_names});
    add_arguments(call.arguments, action, inputs, temporaries_, {});
  }
  return all;
}

}  // namespace ricci::lazy
