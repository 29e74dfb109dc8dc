// The operators and built-in functions, on values whose shapes are known to fit together.
#pragma once

#include <string_view>
#include <vector>

#include "frontend/source.hpp"
#include "frontend/value.hpp"

namespace ricci::frontend {

/// The operation of + - * / or %.
Op arithmetic_operator(std::string_view symbol);

/// Add, Sub, Mul, Div, Mod, Min or Max. With `indexing`, integers are computed in i64 and Div floors them.
Value arithmetic(Op op, const Value& a, const Value& b, bool indexing, const Span& where);
/// `symbol` is one of < <= > >= == !=.
Value compare(const Span& symbol, const Value& a, const Value& b);
Value choose(const Value& condition, const Value& yes, const Value& no, const Span& where);
void require_bool(const Value& value, const Span& where);

/// `pi`, `inf`, `nan`, `true` or `false`.
std::optional<Value> constant_named(Graph& graph, std::string_view name);

bool is_builtin_function(std::string_view name);
/// Whether it names a constant, a built-in function or a type.
bool is_predefined(std::string_view name);
std::vector<std::string_view> predefined_names();
Value call_builtin(std::string_view name, const std::vector<Value>& arguments, bool indexing,
                   const Span& where);

}  // namespace ricci::frontend
