#include "loops/memory_map.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"

namespace ricci::loops {
namespace {

using Kind = runtime::Operand::Kind;
using Stride = runtime::ArgumentForm::Stride;

// The table with its axes in this order.
Tensor permuted(Tensor table, const std::vector<int>& order) {
  Exprs shape, subscripts(order.size());
  for (const int axis : order) {
    subscripts[axis] = table->graph->axis(static_cast<int>(shape.size()), table->shape[axis]);
    shape.push_back(table->shape[axis]);
  }
  return table->graph->map(shape, read(table, subscripts), table->name + "_transposed");
}

// The table with two axes for each of its own: first all those that number the blocks, then those within one.
Tensor in_blocks(Tensor table, const std::vector<i64>& block) {
  graph::Graph& graph = *table->graph;
  Exprs shape;
  for (int axis = 0; axis < table->rank(); ++axis) shape.push_back(ceil_div(table->shape[axis], block[axis]));
  for (const i64 extent : block) shape.push_back(graph.integer(extent));
  const Exprs axes = graph.axes(shape);
  Exprs subscripts;
  Expr inside = graph.boolean(true);
  for (int axis = 0; axis < table->rank(); ++axis) {
    subscripts.push_back(axes[axis] * block[axis] + axes[table->rank() + axis]);
    inside = both(inside, less(subscripts.back(), table->shape[axis]));
  }
  return graph.map(shape, select(inside, read(table, subscripts, inside), graph.number(0, table->type)),
                   table->name + "_blocked");
}

// The entry of a derived table, if the structure of the tables that it comes from gives it.
Expr known_entry(Expr entry) {
  const auto is_literal = [](Expr operand) { return operand->op == Op::Literal; };
  if (entry->tensor->kind != graph::TensorNode::Kind::Map ||
      !std::ranges::all_of(entry->operands, is_literal))
    return {};
  const Expr value = inline_read(entry);
  return value->op == Op::Literal ? value : Expr{};
}

}  // namespace

Tensor MemoryMap::array_for(Tensor tensor, Buffer buffer) {
  Tensor& array = arrays_[{tensor, buffer.operand}];
  if (!array)
    array = builder_.flat_array(builder_.buffer(std::move(buffer)), tensor->range ? tensor : Tensor{});
  return array;
}

Expr MemoryMap::number(graph::Graph& graph, runtime::Operand operand) {
  Expr& variable = numbers_[{operand.kind, operand.index, operand.detail}];
  if (!variable) builder_.bind(variable = graph.index_within({}), operand);
  return variable;
}

Expr MemoryMap::offset(int parameter, const Exprs& shape, std::span<const Expr> subscripts) {
  graph::Graph& graph = *shape[0]->graph;
  const runtime::ArgumentForm& form = environment_.specialisation.forms[parameter];
  Expr place = graph.integer(0), packed = graph.integer(1);
  for (int axis = static_cast<int>(shape.size()); axis-- > 0; packed = packed * shape[axis]) {
    const Expr subscript = subscripts[axis];
    if (form.stride(axis) == Stride::Packed) place = place + subscript * packed;
    if (form.stride(axis) == Stride::Any)
      place = place + subscript * number(graph, {Kind::Stride, parameter, axis});
    if (form.stride(axis) != Stride::Slices) continue;
    Expr start = graph.integer(0);
    for (int slice = 1; slice < shape[axis]->value.bits; ++slice)
      start = select(equal(subscript, graph.integer(slice)),
                     number(graph, {Kind::SliceOffset, parameter, slice}), start);
    place = place + start;
  }
  return place;
}

bool MemoryMap::is_by_value(passes::Storage storage) const {
  const auto& forms = environment_.specialisation.forms;
  return storage.kind == Kind::Parameter && storage.index < std::ssize(forms) &&
         forms[storage.index].by_value;
}

Address MemoryMap::global(passes::Storage storage, Tensor tensor, std::span<const Expr> subscripts) {
  const auto& parameters = environment_.signature.parameters;
  const bool is_argument = storage.kind == Kind::Parameter && storage.index < std::ssize(parameters);
  const auto part = static_cast<Part>(std::exchange(storage.detail, 0));
  const Tensor array = array_for(tensor, {.name = is_argument ? parameters[storage.index].name : tensor->name,
                                          .type = tensor->type,
                                          .operand = builder_.operand(storage),
                                          .holds_pairs = part != Part::Whole});
  const bool is_packed = !is_argument || environment_.specialisation.forms[storage.index].strides.empty();
  return {array, place_of_part(is_packed ? flatten(*tensor->graph, subscripts, tensor->shape)
                                         : offset(storage.index, tensor->shape, subscripts),
                               part)};
}

Address MemoryMap::local(Tensor tensor, const schedule::LocalArray& array, std::span<const Expr> subscripts,
                         Expr slot, Expr buffer) {
  Expr place = slot * array.element_stride;
  if (array.buffers > 1) place = place + buffer * array.count;
  for (std::size_t axis = 0; axis < subscripts.size(); ++axis)
    place = place + subscripts[axis] * array.strides[axis];
  return {array_for(tensor, {.name = tensor->name,
                             .type = tensor->type,
                             .space = Buffer::Space::Local,
                             .offset = array.offset,
                             .count = array.count * array.buffers}),
          place};
}

// On a GPU, an entry that all threads want at once is best an operand of the instruction, from the constant
// bank.
Tensor MemoryMap::table_array(Tensor table, bool is_uniform) {
  auto& tables = environment_.tables;
  const auto index = static_cast<int>(std::ranges::find(tables, table) - tables.begin());
  if (index == std::ssize(tables)) tables.push_back(table);
  const i64 count = volume(*table->graph, table->shape)->value.bits;
  if (is_uniform && !is_in_parameters_.contains(table)) {
    const i64 bytes = round_up(count * size_of(table->type), 8);
    const bool fits = environment_.target.scalar_table_bytes == 0 &&
                      parameter_bytes_ + bytes <= environment_.target.parameter_bytes * 3 / 4;
    is_in_parameters_[table] = fits;
    if (fits) parameter_bytes_ += bytes;
  }
  const bool by_value = is_uniform && is_in_parameters_.at(table);
  return array_for(table, {.name = table->name,
                           .type = table->type,
                           .space = by_value ? Buffer::Space::Constant : Buffer::Space::Global,
                           .operand = builder_.operand({by_value ? Kind::TableValues : Kind::Table, index}),
                           .count = count,
                           .restricted = !reloads_tables_});
}

Expr MemoryMap::table_entry(Expr entry, Expr lane) {
  if (const Expr known = known_entry(entry)) return known;
  Tensor table = entry->tensor;
  // Adjacent lanes should find their entries side by side.
  std::vector<int> order(table->rank());
  std::iota(order.begin(), order.end(), 0);
  const bool is_uniform = std::stable_partition(order.begin(), order.end(), [&](int axis) {
                            return !depends_on(entry->operands[axis], lane);
                          }) == order.end();
  if (!std::ranges::is_sorted(order)) table = permuted(table, order);
  Exprs subscripts;
  for (const int axis : order) subscripts.push_back(entry->operands[axis]);
  return read(table_array(table, is_uniform && environment_.target.is_gpu()),
              {flatten(*table->graph, subscripts, table->shape)}, entry->guard());
}

Expr MemoryMap::blocked_table_entry(Tensor table, const Exprs& subscripts, const std::vector<i64>& block) {
  graph::Graph& graph = *table->graph;
  const Tensor blocked = in_blocks(table, block);
  Exprs parts;
  for (std::size_t axis = 0; axis < block.size(); ++axis)
    parts.push_back(make(Op::Min, floor_div(subscripts[axis], block[axis]), blocked->shape[axis] - 1));
  for (std::size_t axis = 0; axis < block.size(); ++axis)
    parts.push_back(mod(subscripts[axis], graph.integer(block[axis])));
  return read(table_array(blocked, false), {flatten(graph, parts, blocked->shape)});
}

}  // namespace ricci::loops
