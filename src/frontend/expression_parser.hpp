#pragma once

#include <initializer_list>

#include "frontend/lexer.hpp"
#include "frontend/syntax.hpp"

namespace ricci::frontend {

/// A cursor over tokens, and the grammar of expressions. The grammar of files builds on it.
class ExpressionParser {
 protected:
  explicit ExpressionParser(const Source& source);

  /// The reduction that a name such as `sum` stands for.
  std::optional<Op> reduction_named(std::string_view name) const;

  const Token& peek(std::size_t ahead = 0) const;
  bool at(std::string_view text) const { return peek().text() == text; }
  bool at(Token::Kind kind) const { return peek().kind == kind; }
  Span advance();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  Span expect_name(std::string_view what);
  [[noreturn]] void expected(std::string_view what) const;
  /// From `start` to the last token taken.
  Span since(const Span& start) const;

  /// Calls `item` for each entry of a list that ends at `closing`. A last comma is allowed.
  void list(std::string_view closing, const std::function<void()>& item);

  /// Counts one level of nesting until the matching leave().
  void enter();
  void leave(int levels = 1) { nesting_ -= levels; }

  Expression expression();
  /// What follows a '[', up to and including the ']'.
  std::vector<Expression> subscripts();
  /// Reads `i < n` or `lo <= i < hi`, which was parsed as a comparison, as the declaration of an index.
  static Expression as_bound(Expression comparison);

 private:
  using Rule = Expression (ExpressionParser::*)();
  Expression chain(Expression::Kind kind, std::initializer_list<std::string_view> operators, Rule operand);
  Expression prefixed(Expression::Kind kind, Rule operand);

  // From the loosest binding to the tightest.
  Expression conjunction();
  Expression logical_not();
  Expression comparison();
  Expression additive();
  Expression multiplicative();
  Expression unary();
  Expression postfix();
  Expression primary();

  Expression call(Expression function);
  Expression reduction(Op combine);
  Expression number();

  std::vector<Token> tokens_;
  bool defines_prod_ = false;  ///< as a file of version 1 may
  std::size_t next_ = 0;
  int nesting_ = 0;
};

}  // namespace ricci::frontend
