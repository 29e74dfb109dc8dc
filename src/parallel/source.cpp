// A loop that writes becomes a block, and one that only reduces becomes a formula. In a block each statement
// acts for all iterations before the next begins, which is one of the orders that a parallel loop allows.
#include "parallel/source.hpp"

#include <fmt/ranges.h>

#include <cctype>
#include <map>

#include "api/einsum_source.hpp"
#include "parallel/components.hpp"
#include "parallel/demand.hpp"
#include "parallel/formulas.hpp"
#include "support/fail.hpp"

namespace ricci::tracing {
namespace {

using api::subscripted;
using Kind = Node::Kind;
using Input = Source::Input;

constexpr std::size_t longest_unnamed_formula = 80;

/// The prefix keeps it from being a keyword.
std::string kernel_name(std::string_view label) {
  std::string name = label.empty() ? "loop" : "loop_";
  for (const unsigned char letter : label.substr(0, 64))
    name += letter < 128 && std::isalnum(letter) != 0 ? static_cast<char>(letter) : '_';
  return name;
}

class Writer {
 public:
  Writer(const Structure& structure, const Spelling& spelling)
      : structure_(structure),
        spelling_(spelling),
        first_equal_(number_values(structure, spelling.forms)),
        demands_(find_demands(structure, first_equal_)),
        formulas_(structure.nodes.size()) {
    for (Id id = 0; id < structure.size(); ++id) {
      if (structure[id].kind == Kind::Store) last_stores_[array_of(operands_of(id)[0])] = id;
      if (structure[id].kind == Kind::Scratch && is_wanted(id)) scratches_[structure[id].loop].push_back(id);
      if (structure[id].kind == Kind::Index) indices_.emplace(id, fmt::format("i{}", indices_.size()));
      reads_.push_back(
          structure[id].kind == Kind::Load || structure[id].kind == Kind::Reduce ||
          (structure[id].kind == Kind::Compute &&
           std::ranges::any_of(operands_of(id), [&](Id operand) -> bool { return reads_[operand]; })));
    }
    for (Components& group :
         group_stores(structure, spelling.forms, first_equal_, [&](Id id) { return is_wanted(id); }))
      statements_.emplace(group.stores.back(), group);
  }

  Source write(std::string_view label) {
    scopes_.emplace_back();
    declare_scratch(none);
    for (Id id = 0; id < structure_.size(); ++id) write_statement(id);
    Source source;
    const Words parameters = declare_inputs(source.inputs);
    source.text = fmt::format("{}kernel {}({}) {{\n{}}}\n", fmt::join(functions_, ""), kernel_name(label),
                              fmt::join(parameters, ", "), scopes_[0].text);
    return source;
  }

 private:
  /// The statements of the kernel, a block or a function, and the names that end with it.
  struct Scope {
    std::string text;
    std::vector<Id> values;
    std::set<std::string> snapshots;
  };

  std::span<const Id> operands_of(Id id) const { return structure_.operands_of(id); }
  Id array_of(Id load) const { return operands_of(load)[0]; }
  bool is_wanted(Id id) const { return demands_[id].uses > 0; }
  bool is_block(Id loop) const {
    return loop == none || (structure_[loop].is_writing_loop() && is_wanted(loop));
  }

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    scopes_.back().text +=
        std::string(2 * scopes_.size(), ' ') + fmt::format(format, std::forward<Args>(args)...) + '\n';
  }

  /// Returns the scope's statements.
  std::string leave() {
    for (const Id id : scopes_.back().values) formulas_[id] = {};
    std::string text = std::move(scopes_.back().text);
    scopes_.pop_back();
    return text;
  }

  std::string name_of_array(Id array) const {
    return structure_[array].kind == Kind::Array ? fmt::format("a{}", structure_[array].detail)
                                                 : fmt::format("scratch{}", array);
  }

  std::string annotation_of(Id array) {
    return subscripted(name_of(structure_[array].type), texts_of(operands_of(array)));
  }

  Words declare_inputs(std::vector<Input>& inputs) {
    Words parameters;
    const auto declare = [&](std::string_view role, Input input, std::string_view annotation) {
      parameters.push_back(fmt::format("{} {}: {}", role, input.name, annotation));
      inputs.push_back(std::move(input));
    };
    std::set<int> declared_sizes;
    for (Id id = 0; id < structure_.size(); ++id) {
      const Node& node = structure_[id];
      // An array that is not used after all may still say where the loop runs.
      if (node.kind == Kind::Array) {
        declare(last_stores_.contains(id) ? "inout" : "in",
                {name_of_array(id), Input::Kind::Array, node.detail}, annotation_of(id));
        for (const Id extent : operands_of(id))
          if (const Form& form = spelling_.forms[structure_[extent].detail]; form.kind == Form::Kind::Size)
            declared_sizes.insert(form.size);
      } else if (node.kind == Kind::Real && is_wanted(id)) {
        declare("in", {name_of_parameter(node), Input::Kind::Real, node.detail}, name_of(node.type));
      } else if (node.kind == Kind::Integer && is_parameter(node) && is_wanted(id)) {
        declare("in", {name_of_parameter(node), Input::Kind::Integer, node.detail}, "i64");
      }
    }
    for (int size = 0; size < std::ssize(spelling_.sizes); ++size) {
      const std::string name = formula_of(Form{Form::Kind::Size, size}).text;
      if (!declared_sizes.contains(size))
        declare("in", {fmt::format("range{}", size), Input::Kind::Range}, subscripted("i64", {name}));
      inputs.push_back({name, Input::Kind::Size, size});
    }
    return parameters;
  }

  bool is_parameter(const Node& integer) const {
    return spelling_.forms[integer.detail].kind == Form::Kind::Parameter;
  }
  static std::string name_of_parameter(const Node& node) {
    return fmt::format("{}{}", node.kind == Kind::Real ? 'x' : 'k', node.detail);
  }

  void declare_scratch(Id loop) {
    for (const Id scratch : scratches_[loop])
      line("let {}: {} = {}(0)", name_of_array(scratch), annotation_of(scratch),
           name_of(structure_[scratch].type));
  }

  void write_statement(Id id) {
    const Node& node = structure_[id];
    if (statements_.contains(id)) return write_store(statements_.at(id));
    if (node.kind == Kind::End && is_block(node.loop)) return close_block(node.loop);
    if (!is_wanted(id)) return;
    if (node.kind == Kind::Loop && is_block(id)) open_block(id);
    // A formula may be written long after it was traced, so an array that changes leaves its old self a name.
    if (node.kind == Kind::Load) {
      const std::string array = name_of_array(array_of(id)), snapshot = contents_read_by(id);
      const auto has_it = [&](const Scope& scope) { return scope.snapshots.contains(snapshot); };
      if (snapshot != array && std::ranges::none_of(scopes_, has_it)) {
        line("{} = {}", snapshot, array);
        scopes_.back().snapshots.insert(snapshot);
      }
    }
    // Written in each of the inner blocks that use it, a reduction would be computed as often.
    const auto is_earlier = [&](Condition condition) { return condition.node < id; };
    if (node.kind == Kind::Reduce && is_block(node.loop) &&
        std::ranges::all_of(demands_[id].guard, is_earlier))
      formula(id);
  }

  std::string contents_read_by(Id load) const {
    const auto last = last_stores_.find(array_of(load));
    const std::string name = name_of_array(array_of(load));
    return last == last_stores_.end() || last->second < load
               ? name
               : fmt::format("{}_{}", name, structure_[load].detail + 1);
  }

  /// The declarations of a loop's indices.
  Words bounds_of(Id loop) {
    Words ends;
    for (const Id end : operands_of(loop)) ends.push_back(guarded(first_equal_[end], formula(end)).text);
    Words bounds;
    for (std::size_t end = 1; end < ends.size(); end += 2)
      bounds.push_back(fmt::format("{}{} < {}", ends[end - 1] == "0" ? "" : ends[end - 1] + " <= ",
                                   indices_.at(loop + 1 + static_cast<Id>(end / 2)), ends[end]));
    return bounds;
  }

  void open_block(Id loop) {
    for (const std::string& bound : bounds_of(loop)) {
      line("for {} {{", bound);
      scopes_.emplace_back();
    }
    declare_scratch(loop);
  }

  void close_block(Id loop) {
    for (std::size_t axis = 0; axis < operands_of(loop).size() / 2; ++axis) {
      const std::string statements = leave();
      scopes_.back().text += statements;
      line("}}");
    }
  }

  /// Whether it is an index or a constant, or a sum of those.
  bool is_plain(Id subscript, int depth = 0) const {
    constexpr int deepest = 4;
    const Node& node = structure_[subscript];
    if (node.kind != Kind::Compute) return node.kind == Kind::Index || node.kind == Kind::Integer;
    return depth < deepest && (node.operation == Operation::Add || node.operation == Operation::Subtract) &&
           std::ranges::all_of(operands_of(subscript), [&](Id part) { return is_plain(part, depth + 1); });
  }

  void write_store(const Components& group) {
    const Id store = group.stores.back();
    const auto operands = operands_of(store);
    const Id array = array_of(operands[0]);
    const auto places = operands_of(operands[0]).subspan(1);
    const Operation combine = structure_[store].operation;
    Words subscripts = texts_of(places), values;
    const std::string condition = operands.size() == 3 ? " if " + formula(operands[2]).text : "";
    for (const Id member : group.stores) values.push_back(formula(operands_of(member)[1]).text);
    std::string value = values[0];
    if (values.size() > 1) {
      subscripts[group.axis] =
          group.first == 0 ? fmt::format("c < {}", values.size())
                           : fmt::format("{} <= c < {}", group.first, group.first + std::ssize(values));
      value = fmt::format("[{}][c{}]", fmt::join(values, ", "),
                          group.first == 0 ? "" : fmt::format(" - {}", group.first));
    }
    if (combine != Operation::Assign && !names_all_indices(store, subscripts)) {
      // The language wants each block's index on the left side, and takes a name from inside them for that.
      if (places.empty()) fail("a loop cannot accumulate into an array with no axes; use parallel_reduce");
      const std::size_t axis = values.size() > 1 && group.axis == 0 ? 1 : 0;
      line("place{} = {}", store, guarded(first_equal_[places[axis]], formula(places[axis])).text);
      subscripts[axis] = fmt::format("place{}", store);
    }
    // Iterations may not race. The compiler can verify that only for the plainest writes.
    const auto is_plain_place = [&](Id place) { return is_plain(place); };
    const bool is_trusted =
        combine == Operation::Assign && (!condition.empty() || !std::ranges::all_of(places, is_plain_place));
    line("{}{} {} {}{}", is_trusted ? "unique " : "", subscripted(name_of_array(array), subscripts),
         assignment_named(combine), value, condition);
  }

  bool names_all_indices(Id store, const Words& subscripts) const {
    const Id owner = structure_[array_of(operands_of(store)[0])].loop;
    for (Id loop = structure_[store].loop; loop != owner; loop = structure_[loop].loop)
      for (const std::string& index : indices_of(loop))
        if (std::ranges::count(subscripts, index) == 0) return false;
    return true;
  }

  Words indices_of(Id loop) const {
    Words indices;
    for (Id index = loop + 1; structure_[index].kind == Kind::Index; ++index)
      indices.push_back(indices_.at(index));
    return indices;
  }

  Words texts_of(std::span<const Id> ids) {
    Words texts;
    for (const Id id : ids) texts.push_back(formula(id).text);
    return texts;
  }

  /// Writes the statements that it needs first. It does not recurse, as an unrolled loop makes a long chain.
  Formula formula(Id root) {
    for (std::vector<Id> pending{first_equal_[root]}; !pending.empty();) {
      const Id id = pending.back();
      const std::size_t waiting = pending.size();
      if (formulas_[id].text.empty()) {
        for (const Id part : parts_of(id))
          if (formulas_[first_equal_[part]].text.empty()) pending.push_back(first_equal_[part]);
        if (pending.size() > waiting) continue;
        define(id);
      }
      pending.pop_back();
    }
    return formulas_[first_equal_[root]];
  }

  std::vector<Id> parts_of(Id id) const {
    const Kind kind = structure_[id].kind;
    std::vector<Id> parts;
    if (kind == Kind::Compute || kind == Kind::Load)
      parts.assign(operands_of(id).rbegin(), operands_of(id).rend() - (kind == Kind::Load ? 1 : 0));
    for (const Condition& condition : reads_[id] ? demands_[id].guard : std::vector<Condition>{})
      parts.push_back(condition.node);
    return parts;
  }

  // In its place a formula is guarded by what surrounds it, and under a name it needs a guard of its own. A
  // condition may turn up in any guard.
  void define(Id id) {
    const Node& node = structure_[id];
    Formula result = spell(id);
    const auto needs_guard = [&](Id operand) { return formulas_[first_equal_[operand]].needs_guard; };
    result.needs_guard =
        node.kind == Kind::Compute ? std::ranges::any_of(operands_of(id), needs_guard) : reads_[id];
    const bool is_shared = demands_[id].uses > 1 && (node.kind == Kind::Compute || node.kind == Kind::Load);
    if (is_shared || node.kind == Kind::Reduce || result.text.size() > longest_unnamed_formula ||
        (result.needs_guard && node.type == Type::Bool)) {
      const std::string text = guarded(id, result).text;
      line("v{} = {}", names_, text);
      result = {fmt::format("v{}", names_++)};
    }
    formulas_[id] = std::move(result);
    scopes_.back().values.push_back(id);
  }

  Formula spell(Id id) {
    const Node& node = structure_[id];
    switch (node.kind) {
      case Kind::Real: return {name_of_parameter(node)};
      case Kind::Integer:
        return converted(
            is_parameter(node) ? Formula{name_of_parameter(node)} : formula_of(spelling_.forms[node.detail]),
            node.type);
      case Kind::Literal: return converted({std::to_string(node.detail)}, node.type);
      case Kind::Identity: return identity_of(node.operation, node.type);
      case Kind::Index: return {indices_.at(id)};
      case Kind::Load: return {subscripted(contents_read_by(id), texts_of(operands_of(id).subspan(1)))};
      case Kind::Reduce: return {reduction(id)};
      default: break;
    }
    std::vector<Formula> operands;
    for (const Id operand : operands_of(id)) operands.push_back(formula(operand));
    return formula_of(node, operands, functions_);
  }

  Formula guarded(Id id, const Formula& plain) {
    if (!plain.needs_guard || demands_[id].guard.empty()) return plain;
    Words conditions;
    for (const auto& [node, holds] : demands_[id].guard)
      conditions.push_back((holds ? "" : "not ") + formula(node).as_operand());
    return {fmt::format("where({}, {}, {}(0))", fmt::join(conditions, " and "), plain.text,
                        name_of(structure_[id].type))};
  }

  /// Only in a function can the term name its parts without storing them.
  std::string reduction(Id id) {
    const Id loop = operands_of(id)[0];
    const Words bounds = bounds_of(loop);
    scopes_.emplace_back();
    std::string term = formula(operands_of(id)[1]).text;
    const bool has_statements = !scopes_.back().text.empty();
    line("return {}", term);
    if (const std::string statements = leave(); has_statements) {
      term = fmt::format("term{}({})", names_++, fmt::join(indices_of(loop), ", "));
      line("fn {} {{", term);
      scopes_.back().text += statements;
      line("}}");
    }
    return fmt::format("{}({}, {})", reduction_named(structure_[id].operation), fmt::join(bounds, ", "),
                       term);
  }

  const Structure& structure_;
  const Spelling& spelling_;
  std::vector<Id> first_equal_;
  std::vector<Demand> demands_;
  std::map<Id, Id> last_stores_;             ///< by array
  std::map<Id, std::vector<Id>> scratches_;  ///< by loop
  std::map<Id, std::string> indices_;
  std::map<Id, Components> statements_;  ///< by their last store
  std::vector<bool> reads_;
  std::vector<Formula> formulas_;  ///< empty for the nodes that have none in the open scopes
  std::vector<Scope> scopes_;
  std::set<std::string_view> functions_;
  int names_ = 0;
};

}  // namespace

Source write_source(std::string_view label, const Structure& structure, const Spelling& spelling) {
  return Writer(structure, spelling).write(label);
}

}  // namespace ricci::tracing
