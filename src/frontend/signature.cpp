#include "frontend/signature.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "frontend/operators.hpp"
#include "support/lists.hpp"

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
      if (parameter.role == runtime::Role::Const)
        require_static(extent, "the shape of the const table " + parameter.name.quoted());
      if (extent.is_domain()) require_static(extent, "the bounds of a packed axis");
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

  void require_static(const Expression& extent, const std::string& what) const {
    visit_names(extent, [&](const Span& name, Use use) {
      if (use == Use::Value && !signature_.sizes[size_numbers_.at(name.text())].is_static)
        fail_at(name, "{} must be known at compile time; name {} in <>", what, name.quoted());
    });
  }

  /// The number of points: a sum over each index but the last, of that one's count.
  void append_domain(std::span<const Expression> indices, runtime::Formula& formula) {
    auto& terms = formula.terms;
    const Expression& bound = indices.front();
    const auto append_limit = [&](const Expression& limit, bool is_one_more) {
      append(limit, formula);
      if (is_one_more) terms.insert(terms.end(), {{Op::Literal, 1}, {Op::Add}});
    };
    if (bound.operands.size() == 2)
      append_limit(bound.operands.front(), bound.operators.front().text() == "<");
    else
      terms.push_back({Op::Literal, 0});
    append_limit(bound.operands.back(), bound.operators.back().text() == "<=");
    if (indices.size() == 1) {
      terms.insert(terms.end(), {{Op::Sub}, {Op::Neg}, {Op::Literal, 0}, {Op::Max}});
      return;
    }
    const std::size_t sum = terms.size();
    terms.push_back({Op::Reduce});
    indices_.push_back(bound.name.text());
    append_domain(indices.subspan(1), formula);
    indices_.pop_back();
    terms[sum].value = static_cast<i64>(terms.size() - sum - 1);
  }

  void append(const Expression& extent, runtime::Formula& formula) {
    const std::vector<Expression>& operands = extent.operands;
    const std::string_view called =
        extent.kind == Kind::Call && operands.size() > 2 ? operands[0].span.text() : "";
    if (extent.kind == Kind::Number && extent.number_type == Type::I64) {
      formula.terms.push_back({Op::Literal, extent.number.bits});
    } else if (extent.is_domain()) {
      append_domain(operands, formula);
    } else if (extent.kind == Kind::Name && has(indices_, extent.name.text())) {
      formula.terms.push_back(
          {Op::Index, std::ranges::find(indices_, extent.name.text()) - indices_.begin()});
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
  std::vector<std::string_view> indices_;  ///< of the domain that is being counted
};

}  // namespace

runtime::Signature signature_of(const Definition& kernel) { return SignatureBuilder(kernel).build(); }

void fail_unknown_type(const Span& name) {
  fail_at(name,
          "unknown type {}; the types are f32, f64, c64, c128, i32, i64, u32, u64, bool, and names in <>",
          name.quoted());
}

}  // namespace ricci::frontend
