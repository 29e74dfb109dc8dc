// Runs a kernel's syntax symbolically, with its functions inlined, and so builds its graph.
//
// A value is a formula, and subscripting one is substitution. Only a named result outside any index becomes a
// tensor. Nothing is reordered or optimised here. The members are defined in the files that their headings
// name.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "frontend/origin.hpp"
#include "frontend/packing.hpp"
#include "frontend/safety.hpp"
#include "frontend/scope.hpp"
#include "graph/loop.hpp"
#include "graph/program.hpp"

namespace ricci::frontend {

class Elaborator {
 public:
  /// Unless `origins` is null, the result is that of a TracedProgram.
  Elaborator(const runtime::Signature& signature, const runtime::Specialisation& specialisation,
             std::map<Tensor, Origin>* origins = nullptr);
  graph::Program run(const Definition& kernel, const Unit& unit) &&;

 private:
  /// The circumstances in which an expression is evaluated.
  struct Context {
    Scope* scope = nullptr;
    Expr condition;         ///< where its value matters, given the enclosing `where`s and triangular bounds
    bool at_point = false;  ///< under an index or a `where`, so that no tensor can be made
    bool indexing = false;  ///< within a subscript, a bound or a shape

    Context guarded_by(Expr test) const;
  };

  /// A `for` block that is being elaborated.
  struct Block {
    Span name;
    Expr variable;
    Expr condition;  ///< which points of the variable's box belong to the block
    Expr first;      ///< what the name stands for where the variable is 0
  };

  /// An arm of an `if` that is being elaborated.
  struct Arm {
    Expr test;
    std::size_t blocks = 0;  ///< that enclose it. Its test may differ between their points
    std::vector<std::pair<Variable*, Region>> writes;  ///< to arrays from outside
    Scope* scope = nullptr;
  };

  /// Subscripts, one for each axis, and null where it is taken whole.
  struct Selection {
    Exprs subscripts;
    Guard guard;
    Packings packings;                    ///< of a new temporary
    std::map<std::size_t, Exprs> points;  ///< of the tuples, by axis
  };

  /// The part of a statement that its indices span.
  struct Points {
    Exprs variables;
    Expr condition;
    bool is_unique = false;
    bool is_atomic = false;
    bool is_conditional = false;
  };

  /// A write that is ready to be made: one scalar for each point of a region.
  struct Update {
    const Target& target;
    std::optional<Op> combine;
    Region region;
    Expr checks;
    Value entry;
    bool is_unique = false;
    bool is_atomic = false;
  };

  /// The variables that the statements of a loop or a branch assign to, each where it is first named.
  using Targets = std::vector<std::pair<Span, Variable*>>;

  // elaborator.cpp
  void bind_parameter(int number, const Definition::Parameter& syntax, const Context& context);
  Value input(int number, Type type, const Exprs& shape, Part part);
  void add_output(int number, const Span& name, Scope& scope);
  void remember_temporaries(const Scope& scope);
  void add_dumps();
  void record_origin(Tensor tensor, const Span& name, const Exprs& variables = {});
  Value record_origins(Value made, const Span& site);
  Exprs block_variables(std::size_t first, std::size_t end) const;

  // expressions.cpp
  Datum evaluate(const Expression& expression, const Context& context);
  Value value_of(const Expression& expression, const Context& context);
  Value compute(const Expression& expression, const Context& context);
  Datum look_up(const Span& name, const Context& context);
  Expr integer_of(const Expression& expression, const Context& context, std::string_view role);
  /// A value without a body.
  Value shape_of(const Annotation& annotation, const Context& context);
  Type type_of(const Span& name, const Context& context);
  Value chain(const Expression& expression, const Context& context);
  Value logic(const Expression& expression, const Context& context);
  Value guarded(const Expression& expression, const Value& condition, const Context& context);
  Value array_literal(const Expression& expression, const Context& context);
  void match_shape(Exprs& shape, const Value& operand, const Span& where) const;

  // indices.cpp
  Value subscripted(const Expression& expression, const Context& context);
  Selection select_entries(const Span& array_text, const Value& array, std::span<const Expression> subscripts,
                           const Context& context);
  void infer_range(const Expression& subscript, const Index::Origin& origin, Scope& scope);
  void require_written(Variable& variable, const Span& use, const Exprs& subscripts, const Context& context);
  Expr value_of(Index& index, const Span& use);
  Expr subscript_of(const Expression& syntax, const Context& context);
  std::pair<Expr, Expr> limits_of(const Expression& bound, const Context& context);
  Expr open(Index& index, bool needs_box, const Context& context);
  Expr with_indices(std::vector<Index>& indices, bool needs_box, const Context& context,
                    const std::function<void(const Context&)>& body);
  Value reduction(const Expression& expression, const Context& context);

  // packed_axes.cpp
  const Packing* packing_of(const Expression& domain, const Context& context);
  const Packing& packing_for(const Expression& tuple, const Value& array, std::size_t axis,
                             const Span& array_text) const;
  std::pair<Expr, Expr> place_of(const Expression& tuple, const Exprs& point, const Packing& packing,
                                 const Context& context);
  void add_packed_indices(const Target& target, const Value* array, const Context& context,
                          std::vector<Index>& indices);

  // calls.cpp
  const Function* function_named(const Span& name, Scope& scope);
  std::vector<Datum> call(const Expression& expression, const Context& context);
  std::vector<Datum> apply(const Function& function, std::vector<Datum> arguments, const Span& site,
                           const Context& context);
  Value call_primitive(const Function& function, const std::vector<Datum>& arguments, const Span& site,
                       const Context& context);
  std::vector<Datum> inline_call(const Function& function, std::vector<Datum> arguments, const Span& site,
                                 const Context& context);
  void bind_generics(const Definition& definition, const std::vector<Datum>& arguments, const Span& site,
                     Scope& scope);
  Value conform(const Definition::Parameter& parameter, const Value& argument, const Span& site,
                const Context& context);
  std::vector<Datum> evaluate_list(const std::vector<Expression>& expressions, const Context& context);

  // tangent.cpp
  std::vector<Datum> tangent(const std::vector<Datum>& arguments, const Span& site, const Context& context);

  // statements.cpp
  void execute(const std::vector<Statement>& body, const Context& context);
  Variable fresh(Variable::Kind kind, Value value, Coverage written = {}) const;
  bool is_local(const Variable& variable) const;
  void declare(const Statement& statement, const Context& context);
  void run_block(const Statement& statement, const Context& context);
  void assign(const Statement& statement, const Context& context);
  Selection locate(const Target& target, const Context& context);
  Variable& create(const Target& target, const Selection& selection, const Value& value, Scope& scope);
  void bind_result(const Span& name, const Datum& datum, const Context& context);
  Value materialise(const Value& value, const Span& name, const Context& context);

  // control.cpp
  Expr condition_of(const Expression& condition, const Context& context);
  void run_branch(const Statement& statement, const Context& context);
  Arm run_arm(const std::vector<Statement>& body, Expr test, const Targets& changed, const Context& context);
  void mark_written(Variable& variable, Region region);
  void run_loop(const Statement& statement, const Context& context);
  void require_loop_states(const Targets& changed) const;
  bool try_loop(const Statement& statement, const Targets& changed, graph::Loop& loop,
                const Context& context);
  void take_results(const Targets& changed, Expr loop, Expr check, const Context& context);

  // updates.cpp
  void update(const Target& target, Variable& variable, const Selection& selection, const Points& points,
              std::optional<Op> combine, Value value, const Context& context);
  void require_explicit_sums(const Target& target, const Variable& variable, const Selection& selection,
                             Scope& scope) const;
  bool is_updated_in_place(const Variable& variable) const;
  Value scatter(const Update& update, const Variable& variable, Part part, const Context& context);

  const runtime::Signature& signature_;
  const runtime::Specialisation& specialisation_;
  std::map<Tensor, Origin>* origins_;
  SizeNames names_;
  graph::Program program_;
  Graph& graph_;
  Safety safety_;

  std::deque<Scope> scopes_;  ///< those that a nested function may outlive
  std::deque<Function> functions_;
  std::deque<Index> block_indices_;
  std::deque<Packing> packings_;
  std::vector<Block> blocks_;
  std::vector<Arm> arms_;
  int loops_ = 0;
  std::vector<const Definition*> call_stack_;
  std::vector<Span> call_sites_;

  /// How many indices have a stand-in. While any has, the work only finds ranges, and will be done again.
  int stand_ins_ = 0;
  /// The indices that have needed one, by their place in the source. From then on they get it at the start,
  /// or a nested reduction that precedes the use would run twice in both runs, doubling the work at each
  /// level.
  std::set<const char*> used_before_range_;

  struct Temporary {
    Value value;
    Exprs block_variables;
  };
  std::map<std::string_view, Temporary> temporaries_;  ///< those that can be dumped

  int nesting_ = 0;
  int calls_ = 0;
  int expressions_ = 0;
};

}  // namespace ricci::frontend
