#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "passes/library_call.hpp"
#include "passes/tile_contraction.hpp"
#include "passes/tile_permutations.hpp"

namespace ricci::passes {
namespace {

std::optional<Contraction> large_contraction(Tensor tensor) {
  if (tensor->kind != TensorNode::Kind::Map) return std::nullopt;
  return Contraction::large(tensor->body, tensor->graph->axes(tensor->domain));
}

// For each map that is the only reader of a large contraction, and reads it point for point: that
// contraction.
std::map<Tensor, Tensor> find_epilogues(const graph::Program& program) {
  std::map<Tensor, int> uses;
  std::map<Tensor, Tensor> epilogues;
  const std::vector<Tensor> tensors = topological_order(program.roots());
  for (const Tensor root : program.roots()) ++uses[root];
  for (const Tensor tensor : tensors) {
    if (tensor->base) ++uses[tensor->base];
    for (const Expr read : reads_of(tensor)) ++uses[read->tensor];
  }
  for (const Tensor tensor : tensors) {
    if (tensor->kind != TensorNode::Kind::Map || tensor->body->reduces) continue;
    for (const Expr read : reads_of(tensor))
      if (uses.at(read->tensor) == 1 && is_pointwise(read, tensor) && large_contraction(read->tensor))
        epilogues[tensor] = read->tensor;
  }
  return epilogues;
}

class Splitter {
 public:
  Splitter(const runtime::Specialisation& specialisation, const Target& target)
      : specialisation_(specialisation), target_(target) {}

  /// What takes the place of `reader`, which reads `sums` point for point.
  Tensor split(Tensor sums, Tensor reader) {
    const std::optional<Contraction> contraction = large_contraction(sums);
    if (!contraction) return reader;
    const Epilogue epilogue = [&](Expr value) {
      return graph::Rewriter([&](Expr expr) { return expr->tensor == sums ? value : expr; })(reader->body);
    };
    const auto grouping = group_for_library(*contraction, reader->body->tensor != sums, specialisation_);
    if (!grouping || grouping->time >= time_in_tiles(*contraction, target_) || target_.has_blas == nullptr ||
        !target_.has_blas())
      return in_tiles(*contraction, reader, epilogue, target_);
    const Expr product = call_library(*contraction, *grouping, reader, specialisation_, calls);
    const Expr body = epilogue(product);
    if (body == product && is_pointwise(product, reader)) return product->tensor;
    return tiled_if_permuting(reader->graph->map(reader->shape, body, reader->name));
  }

  LibraryCalls calls;

 private:
  const runtime::Specialisation& specialisation_;
  const Target& target_;
};

}  // namespace

LibraryCalls split_large_contractions(graph::Program& program, const runtime::Specialisation& specialisation,
                                      const Target& target) {
  const std::map<Tensor, Tensor> epilogues = find_epilogues(program);
  std::map<Tensor, Tensor> awaiting_reader;
  for (const auto& [reader, sums] : epilogues) awaiting_reader.emplace(sums, sums);
  Splitter splitter(specialisation, target);
  transform(program, [&](Tensor current, Tensor original) {
    if (awaiting_reader.contains(original)) return awaiting_reader[original] = current;
    if (epilogues.contains(original))
      return splitter.split(awaiting_reader.at(epilogues.at(original)), current);
    return large_contraction(current) ? splitter.split(current, copy_of(current)) : current;
  });
  return std::move(splitter.calls);
}

}  // namespace ricci::passes
