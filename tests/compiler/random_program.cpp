// The kinds of statement. No call has two random arguments, whose order would depend on the C++ compiler.
#include "random_program.hpp"

#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "domain.hpp"

namespace ricci::test {
namespace {

using fmt::format;

constexpr i64 most_entries = 5000;
constexpr i64 most_axes = 5;
constexpr i64 most_terms = 60000;

class Writer {
 public:
  explicit Writer(Draft& draft) : draft_(draft), random_(draft.random), type_(name_of(draft.type)) {}

  void write_statement() {
    constexpr std::array kinds{
        &Writer::pointwise,     &Writer::pointwise, &Writer::contract,  &Writer::contract,
        &Writer::contract,      &Writer::stencil,   &Writer::rearrange, &Writer::reduce,
        &Writer::ragged_sum,    &Writer::gather,    &Writer::scatter,   &Writer::update,
        &Writer::fill_in_parts, &Writer::fold,      &Writer::exchange,  &Writer::look_up};
    Variable& recent = draft_.variables[random_.one_in(3) ? random_.below(std::ssize(draft_.variables))
                                                          : std::ssize(draft_.variables) - 1];
    operand_bound_ = 6;
    const auto kind = recent.shape.empty() ? &Writer::spread : kinds.at(random_.below(kinds.size()));
    (this->*kind)(small(recent), Domain(recent.shape));
  }

 private:
  // Keeps the numbers small enough for the next statement to be exact.
  Variable& small(Variable& variable) {
    if (variable.bound > limit()) {
      draft_.allow_writes(variable);
      draft_.add(format("{0} = {0} % 7", variable.name));
      variable.bound = 7;
    }
    return variable;
  }
  double limit() const { return draft_.type == Type::F32 ? 10 : 10000; }

  void define(Variable& source, const Domain& domain, const std::string& value, double bound) {
    if (domain.points() > most_entries || domain.rank() > most_axes) return;
    source.is_read = true;
    draft_.add(at(draft_.new_temporary(domain.extents, bound).name, domain.bounds()) + " = " + value);
  }

  void write(Variable& target, const Texts& subscripts, std::string_view how, const std::string& value,
             double bound) {
    draft_.allow_writes(target);
    const bool is_atomic = (how == "+=" || how == "-=") && !subscripts.empty() && random_.one_in(2);
    draft_.add(format("{}{} {} {}", is_atomic ? "atomic " : "", at(target.name, subscripts), how, value));
    target.bound += bound;
    target.is_read = false;
  }

  Domain some_of(Domain domain) {
    for (i64 axis = domain.rank(); axis-- > 0;)
      if (random_.one_in(2)) domain.remove(axis);
    return domain;
  }

  // An entry of any array that the domain can subscript.
  std::string operand(const Domain& domain) {
    for (int attempt = 0; attempt < 3; ++attempt) {
      Variable& variable = draft_.variables[random_.below(std::ssize(draft_.variables))];
      Texts subscripts;
      Domain unused = domain;
      for (const Extent& extent : variable.shape) {
        const i64 axis = std::ranges::find(unused.extents, extent) - unused.extents.begin();
        if (axis == unused.rank()) break;
        subscripts.push_back(unused.names[axis]);
        unused.remove(axis);
      }
      if (subscripts.size() < variable.shape.size()) continue;
      operand_bound_ = std::max(operand_bound_, small(variable).bound);
      return at(variable.name, subscripts);
    }
    const Domain part = random_.one_in(2) ? domain : some_of(domain);
    if (random_.one_in(5)) return at(draft_.table(part.extents), part.names);
    if (random_.one_in(3)) return at(draft_.new_input(part.extents).name, part.names);
    const Type type = random_.one_in(2) ? draft_.type : any_type();
    return format("{}({})", type_, at(draft_.input(part.extents, type), part.names));
  }

  Type any_type() {
    return random_.pick({Type::Bool, Type::I32, Type::I64, Type::U32, Type::U64, Type::F32, Type::F64});
  }

  // Of magnitude at most formula_bound().
  std::string formula(const std::string& a, const Domain& domain) {
    const std::string b = operand(domain), c = operand(domain);
    const std::string index = domain.rank() > 0 ? random_.pick(domain.names) : "1";
    Type other = any_type();
    if (other == Type::Bool) other = Type::I32;
    const char* form = random_.pick({
        "{a} + {b}",
        "{a} * {b} - {c}",
        "{c} - {a} * {b}",
        "-{a} * 2 + {T}({i} % 3)",
        "max({a}, {b}) - min({a}, abs({c}))",
        "where({a} < {b}, {c}, {a})",
        "where({a} == {c} or not ({b} >= 0 and {i} > 1), {a}, {b})",
        "where({i} % 2 == 0, {a}, {b}) * {T}({c} != 0)",
        "{T}(({U}({a}) * {U}({b}) - {U}({c})) % 5)",
        "{T}(max({U}({a}), {U}({b})) % ({U}({c}) * 2 + 1)) + {T}(bool({b}))",
    });
    return format(fmt::runtime(form), fmt::arg("a", a), fmt::arg("b", b), fmt::arg("c", c),
                  fmt::arg("i", index), fmt::arg("T", type_), fmt::arg("U", name_of(other)));
  }
  double formula_bound(const Variable& a) const { return (a.bound + 2) * (operand_bound_ + 2); }

  void pointwise(Variable& a, const Domain& domain) {
    const std::string value = formula(at(a.name, domain.names), domain);
    if (random_.one_in(4))
      return write(a, domain.bounds(), random_.pick({"=", "+=", "max="}), value, formula_bound(a));
    define(a, domain, value, formula_bound(a));
  }

  void spread(Variable& a, const Domain& /*scalar*/) {
    const Domain domain(draft_.variables[0].shape);
    const std::string value = formula(a.name, domain);
    define(a, domain, value, formula_bound(a));
  }

  // Shared, borrowed, or one for each value of the domain's first index.
  std::string matrix(const Domain& result, i64 row, const std::string& column, const Extent& columns) {
    Domain own;
    if (row > 0 && random_.one_in(6)) own.add(result.names[0], result.extents[0]);
    const bool is_transposed = random_.one_in(3);
    if (is_transposed) own.add(column, columns);
    own.add(result.names[row], result.extents[row]);
    if (!is_transposed) own.add(column, columns);
    const bool is_borrowed = own.rank() > 2 || random_.one_in(5);
    return at(is_borrowed ? draft_.input(own.extents, draft_.type) : draft_.table(own.extents), own.names);
  }

  void contract(Variable& a, const Domain& domain) {
    const bool is_sum_of_terms = random_.one_in(3);
    Domain result = domain, summed;
    Texts parts, subscripts = domain.names;
    for (const i64 axis : random_.permutation(domain.rank())) {
      const Extent extent = domain.extents[axis];
      const bool is_wanted =
          extent.is_static() && extent.value <= 64 ? !random_.one_in(4) : random_.one_in(8);
      if (!is_wanted || summed.rank() == 3 || extent.value > 70) continue;
      const std::string index = summed.add(format("l{}", axis), extent);
      if (!is_sum_of_terms && axis > 0 && random_.one_in(2)) result.extents[axis] = draft_.short_extent();
      subscripts[axis] = index;
      parts.push_back(matrix(result, axis, index, extent));
      if (is_sum_of_terms)
        parts.back() = format("sum({}, {} * {})", summed.bounds().back(), parts.back(),
                              at(a.name, with(domain.names, axis, index)));
    }
    if (parts.empty() || (!is_sum_of_terms && result.points() * summed.points() > most_terms)) return;
    const double bound = a.bound * static_cast<double>(summed.points()) * std::pow(6, summed.rank());
    if (is_sum_of_terms) return define(a, result, format("{}", fmt::join(parts, " - ")), bound);
    parts.insert(parts.begin() + random_.below(std::ssize(parts) + 1), at(a.name, subscripts));
    define(a, result, format("sum({}, {})", fmt::join(summed.bounds(), ", "), fmt::join(parts, " * ")),
           bound);
  }

  // Another entry along one axis.
  std::string neighbour(const Variable& a, const Domain& domain) {
    const i64 axis = random_.below(domain.rank()), step = random_.between(1, 2);
    const auto [subscript, guard] = random_.pick<std::pair<const char*, const char*>>({
        {"{0} - {2}", "{0} >= {2}"},
        {"{0} + {2}", "{0} + {2} < {1}"},
        {"2 * {0}", "2 * {0} < {1}"},
        {"({0} + {2}) % {1}", ""},
        {"({0} - {2}) % {1}", ""},
        {"max({0} - {2}, 0)", ""},
        {"min({0} + {2}, {1} - 1)", ""},
        {"{1} - 1 - {0}", ""},
        {"{0} / 2", ""},
    });
    const auto fill = [&](const char* form) {
      return format(fmt::runtime(form), domain.names[axis], domain.extents[axis].text, step);
    };
    if (domain.extents[axis].text == "0") return at(a.name, domain.names);
    const std::string entry = at(a.name, with(domain.names, axis, fill(subscript)));
    return *guard == 0 ? entry : format("where({}, {}, 1)", fill(guard), entry);
  }

  void stencil(Variable& a, const Domain& domain) {
    std::string value = neighbour(a, domain);
    if (random_.one_in(2)) value += " - 2 * " + neighbour(a, domain);
    if (random_.one_in(2)) value += " + " + at(a.name, domain.names);
    if (random_.one_in(3)) return write(a, domain.bounds(), "=", value, 3 * a.bound + 3);
    define(a, domain, value, 4 * a.bound + 3);
  }

  // A transpose, which may also take a slice or a diagonal, or stack components.
  void rearrange(Variable& a, const Domain& domain) {
    Domain kept = domain, result;
    Texts subscripts = domain.names;
    const i64 axis = random_.below(domain.rank());
    if (const Extent extent = domain.extents[axis]; extent.value > 0 && random_.one_in(2)) {
      const bool has_diagonal = axis > 0 && domain.extents[axis - 1] == extent;
      subscripts[axis] = has_diagonal ? domain.names[axis - 1] : std::to_string(random_.below(extent.value));
      kept.remove(axis);
    }
    std::string value = at(a.name, subscripts);
    if (random_.one_in(3)) {
      value = format("[{}, {}, 2][c]", value, operand(kept));
      kept.add("c", {"3", 3});
    }
    for (const i64 from : random_.permutation(kept.rank())) result.add(kept.names[from], kept.extents[from]);
    if (result.extents == a.shape && random_.one_in(2))
      return write(a, result.bounds(), "=", value, operand_bound_);
    define(a, result, value, a.bound + operand_bound_);
  }

  // The bounds on a maximum or minimum keep infinities out of later statements.
  std::string reduction(const Texts& bounds, const std::string& body) {
    const char* form =
        random_.pick({"sum({0}, {1})", "sum({0}, {1})", "sum({0}, {1})", "max(maximum({0}, {1}), -9)",
                      "min(minimum({0}, {1}), 9)", "prod({0}, {2}(where({1} > 0, 1, -1)))"});
    return format(fmt::runtime(form), fmt::join(bounds, ", "), body, type_);
  }

  void reduce(Variable& a, const Domain& domain) {
    Domain result, summed;
    const i64 certain = random_.below(domain.rank());
    for (i64 axis = 0; axis < domain.rank(); ++axis)
      (axis == certain || random_.one_in(2) ? summed : result).add(domain.names[axis], domain.extents[axis]);
    std::string body = random_.one_in(4) ? neighbour(a, domain) : at(a.name, domain.names);
    if (random_.one_in(2)) body += " * " + operand(domain);
    if (random_.one_in(6)) result.add("j", random_.one_in(2) ? draft_.short_extent() : draft_.long_extent());
    if (result.points() * summed.points() > most_terms) return;
    if (random_.one_in(4)) body = format("{} - {}", body, operand(result));
    define(a, result, reduction(summed.bounds(), body),
           formula_bound(a) * static_cast<double>(summed.points()) + 9);
  }

  // Over a triangle, or over a range that data gives.
  void ragged_sum(Variable& a, const Domain& domain) {
    const i64 axis = random_.below(domain.rank());
    const Extent extent = domain.extents[axis];
    if (domain.points() * extent.value > most_terms || extent.text == "0") return;
    std::string range;
    if (random_.one_in(2)) {
      range = format(fmt::runtime(random_.pick({"l <= {0}", "l < {1} - {0}", "{0} < l < {1}"})),
                     domain.names[axis], extent.text);
    } else {
      for (const char* form : {"{} <= l", " < {}"}) {
        const Domain part = some_of(domain);
        range +=
            format(fmt::runtime(form), at(draft_.indices_below(part.extents, extent.value + 1), part.names));
      }
    }
    const std::string body = format("{} * {}", at(a.name, with(domain.names, axis, "l")), operand(domain));
    define(a, domain, reduction({range}, body), formula_bound(a) * static_cast<double>(extent.value) + 9);
  }

  // The domain with new indices in place of one axis.
  static Domain replaced(const Domain& domain, i64 axis, const Domain& fresh) {
    Domain result = domain;
    result.remove(axis);
    result.names.insert(result.names.begin() + axis, fresh.names.begin(), fresh.names.end());
    result.extents.insert(result.extents.begin() + axis, fresh.extents.begin(), fresh.extents.end());
    return result;
  }

  Domain places(const Extent& old) {
    Extents extents{random_.one_in(3)   ? old
                    : random_.one_in(3) ? draft_.short_extent()
                                        : draft_.long_extent()};
    if (random_.one_in(3)) extents.push_back(draft_.short_extent());
    return Domain(extents, "p");
  }

  void gather(Variable& a, const Domain& domain) {
    const i64 axis = random_.below(domain.rank());
    if (domain.extents[axis].value == 0) return;
    const Domain fresh = places(domain.extents[axis]), result = replaced(domain, axis, fresh);
    if (result.points() > most_entries) return;
    const Domain& keys = random_.one_in(4) ? result : fresh;
    const std::string place = at(draft_.indices_below(keys.extents, domain.extents[axis].value), keys.names);
    define(a, result, at(a.name, with(domain.names, axis, place)), a.bound);
  }

  void scatter(Variable& a, const Domain& domain) {
    const i64 axis = random_.below(domain.rank()), end = domain.extents[axis].value;
    const Domain fresh = places(domain.extents[axis]), updates = replaced(domain, axis, fresh);
    if (end == 0 || updates.points() > most_entries || updates.rank() > most_axes) return;
    const bool is_unique = fresh.points() <= end && random_.one_in(2);
    const std::vector<i64> order = random_.permutation(end);
    const std::string place =
        at(is_unique ? draft_.indices(fresh.extents, {order.begin(), order.begin() + fresh.points()}, true)
                     : draft_.indices_below(fresh.extents, end),
           fresh.names);
    const Texts target = with(domain.names, axis, place);
    const std::string how = random_.pick({"=", "+=", "+=", "-=", "*=", "min=", "max="});
    std::string value = operand(updates);
    if (random_.one_in(4)) value += " + " + at(a.name, target);
    if (how == "*=") value = format("where({} > 0, 1, -1)", value);
    if (how == "=" && !is_unique) value = "5";
    write(a, target, how, value, (a.bound + operand_bound_) * static_cast<double>(fresh.points()));
  }

  // Through subscripts that are guarded, or computed from data.
  void look_up(Variable& a, const Domain& domain) {
    const i64 axis = random_.below(domain.rank());
    const Extent extent = domain.extents[axis];
    if (extent.value == 0) return;
    const Domain part = some_of(domain);
    const bool is_guarded = random_.one_in(2);
    const std::string place = is_guarded
                                  ? at(draft_.indices_below(part.extents, extent.value + 3), part.names)
                                  : format("i64({}) % {}", operand(domain), extent.text);
    std::string value = at(a.name, with(domain.names, axis, place));
    if (random_.one_in(3)) value = format("sum(l < 5, {} * {}[l])", value, draft_.table({{"5", 5}}));
    define(a, domain, is_guarded ? format("where({} < {}, {}, 2)", place, extent.text, value) : value,
           30 * a.bound);
  }

  // Accumulates through affine subscripts, which may collide, stride or ignore an index.
  void fold(Variable& a, const Domain& domain) {
    const i64 axis = random_.below(domain.rank());
    const Extent extent = domain.extents[axis];
    if (extent.value == 0) return;
    const std::string place = format(
        fmt::runtime(random_.pick({"{0} / 2", "{0} % 3", "{1} - 1 - {0}", "{0} / 2 * 2", "({0} + 1) % {1}"})),
        domain.names[axis], extent.text);
    const std::string other = operand(domain), entry = at(a.name, domain.names);
    write(a, with(domain.names, axis, place), random_.pick({"+=", "max="}), entry + " - " + other,
          (a.bound + operand_bound_) * static_cast<double>(extent.value));
  }

  void exchange(Variable& a, const Domain& /*domain*/) {
    Variable* other = &draft_.variables[random_.below(std::ssize(draft_.variables))];
    if (other == &a || other->shape != a.shape) other = &draft_.new_input(a.shape);
    draft_.allow_writes(a);
    draft_.allow_writes(*other);
    draft_.add(format("{0}, {1} = {1}, {0}", a.name, other->name));
    std::swap(a.bound, other->bound);
    std::swap(a.is_read, other->is_read);
  }

  // Overwrites a range, a slice or a triangle.
  void update(Variable& a, const Domain& domain) {
    const i64 axis = random_.below(domain.rank());
    const std::string &index = domain.names[axis], &end = domain.extents[axis].text;
    const std::string how = random_.pick({"=", "=", "+=", "min="});
    if (domain.extents[axis].value > 0 && random_.one_in(3)) {
      Domain rest = domain;
      rest.remove(axis);
      const std::string value = formula(at(a.name, with(domain.names, axis, end + " - 1")), rest);
      return write(a, with(domain.bounds(), axis, "0"), how, value, formula_bound(a));
    }
    const std::string range = axis > 0 && random_.one_in(2)
                                  ? format("{} < min({}, {})", index, domain.names[axis - 1], end)
                                  : format("{} <= {} < {} - 1", random_.below(3), index, end);
    const std::string value = random_.one_in(2) ? neighbour(a, domain) : operand(domain);
    write(a, with(domain.bounds(), axis, range), how, value, a.bound + operand_bound_);
  }

  void fill_in_parts(Variable& a, const Domain& domain) {
    const i64 axis = random_.below(domain.rank());
    const std::string &index = domain.names[axis], &end = domain.extents[axis].text;
    const Texts values{neighbour(a, domain), operand(domain)};
    Texts shape;
    for (const Extent& extent : a.shape) shape.push_back(extent.text);
    Variable& whole = draft_.new_temporary(a.shape, a.bound + operand_bound_);
    a.is_read = true;
    draft_.add(format("let {}: {}", whole.name, at(type_, shape)));
    write(whole, with(domain.bounds(), axis, format("{} < {} / 2", index, end)), "=", values[0], 0);
    write(whole, with(domain.bounds(), axis, format("{1} / 2 <= {0} < {1}", index, end)), "=", values[1], 0);
  }

  Draft& draft_;
  Random& random_;
  std::string type_;
  double operand_bound_ = 0;  ///< on the magnitudes of this statement's operands
};

}  // namespace

RandomProgram random_program(std::uint64_t seed, int parts) {
  Draft draft(seed);
  Writer writer(draft);
  for (int part = 0; part < parts; ++part) {
    draft.new_input(draft.shape()).is_read = false;
    for (i64 count = draft.random.between(1, 9); count > 0; --count) writer.write_statement();
    draft.finish_part();
  }
  return draft.finish();
}

}  // namespace ricci::test
