#include "frontend/syntax.hpp"

#include <algorithm>

namespace ricci::frontend {
namespace {

using Kind = Expression::Kind;

void visit_all(std::span<const Expression> expressions, const NameVisitor& visit) {
  for (const Expression& expression : expressions) visit_names(expression, visit);
}

void visit_annotation(const Annotation& annotation, const NameVisitor& visit) {
  if (annotation.type) visit(*annotation.type, Use::Called);
  visit_all(annotation.shape, visit);
}

void visit_interface(const Definition& definition, const NameVisitor& visit) {
  for (const Definition::Parameter& parameter : definition.parameters)
    if (parameter.annotation) visit_annotation(*parameter.annotation, visit);
  visit_all(definition.results, visit);
}

}  // namespace

bool Expression::is_domain() const {
  return kind == Kind::Tuple &&
         std::ranges::all_of(operands, [](const Expression& part) { return part.kind == Kind::Bound; });
}

void visit_names(const Expression& expression, const NameVisitor& visit) {
  const Kind kind = expression.kind;
  if (kind == Kind::Name) {
    visit(expression.name, Use::Value);
  } else if (kind == Kind::Reduction || expression.is_domain()) {
    visit_all(expression.operands, [&](const Span& name, Use use) {
      const auto declares = [&](const Expression& index) { return index.name.text() == name.text(); };
      if (std::ranges::none_of(expression.indices(), declares)) visit(name, use);
    });
  } else if ((kind == Kind::Call || kind == Kind::Partial || kind == Kind::Subscript) &&
             expression.operands.front().kind == Kind::Name) {
    visit(expression.operands.front().name, kind == Kind::Subscript ? Use::Subscripted : Use::Called);
    visit_all(expression.arguments(), visit);
  } else {
    visit_all(expression.operands, visit);
  }
}

std::vector<const Expression*> Target::parts() const {
  std::vector<const Expression*> all;
  for (const Expression& subscript : subscripts)
    for (const Expression& part :
         subscript.kind == Kind::Tuple ? subscript.indices() : std::span(&subscript, 1))
      all.push_back(&part);
  return all;
}

void visit_statements(const std::vector<Statement>& body,
                      const std::function<void(const Statement&)>& visit) {
  for (const Statement& statement : body) {
    visit(statement);
    visit_statements(statement.function ? statement.function->body : statement.body, visit);
    visit_statements(statement.otherwise, visit);
  }
}

void visit_names(const Definition& definition, const NameVisitor& visit) {
  visit_interface(definition, visit);
  visit_statements(definition.body, [&](const Statement& statement) {
    for (const Target& target : statement.targets) visit_all(target.subscripts, visit);
    visit_annotation(statement.annotation, visit);
    visit_all(statement.values, visit);
    if (statement.condition) visit_names(*statement.condition, visit);
    if (statement.function) visit_interface(*statement.function, visit);
  });
}

}  // namespace ricci::frontend
