#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "database/chains.hpp"
#include "database/coloured_graph.hpp"
#include "database/keys.hpp"
#include "graph/rewrite.hpp"

namespace ricci::database {
namespace {

using graph::Tensor;
using graph::TensorNode;
using Edges = ColouredGraph::Edges;

constexpr int most_edges = 50'000;

/// Colours of edges. Those from 0 up are positions in a list.
enum Link : int { Member = -1, Number = -2, Array = -3, Body = -4, Guard = -5, Twin = -6, Targets = 100 };

/// Draws a program as a coloured graph. Colours are spelled out, since the numbers of enumerators may change.
class Drawing {
 public:
  Drawing(const runtime::Specialisation& specialisation, LongNumbers long_numbers)
      : forms_(specialisation.forms),
        long_numbers_(long_numbers),
        parameters_(forms_.size() + specialisation.dumps.size(), -1) {}

  std::optional<ProgramKey> key(const graph::Program& program) {
    for (const Tensor tensor : topological_order(program.roots())) tensors_[tensor] = draw(tensor);
    for (const auto& [number, value, part] : program.outputs)
      add("output", {{Array, parameter(number, part)}, {Body, tensors_.at(value)}});
    if (is_full()) return std::nullopt;

    const ColouredGraph::Form form = graph_.canonical_form();
    ProgramKey key{fmt::format("{}{:016x}", key_version, form.hash), {}, ignores_numbers_};
    for (const int vertex : parameters_) key.ranks.push_back(vertex < 0 ? -1 : form.ranks[vertex]);
    return key;
  }

 private:
  bool is_full() const { return edges_ > most_edges; }

  int add(std::string_view colour, Edges edges = {}) {
    edges_ += std::ssize(edges);
    return graph_.vertex(colour, std::move(edges));
  }

  Edges in_order(std::span<const Expr> list, Edges edges = {}, int first = 0) {
    for (const Expr expr : list) edges.push_back({first++, vertex_of(expr)});
    return edges;
  }

  int parameter(int number) {
    if (parameters_[number] >= 0) return parameters_[number];
    const runtime::ArgumentForm form = number < std::ssize(forms_) ? forms_[number] : runtime::ArgumentForm{};
    // Strides of 0 show in the subscripts, and separate arrays are read as a packed one is.
    std::string colour = "parameter";
    for (std::size_t axis = 0; axis < form.strides.size(); ++axis)
      if (form.strides[axis] == runtime::ArgumentForm::Stride::Any)
        colour += fmt::format(" strided {}", axis);
    Edges edges;
    if (form.same_as >= 0) edges.push_back({Twin, parameter(form.same_as)});
    return parameters_[number] = graph_.fresh_vertex(colour, edges);
  }

  int parameter(int number, Part part) {
    if (part == Part::Whole) return parameter(number);
    return add(part == Part::Real ? "real" : "imaginary", {{Array, parameter(number)}});
  }

  int draw(Tensor tensor) {
    if (is_full()) return 0;
    Edges edges = in_order(tensor->domain);
    if (tensor->base) edges.push_back({Array, tensors_.at(tensor->base)});
    if (tensor->body) edges.push_back({Body, vertex_of(tensor->body)});
    switch (tensor->kind) {
      case TensorNode::Kind::Input: {
        edges.push_back({Array, parameter(tensor->parameter, tensor->part)});
        const std::string_view role = tensor->variability == graph::Variability::Const   ? "const"
                                      : tensor->variability == graph::Variability::Fixed ? "fixed"
                                                                                         : "in";
        return add(fmt::format("{} {} {}", role, name_of(tensor->type), tensor->unique), edges);
      }
      case TensorNode::Kind::Scatter:
        edges.push_back({Guard, vertex_of(tensor->guard)});
        return add(fmt::format("{}scatter {}", tensor->atomic ? "atomic " : "",
                               tensor->combine ? name_of(*tensor->combine) : "="),
                   in_order(tensor->targets, edges, Targets));
      default: return add(tensor->body ? "map" : "sort", edges);
    }
  }

  int vertex_of(Expr expr) {
    if (is_full()) return 0;
    if (const auto found = expressions_.find(expr); found != expressions_.end()) return found->second;
    const int vertex = draw(expr);
    return expressions_[expr] = vertex;
  }

  int draw(Expr expr) {
    switch (expr->op) {
      case Op::Literal: return literal(expr->value, expr->type);
      case Op::Size: return graph_.fresh_vertex("size");
      case Op::Index: return graph_.fresh_vertex("index");
      case Op::State: return graph_.fresh_vertex(fmt::format("state {}", name_of(expr->type)));
      case Op::Result: return add(fmt::format("result {}", expr->value.bits), in_order(expr->operands));
      case Op::Axis: return add(fmt::format("axis {}", expr->value.bits));
      case Op::Read: return add("read", in_order(expr->operands, {{Array, tensors_.at(expr->tensor)}}));
      case Op::Require: return add("require", in_order(expr->operands));
      case Op::Cast: return add(name_of(expr->type), in_order(expr->operands));
      case Op::Reduce: return nest(expr);
      case Op::Add:
      case Op::Sub: return sum(expr);
      case Op::Neg:
      case Op::Mul: return product({expr});
      case Op::Min:
      case Op::Max:
      case Op::And:
      case Op::Or: return set(expr);
      case Op::Equal:
        return add("equal", {{Member, vertex_of(expr->operands[0])}, {Member, vertex_of(expr->operands[1])}});
      default: return add(name_of(expr->op), in_order(expr->operands));
    }
  }

  int literal(Scalar value, Type type) {
    constexpr i64 longest_covered = 256;
    const bool is_long = type == Type::I64 && (value.bits > longest_covered || value.bits < -longest_covered);
    if (!is_long || long_numbers_ == LongNumbers::Covered)
      return add(fmt::format("{} {}", name_of(type), value.bits));
    ignores_numbers_ = true;
    return add("long");
  }

  int nest(Expr reduction) {
    const Nest nest = Nest::of(reduction);
    Edges edges{{Body, vertex_of(nest.body)}};
    for (const Expr level : nest.reductions)
      edges.push_back({Member, add("range", in_order(std::span(level->operands).first(2)))});
    return add(fmt::format("reduce {}", name_of(reduction->combine)), edges);
  }

  /// The graph folds literals only where they happen to meet, so here all those of a chain do.
  static Scalar folded(Op op, Type type, std::vector<Scalar> numbers) {
    std::ranges::sort(numbers, {}, &Scalar::bits);
    Scalar total = identity_of(op, type);
    for (const Scalar number : numbers) total = apply(op, type, total, number);
    return total;
  }

  int sum(Expr expr) {
    Edges edges;
    std::vector<Scalar> numbers;
    for (const Term& term : terms_of(expr, Op::Add)) {
      const Scalar value = term.value->value;
      if (term.value->op == Op::Literal)
        numbers.push_back(term.is_negated ? apply(Op::Neg, expr->type, value) : value);
      else
        edges.push_back({Member, product(term)});
    }
    edges.push_back({Number, literal(folded(Op::Add, expr->type, numbers), expr->type)});
    return add("sum", edges);
  }

  /// A sign is one more factor.
  int product(Term whole) {
    const Type type = whole.value->type;
    const Scalar minus_one = convert({-1}, Type::I64, type);
    Edges edges;
    std::vector<Scalar> numbers(whole.is_negated ? 1 : 0, minus_one);
    for (const Term& factor : terms_of(whole.value, Op::Mul)) {
      if (factor.is_negated) numbers.push_back(minus_one);
      if (factor.value->op == Op::Literal)
        numbers.push_back(factor.value->value);
      else
        edges.push_back({Member, vertex_of(factor.value)});
    }
    const Scalar coefficient = folded(Op::Mul, type, numbers);
    if (edges.size() == 1 && coefficient == identity_of(Op::Mul, type)) return edges[0].to;
    edges.push_back({Number, literal(coefficient, type)});
    return add("product", edges);
  }

  /// Of an operation for which an operand's repeats make no difference.
  int set(Expr expr) {
    std::set<int> members;
    for (const Term& term : terms_of(expr, expr->op)) members.insert(vertex_of(term.value));
    Edges edges;
    for (const int member : members) edges.push_back({Member, member});
    return add(name_of(expr->op), edges);
  }

  const std::vector<runtime::ArgumentForm>& forms_;
  LongNumbers long_numbers_;
  bool ignores_numbers_ = false;
  ColouredGraph graph_;
  std::ptrdiff_t edges_ = 0;
  std::vector<int> parameters_;
  std::unordered_map<Tensor, int> tensors_;
  std::unordered_map<Expr, int> expressions_;
};

}  // namespace

std::optional<ProgramKey> key_of(const graph::Program& program, const runtime::Specialisation& specialisation,
                                 LongNumbers long_numbers) {
  return Drawing(specialisation, long_numbers).key(program);
}

}  // namespace ricci::database
