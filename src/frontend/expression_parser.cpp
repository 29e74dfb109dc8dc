#include "frontend/expression_parser.hpp"

#include <algorithm>
#include <charconv>

#include "frontend/limits.hpp"

namespace ricci::frontend {

using Kind = Expression::Kind;

ExpressionParser::ExpressionParser(const Source& source) : tokens_(tokenise(source)) {
  for (std::size_t at = 1; at < tokens_.size(); ++at)
    defines_prod_ |= tokens_[at - 1].text() == "fn" && tokens_[at].text() == "prod";
}

std::optional<Op> ExpressionParser::reduction_named(std::string_view name) const {
  if (name == "sum") return Op::Add;
  if (name == "prod" && !defines_prod_) return Op::Mul;
  if (name == "maximum") return Op::Max;
  if (name == "minimum") return Op::Min;
  return std::nullopt;
}

const Token& ExpressionParser::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

Span ExpressionParser::advance() { return tokens_.at(next_++).span; }

bool ExpressionParser::accept(std::string_view text) {
  if (!at(text)) return false;
  advance();
  return true;
}

void ExpressionParser::expect(std::string_view text) {
  if (!accept(text)) expected(fmt::format("'{}'", text));
}

Span ExpressionParser::expect_name(std::string_view what) {
  if (!at(Token::Kind::Name)) expected(what);
  return advance();
}

void ExpressionParser::expected(std::string_view what) const {
  const std::string found = at(Token::Kind::End)       ? "the end of the file"
                            : at(Token::Kind::Newline) ? "the end of the line"
                                                       : peek().span.quoted();
  fail_at(peek().span, "expected {}, found {}", what, found);
}

Span ExpressionParser::since(const Span& start) const {
  return {start.source, start.begin, tokens_[next_ - 1].span.end};
}

void ExpressionParser::list(std::string_view closing, const std::function<void()>& item) {
  while (!accept(closing)) {
    item();
    if (!at(closing) && !accept(",")) expected(fmt::format("',' or '{}'", closing));
  }
}

void ExpressionParser::enter() {
  if (++nesting_ > max_nesting) fail_at(peek().span, "this is nested more than {} deep", max_nesting);
}

Expression ExpressionParser::chain(Kind kind, std::initializer_list<std::string_view> operators,
                                   Rule operand) {
  const auto at_operator = [&] { return std::ranges::count(operators, peek().text()) > 0; };
  const Span start = peek().span;
  Expression first = (this->*operand)();
  if (!at_operator()) return first;

  Expression result{.kind = kind};
  result.operands.push_back(std::move(first));
  while (at_operator()) {
    result.operators.push_back(advance());
    result.operands.push_back((this->*operand)());
  }
  result.span = since(start);
  return result;
}

Expression ExpressionParser::prefixed(Kind kind, Rule operand) {
  enter();
  const Span start = advance();
  Expression result{.kind = kind};
  result.operands.push_back((this->*operand)());
  result.span = since(start);
  leave();
  return result;
}

Expression ExpressionParser::expression() {
  enter();
  Expression result = chain(Kind::Logic, {"or"}, &ExpressionParser::conjunction);
  leave();
  return result;
}

Expression ExpressionParser::conjunction() {
  return chain(Kind::Logic, {"and"}, &ExpressionParser::logical_not);
}

Expression ExpressionParser::logical_not() {
  return at("not") ? prefixed(Kind::Not, &ExpressionParser::logical_not) : comparison();
}

Expression ExpressionParser::comparison() {
  return chain(Kind::Comparison, {"<", "<=", ">", ">=", "==", "!="}, &ExpressionParser::additive);
}

Expression ExpressionParser::additive() {
  return chain(Kind::Arithmetic, {"+", "-"}, &ExpressionParser::multiplicative);
}

Expression ExpressionParser::multiplicative() {
  return chain(Kind::Arithmetic, {"*", "/", "%"}, &ExpressionParser::unary);
}

Expression ExpressionParser::unary() {
  while (accept("+")) continue;
  return at("-") ? prefixed(Kind::Negation, &ExpressionParser::unary) : postfix();
}

Expression ExpressionParser::postfix() {
  const Span start = peek().span;
  Expression result = primary();
  int levels = 0;
  for (; at("(") || at("["); ++levels) {
    if (levels > 0) enter();
    if (accept("[")) {
      std::vector<Expression> operands = subscripts();
      operands.insert(operands.begin(), std::move(result));
      result = {.kind = Kind::Subscript, .operands = std::move(operands)};
    } else {
      result = call(std::move(result));
    }
    result.span = since(start);
  }
  leave(std::max(levels - 1, 0));
  return result;
}

std::vector<Expression> ExpressionParser::subscripts() {
  std::vector<Expression> result;
  list("]", [&] {
    result.push_back(at(":") ? Expression{.kind = Kind::WholeAxis, .span = advance()} : expression());
    if (at(":") || (result.back().kind == Kind::WholeAxis && !at(",") && !at("]")))
      fail_at(peek().span,
              "':' stands only for a whole axis; for part of one, bound an index: x[1 <= i < n]");
  });
  return result;
}

Expression ExpressionParser::call(Expression function) {
  Expression result{.kind = Kind::Call};
  result.operands.push_back(std::move(function));
  expect("(");
  list(")", [&] {
    if (!accept("...")) return result.operands.push_back(expression());
    result.kind = Kind::Partial;
    if (!at(")")) expected("')' after '...'");
  });
  return result;
}

Expression ExpressionParser::primary() {
  if (at(Token::Kind::Number)) return number();
  if (at(Token::Kind::Name)) {
    const auto combine = reduction_named(peek().text());
    if (combine && peek(1).text() == "(") return reduction(*combine);
    const Span name = advance();
    return {.kind = Kind::Name, .span = name, .name = name};
  }
  if (at("(")) {
    const Span start = advance();
    Expression tuple{.kind = Kind::Tuple};
    do {
      tuple.operands.push_back(expression());
    } while (accept(","));
    expect(")");
    tuple.span = since(start);
    if (tuple.operands.size() > max_packed_indices)
      fail_at(tuple.span, "a packed axis has at most {} indices", max_packed_indices);
    return std::move(tuple.operands.size() == 1 ? tuple.operands.front() : tuple);
  }
  if (!at("[")) expected("a value");
  const Span start = advance();
  Expression stack{.kind = Kind::Stack};
  if (at("]")) expected("a value");
  list("]", [&] { stack.operands.push_back(expression()); });
  stack.span = since(start);
  return stack;
}

Expression ExpressionParser::reduction(Op combine) {
  const Span word = advance();
  Expression result{.kind = Kind::Reduction, .combine = combine};
  expect("(");
  list(")", [&] { result.operands.push_back(expression()); });
  result.span = since(word);
  if (result.operands.size() < 2)
    fail_at(result.span, "'{0}' takes its indices and then a value, as in {0}(i, x[i])", word.text());
  if (result.indices().size() > max_indices) fail_at(word, "a reduction has at most {} indices", max_indices);
  for (std::size_t i = 0; i + 1 < result.operands.size(); ++i)
    if (result.operands[i].kind != Kind::Name) result.operands[i] = as_bound(std::move(result.operands[i]));
  return result;
}

Expression ExpressionParser::as_bound(Expression comparison) {
  std::vector<Expression>& operands = comparison.operands;
  const auto ascends = [](const Span& symbol) { return symbol.text().starts_with('<'); };
  if (comparison.kind != Kind::Comparison || operands.size() > 3 || operands.end()[-2].kind != Kind::Name ||
      !std::ranges::all_of(comparison.operators, ascends))
    fail_at(comparison.span, "expected an index with its bounds, such as 'i < n' or '1 <= i < n'");
  comparison.kind = Kind::Bound;
  comparison.name = operands.end()[-2].name;
  operands.erase(operands.end() - 2);
  return comparison;
}

Expression ExpressionParser::number() {
  Expression result{.kind = Kind::Number, .span = advance()};
  std::string_view text = result.span.text();
  const bool is_imaginary = text.ends_with('j');
  if (is_imaginary) text.remove_suffix(1);
  const auto read = [&]<class T>(T value) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (end != text.data() + text.size()) fail_at(result.span, "{} is not a number", result.span.quoted());
    if (error != std::errc{})
      fail_at(result.span, "{} does not fit in {}", result.span.quoted(), name_of(result.number_type));
    return value;
  };
  if (!is_imaginary && text.find_first_of(".eE") == text.npos) {
    result.number = {read(i64{})};
  } else {
    result.number_type = is_imaginary ? Type::C128 : Type::F64;
    result.number = Scalar::of_real(read(double{}));
  }
  return result;
}

}  // namespace ricci::frontend
