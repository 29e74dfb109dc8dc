// The graph as text.
#include <fmt/ranges.h>

#include <cctype>

#include "graph/build.hpp"
#include "graph/program.hpp"
#include "graph/rewrite.hpp"

namespace ricci::graph {
namespace {

class Printer {
 public:
  /// Parts that occur twice get names, so that the text is no larger than the graph.
  explicit Printer(const Exprs& roots) {
    std::unordered_map<Expr, int> uses;
    walk(roots, [&](Expr expr) {
      for (const Expr operand : expr->operands) ++uses[operand];
    });
    walk(roots, [&](Expr expr) {
      std::string text = spell(expr);
      if (uses[expr] > 1 && expr->depth > 2) {
        const std::string name = fmt::format("%{}", shared_.size());
        shared_.push_back(fmt::format("\n    with {} = {}", name, text));
        text = name;
      }
      texts_.emplace(expr, std::move(text));
    });
  }

  const std::string& text(Expr expr) const { return texts_.at(expr); }
  std::string shared() const { return fmt::format("{}", fmt::join(shared_, "")); }

  std::string list(std::span<const Expr> exprs) const {
    std::string joined;
    for (const Expr expr : exprs) joined += (joined.empty() ? "" : ", ") + text(expr);
    return joined;
  }

 private:
  std::string spell(Expr expr) const {
    const Exprs& operands = expr->operands;
    switch (expr->op) {
      case Op::Literal: return ricci::to_string(expr->value, expr->type);
      case Op::Size: return fmt::format("size{}", expr->value.bits);
      case Op::Axis: return fmt::format("i{}", expr->value.bits);
      case Op::Index: return fmt::format("q{}", expr->value.bits);
      case Op::State: return fmt::format("s{}", expr->value.bits);
      case Op::Result: return fmt::format("result({}, {})", expr->value.bits, list(operands));
      case Op::Read:
        return fmt::format("{}[{}{}]", label(expr->tensor), list(expr->subscripts()),
                           is_true(expr->guard()) ? "" : " if " + text(expr->guard()));
      case Op::Reduce:
        return fmt::format("reduce({}, {} < {}, {})", name_of(expr->combine), text(operands[0]),
                           text(operands[1]), text(operands[2]));
      case Op::Search: return fmt::format("search({}, {})", label(expr->tensor), list(operands));
      case Op::Cast: return fmt::format("{}({})", name_of(expr->type), list(operands));
      default: break;
    }
    const std::string_view name = name_of(expr->op);
    if (std::isalpha(name[0]) != 0) return fmt::format("{}({})", name, list(operands));
    return fmt::format("({} {} {})", text(operands[0]), name, text(operands[1]));
  }

  std::unordered_map<Expr, std::string> texts_;
  std::vector<std::string> shared_;
};

std::string parameter_text(int number, Part part) {
  return fmt::format("{}parameter {}",
                     part == Part::Whole  ? ""
                     : part == Part::Real ? "real of "
                                          : "imag of ",
                     number);
}

std::string definition(Tensor tensor) {
  Exprs roots = expressions_of(tensor);
  for (const Exprs& extents : {tensor->shape, tensor->domain})
    roots.insert(roots.end(), extents.begin(), extents.end());
  const Printer printer(roots);
  const std::string head =
      fmt::format("{}: {}[{}] = ", label(tensor), name_of(tensor->type), printer.list(tensor->shape));
  switch (tensor->kind) {
    case TensorNode::Kind::Input: return head + parameter_text(tensor->parameter, tensor->part);
    case TensorNode::Kind::Map: return head + printer.text(tensor->body) + printer.shared();
    case TensorNode::Kind::Sort: return fmt::format("{}sort({})", head, label(tensor->base));
    default:
      return fmt::format(
          "{}{} over [{}] if {}: {}[{}] {}= {}{}", head, label(tensor->base), printer.list(tensor->domain),
          printer.text(tensor->guard), tensor->atomic ? "atomic " : "", printer.list(tensor->targets),
          tensor->combine ? name_of(*tensor->combine) : "", printer.text(tensor->body), printer.shared());
  }
}

}  // namespace

std::string label(Tensor tensor) {
  if (tensor->kind == TensorNode::Kind::Input)
    return tensor->name + (tensor->part == Part::Whole ? "" : tensor->part == Part::Real ? "_real" : "_imag");
  return fmt::format("{}_{}", tensor->name.empty() ? "t" : tensor->name, tensor->id);
}

std::string to_string(Expr expr) {
  const Printer printer({expr});
  return printer.text(expr) + printer.shared();
}

std::string to_string(const Program& program) {
  std::string text;
  for (const Tensor tensor : topological_order(program.roots())) text += definition(tensor) + "\n";
  for (const Program::Output& output : program.outputs)
    text += fmt::format("{} <- {}\n", parameter_text(output.parameter, output.part), label(output.value));
  return text;
}

}  // namespace ricci::graph
