#include "passes/memory.hpp"

#include <algorithm>
#include <limits>

#include "graph/build.hpp"
#include "graph/polyhedral.hpp"
#include "graph/rewrite.hpp"
#include "support/lists.hpp"

namespace ricci::passes {
namespace {

constexpr int forever = std::numeric_limits<int>::max();

// Whether no point of a scatter reads, through `read`, an entry that another point writes.
bool reads_no_other_update(Expr read, Tensor scatter) {
  if (read->op != Op::Read || scatter->collides || scatter->atomic) return false;
  const Exprs axes = scatter->graph->axes(scatter->domain);
  Exprs variables = axes;
  for (const Expr variable : read->variables)
    if (variable->op == Op::Index) variables.push_back(variable);
  const auto subscripts = read->subscripts();
  return !graph::may_collide({variables, scatter->guard, scatter->targets},
                             {variables, read->guard(), {subscripts.begin(), subscripts.end()}}, axes);
}

// Each key finds its rank in the neighbouring run, and with it its place in the merged one.
Tensor merge_pass(Tensor keys) {
  graph::Graph& graph = *keys->graph;
  const Expr count = keys->shape[0], run = graph.size(run_length_size), place = graph.axis(0, count);
  const Expr start = floor_div(place, run * 2) * run * 2;
  const Expr middle = make(Op::Min, start + run, count), end = make(Op::Min, start + run * 2, count);
  const Expr key = read(keys, {place}), is_left = less(place, middle);
  const Expr rank = search(keys, select(is_left, middle, start), select(is_left, end, middle), key);
  return graph.scatter(
      {.domain = {count}, .body = key, .base = keys, .targets = {place - middle + rank}, .name = "merge"});
}

Storage storage_of(int parameter, Part part) {
  return {Storage::Kind::Parameter, parameter, static_cast<int>(part)};
}

Kernel alone(Tensor tensor, Storage destination) {
  Kernel kernel;
  kernel.tensors = {tensor};
  kernel.destinations[tensor] = {destination};
  return kernel;
}

class Planner {
 public:
  Planner(const graph::Program& program, const std::vector<Group>& groups,
          const runtime::Specialisation& specialisation)
      : specialisation_(specialisation) {
    for (std::size_t number = 0; number < groups.size(); ++number)
      for (const Tensor tensor : groups[number].tensors)
        for (const Tensor operand : operands_of(tensor)) {
          // A tensor that a later group computes again need not be kept for it.
          if (!last_use_.contains(operand) || !has(groups[number].tensors, operand))
            last_use_[operand] = static_cast<int>(number);
          if (operand->kind != TensorNode::Kind::Input || is_table(operand) || places_.contains(operand))
            continue;
          const int twin = specialisation.forms[operand->parameter].same_as;
          settle(operand, storage_of(twin >= 0 ? twin : operand->parameter, operand->part));
        }
    for (const Tensor root : program.roots()) last_use_[root] = forever;
    for (const auto& [parameter, value, part] : program.outputs) {
      const Storage own = storage_of(parameter, part);
      // Updates in place need their base to be there already.
      for (Tensor tensor = value; tensor; tensor = tensor->covers ? Tensor{} : tensor->base) {
        if (tensor != value && (last_use_[tensor] == forever || wishes_.contains(tensor))) break;
        wishes_[tensor].push_back(own);
      }
    }
    for (const Group& group : groups) {
      add(group);
      ++now_;
    }
    now_ = static_cast<int>(groups.size()) - 1;
    for (const auto& [parameter, value, part] : program.outputs) {
      const Storage own = storage_of(parameter, part);
      if (places_.contains(value) && std::ranges::count(places_.at(value), own) == 0) copy(value, own);
    }
  }

  MemoryPlan plan;

 private:
  enum class Overwrite { No, Directly, Last };

  void settle(Tensor tensor, Storage storage) {
    places_[tensor].push_back(storage);
    residents_[{storage.kind, storage.index, storage.detail}].push_back(tensor);
  }

  std::vector<Tensor> living_in(Storage storage) {
    std::vector<Tensor>& residents = residents_[{storage.kind, storage.index, storage.detail}];
    std::erase_if(residents, [&](Tensor tensor) { return last_use_[tensor] < now_; });
    return residents;
  }

  Storage temporary(Tensor tensor, bool once) {
    const Expr bytes = volume(*tensor->graph, tensor->shape) * size_of(tensor->type);
    Storage storage{Storage::Kind::Temporary, 0};
    for (const Expr size : plan.temporary_bytes) {
      if (!once && size == bytes && !permanent_.contains(storage.index) && living_in(storage).empty())
        return storage;
      ++storage.index;
    }
    plan.temporary_bytes.push_back(bytes);
    if (once) permanent_.insert(storage.index);
    return storage;
  }

  void emit(Kernel kernel) {
    for (const Tensor tensor : kernel.tensors)
      for (const Expr read : reads_of(tensor))
        if (places_.contains(read->tensor) && !kernel.computes(read->tensor))
          kernel.sources.emplace(read->tensor, places_.at(read->tensor)[0]);
    plan.kernels.push_back(std::move(kernel));
    plan.origins.push_back(now_);
  }

  void copy(Tensor tensor, Storage destination) {
    const Tensor copy = copy_of(tensor);
    if (!is_false(volume(*tensor->graph, tensor->shape))) emit(alone(copy, destination));
  }

  // How `writer` may take over a storage whose present contents the group may still read.
  Overwrite can_overwrite(Storage storage, Tensor writer, const Group& group) {
    Overwrite answer = Overwrite::Directly;
    for (const Tensor old : living_in(storage)) {
      if (last_use_[old] > now_ || std::ranges::count(group.tensors, old) > 0) return Overwrite::No;
      for (const Tensor reader : group.tensors) {
        if (reader->base == old && reader != writer) return Overwrite::No;
        for (const Expr read : reads_of(reader)) {
          if (read->tensor != old) continue;
          if (writer->covers) {
            if (reader != writer || old->shape != writer->shape ||
                !std::ranges::equal(read->subscripts(), writer->targets))
              return Overwrite::No;
          } else if (writer->base) {
            if (reader != writer || old != writer->base || !reads_no_other_update(read, writer))
              return Overwrite::No;
          } else if (reader != writer || !is_pointwise(read, writer)) {
            if (!group.may_store_last || old->shape != writer->shape ||
                !stays_in_element(read, reader, writer))
              return Overwrite::No;
            answer = Overwrite::Last;
          }
        }
      }
    }
    return answer;
  }

  void place_map(Tensor map, const Group& group, Kernel& kernel) {
    bool is_everywhere = !wishes_[map].empty();
    for (const Storage wish : wishes_[map]) {
      const Overwrite overwrite = can_overwrite(wish, map, group);
      is_everywhere &= overwrite != Overwrite::No;
      if (overwrite == Overwrite::No) continue;
      const Tensor writer = overwrite == Overwrite::Last ? copy_for_last(map, kernel) : map;
      kernel.destinations[writer].push_back(wish);
      settle(map, wish);
    }
    if (is_everywhere || places_.contains(map) || last_use_[map] <= now_) return;
    settle(map, temporary(map, group.once));
    kernel.destinations[map].push_back(places_.at(map)[0]);
  }

  static Tensor copy_for_last(Tensor map, Kernel& kernel) {
    Tensor copy = copy_of(map);
    while (kernel.computes(copy) && !kernel.stored_last.contains(copy)) copy = copy_of(copy);
    if (kernel.stored_last.insert(copy).second) kernel.tensors.push_back(copy);
    return copy;
  }

  // For a tensor that is written whole, and to one place only.
  Storage place_once(Tensor tensor, const Group& group) {
    for (const Storage wish : wishes_[tensor])
      if ((!group.product || is_packed(wish.index, Part(wish.detail), specialisation_)) &&
          can_overwrite(wish, tensor, group) == Overwrite::Directly)
        return wish;
    return temporary(tensor, false);
  }

  Storage place_scatter(Tensor scatter, const Group& group) {
    if (scatter->covers) return place_once(scatter, group);
    const std::vector<Storage>& wishes = wishes_[scatter];
    if (places_.contains(scatter->base))
      for (const Storage held : places_.at(scatter->base)) {
        const bool is_ours = held.kind == Storage::Kind::Temporary || std::ranges::count(wishes, held) > 0;
        if (is_ours && can_overwrite(held, scatter, group) == Overwrite::Directly) return held;
      }
    const bool is_free = !wishes.empty() && living_in(wishes[0]).empty();
    const Storage storage = is_free ? wishes[0] : temporary(scatter, false);
    copy(scatter->base, storage);
    return storage;
  }

  void add_sort(Tensor sort, bool once) {
    const Tensor pass = merge_pass(sort->base);
    Kernel kernel = alone(pass, temporary(sort, once));
    kernel.once = once;
    kernel.sort_count = sort->shape[0];
    emit(std::move(kernel));
    settle(sort, places_.at(sort->base)[0]);
  }

  void add_library_call(const Group& group) {
    const MatrixProduct& product = *group.product;
    settle(product.c.array, place_once(product.c.array, group));
    LibraryCall& call = plan.library_calls.emplace_back(LibraryCall{product, {}, plan.kernels.size()});
    for (const Tensor array : {product.a.array, product.b.array, product.c.array})
      if (!is_table(array)) call.places.emplace(array, places_.at(array)[0]);
  }

  void add(const Group& group) {
    if (group.product) return add_library_call(group);
    if (group.tensors[0]->kind == TensorNode::Kind::Sort) return add_sort(group.tensors[0], group.once);
    Kernel kernel{group};
    for (const Tensor tensor : group.tensors) {
      if (tensor->kind == TensorNode::Kind::Map) {
        place_map(tensor, group, kernel);
      } else {
        kernel.destinations[tensor] = {place_scatter(tensor, group)};
        settle(tensor, kernel.destinations[tensor][0]);
      }
    }
    emit(std::move(kernel));
  }

  const runtime::Specialisation& specialisation_;
  int now_ = 0;  ///< the number of the group being placed
  std::map<Tensor, int> last_use_;
  std::map<Tensor, std::vector<Storage>> places_;
  std::map<Tensor, std::vector<Storage>> wishes_;
  std::map<std::tuple<Storage::Kind, int, int>, std::vector<Tensor>> residents_;
  std::set<int> permanent_;  ///< temporaries that keep their contents between calls
};

}  // namespace

bool Kernel::computes(Tensor tensor) const { return std::ranges::count(tensors, tensor) > 0; }

bool Kernel::overwrites(Storage storage) const {
  return std::ranges::any_of(
      destinations, [&](const auto& written) { return std::ranges::count(written.second, storage) > 0; });
}

runtime::LibraryCall LibraryCall::for_plan(std::vector<Tensor>& tables) const {
  const auto operand_for = [&](Tensor array) {
    if (!is_table(array)) return places.at(array);
    if (std::ranges::count(tables, array) == 0) tables.push_back(array);
    return Storage{Storage::Kind::Table, static_cast<int>(std::ranges::find(tables, array) - tables.begin())};
  };
  return {product.converted(graph::formula_of, operand_for), kernels_before};
}

void separate_outputs(graph::Program& program) {
  std::erase_if(program.outputs, [](const graph::Program::Output& output) {
    return output.value->kind == TensorNode::Kind::Input && output.value->parameter == output.parameter &&
           output.value->part == output.part;
  });
  for (auto& [parameter, value, part] : program.outputs)
    if (value->kind == TensorNode::Kind::Input ||
        (value->kind == TensorNode::Kind::Map && is_reduction(value)))
      value = copy_of(value);
}

MemoryPlan plan_memory(const graph::Program& program, const std::vector<Group>& groups,
                       const runtime::Specialisation& specialisation) {
  return std::move(Planner(program, groups, specialisation).plan);
}

}  // namespace ricci::passes
