#include "frontend/scope.hpp"

#include "frontend/operators.hpp"

namespace ricci::frontend {

Binding& Scope::bind(std::string_view name, Binding binding) {
  return bindings_.insert_or_assign(name, std::move(binding)).first->second;
}

Binding* Scope::find_local(std::string_view name) {
  for (Scope* scope = this; scope != nullptr; scope = scope->enclosing_)
    if (const auto found = scope->bindings_.find(name); found != scope->bindings_.end())
      return &found->second;
  return nullptr;
}

Binding* Scope::find(std::string_view name) {
  for (Scope* scope = this; scope != nullptr; scope = scope->outer())
    if (const auto found = scope->bindings_.find(name); found != scope->bindings_.end())
      return &found->second;
  return nullptr;
}

std::vector<std::string_view> Scope::visible_names() const {
  std::vector<std::string_view> names;
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer())
    for (const auto& entry : scope->bindings_) names.push_back(entry.first);
  return names;
}

bool is_free_name(const Span& name, Scope& scope) {
  const Binding* binding = scope.find(name.text());
  return !binding || std::holds_alternative<const Function*>(*binding);
}

void fail_unknown_name(const Span& name, const Unit& unit, std::vector<std::string_view> visible) {
  for (const Definition& kernel : unit.file.kernels)
    if (kernel.name.text() == name.text())
      fail_at(name, "{} is a kernel, which a source cannot call; move its body to a function", name.quoted());
  for (const auto& entry : unit.functions) visible.push_back(entry.first);
  for (const std::string_view predefined : predefined_names()) visible.push_back(predefined);
  std::string advice = did_you_mean(name.text(), std::move(visible));
  if (name.text().size() == 1)
    advice.insert(0, " (an index must be on the left side, or be listed in a sum)");
  fail_at(name, "unknown name {}{}", name.quoted(), advice);
}

}  // namespace ricci::frontend
