#include "schedule/staging.hpp"

#include <algorithm>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "support/lists.hpp"

namespace ricci::schedule {
namespace {

using passes::Kernel;
using passes::local_points;

/// Whether the points of an element are gathered through it.
bool holds_subscripts(Tensor input, const Kernel& kernel) {
  bool found = false;
  for (const Tensor reader : kernel.tensors)
    for (const Expr read : reads_of(reader))
      graph::walk(kernel.computes(read->tensor) ? Exprs{} : read->operands,
                  [&](Expr part) { found |= part->tensor == input && local_points(part->variables) > 1; });
  return found;
}

std::set<Tensor> inputs_worth_copying(const Kernel& kernel, bool with_indices) {
  std::map<Tensor, double> entries_read;
  for (const Tensor reader : kernel.tensors)
    for (const Expr read : copies_in(reader, kernel) ? Exprs{} : reads_of(reader))
      if (kernel.sources.contains(read->tensor) && passes::stays_in_element(read, reader, read->tensor))
        entries_read[read->tensor] += local_points(read->variables);
  std::set<Tensor> inputs;
  for (const auto& [input, entries] : entries_read) {
    // A map overwrites only its own element, but another block's scatter may be writing any entry that is not
    // read.
    const auto is_updated = [&, storage = kernel.sources.at(input)](const auto& written) {
      return written.first->base && std::ranges::count(written.second, storage) > 0;
    };
    if (std::ranges::any_of(kernel.destinations, is_updated) ||
        2 * entries < local_points(input->graph->axes(input->shape)))
      continue;
    if (!with_indices && holds_subscripts(input, kernel)) continue;
    const Tensor copy = passes::copy_of(input);
    if (!kernel.sources.contains(copy) && !kernel.destinations.contains(copy)) inputs.insert(input);
  }
  return inputs;
}

/// The kernel in which `copy_for` may give a read of global memory a copy to read in its place.
Kernel redirected(const Kernel& kernel, const std::function<Expr(Expr, Tensor)>& copy_for) {
  Kernel result = kernel;
  result.tensors.clear();
  result.destinations.clear();
  result.stored_last.clear();
  const auto add = [&](Tensor tensor) {
    if (!result.computes(tensor)) result.tensors.push_back(tensor);
    return tensor;
  };
  std::map<Tensor, Tensor> successors;
  for (const Tensor tensor : kernel.tensors) {
    graph::Rewriter redirect([&](Expr expr) {
      if (expr->op != Op::Read) return expr;
      if (successors.contains(expr->tensor))
        return read(successors.at(expr->tensor), {expr->subscripts().begin(), expr->subscripts().end()},
                    expr->guard());
      const Expr copied = copies_in(tensor, kernel) ? Expr{} : copy_for(expr, tensor);
      if (copied && copied->op == Op::Read) add(copied->tensor);
      return copied ? copied : expr;
    });
    const Tensor successor = rebuild(tensor, std::ref(redirect), tensor->base);
    // Interning may give two tensors one identity, and then one could not keep its own turn and storage.
    if (kernel.sources.contains(successor) || (result.computes(successor) && !copies_in(tensor, kernel)))
      return kernel;
    successors[tensor] = add(successor);
    if (kernel.destinations.contains(tensor)) result.destinations[successor] = kernel.destinations.at(tensor);
    if (kernel.stored_last.contains(tensor)) result.stored_last.insert(successor);
  }
  return result;
}

}  // namespace

bool copies_in(Tensor tensor, const Kernel& kernel) {
  return !tensor->base && tensor->body->op == Op::Read && kernel.sources.contains(tensor->body->tensor);
}

bool copies_out(Tensor tensor, const Kernel& kernel) {
  return tensor->body->op == Op::Read && kernel.computes(tensor->body->tensor) &&
         kernel.destinations.contains(tensor);
}

Kernel with_input_copies(const Kernel& kernel, bool with_indices) {
  if (kernel.batch().empty() || kernel.sort_count || kernel.tensors[0]->collides) return kernel;
  const std::set<Tensor> inputs = inputs_worth_copying(kernel, with_indices);
  return redirected(kernel, [&](Expr entry, Tensor reader) {
    if (!inputs.contains(entry->tensor) || !passes::stays_in_element(entry, reader, entry->tensor))
      return Expr{};
    return read(passes::copy_of(entry->tensor), {entry->subscripts().begin(), entry->subscripts().end()},
                entry->guard());
  });
}

Kernel with_gather_copies(const Kernel& kernel) {
  return redirected(kernel, [&](Expr entry, Tensor reader) {
    const Exprs axes = reader->graph->axes(reader->domain);
    const auto is_data = [](Expr subscript) { return subscript->reads; };
    if (!kernel.sources.contains(entry->tensor) || reader->base || entry->variables.size() != axes.size() ||
        !without(entry->variables, axes).empty() || std::ranges::none_of(entry->subscripts(), is_data))
      return Expr{};
    const Tensor copy = reader->graph->map(reader->domain, entry, entry->tensor->name);
    return kernel.sources.contains(copy) ? Expr{} : read(copy, axes);
  });
}

Kernel with_output_copies(const Kernel& kernel) {
  Kernel result = kernel;
  for (const auto& [tensor, storages] : kernel.destinations) {
    if (tensor->base || copies_out(tensor, kernel) || copies_in(tensor, kernel)) continue;
    const Tensor copy = passes::copy_of(tensor);
    if (kernel.computes(copy) || kernel.sources.contains(copy)) continue;
    result.tensors.insert(std::ranges::find(result.tensors, tensor) + 1, copy);
    result.destinations.erase(tensor);
    result.destinations[copy] = storages;
  }
  return result;
}

std::string_view why_not_ahead(Tensor tensor, const Kernel& kernel, const Target& target) {
  if (!target.copies_asynchronously) return "the target has no asynchronous copies";
  const auto is_own = [&](Tensor operand) { return kernel.computes(operand); };
  if (!copies_in(tensor, kernel) || !is_true(tensor->body->guard()) || tensor->body->reduces ||
      tensor->body->variables.empty() || std::ranges::any_of(operands_of(tensor), is_own) ||
      kernel.destinations.contains(tensor))
    return "it is not a plain copy from global to shared memory";
  if (size_of(tensor->type) < 4) return "its entries are smaller than four bytes";
  return {};
}

}  // namespace ricci::schedule
