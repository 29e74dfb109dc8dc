#include "frontend/signature.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "frontend/operators.hpp"

namespace ricci::frontend {
namespace {

using Kind = Expression::Kind;

class SignatureBuilder {
 public:
  explicit SignatureBuilder(const Definition& kernel) : kernel_(kernel) {}

  runtime::Signature build() {
    signature_.name = kernel_.name.text();
    classify_generics();
    for (const Definition::Parameter& parameter : kernel_.parameters)
      not_sizes_.insert(parameter.name.text());
    for (const Definition::Parameter& parameter : kernel_.parameters)
      signature_.parameters.push_back(describe(parameter));
    return std::move(signature_);
  }

 private:
  void classify_generics() {
    std::unordered_set<std::string_view> used_as_types;
    visit_names(kernel_, [&](const Span& name, Use use) {
      if (use == Use::Called) used_as_types.insert(name.text());
    });
    for (const Span& name : kernel_.generics) {
      if (used_as_types.contains(name.text())) {
        signature_.type_variables.emplace_back(name.text());
        not_sizes_.insert(name.text());
      } else {
        size_number(name, true);
      }
    }
  }

  i64 size_number(const Span& name, bool is_static) {
    if (not_sizes_.contains(name.text()))
      fail_at(name, "{} names a parameter or a type, so it cannot also be a size", name.quoted());
    const auto [entry, is_new] = size_numbers_.emplace(name.text(), signature_.sizes.size());
    if (is_new) signature_.sizes.push_back({std::string(name.text()), is_static});
    return entry->second;
  }

  runtime::Parameter describe(const Definition::Parameter& parameter) {
    const Annotation& annotation = parameter.annotation.value();
    runtime::Parameter result{
        .name = std::string(parameter.name.text()),
        .role = parameter.role,
        .shape_text = annotation.shape.empty() ? "[]" : std::string(annotation.shape_text),
        .unique = parameter.unique};
    set_type(result, annotation.type.value());
    if (result.unique && result.type_variable < 0 && !is_integer(result.type))
      fail_at(parameter.name, "only an array of integers can be 'unique'");
    for (const Expression& extent : annotation.shape) {
      append(extent, result.shape.emplace_back());
      if (parameter.role == runtime::Role::Const) require_static(extent, parameter.name);
    }
    return result;
  }

  void set_type(runtime::Parameter& parameter, const Span& name) const {
    const auto& variables = signature_.type_variables;
    if (const auto found = std::ranges::find(variables, name.text()); found != variables.end()) {
      parameter.type_variable = static_cast<int>(found - variables.begin());
    } else if (const auto type = type_named(name.text())) {
      parameter.type = *type;
    } else {
      fail_unknown_type(name);
    }
  }

  void require_static(const Expression& extent, const Span& table) const {
    visit_names(extent, [&](const Span& name, Use use) {
      if (use == Use::Value && !signature_.sizes[size_numbers_.at(name.text())].is_static)
        fail_at(name, "the shape of the const table {} must be known at compile time; name {} in <>",
                table.quoted(), name.quoted());
    });
  }

  void append(const Expression& extent, runtime::Formula& formula) {
    const std::vector<Expression>& operands = extent.operands;
    const std::string_view called =
        extent.kind == Kind::Call && operands.size() > 2 ? operands[0].span.text() : "";
    if (extent.kind == Kind::Number && extent.number_type == Type::I64) {
      formula.terms.push_back({Op::Literal, extent.number.bits});
    } else if (extent.kind == Kind::Name) {
      formula.terms.push_back({Op::Size, size_number(extent.name, false)});
    } else if (extent.kind == Kind::Negation) {
      append(operands[0], formula);
      formula.terms.push_back({Op::Neg});
    } else if (extent.kind == Kind::Arithmetic) {
      append(operands[0], formula);
      for (std::size_t i = 1; i < operands.size(); ++i) {
        append(operands[i], formula);
        const Op op = arithmetic_operator(extent.operators[i - 1].text());
        formula.terms.push_back({op == Op::Div ? Op::FloorDiv : op});
      }
    } else if (called == "min" || called == "max") {
      append(operands[1], formula);
      for (std::size_t i = 2; i < operands.size(); ++i) {
        append(operands[i], formula);
        formula.terms.push_back({called == "min" ? Op::Min : Op::Max});
      }
    } else {
      fail_at(extent.span, "a parameter's shape holds only sizes, whole numbers, + - * / %, min and max");
    }
  }

  const Definition& kernel_;
  runtime::Signature signature_;
  std::unordered_map<std::string_view, i64> size_numbers_;
  std::unordered_set<std::string_view> not_sizes_;
};

}  // namespace

runtime::Signature signature_of(const Definition& kernel) { return SignatureBuilder(kernel).build(); }

void fail_unknown_type(const Span& name) {
  fail_at(name, "unknown type {}; the types are f32, f64, i32, i64, u32, u64, bool, and names in <>",
          name.quoted());
}

}  // namespace ricci::frontend
