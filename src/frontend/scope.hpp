// What names stand for during elaboration.
#pragma once

#include <unordered_map>
#include <variant>

#include "frontend/coverage.hpp"
#include "frontend/unit.hpp"

namespace ricci::frontend {

class Scope;
struct Function;

/// What an expression gives, a parameter takes, or a function returns.
using Datum = std::variant<Value, const Function*>;

/// A function as a value: a definition, a cast, or else a built-in.
struct Function {
  std::string_view name;
  const Definition* definition = nullptr;
  const Unit* unit = nullptr;  ///< of the definition
  Scope* closure = nullptr;    ///< of a nested definition
  std::optional<Type> cast;
  std::vector<Datum> leading;  ///< the arguments that partial application has given
};

struct Variable {
  enum class Kind : std::uint8_t {
    Size,
    Input,      ///< an `in`, `const` or `fixed` parameter
    Output,     ///< an `out` or `inout` parameter
    Declared,   ///< by `let`, so its type and shape are settled
    Temporary,  ///< a plain assignment may give it any new value
  };
  Kind kind = Kind::Temporary;
  Value value;  ///< 0 where nothing is written
  Coverage written;
  std::size_t blocks = 0;    ///< how many `for` blocks enclose it; it has a value for each of their points
  std::size_t branches = 0;  ///< how many arms of `if` do; within any further one, a write is conditional
};

/// An index of a statement, a reduction or a block.
struct Index {
  Span name;
  const Expression* bound = nullptr;

  /// Without a bound: the first axis that it subscripts bare.
  struct Origin {
    Exprs shape;
    std::size_t axis = 0;
    Span array_text;
  };
  std::optional<Origin> origin;
  /// If it is one of a packed axis's indices, which share their variable.
  const Packing* packing = nullptr;

  Expr variable;  ///< from 0; null until the range is known
  Expr count;     ///< how many values the variable takes
  Expr value;     ///< what the name stands for
  Expr stand_in;  ///< what it stood for when it was used before its range was known
};

using Binding = std::variant<Variable, const Function*, Type, Index*>;

class Scope {
 public:
  /// The outermost scope of a kernel or of a call. `closure` may be null.
  Scope(const Unit& unit, Scope* closure) : unit_(&unit), closure_(closure) {}
  /// A scope for a block or some indices.
  explicit Scope(Scope* enclosing) : unit_(enclosing->unit_), enclosing_(enclosing) {}

  const Unit& unit() const { return *unit_; }
  const std::unordered_map<std::string_view, Binding>& bindings() const { return bindings_; }

  Binding& bind(std::string_view name, Binding binding);
  /// Looks only in this kernel or call, which is as far as an assignment reaches.
  Binding* find_local(std::string_view name);
  Binding* find(std::string_view name);

  template <class T>
  T* local(std::string_view name) {
    return std::get_if<T>(find_local(name));
  }

  /// The names bound here and further out, for suggestions.
  std::vector<std::string_view> visible_names() const;

 private:
  Scope* outer() const { return enclosing_ != nullptr ? enclosing_ : closure_; }

  const Unit* unit_;
  Scope* enclosing_ = nullptr;
  Scope* closure_ = nullptr;
  std::unordered_map<std::string_view, Binding> bindings_;
};

/// Whether a left side may make it an index.
bool is_free_name(const Span& name, Scope& scope);

/// Reports a name that stands for nothing. `visible` holds the local names.
[[noreturn]] void fail_unknown_name(const Span& name, const Unit& unit,
                                    std::vector<std::string_view> visible);

}  // namespace ricci::frontend
