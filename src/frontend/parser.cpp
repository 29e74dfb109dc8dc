// The grammar of files, definitions and statements.
#include "frontend/parser.hpp"

#include <array>
#include <unordered_set>

#include "frontend/expression_parser.hpp"

namespace ricci::frontend {
namespace {

using runtime::Role;

constexpr auto roles = std::to_array<std::pair<std::string_view, Role>>({{"in", Role::In},
                                                                         {"out", Role::Out},
                                                                         {"inout", Role::InOut},
                                                                         {"const", Role::Const},
                                                                         {"fixed", Role::Fixed}});

void refuse_repeated_names(const Definition& definition) {
  std::unordered_set<std::string_view> seen;
  const auto declare = [&](const Span& name) {
    if (!seen.insert(name.text()).second) fail_at(name, "{} is declared twice", name.quoted());
  };
  for (const Span& name : definition.generics) declare(name);
  for (const Definition::Parameter& parameter : definition.parameters) declare(parameter.name);
}

class Parser : ExpressionParser {
 public:
  explicit Parser(const Source& source) : ExpressionParser(source) {}

  File file() {
    File result;
    skip_separators();
    if (accept("version") && !accept("1"))
      expected("1, the only version of the language that this Ricci reads");
    for (skip_separators(); !at(Token::Kind::End); skip_separators()) {
      if (accept("import")) {
        result.imports.push_back(imported_file());
      } else if (accept("fn")) {
        result.functions.push_back(function());
      } else if (accept("kernel")) {
        result.kernels.push_back(kernel());
      } else {
        expected("'kernel', 'fn' or 'import'");
      }
    }
    return result;
  }

 private:
  bool at_separator() const { return at(Token::Kind::Newline) || at(";"); }

  void skip_separators() {
    while (at_separator()) advance();
  }

  Import imported_file() {
    if (!at(Token::Kind::String)) {
      const Span name = expect_name("the name of a library file, or a path in quotes");
      return {name, name.text()};
    }
    const Span path = advance();
    return {path, path.text().substr(1, path.text().size() - 2), true};
  }

  /// `name<generics>(parameters)`.
  Definition heading(Definition::Parameter (Parser::*parameter)()) {
    Definition result{.name = expect_name("a name")};
    if (accept("<")) list(">", [&] { result.generics.push_back(expect_name("the name of a size or type")); });
    expect("(");
    list(")", [&] { result.parameters.push_back((this->*parameter)()); });
    refuse_repeated_names(result);
    return result;
  }

  Definition kernel() {
    Definition result = heading(&Parser::kernel_parameter);
    result.body = block();
    return result;
  }

  Definition::Parameter kernel_parameter() {
    Definition::Parameter result{.role = role()};
    if (at("unique") && peek(1).kind == Token::Kind::Name) {
      if (result.role != Role::In && result.role != Role::Fixed)
        fail_at(peek().span, "only an 'in' or 'fixed' array can be 'unique'");
      result.unique = accept("unique");
    }
    result.name = expect_name("the parameter's name");
    result.annotation = full_annotation();
    return result;
  }

  Role role() {
    for (const auto& [word, meaning] : roles)
      if (accept(word)) return meaning;
    expected("'in', 'out', 'inout', 'const' or 'fixed'");
  }

  Definition function() {
    if (reduction_named(peek().text())) fail_at(peek().span, "{} cannot be redefined", peek().span.quoted());
    Definition result = heading(&Parser::function_parameter);
    if (accept("=")) {
      result.results = expressions();
      return result;
    }
    result.body = open_block();
    if (!accept("return")) fail_at(peek().span, "function {} must end with 'return'", result.name.quoted());
    result.results = expressions();
    skip_separators();
    if (!accept("}")) expected("'}' after the 'return'");
    return result;
  }

  Definition::Parameter function_parameter() {
    Definition::Parameter result{.name = expect_name("the parameter's name")};
    if (accept(":")) result.annotation = annotation();
    return result;
  }

  Annotation annotation() {
    Annotation result;
    if (!at("[")) result.type = expect_name("a type or a shape");
    if (!at("[")) return result;
    const Span start = advance();
    list("]", [&] {
      Expression& extent = result.shape.emplace_back(expression());
      if (extent.kind == Expression::Kind::Tuple)
        for (Expression& index : extent.operands) index = as_bound(std::move(index));
    });
    if (result.shape.size() > max_rank) fail_at(since(start), "an array has at most {} axes", max_rank);
    result.shape_text = since(start).text();
    return result;
  }

  /// A colon, and an annotation that has a type.
  Annotation full_annotation() {
    if (!accept(":")) expected("':' and a type, such as f64[n]");
    if (!at(Token::Kind::Name)) expected("a type, such as f64");
    return annotation();
  }

  std::vector<Expression> expressions() {
    std::vector<Expression> result;
    do {
      result.push_back(expression());
    } while (accept(","));
    return result;
  }

  /// A '{' and the statements up to its '}' or a `return`.
  std::vector<Statement> open_block() {
    if (at(Token::Kind::Newline)) advance();
    expect("{");
    enter();
    std::vector<Statement> body;
    for (skip_separators(); !at("}") && !at("return"); skip_separators()) {
      const Span start = peek().span;
      body.push_back(statement());
      body.back().span = since(start);
      if (!at_separator() && !at("}")) expected("the end of the statement");
    }
    leave();
    return body;
  }

  std::vector<Statement> block() {
    std::vector<Statement> body = open_block();
    if (!accept("}")) fail_at(peek().span, "'return' can only end a function");
    return body;
  }

  Statement statement() {
    if (accept("let")) return declaration();
    if (accept("for")) {
      Statement result{.kind = Statement::Kind::Block};
      result.values.push_back(as_bound(expression()));
      result.body = block();
      return result;
    }
    if (accept("if")) return branch();
    if (accept("while")) return loop();
    if (at("else")) fail_at(peek().span, "this 'else' follows no 'if' block");
    if (accept("fn"))
      return {.kind = Statement::Kind::Function, .function = std::make_unique<Definition>(function())};
    if (at("+") || at("-") || at("*") || at("/"))
      fail_at(peek().span, "to continue a statement, put the {} at the end of the line before",
              peek().span.quoted());
    return assignment();
  }

  Statement branch() {
    Statement result{.kind = Statement::Kind::Branch, .condition = expression()};
    result.body = block();
    if (at(Token::Kind::Newline) && peek(1).text() == "else") advance();
    if (!accept("else")) return result;
    if (!at("if")) {
      result.otherwise = block();
      return result;
    }
    const Span start = advance();
    enter();
    result.otherwise.push_back(branch());
    result.otherwise.back().span = since(start);
    leave();
    return result;
  }

  Statement loop() {
    Statement result{.kind = Statement::Kind::Loop, .condition = expression()};
    if (accept("limit")) result.values.push_back(expression());
    result.body = block();
    return result;
  }

  Statement declaration() {
    const Span name = expect_name("the temporary's name");
    Statement result{
        .kind = Statement::Kind::Let, .targets = {{name, name}}, .annotation = full_annotation()};
    if (accept("=")) result.values.push_back(expression());
    return result;
  }

  Statement assignment() {
    Statement result;
    const bool has_prefix = peek(1).kind == Token::Kind::Name && peek(2).text() == "[";
    if (at("atomic") && peek(1).kind == Token::Kind::Name &&
        (peek(2).text() == "+=" || peek(2).text() == "-="))
      fail_at(peek().span,
              "'atomic' is for writes through subscripts; to add many values into one, write sum(...)");
    result.is_unique = has_prefix && accept("unique");
    result.is_atomic = has_prefix && !result.is_unique && accept("atomic");
    do {
      result.targets.push_back(target());
    } while (accept(","));
    const Span symbol = peek().span;
    result.combine = assignment_operator();
    if (result.combine && result.targets.size() > 1) fail_at(symbol, "an accumulation has one left side");
    if (result.is_atomic && result.combine != Op::Add && result.combine != Op::Sub)
      fail_at(symbol, "only '+=' and '-=' can be 'atomic'");
    result.values = expressions();
    if (accept("if")) result.condition = expression();
    return result;
  }

  Target target() {
    Target result{.name = expect_name("a statement")};
    if (accept("[")) result.subscripts = subscripts();
    for (Expression& subscript : result.subscripts)
      for (Expression& part :
           subscript.kind == Expression::Kind::Tuple ? subscript.operands : std::span(&subscript, 1))
        if (part.kind == Expression::Kind::Comparison) part = as_bound(std::move(part));
    result.span = since(result.name);
    return result;
  }

  std::optional<Op> assignment_operator() {
    if (accept("=")) return std::nullopt;
    if (accept("+=")) return Op::Add;
    if (accept("-=")) return Op::Sub;
    if (accept("*=")) return Op::Mul;
    if (!at("min") && !at("max")) expected("'=', '+=', '-=', '*=', 'min=' or 'max='");
    const Op combine = advance().text() == "min" ? Op::Min : Op::Max;
    expect("=");
    return combine;
  }
};

}  // namespace

File parse_file(const Source& source) { return Parser(source).file(); }

}  // namespace ricci::frontend
