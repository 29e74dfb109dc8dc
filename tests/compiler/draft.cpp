#include "draft.hpp"

#include <fmt/ranges.h>

#include <array>

namespace ricci::test {
namespace {

constexpr i64 most_input_entries = 2500;
constexpr std::array layout_names{"packed",  "spaced",   "reversed", "in Fortran order",
                                  "stacked", "repeated", "a number"};

Extent fixed(i64 value) { return {std::to_string(value), value}; }

}  // namespace

std::vector<i64> values_of(const Extents& extents) {
  std::vector<i64> values;
  for (const Extent& extent : extents) values.push_back(extent.value);
  return values;
}

Draft::Draft(std::uint64_t seed)
    : random(seed), type(random.pick({Type::F64, Type::F64, Type::F64, Type::F32, Type::I32, Type::I64})) {
  for (const char* name : {"E", "N", "M"})
    sizes_.push_back({name, random.one_in(8) ? random.below(2) : random.pick({2, 3, 5, 7, 9, 17, 33, 70})});
}

Extent Draft::short_extent() {
  return fixed(random.one_in(12) ? random.pick({0, 1, 1, 1, 12, 16, 17, 35, 64}) : random.between(2, 9));
}

Extent Draft::long_extent() {
  return random.one_in(10) ? fixed(random.between(257, 300)) : random.pick(sizes_);
}

Extents Draft::shape() {
  while (true) {
    Extents extents;
    if (random.one_in(5)) extents.push_back(fixed(random.between(2, 3)));
    for (int count = random.pick({0, 1, 1, 1, 1, 1, 2}); count > 0; --count) extents.push_back(long_extent());
    const Extent usual = short_extent();
    for (i64 count = random.below(4); count > 0; --count)
      extents.push_back(random.one_in(3) ? short_extent() : usual);
    if (!extents.empty() && count_of(values_of(extents)) <= most_input_entries) return extents;
  }
}

std::string Draft::declare(std::string role, const Extents& shape, Data data) {
  return parameters_.emplace_back(Parameter{std::move(role), shape, std::move(data)}).data.name;
}

std::string Draft::input(const Extents& shape, Type of) {
  return declare("in", shape, small_integers(random, fresh("x"), values_of(shape), of));
}

std::string Draft::table(const Extents& shape) {
  Data data = small_integers(random, fresh("A"), values_of(shape), type);
  if (random.one_in(4))
    for (double& entry : data.entries) entry = random.pick({0, 0, 0, 1, -1, 2});
  if (random.one_in(2)) data = mirrored(data, random.pick({1, -1}));
  return declare(std::ranges::all_of(shape, &Extent::is_static) ? "const" : "fixed", shape, data);
}

std::string Draft::indices(const Extents& shape, Doubles entries, bool unique) {
  const bool may_be_const = !unique && std::ranges::all_of(shape, &Extent::is_static);
  const std::string role = may_be_const && random.one_in(4) ? "const" : random.pick({"in", "fixed"});
  return declare(unique ? role + " unique" : role, shape,
                 {.name = fresh("at"),
                  .type = random.pick({Type::I32, Type::I32, Type::I64, Type::U32}),
                  .shape = values_of(shape),
                  .entries = std::move(entries),
                  .one_based = random.one_in(4)});
}

std::string Draft::indices_below(const Extents& shape, i64 end) {
  Doubles entries(count_of(values_of(shape)));
  for (double& entry : entries) entry = static_cast<double>(random.below(end));
  return indices(shape, std::move(entries));
}

Variable& Draft::new_input(const Extents& shape) {
  return variables.emplace_back(Variable{input(shape, type), shape, 3, true});
}

Variable& Draft::new_temporary(const Extents& shape, double bound) {
  return variables.emplace_back(Variable{fresh("t"), shape, bound});
}

void Draft::allow_writes(const Variable& variable) {
  for (Parameter& parameter : parameters_)
    if (parameter.data.name == variable.name) parameter.role = "inout";
}

void Draft::deliver(const Variable& variable) {
  const Type result = random.one_in(8) ? random.pick({Type::Bool, Type::U32, Type::U64, Type::F32}) : type;
  Data data{fresh("y"), result, values_of(variable.shape)};
  for (Parameter& old : parameters_) {
    const bool is_alike = old.role == "in" && old.data.name[0] == 'x' && old.shape == variable.shape &&
                          old.data.type == result && !old.is_shared;
    if (!is_alike || !random.one_in(3)) continue;
    old.is_shared = true;
    data.same_as = old.data.name;
    break;
  }
  add(fmt::format("{} = {}({})", declare("out", variable.shape, data), name_of(result), variable.name));
}

void Draft::finish_part() {
  for (const Variable& variable : variables)
    if (!variable.is_read || random.one_in(6)) deliver(variable);
  variables.clear();
}

Layout Draft::layout_for(const Parameter& parameter) {
  const bool may_be_number = parameter.role == "in" && !parameter.is_shared && parameter.data.type == type &&
                             !parameter.data.one_based;
  if (parameter.shape.empty() && may_be_number && random.one_in(2)) return Layout::Number;
  if (parameter.shape.empty() || count_of(parameter.data.shape) == 0 || !random.one_in(5))
    return Layout::Packed;
  if (parameter.role == "in" && !parameter.is_shared && random.one_in(4)) return Layout::Repeated;
  if (parameter.shape[0].is_static() && parameter.shape[0].value <= 6 && random.one_in(2))
    return Layout::Stacked;
  return random.pick({Layout::Spaced, Layout::Reversed, Layout::Fortran});
}

RandomProgram Draft::finish() {
  std::string text = "kernel random(\n";
  std::vector<Data> arguments;
  for (const Parameter& parameter : parameters_) {
    Data& data = arguments.emplace_back(parameter.data);
    if (data.same_as.empty()) data.layout = layout_for(parameter);
    std::vector<std::string> shape;
    for (const Extent& extent : parameter.shape) shape.push_back(extent.text);
    text += fmt::format(
        "    {} {}: {}{},  # {}{}\n", parameter.role, data.name, name_of(data.type),
        shape.empty() ? "" : fmt::format("[{}]", fmt::join(shape, ",")),
        data.same_as.empty() ? layout_names.at(static_cast<int>(data.layout)) : "is " + data.same_as,
        data.one_based ? ", from 1" : "");
  }
  // This parameter names every run-time size, whichever of them the others use.
  arguments.push_back({"sizes", Type::Bool, {0, sizes_[0].value, sizes_[1].value, sizes_[2].value}});
  text += fmt::format("    in sizes: bool[0,E,N,M]) {{  # [{}]\n{}}}\n",
                      fmt::join(arguments.back().shape, ","), body_);
  return {text, {compile(text), "random", std::move(arguments)}};
}

}  // namespace ricci::test
