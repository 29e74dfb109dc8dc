// The one printer, for every target.
#include "emit/emit.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "emit/dialect.hpp"
#include "emit/spelling.hpp"
#include "emit/uses.hpp"
#include "runtime/opencl_calls.hpp"

namespace ricci::emit {
namespace {

using loops::Body;
using loops::Buffer;
using loops::Instruction;
using loops::none;
using loops::Value;
using loops::ValueType;
using Kind = Instruction::Kind;

// A value that is used once is written where it is used, up to this length.
constexpr std::size_t longest_inline_text = 60;

template <class... Args>
std::string spell(std::string_view pattern, Args&&... args) {
  return fmt::format(fmt::runtime(pattern), std::forward<Args>(args)...);
}

bool has_f64(const loops::Function& function) {
  const auto is_f64 = [](const auto& typed) { return typed.type == Type::F64; };
  return std::ranges::any_of(function.values, is_f64) || std::ranges::any_of(function.buffers, is_f64);
}

class Printer {
 public:
  Printer(const loops::Function& function, const Dialect& dialect, std::set<std::string>& declarations)
      : function_(function),
        dialect_(dialect),
        language_(dialect.language),
        declarations_(declarations),
        texts_(function.values.size()),
        uses_(function),
        is_fleeting_(function.values.size()) {
    const auto is_wide = [](ValueType value) { return value.lanes > 1 && value.type == Type::F64; };
    mask_type_ = std::ranges::any_of(function.values, is_wide) ? Type::I64 : Type::I32;
  }

  std::string print() {
    std::vector<std::string> parameters(function_.operands.size());
    for (const Instruction& instruction : function_.body)
      if (instruction.kind == Kind::Operand) declare_number(parameters, instruction);
    if (function_.local_bytes > 0 && !dialect_.local_memory.empty())
      line("{}", spell(dialect_.local_memory, fmt::arg("bytes", function_.local_bytes)));
    for (int number = 0; number < std::ssize(function_.buffers); ++number) declare_buffer(parameters, number);
    for (int number = 0; number < std::ssize(parameters); ++number)
      if (parameters[number].empty())
        parameters[number] =
            language_.has_buffers ? buffer_parameters(number, "global const char*") : "const void*";
    print(function_.body);
    const std::string bounds = function_.resident_blocks > 0
                                   ? fmt::format("{}, {}", function_.threads, function_.resident_blocks)
                                   : std::to_string(function_.threads);
    return spell(dialect_.signature, fmt::arg("name", function_.name), fmt::arg("threads", function_.threads),
                 fmt::arg("bounds", bounds),
                 fmt::arg("parameters", fmt::format("\n    {}", fmt::join(parameters, ",\n    ")))) +
           " {\n" + text_ + "}\n";
  }

 private:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text_.append(2 * depth_, ' ');
    fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
    text_ += '\n';
  }

  std::string type_name(ValueType type) {
    if (type.lanes == 1) return std::string(name_of(type.type));
    const std::string_view entry = name_of(type.type == Type::Bool ? mask_type_ : type.type);
    declarations_.insert(fmt::format("using {0}x{1} = vector<{0}, {1}>;\n", entry, type.lanes));
    return fmt::format("{}x{}", entry, type.lanes);
  }
  std::string type_of(Value value) { return type_name(function_.values[value]); }

  std::string buffer_name(int number) const {
    return fmt::format("{}_{}", identifier(function_.buffers[number].name), number);
  }

  void declare_operand(std::vector<std::string>& parameters, i64 number, const std::string& type,
                       const std::string& name) {
    if (dialect_.has_parameters)
      parameters[number] = type + " " + name;
    else
      line("{0} {1} = *({0}*)operands[{2}];", type, name, number);
  }

  std::string_view stored_name(Type type) const {
    return type == Type::Bool ? language_.stored_bool : name_of(type);
  }

  std::string buffer_parameters(i64 operand, std::string_view pointer) const {
    return fmt::format("{} buffer{}{}", pointer, operand,
                       runtime::has_start_in_buffer(function_.operands[operand])
                           ? fmt::format(", const u64 start{}", operand)
                           : "");
  }

  void declare_number(std::vector<std::string>& parameters, const Instruction& instruction) {
    const runtime::Operand operand = function_.operands[instruction.immediate];
    const std::string& name = texts_[instruction.result] = operand_name(operand);
    const std::string type = fmt::format("const {}", stored_name(function_.values[instruction.result].type));
    if (!language_.has_buffers || operand.kind != runtime::Operand::Kind::SliceOffset)
      return declare_operand(parameters, instruction.immediate, type, name);
    // Only the device knows how far apart two buffers are.
    const auto first = std::ranges::find(function_.operands,
                                         runtime::Operand{runtime::Operand::Kind::Parameter, operand.index});
    const i64 number = first - function_.operands.begin();
    const Buffer& buffer = *std::ranges::find(function_.buffers, number, &Buffer::operand);
    line("{0} {1} = (i64)((u64)buffer{2} + start{2} - (u64)buffer{3} - start{3}) / {4};", type, name,
         instruction.immediate, number, size_of(buffer.type) * (buffer.holds_pairs ? 2 : 1));
  }

  void declare_buffer(std::vector<std::string>& parameters, int number) {
    const Buffer& buffer = function_.buffers[number];
    const std::string_view type = stored_name(buffer.type);
    const std::string name = buffer_name(number);
    if (buffer.space == Buffer::Space::Local)
      return line("{}", spell(language_.local_array, type, name, buffer.offset));
    if (buffer.space == Buffer::Space::Constant) {
      declarations_.insert(spell(language_.table_declaration, type, buffer.count));
      parameters[buffer.operand] = spell(language_.table_parameter, type, buffer.count, name);
      return;
    }
    const std::string pointer = fmt::format("{}{}{}*", language_.global_space, buffer.written ? "" : "const ",
                                            type),
                      parameter = pointer + std::string(buffer.restricted ? language_.restricted : "");
    if (!language_.has_buffers || !runtime::has_start_in_buffer(function_.operands[buffer.operand]))
      return declare_operand(parameters, buffer.operand, parameter, name);
    parameters[buffer.operand] = buffer_parameters(buffer.operand, parameter);
    line("{0} const {1} = buffer{2} + start{2} / sizeof({3});", pointer, name, buffer.operand, type);
  }

  const std::string& text(const Instruction& instruction, std::size_t argument) const {
    return texts_[instruction.arguments[argument]];
  }

  // The argument as a scalar: its entry at `lane`, if it is a vector.
  std::string lane_text(const Instruction& instruction, std::size_t argument) const {
    return text(instruction, argument) +
           (function_.values[instruction.arguments[argument]].lanes > 1 ? "[lane]" : "");
  }

  std::string converted(const std::string& vector, ValueType to) {
    return fmt::format("__builtin_convertvector({}, {})", vector, type_name(to));
  }

  // A mask whose entries are as large as those of `data`.
  std::string mask_for(const std::string& mask, ValueType data) {
    const Type entry = size_of(data.type) == 8 ? Type::I64 : Type::I32;
    return entry == mask_type_ ? mask : converted(mask, {entry, data.lanes});
  }

  void define(const Instruction& instruction, std::string value, bool may_inline) {
    const auto is_fleeting = [&](Value argument) { return argument != none && is_fleeting_[argument]; };
    if (may_inline && uses_.count(instruction.result) == 1 && value.size() <= longest_inline_text &&
        std::ranges::none_of(instruction.arguments, is_fleeting)) {
      texts_[instruction.result] = std::move(value);
      return;
    }
    is_fleeting_[instruction.result] =
        instruction.kind == Kind::Variable || fresh_tables_.contains(instruction.buffer);
    line("{}{} {} = {};", may_inline ? "const " : "", type_of(instruction.result), name_result(instruction),
         value);
  }

  const std::string& name_result(const Instruction& instruction) {
    return texts_[instruction.result] = fmt::format("v{}", names_++);
  }

  void print_compute(const Instruction& instruction) {
    const ValueType result = function_.values[instruction.result],
                    operand = function_.values[instruction.arguments.back()];
    const bool is_vector = result.lanes > 1;
    if (instruction.op == Op::Exp && result.type == Type::F64 && dialect_.has_exponential)
      return define(instruction, fmt::format("exponential({})", text(instruction, 0)), true);
    std::vector<std::string> a;
    const bool by_lane = calls_library(instruction);
    for (std::size_t i = 0; i < instruction.arguments.size(); ++i)
      a.push_back(by_lane ? lane_text(instruction, i) : text(instruction, i));
    const auto call = [&] {
      return fmt::format("{}{}{}({})", dialect_.math_prefix,
                         instruction.op == Op::Abs ? "fabs" : name_of(instruction.op),
                         result.type == Type::F32 ? language_.f32_function_suffix : "", fmt::join(a, ", "));
    };
    if (const bool is_root = instruction.op == Op::Sqrt;
        function_.refines_estimates && !dialect_.refinements.empty() && result.type == Type::F64 &&
        (is_root || (instruction.op == Op::Div && a[0] == "1.0"))) {
      declarations_.emplace(dialect_.refinements);
      return define(instruction, fmt::format("{}({})", is_root ? "root" : "reciprocal", a.back()), true);
    }
    if (by_lane && is_vector) {
      define(instruction, "{}", false);
      return line("EACH({}) {}[lane] = {};", result.lanes, texts_[instruction.result], call());
    }
    std::string value;
    switch (instruction.op) {
      case Op::Cast:
        value = is_vector ? converted(a[0], result) : spell(language_.cast, name_of(result.type), a[0]);
        break;
      case Op::Neg: value = "(-" + a[0] + ")"; break;
      case Op::Not: value = (is_vector ? "(~" : "(!") + a[0] + ")"; break;
      case Op::And: value = fmt::format("({} {} {})", a[0], is_vector ? "&" : "&&", a[1]); break;
      case Op::Or: value = fmt::format("({} {} {})", a[0], is_vector ? "|" : "||", a[1]); break;
      case Op::Fma: value = is_vector ? fmt::format("fused({})", fmt::join(a, ", ")) : call(); break;
      case Op::Select:
        if (function_.values[instruction.arguments[0]].lanes > 1) a[0] = mask_for(a[0], result);
        value = fmt::format("({} ? {} : {})", a[0], a[1], a[2]);
        break;
      default:
        value = by_lane ? call() : fmt::format("({} {} {})", a[0], name_of(instruction.op), a[1]);
        if (is_vector && is_comparison(instruction.op))
          value = size_of(operand.type) == size_of(mask_type_) ? "(" + type_name(result) + ")" + value
                                                               : converted(value, result);
    }
    define(instruction, std::move(value), true);
  }

  std::string entry(const Instruction& access, std::string index) const {
    const bool is_table = function_.buffers[access.buffer].space == Buffer::Space::Constant;
    if (index == "0")
      index = std::to_string(access.immediate);
    else if (access.immediate != 0)
      index += fmt::format(
          " + {}", literal({access.immediate},
                           std::abs(access.immediate) < 1 << 20 && dialect_.has_narrow_local_addresses &&
                                   function_.buffers[access.buffer].space != Buffer::Space::Global
                               ? Type::I32
                               : Type::I64,
                           language_.long_suffix));
    const auto fresh = fresh_tables_.find(access.buffer);
    return fmt::format("{}{}[{}]", fresh != fresh_tables_.end() ? fresh->second : buffer_name(access.buffer),
                       is_table ? ".at" : "", index);
  }

  // The lanes that a consecutive vector access touches; empty for all of them.
  std::string access_mask(const Instruction& access, ValueType data) {
    std::vector<std::string> parts;
    if (access.arguments[1] != none) {
      const bool is_uniform = function_.values[access.arguments[1]].lanes == 1;
      parts.push_back(
          mask_for(is_uniform ? splat(text(access, 1), {Type::Bool, data.lanes}) : text(access, 1), data));
    }
    if (access.active_lanes < data.lanes) {
      std::vector<int> active(access.active_lanes, -1);
      parts.push_back(fmt::format("{}{{{}}}",
                                  type_name({size_of(data.type) == 8 ? Type::I64 : Type::I32, data.lanes}),
                                  fmt::join(active, ", ")));
    }
    return fmt::format("{}", fmt::join(parts, " & "));
  }

  std::string splat(const std::string& scalar, ValueType to) {
    return fmt::format("splat<{}>({})", type_name(to),
                       to.type == Type::Bool ? fmt::format("-{}({})", name_of(mask_type_), scalar) : scalar);
  }

  std::string lane_guard(const Instruction& access) const {
    return access.arguments[1] == none ? "" : fmt::format("if ({}) ", lane_text(access, 1));
  }

  bool is_consecutive(const Instruction& access) const {
    return function_.values[access.arguments[0]].lanes == 1 && access.lane_stride == 1;
  }

  // Whether all lanes take one part each of consecutive complex numbers.
  bool alternates(const Instruction& access, ValueType data) const {
    return function_.buffers[access.buffer].holds_pairs && access.lane_stride == 2 &&
           access.arguments[1] == none && access.active_lanes == data.lanes;
  }

  // The entry of an access: that at `lane`, unless they are consecutive.
  std::string place_of(const Instruction& access) const {
    const std::string index = lane_text(access, 0);
    return entry(
        access, access.lane_stride == 1 ? index : fmt::format("{} + lane * {}ll", index, access.lane_stride));
  }

  bool is_in_pair(const Instruction& access) const {
    return dialect_.has_pairs && function_.buffers[access.buffer].holds_pairs;
  }

  bool store_one_pair(const Instruction& real, const Instruction& imag) const {
    return real.kind == Kind::Store && imag.kind == Kind::Store && is_in_pair(real) &&
           real.buffer == imag.buffer && real.immediate % 2 == 0 && imag.immediate == real.immediate + 1 &&
           real.arguments[0] == imag.arguments[0] && real.arguments[1] == imag.arguments[1];
  }

  // One load serves both parts, however far apart they are first used.
  void print_load_of_part(const Instruction& load) {
    Instruction whole = load;
    whole.immediate &= ~i64{1};
    std::string& pair = pairs_[{load.buffer, whole.immediate, load.arguments}];
    if (pair.empty()) {
      // A pointer to const picks the form in assembly, which would keep a loop from being unrolled.
      const std::string cast = loops_ > 0 ? fmt::format("({}*)", type_of(load.result)) : "";
      line("const auto {} = load_pair({}&{}, {});", pair = fmt::format("v{}", names_++), cast,
           place_of(whole), load.arguments[1] == none ? "true" : text(load, 1));
    }
    texts_[load.result] = pair + (load.immediate == whole.immediate ? ".real" : ".imag");
  }

  void print_load(const Instruction& load) {
    if (is_in_pair(load)) return print_load_of_part(load);
    const ValueType data = function_.values[load.result];
    const std::string place = place_of(load);
    if (data.lanes == 1)
      return define(
          load, load.arguments[1] == none ? place : fmt::format("{} ? {} : 0", text(load, 1), place), false);
    if (is_consecutive(load)) {
      const std::string mask = access_mask(load, data);
      return define(load,
                    mask.empty() ? fmt::format("load<{}>(&{})", type_name(data), place)
                                 : fmt::format("load_where<{}>(&{}, {})", type_name(data), place, mask),
                    false);
    }
    if (alternates(load, data))
      return define(load, fmt::format("load_alternate<{}>(&{})", type_name(data), entry(load, text(load, 0))),
                    false);
    define(load, "{}", false);
    const std::string each = fmt::format("EACH({}) ", load.active_lanes),
                      take = fmt::format("{}[lane] = {}alone({});", texts_[load.result],
                                         data.type == Type::Bool ? "-!!" : "", place);
    const std::string guarded = each + lane_guard(load) + take;
    const bool is_whole = load.follows_data && load.active_lanes == data.lanes && data.type != Type::Bool;
    const std::string unguarded = is_whole ? fmt::format("{} = gather<{}>(&{}, {});", texts_[load.result],
                                                         type_name(data), entry(load, "0"), text(load, 0))
                                           : each + take;
    if (load.arguments[1] == none) return line("{}", unguarded);
    if (is_whole && load.is_in_loop)
      return line("{} = gather_where<{}>(&{}, {}, {});", texts_[load.result], type_name(data),
                  entry(load, "0"), text(load, 0), access_mask(load, data));
    // Most guards are checks, and hold in every lane.
    if (function_.values[load.arguments[1]].lanes == load.active_lanes)
      return line("if (!some(~{})) {{ {} }} else {{ {} }}", text(load, 1), unguarded, guarded);
    line("{}", guarded);
  }

  void print_store(const Instruction& store) {
    const ValueType data = function_.values[store.arguments[2]];
    const std::string place = place_of(store);
    if (data.lanes == 1) return line("{}{} = {};", lane_guard(store), place, text(store, 2));
    if (alternates(store, data))
      return line("store_alternate(&{}, {});", entry(store, text(store, 0)), text(store, 2));
    if (!is_consecutive(store))
      return line("{{ const auto all = {}; EACH({}) {}alone({}) = all[lane]; }}", text(store, 2),
                  store.active_lanes, lane_guard(store), place);
    const std::string mask = access_mask(store, data);
    if (store.arguments.size() > 3)
      return line("store_past_cache(&{}, {}, {});", place, text(store, 2), text(store, 3));
    if (mask.empty()) return line("store(&{}, {});", place, text(store, 2));
    line("store_where(&{}, {}, {});", place, mask, text(store, 2));
  }

  void print_block(const std::string& head, const Body& body) {
    line("{} {{", head);
    ++depth_;
    pairs_.clear();
    print(body);
    pairs_.clear();
    fresh_tables_.clear();
    --depth_;
    line("}}");
  }

  void print(const Body& body) {
    for (auto it = body.begin(); it != body.end(); ++it) {
      if (it->kind == Kind::Assign || it->kind == Kind::Barrier || it->kind == Kind::Store ||
          it->kind == Kind::AtomicAdd)
        std::erase_if(pairs_, [&](const auto& pair) {
          return it->kind == Kind::Assign || function_.buffers[std::get<0>(pair.first)].written;
        });
      if (it + 1 != body.end() && store_one_pair(it[0], it[1])) {
        line("{}store_pair(&{}, {}, {});", lane_guard(*it), place_of(*it), text(it[0], 2), text(it[1], 2));
        ++it;
      } else if (!uses_.is_dead(*it)) {
        print(*it);
      }
    }
  }

  void print(const Instruction& it) {
    const ValueType result = it.result == none ? ValueType{} : function_.values[it.result];
    switch (it.kind) {
      case Kind::Literal:
        texts_[it.result] = literal({it.immediate}, result.type, language_.long_suffix);
        return;
      case Kind::Operand: return;
      case Kind::Thread: return define(it, std::string(dialect_.thread), false);
      case Kind::Block: return define(it, std::string(dialect_.block), false);
      case Kind::BlockEnd: return define(it, std::string(dialect_.block_end), false);
      case Kind::Lanes: {
        std::string numbers = "0";
        for (int lane = 1; lane < result.lanes; ++lane) numbers += fmt::format(", {}", lane);
        return define(it, type_name(result) + "{" + numbers + "}", true);
      }
      case Kind::Broadcast: return define(it, splat(text(it, 0), result), true);
      case Kind::Compute: return print_compute(it);
      case Kind::Variable: return define(it, text(it, 0), false);
      case Kind::Assign: return line("{} = {};", text(it, 0), text(it, 1));
      case Kind::Load: return print_load(it);
      case Kind::Store: return print_store(it);
      case Kind::AtomicAdd:
        return line("{}add(&{}, {}({}));", lane_guard(it), entry(it, text(it, 0)), type_of(it.arguments[2]),
                    text(it, 2));
      case Kind::Gap:
        return define(it, fmt::format("{} ? gap(&{}) : 0", text(it, 1), entry(it, text(it, 0))), false);
      case Kind::Drain: return line("drain();");
      case Kind::Prefetch: return line("__builtin_prefetch(&{});", entry(it, text(it, 0)));
      case Kind::For:
        ++loops_;
        print_block(fmt::format("for ({0} {1} = {2}; {1} < {3}; ++{1})", type_name(result), name_result(it),
                                text(it, 0), text(it, 1)),
                    it.body);
        --loops_;
        return;
      case Kind::While: return print_block("while (" + text(it, 0) + ")", it.body);
      case Kind::If: return print_block("if (" + text(it, 0) + ")", it.body);
      case Kind::Barrier: return line("{}", dialect_.barrier);
      case Kind::Fence: return line("{}", language_.fence);
      case Kind::Finish: return line("finish({});", text(it, 0));
      case Kind::Forget:
        fresh_tables_[it.buffer] = fmt::format("{}_v{}", buffer_name(it.buffer), names_++);
        return line("const auto {} = afresh({});", fresh_tables_[it.buffer], buffer_name(it.buffer));
      case Kind::Fetch:
        return line("fetch<{}, {}>(&{}[{}], &{}[{}], {});", it.immediate, it.source_offset,
                    buffer_name(it.buffer), text(it, 0), buffer_name(it.source), text(it, 2),
                    it.arguments[1] == none ? "true" : text(it, 1));
      case Kind::Commit: return line("commit();");
      case Kind::Await: return line("await<{}>();", it.immediate);
      case Kind::Mma: {
        std::vector<std::string> arguments;
        for (const Value argument : it.arguments) arguments.push_back(texts_[argument]);
        return line("mma({});", fmt::join(arguments, ", "));
      }
      case Kind::Report:
        return line(
            "{0}if ({1}) report({2}, {3:#x}{6} | ({4} & {5:#x}{6}));",
            it.active_lanes > 1 ? fmt::format("if (some({})) EACH({}) ", text(it, 0), it.active_lanes) : "",
            lane_text(it, 0), buffer_name(it.buffer), (it.immediate + 1) << runtime::failure_bits,
            lane_text(it, 1), (i64{1} << runtime::failure_bits) - 1, language_.long_suffix);
      case Kind::Failed:
        return define(
            it, fmt::format("*(volatile {}i64*){} != 0", language_.global_space, buffer_name(it.buffer)),
            false);
      case Kind::Any: {
        const ValueType mask = function_.values[it.arguments[0]];
        const std::vector<int> active(it.active_lanes, -1);
        return define(it,
                      it.active_lanes == mask.lanes ? fmt::format("some({})", text(it, 0))
                                                    : fmt::format("some({} & {}{{{}}})", text(it, 0),
                                                                  type_name(mask), fmt::join(active, ", ")),
                      false);
      }
      case Kind::Comment: {
        std::string safe = it.text;
        std::erase_if(
            safe, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_' && c != ',' && c != ' '; });
        return line("// {}", safe);
      }
    }
  }

  const loops::Function& function_;
  const Dialect& dialect_;
  const Language& language_;
  std::set<std::string>& declarations_;
  std::vector<std::string> texts_;
  std::map<int, std::string> fresh_tables_;
  std::map<std::tuple<int, i64, std::vector<Value>>, std::string>
      pairs_;  ///< those that are loaded, by place
  Uses uses_;
  /// Variables and the entries of fresh tables must be used where the IR says, and no later.
  std::vector<bool> is_fleeting_;
  Type mask_type_ = Type::I32;
  std::string text_;
  std::size_t depth_ = 1;
  int names_ = 0;
  int loops_ = 0;
};

}  // namespace

std::string print(const std::vector<loops::Function>& functions, const Target& target) {
  const Dialect& dialect = Dialect::of(target);
  std::set<std::string> declarations;
  std::string bodies;
  for (const loops::Function& function : functions)
    bodies += "\n" + Printer(function, dialect, declarations).print();
  return fmt::format("{}{}{}{}{}",
                     std::ranges::any_of(functions, has_f64) ? dialect.language.f64_prelude : "",
                     dialect.language.scalar_types, dialect.prelude, fmt::join(declarations, ""), bodies);
}

}  // namespace ricci::emit
