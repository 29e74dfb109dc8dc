// A kernel as its callers see it, and the facts about a call that shape its code.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/formula.hpp"

namespace ricci::runtime {

enum class Role { In, Out, InOut, Const, Fixed };

struct Parameter {
  std::string name;
  Role role = Role::In;
  Type type = Type::F64;
  int type_variable = -1;  ///< an index into Signature::type_variables, which then stands in for `type`
  std::vector<Formula> shape;
  std::string shape_text;  ///< as written, such as "[6,E,n,n,n]"
  bool unique = false;     ///< an index array in which no value repeats

  bool is_written() const { return role == Role::Out || role == Role::InOut; }
};

struct Signature {
  struct Size {
    std::string name;
    bool is_static = false;  ///< named in <>, and so fixed at compile time
  };
  std::string name;
  std::vector<Size> sizes;
  std::vector<std::string> type_variables;
  std::vector<Parameter> parameters;
};

/// What code may assume about the values of a `const` table.
struct TableStructure {
  enum class Entry : std::uint8_t { Any, Zero, One, MinusOne };
  /// One for each entry, the last axis fastest; empty when nothing is known.
  std::vector<Entry> entries;
  /// +1 or -1 for a matrix with A[i,j] = mirror_sign * A[m-1-i,n-1-j] to rounding, and otherwise 0.
  int mirror_sign = 0;

  bool operator==(const TableStructure&) const = default;
};

/// Finds the structure of a packed host array.
TableStructure structure_of(const void* values, Type type, std::span<const i64> shape);

/// How an argument lies in memory.
struct ArgumentForm {
  enum class Stride : std::uint8_t {
    Packed,  ///< the product of the later extents
    Zero,    ///< inputs only: the same values all along the axis
    Any,     ///< passed at run time
    Slices,  ///< first axis only: separate arrays, whose offsets from the first are passed at run time
  };
  std::vector<Stride> strides;  ///< one for each axis; empty when all are Packed
  bool by_value = false;        ///< an `in` or `fixed` of rank 0, given as a number on the host
  int index_base = 0;           ///< subtracted from each entry of an index array
  int same_as = -1;             ///< for an `in`: the `out` or `inout` parameter that is the very same array
  TableStructure structure;     ///< for a `const`

  Stride stride(std::size_t axis) const { return strides.empty() ? Stride::Packed : strides[axis]; }
  bool operator==(const ArgumentForm&) const = default;
};

/// Everything besides the source and the target that decides a kernel's plan.
struct Specialisation {
  std::vector<i64> sizes;           ///< one for each of Signature::sizes; 0 where it is not static
  std::vector<Type> types;          ///< one for each type variable
  std::vector<ArgumentForm> forms;  ///< one for each parameter
  std::vector<std::string> dumps;   ///< temporaries to deliver as further, packed, outputs

  bool operator==(const Specialisation&) const = default;
};

}  // namespace ricci::runtime
