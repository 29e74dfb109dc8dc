#include "passes/partition.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_set>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"

namespace ricci::passes {
namespace {

// Bounds the code of one kernel, so that compile time grows only linearly with the program.
constexpr std::size_t most_tensors_in_group = 96;

struct Edge {
  int producer = 0;
  bool cut = false;
};

struct Vertex {
  Tensor tensor;
  std::vector<Edge> operands;
  bool once = false;
  int level = 0;
};

bool runs_alone(Tensor tensor, const LibraryCalls& calls) {
  return tensor->kind == TensorNode::Kind::Sort || tensor->collides || calls.contains(tensor);
}

std::vector<Vertex> vertices_of(const graph::Program& program, const LibraryCalls& calls) {
  const std::vector<Tensor> roots = program.roots(), order = topological_order(roots);
  std::unordered_set<Tensor> needed(roots.begin(), roots.end()), plans_updates;
  for (auto tensor = order.rbegin(); tensor != order.rend(); ++tensor) {
    if (!needed.contains(*tensor)) continue;
    for (const Tensor operand : operands_of(*tensor))
      if (!is_table(operand) && !((*tensor)->covers && operand == (*tensor)->base)) needed.insert(operand);
    if ((*tensor)->kind == TensorNode::Kind::Sort) plans_updates.insert({*tensor, (*tensor)->base});
    if ((*tensor)->body && (*tensor)->body->op == Op::Search) plans_updates.insert(*tensor);
  }

  std::vector<Vertex> vertices;
  std::unordered_map<Tensor, int> numbers;
  for (const Tensor tensor : order) {
    if (!needed.contains(tensor) || tensor->kind == TensorNode::Kind::Input) continue;
    Vertex vertex{tensor};
    if (numbers.contains(tensor->base)) vertex.operands.push_back({numbers.at(tensor->base), true});
    for (const Expr read : reads_of(tensor)) {
      if (!numbers.contains(read->tensor) || is_table(read->tensor)) continue;
      const bool fuses = read->tensor->kind == TensorNode::Kind::Map && !runs_alone(tensor, calls) &&
                         !runs_alone(read->tensor, calls) && !plans_updates.contains(read->tensor) &&
                         !plans_updates.contains(tensor) && stays_in_element(read, tensor, read->tensor);
      vertex.operands.push_back({numbers.at(read->tensor), !fuses});
    }
    // Other data that never changes, such as geometry, is cheaper to compute again than to store.
    vertex.once =
        plans_updates.contains(tensor) && tensor->variability < graph::Variability::Call &&
        std::ranges::all_of(vertex.operands, [&](Edge edge) { return vertices[edge.producer].once; });
    numbers.emplace(tensor, static_cast<int>(vertices.size()));
    vertices.push_back(std::move(vertex));
  }
  return vertices;
}

// Results run as early as they can, and what they need as late as it can, so that it stays in their element.
void assign_levels(std::vector<Vertex>& vertices) {
  for (Vertex& vertex : vertices)
    for (const Edge edge : vertex.operands)
      vertex.level = std::max(vertex.level, vertices[edge.producer].level + (edge.cut ? 1 : 0));
  std::vector<std::optional<int>> latest(vertices.size());
  for (std::size_t i = vertices.size(); i-- > 0;) {
    vertices[i].level = latest[i].value_or(vertices[i].level);
    for (const Edge edge : vertices[i].operands) {
      const int deadline = vertices[i].level - (edge.cut ? 1 : 0);
      latest[edge.producer] = std::min(latest[edge.producer].value_or(deadline), deadline);
    }
  }
}

}  // namespace

std::vector<Group> partition(const graph::Program& program, const LibraryCalls& calls) {
  std::vector<Vertex> vertices = vertices_of(program, calls);
  assign_levels(vertices);
  std::map<std::tuple<int, Exprs, bool, int>, std::vector<Tensor>> members;
  for (const Vertex& vertex : vertices) {
    const Tensor tensor = vertex.tensor;
    if (is_false(volume(*program.graph, tensor->domain)) && !tensor->base) continue;
    members[{vertex.level, batch_part(tensor, tensor->domain), vertex.once,
             runs_alone(tensor, calls) ? tensor->id : -1}]
        .push_back(tensor);
  }
  std::vector<Group> groups;
  for (const auto& [key, tensors] : members)
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (i % most_tensors_in_group == 0) groups.push_back({{}, std::get<bool>(key)});
      groups.back().tensors.push_back(tensors[i]);
      if (calls.contains(tensors[i])) groups.back().product = calls.at(tensors[i]);
    }
  return groups;
}

}  // namespace ricci::passes
