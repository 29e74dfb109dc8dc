// The typed C functions of a library, as inline calls of ricci/ricci.h.
#include <fmt/ranges.h>

#include "aot/library.hpp"
#include "runtime/request.hpp"
#include "support/fail.hpp"
#include "support/lists.hpp"

namespace ricci::aot {
namespace {

using namespace runtime;
using Passing = Interface::Passing;
using Lines = std::vector<std::string>;

std::string_view c_type(Type type) {
  constexpr std::array names{"bool",  "int32_t", "int64_t",   "uint32_t",  "uint64_t",
                             "float", "double",  "ricci_c64", "ricci_c128"};
  return names.at(static_cast<std::size_t>(type));
}

std::string type_constant(Type type) { return "RICCI_" + upper_case(std::string(name_of(type))); }

std::string operation(Op op, const std::string& a, const std::string& b) {
  switch (op) {
    case Op::Add:
    case Op::Sub:
    case Op::Mul: return fmt::format("({} {} {})", a, name_of(op), b);
    case Op::FloorDiv: return fmt::format("ricci_prebuilt_div({}, {})", a, b);
    case Op::Mod: return fmt::format("ricci_prebuilt_mod({}, {})", a, b);
    case Op::Min: return fmt::format("ricci_prebuilt_min({}, {})", a, b);
    case Op::Max: return fmt::format("ricci_prebuilt_max({}, {})", a, b);
    default: bug("a shape has an operation that C headers lack");
  }
}

std::string extent_of(const Formula& formula, const Lines& sizes) {
  Lines stack;
  for (const auto& [op, value] : formula.terms) {
    if (op == Op::Size) {
      stack.push_back(sizes[value]);
    } else if (op == Op::Literal) {
      stack.push_back(formula.terms.size() == 1 ? std::to_string(value) : fmt::format("INT64_C({})", value));
    } else if (op == Op::Neg) {
      stack.back() = operation(Op::Sub, "0", stack.back());
    } else {
      stack.end()[-2] = operation(op, stack.end()[-2], stack.back());
      stack.pop_back();
    }
  }
  return formula.terms.size() == 1 ? stack[0] : operation(Op::Max, stack[0], "0");
}

bool is_packed(const Formula& extent) {
  return std::ranges::count(extent.terms, Op::Reduce, &Formula::Term::op) > 0;
}

/// The parts of the function that binds a kernel, or of the one that calls it.
struct Function {
  Lines parameters, statements, arguments;

  std::string body(std::string_view callee, std::string_view first, std::string_view last) const {
    const std::string list = fmt::format("  const ricci_argument arguments[] = {{\n      {}}};\n",
                                         fmt::join(arguments, ",\n      "));
    return fmt::format("{}{}  return {}({}, {}, {}, {});\n", fmt::join(statements, ""),
                       arguments.empty() ? "" : list, callee, first, arguments.empty() ? "NULL" : "arguments",
                       arguments.size(), last);
  }
};

class Writer {
 public:
  Writer(const Member& member, const Interface& interface) : member_(member), interface_(interface) {
    // A name goes after its role, where no keyword or macro of the user's program can meet it.
    constexpr std::array roles{"in_", "out_", "inout_", "const_", "fixed_"};
    for (const Parameter& parameter : member.signature.parameters)
      variables_.push_back(names_.claim(roles.at(static_cast<std::size_t>(parameter.role)) + parameter.name));
    for (std::size_t size = 0; size < member.signature.sizes.size(); ++size) add_size(size);
    for (std::size_t type = 0; type < interface.first.types.size(); ++type)
      bind_.arguments.push_back(fmt::format("ricci_arg_type(\"{}\", {})",
                                            member.signature.type_variables[type],
                                            type_constant(interface.first.types[type])));
    for (std::size_t index = 0; index < variables_.size(); ++index) add_parameter(index);
  }

  std::string text() const {
    return fmt::format(
        R"(
typedef struct {stem}_t {{
  ricci_kernel* kernel;
{fields}}} {stem}_t;

static inline ricci_status {stem}_bind(
    {stem}_t* handle{bind_parameters}) {{
  if (!handle) return {kernel}_open(NULL);
{bind}}}

static inline ricci_status {stem}_call(
    const {stem}_t* handle{call_parameters},
    const ricci_stream* stream) {{
  if (!handle) return ricci_call(NULL, NULL, 0, stream);
{call}}}

static inline void {stem}_destroy({stem}_t* handle) {{
  if (!handle) return;
  ricci_kernel_destroy(handle->kernel);
  handle->kernel = NULL;
}}
)",
        fmt::arg("stem", interface_.stem), fmt::arg("kernel", member_.stem), fmt::arg("fields", fields_),
        fmt::arg("bind_parameters", fmt::join(bind_.parameters, "")),
        fmt::arg("call_parameters", fmt::join(call_.parameters, "")),
        fmt::arg("bind", bind_.body("ricci_prebuilt_bind", member_.stem + "_open", "&handle->kernel")),
        fmt::arg("call", call_.body("ricci_call", "handle->kernel", "stream")));
  }

 private:
  static void declare(Function& function, const std::string& text) {
    function.parameters.push_back(",\n    " + text);
  }

  void add_size(std::size_t size) {
    const std::string& name = member_.signature.sizes[size].name;
    const std::string variable = names_.claim("size_" + name);
    Function& function = member_.is_bound(size) ? bind_ : call_;
    declare(function, "int64_t " + variable);
    function.arguments.push_back(fmt::format("ricci_arg_integer(\"{}\", {})", name, variable));
    sizes_.push_back(member_.is_bound(size) ? "handle->" + variable : variable);
    if (!member_.is_bound(size)) return;
    fields_ += fmt::format("  int64_t {};\n", variable);
    bind_.statements.push_back(fmt::format("  handle->{0} = {0};\n", variable));
  }

  void add_parameter(std::size_t index) {
    const Parameter& parameter = member_.signature.parameters[index];
    Function& function = is_copied(parameter) ? bind_ : call_;
    const Type type = interface_.type_of(parameter);
    const Passing passing = interface_.passing_of(parameter, index);
    const std::string& variable = variables_[index];
    if (passing == Passing::Number) {
      declare(function, fmt::format("{} {}", c_type(type), variable));
      if (is_complex(type))
        return function.arguments.push_back(fmt::format("ricci_prebuilt_complex(\"{}\", &{}, {})",
                                                        parameter.name, variable, type_constant(type)));
      const char* maker = is_float(type)      ? "ricci_arg_real"
                          : type == Type::U64 ? "ricci_prebuilt_unsigned"
                                              : "ricci_arg_integer";
      return function.arguments.push_back(fmt::format("{}(\"{}\", {})", maker, parameter.name, variable));
    }
    if (passing != Passing::Twin)
      declare(function, fmt::format("{}{}* {}{}", parameter.is_written() ? "" : "const ", c_type(type),
                                    passing == Passing::Stack ? "const* " : "", variable));
    if (passing == Passing::Strided) declare(function, "const int64_t* strides_" + variable);
    add_array(function, index);
  }

  /// It follows from compile-time sizes, so it is listed for those that were built.
  std::string packed_extent(const Formula& extent) const {
    Lines cases;
    for (const runtime::Specialisation& built : member_.specialisations) {
      Lines tests{"1"};
      for (const auto& [op, size] : extent.terms)
        if (op == Op::Size) tests = joined(tests, {fmt::format("{} == {}", sizes_[size], built.sizes[size])});
      cases =
          joined(cases, {fmt::format("{} ? {} : ", fmt::join(tests, " && "), extent.evaluate(built.sizes))});
    }
    return fmt::format("{}0", fmt::join(cases, ""));
  }

  void add_array(Function& function, std::size_t index) {
    const Parameter& parameter = member_.signature.parameters[index];
    const ArgumentForm& form = interface_.first.forms[index];
    const std::size_t owner = form.same_as >= 0 ? form.same_as : index;
    const Passing passing = interface_.passing_of(member_.signature.parameters[owner], owner);

    Lines extents, flags;
    for (const Formula& extent : parameter.shape)
      extents.push_back(is_packed(extent) ? packed_extent(extent) : extent_of(extent, sizes_));
    const std::string shape = extents.empty() ? "NULL" : "shape_" + variables_[index];
    if (!extents.empty())
      function.statements.push_back(
          fmt::format("  const int64_t {}[] = {{{}}};\n", shape, fmt::join(extents, ", ")));
    if (!parameter.is_written()) flags.emplace_back("RICCI_READ_ONLY");
    if (form.index_base != 0) flags.emplace_back("RICCI_ONE_BASED");
    if (passing == Passing::Stack) flags.emplace_back("RICCI_STACK");
    if (flags.empty()) flags.emplace_back("0");
    function.arguments.push_back(
        fmt::format("ricci_prebuilt_array(\"{}\", {}, {}, {}, {}, {}, {}, {})", parameter.name,
                    variables_[owner], type_constant(interface_.type_of(parameter)), extents.size(), shape,
                    passing == Passing::Strided ? "strides_" + variables_[owner] : "NULL",
                    fmt::join(flags, " | "), is_copied(parameter) ? "NULL" : "stream"));
  }

  const Member& member_;
  const Interface& interface_;
  Names names_{2 * longest_identifier, "const_cast size_t"};
  Lines variables_, sizes_;
  std::string fields_;
  Function bind_, call_;
};

}  // namespace

std::string c_header(const Library& library) {
  Lines targets;
  for (const Target& target : library.targets) targets.push_back(target.name());
  std::string members;
  for (const Member& member : library.members) {
    members += fmt::format(
        "\n/* {} */\n\n/* With nothing bound, for the functions of ricci/ricci.h. */\n"
        "ricci_status {}_open(ricci_kernel** kernel);\n",
        fmt::join(member.summary(), "\n * "), member.stem);
    for (const Interface& interface : member.interfaces) members += Writer(member, interface).text();
  }
  return fmt::format(R"(/* Written by `ricci build` for {1}.
 *
 * The last axis of an array is fastest. Binding copies arrays from the host. Those of a call lie on its stream's
 * device, or on the host if the stream is null. ricci_last_error() says why a function failed. */
#ifndef RICCI_LIBRARY_{0}
#define RICCI_LIBRARY_{0}

#include <ricci/prebuilt.h>

#ifdef __cplusplus
extern "C" {{
#endif
{2}
#ifdef __cplusplus
}}
#endif

#endif
)",
                     library.name, fmt::join(targets, ", "), members);
}

}  // namespace ricci::aot
