// The rules of types. They apply entry by entry, and leave shapes alone.
#pragma once

#include <span>

#include "frontend/source.hpp"
#include "frontend/value.hpp"

namespace ricci::frontend {

/// An explicit cast. A weak value is worked out again in the new type, so that an f32 kernel holds no f64. A
/// complex value needs a complex type.
Value converted(const Value& value, Type type);

/// Converts the values to the type of their sum. It is weak only if all their numbers are.
void unify(std::span<Value> values, const Span& where);

/// The value as a `type`, to which it must widen. `receiver` is the name of what takes it.
Value widened(const Value& value, Type type, const Span& receiver, const Span& where);

/// A bool counts as a weak 0 or 1.
Value as_number(const Value& value);
/// An integer becomes an f64.
Value as_real(const Value& value);

/// An integer as part of a subscript: an i64. The base of an index array is subtracted after the cast, where
/// proofs can see it.
Expr as_index(Expr integer);
/// The read of an index array, if the expression only subtracts the array's base from it; else the
/// expression.
Expr without_index_base(Expr expr);

}  // namespace ricci::frontend
