// A kernel's edges: sizes and parameters on the way in, outputs and dumps on the way out.
#include "frontend/elaborator.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "frontend/types.hpp"
#include "graph/tangent.hpp"

namespace ricci::frontend {

using runtime::Role;

Elaborator::Context Elaborator::Context::guarded_by(Expr test) const {
  Context inner = *this;
  inner.condition = both(condition, test);
  inner.at_point |= !constant(test);
  return inner;
}

Elaborator::Elaborator(const runtime::Signature& signature, const runtime::Specialisation& specialisation,
                       std::map<Tensor, Origin>* origins)
    : signature_(signature),
      specialisation_(specialisation),
      origins_(origins),
      names_(signature),
      program_{.graph = std::make_shared<Graph>()},
      graph_(*program_.graph),
      safety_(signature, specialisation, program_.contract) {
  ensure(specialisation.sizes.size() == signature.sizes.size() &&
             specialisation.types.size() == signature.type_variables.size() &&
             specialisation.forms.size() == signature.parameters.size(),
         "a specialisation does not fit its kernel");
}

graph::Program Elaborator::run(const Definition& kernel, const Unit& unit) && {
  Scope& scope = scopes_.emplace_back(unit, nullptr);
  const Context context{&scope, graph_.boolean(true)};
  for (int i = 0; i < std::ssize(signature_.sizes); ++i) {
    const Expr size =
        signature_.sizes[i].is_static ? graph_.integer(specialisation_.sizes[i]) : graph_.size(i);
    scope.bind(signature_.sizes[i].name, Variable{Variable::Kind::Size, {{}, size, true}});
  }
  for (std::size_t i = 0; i < specialisation_.types.size(); ++i)
    scope.bind(signature_.type_variables[i], specialisation_.types[i]);
  for (int i = 0; i < std::ssize(kernel.parameters); ++i) bind_parameter(i, kernel.parameters[i], context);

  execute(kernel.body, context);

  for (int i = 0; i < std::ssize(kernel.parameters); ++i)
    if (signature_.parameters[i].is_written()) add_output(i, kernel.parameters[i].name, scope);
  remember_temporaries(scope);
  add_dumps();
  return std::move(program_);
}

void Elaborator::bind_parameter(int number, const Definition::Parameter& syntax, const Context& context) {
  const Annotation& annotation = syntax.annotation.value();
  const Type type = type_of(annotation.type.value(), context);
  const Value declared = shape_of(annotation, context);
  const Exprs& shape = declared.shape;
  Variable variable{signature_.parameters[number].is_written() ? Variable::Kind::Output
                                                               : Variable::Kind::Input};
  variable.value = zeros(declared, graph_, type);
  if (syntax.role == Role::Out) {
    variable.written = Coverage(shape);
  } else {
    variable.value = by_parts(variable.value, [&](Part part) {
      Value value = input(number, part_type(type), shape, part);
      record_origin(value.body->tensor, syntax.name);
      return value;
    });
  }
  variable.value.packings = declared.packings;
  context.scope->bind(syntax.name.text(), std::move(variable));
}

Value Elaborator::input(int number, Type type, const Exprs& shape, Part part) {
  const runtime::Parameter& parameter = signature_.parameters[number];
  const runtime::ArgumentForm& form = specialisation_.forms[number];
  graph::TensorNode description{
      .type = type, .shape = shape, .parameter = number, .part = part, .name = parameter.name};
  if (parameter.role == Role::Const) description.variability = graph::Variability::Const;
  if (parameter.role == Role::Fixed) description.variability = graph::Variability::Fixed;
  description.unique = parameter.unique;
  description.structure = form.structure;

  Exprs subscripts = graph_.axes(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    if (form.stride(axis) == runtime::ArgumentForm::Stride::Zero) subscripts[axis] = graph_.integer(0);
  const Expr entry = read(graph_.input(std::move(description)), std::move(subscripts));
  return {shape, form.index_base == 0 ? entry : entry - graph_.number(form.index_base, type)};
}

void Elaborator::add_output(int number, const Span& name, Scope& scope) {
  auto& variable = std::get<Variable>(*scope.find_local(name.text()));
  Value value = variable.value;
  if (!variable.written.covers({}, graph_.boolean(true))) {
    if (variable.written.is_untouched()) fail_at(name, "the output {} is never written", name.quoted());
    fail_at(name,
            "part of the output {} (shape {}) may be left unwritten; write all of it, or make it 'inout'",
            name.quoted(), names_.shape(value.shape));
  }
  if (const int base = specialisation_.forms[number].index_base; base != 0)
    value.body = value.body + graph_.number(base, value.type());

  for (const Part part : value.parts()) {
    Tensor tensor = store(value.part(part), {}, name.text());
    if (tensor->parameter >= 0 && (tensor->parameter != number || tensor->part != part))
      tensor = graph_.map(value.shape, value.part(part).body, std::string(name.text()));
    program_.outputs.push_back({number, tensor, part});
  }
}

void Elaborator::remember_temporaries(const Scope& scope) {
  if (specialisation_.dumps.empty() || !call_stack_.empty()) return;
  for (const auto& [name, binding] : scope.bindings()) {
    const auto* variable = std::get_if<Variable>(&binding);
    if (variable &&
        (variable->kind == Variable::Kind::Temporary || variable->kind == Variable::Kind::Declared))
      temporaries_[name] = {variable->value, block_variables(0, blocks_.size())};
  }
}

void Elaborator::add_dumps() {
  for (const std::string& name : specialisation_.dumps) {
    const auto found = temporaries_.find(name);
    if (found == temporaries_.end()) {
      std::vector<std::string_view> known;
      for (const auto& entry : temporaries_) known.push_back(entry.first);
      fail("kernel '{}' has no temporary '{}' to dump; it has {}", signature_.name, name,
           known.empty() ? "none" : fmt::format("{}", fmt::join(known, ", ")));
    }
    const auto& [value, variables] = found->second;
    std::vector<runtime::Contract::Dump>& dumps = program_.contract.dumps;
    for (const Part part : value.parts()) {
      Tensor tensor = store(value.part(part), variables, name);
      if (tensor->parameter >= 0) tensor = graph_.map(tensor->shape, contents(tensor, {}).body, name);
      program_.outputs.push_back(
          {static_cast<int>(signature_.parameters.size() + dumps.size()), tensor, part});
    }
    dumps.push_back({name, value.type()});
    for (const Expr extent : program_.outputs.back().value->shape)
      dumps.back().shape.push_back(formula_of(make(Op::Max, extent, graph_.integer(0))));
  }
}

/// The tensor's leading axes are those of these block variables.
void Elaborator::record_origin(Tensor tensor, const Span& name, const Exprs& variables) {
  if (origins_ == nullptr || !tensor) return;
  Origin origin{.name = name, .calls = call_sites_};
  for (const Block& block : blocks_)
    if (std::ranges::count(variables, block.variable) > 0) origin.blocks.push_back({block.name, block.first});
  origins_->emplace(tensor, std::move(origin));
}

/// Charges a call with the tensors that it has made.
Value Elaborator::record_origins(Value made, const Span& site) {
  if (origins_ == nullptr) return made;
  for (const Part part : made.parts())
    for (const Tensor tensor : tensors_behind(made.part(part).body)) record_origin(tensor, site);
  return made;
}

Exprs Elaborator::block_variables(std::size_t first, std::size_t end) const {
  Exprs variables;
  for (std::size_t level = first; level < end; ++level) variables.push_back(blocks_[level].variable);
  return variables;
}

}  // namespace ricci::frontend
