// The syntax tree. Names are spans of the source, which must outlive it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "frontend/source.hpp"
#include "runtime/signature.hpp"

namespace ricci::frontend {

struct Expression {
  enum class Kind : std::uint8_t {
    Number,      ///< `number`, an i64 or f64, or the imaginary part of a c128
    Name,        ///< `name`
    Negation,    ///< -operand
    Not,         ///< not operand
    Arithmetic,  ///< operands joined by `operators` from the left: a flat list, so that length costs no stack
    Comparison,  ///< likewise; each neighbouring pair is compared
    Logic,       ///< likewise, all by `and` or all by `or`
    Call,        ///< operands {function, arguments...}
    Partial,     ///< a Call that ends in `...`
    Subscript,   ///< operands {array, subscripts...}
    WholeAxis,   ///< `:` as a subscript
    Stack,       ///< [operands...]
    Tuple,       ///< (operands...): a point of a packed axis, or its domain if all are Bounds
    Reduction,   ///< `combine` over operands {indices..., body}; each index is a Name or a Bound
    Bound,  ///< index `name`; operands {upper} or {lower, upper}, each with its `<` or `<=` in `operators`
  };
  Kind kind = Kind::Number;
  Type number_type = Type::I64;
  Op combine = Op::Add;
  Scalar number;
  Span span;
  Span name;
  std::vector<Expression> operands;
  std::vector<Span> operators;

  /// The arguments of a Call or Partial, or the subscripts of a Subscript.
  std::span<const Expression> arguments() const { return std::span(operands).subspan(1); }
  /// Those that a Reduction or a Tuple lists.
  std::span<const Expression> indices() const {
    return std::span(operands).first(operands.size() - (kind == Kind::Tuple ? 0 : 1));
  }
  bool is_domain() const;
};

/// `f64[n,n]`, `[n,n]` or `f64`.
struct Annotation {
  std::optional<Span> type;
  std::vector<Expression> shape;
  std::string_view shape_text;
};

/// The left side of an assignment.
struct Target {
  Span span;
  Span name;
  std::vector<Expression> subscripts;

  /// The subscripts, with the parts of each Tuple in its place.
  std::vector<const Expression*> parts() const;
};

struct Definition;

struct Statement {
  enum class Kind : std::uint8_t {
    Assignment,  ///< `targets` = `values`, or an accumulation by `combine`
    Let,         ///< declares the one target as `annotation`, and assigns it the one value if there is one
    Block,       ///< `body` for each value of the Bound that is the one value
    Function,    ///< defines `function`
    Branch,      ///< `body` if the `condition` holds, and else `otherwise`
    Loop,        ///< `body` while the `condition` holds; a value is the limit
  };
  Kind kind = Kind::Assignment;
  Span span;
  std::vector<Target> targets;
  std::vector<Expression> values;
  std::optional<Op> combine;            ///< Add, Sub, Mul, Min or Max
  std::optional<Expression> condition;  ///< where it takes place
  bool is_unique = false;               ///< it promises that no two of its points write one entry
  bool is_atomic = false;               ///< its points may add to an entry in any order
  Annotation annotation;
  std::vector<Statement> body;
  std::vector<Statement> otherwise;
  std::unique_ptr<Definition> function;
};

/// A kernel or a function.
struct Definition {
  struct Parameter {
    Span name;
    std::optional<Annotation> annotation;    ///< a kernel's parameters always have one, with a type
    runtime::Role role = runtime::Role::In;  ///< kernels only
    bool unique = false;
  };
  Span name;
  std::vector<Span> generics;  ///< the names in <>
  std::vector<Parameter> parameters;
  std::vector<Statement> body;
  std::vector<Expression> results;  ///< functions only
};

struct Import {
  Span span;
  std::string_view name;  ///< of a library file, or a path
  bool is_path = false;
};

struct File {
  std::vector<Import> imports;
  std::vector<Definition> functions;
  std::vector<Definition> kernels;
};

/// How an expression uses a name.
enum class Use : std::uint8_t { Value, Subscripted, Called };
using NameVisitor = std::function<void(const Span& name, Use use)>;

/// Visits, in order, each name that no reduction or domain within the expression declares.
void visit_names(const Expression& expression, const NameVisitor& visit);

/// Visits each statement, with those of nested blocks and functions.
void visit_statements(const std::vector<Statement>& body, const std::function<void(const Statement&)>& visit);

/// Visits the names in every expression and annotation of a definition and of the functions within it. The
/// type of an annotation counts as Called, like that of a cast.
void visit_names(const Definition& definition, const NameVisitor& visit);

}  // namespace ricci::frontend
