// An integrand as scalar algebra on the reference cell, and what each of its parts depends on.
#pragma once

#include <set>
#include <unordered_map>

#include "ricci/fem/form.hpp"

namespace ricci::forms {

/// The functions that a kernel reads are numbered: these, and then the coefficients.
enum FieldNumber : int { Coordinates, Unknown, Direction, FirstCoefficient };

/// 0 stands for a value, and 1, 2 and 3 for the slopes along the reference axes.
using Derivative = int;

/// Something that an integrand reads.
struct Symbol {
  enum class Kind : std::uint8_t {
    Varying,   ///< a derivative of a field, which differs from point to point
    Cellwise,  ///< a sum over the field's dofs on the cell, with `weights`
    Constant   ///< number `component`
  };
  Kind kind = Kind::Constant;
  int field = -1, side = 0, component = 0;
  Derivative derivative = 0;
  std::vector<double> weights;
};

/// Sets of symbols, by number.
struct Dependence {
  std::set<int> reads;
  std::set<int> moves;        ///< those of the unknown, on whose directions the tangent depends
  std::set<int> slope_reads;  ///< those on which it depends besides
  bool varies = false;
  /// It is a sum of varying symbols, each times something that does not vary.
  bool is_linear = false;
};

/// What multiplies one derivative of one component of the test function.
struct Output {
  int side = 0, component = 0;
  Derivative derivative = 0;
  Lazy value;
};

class Integrand {
 public:
  Integrand(const fem::LagrangeMesh& mesh, const fem::FormDescription& form, const fem::Integral& integral);

  const std::vector<Symbol>& symbols() const { return symbols_; }
  /// Those that are not zero.
  const std::vector<Output>& outputs() const { return outputs_; }

  struct Node {
    Lazy value;
    int symbol = -1;
    Dependence dependence;
  };
  const Node& node_of(const Lazy& value) const { return nodes_[number_of(value)]; }
  /// Operands have lower numbers.
  std::size_t number_of(const Lazy& value) const { return numbers_.at(value.node().get()); }
  /// The values and all that they need, operands first.
  std::vector<const Node*> needed_by(std::vector<Lazy> values) const;
  bool varies(const std::set<int>& symbols) const;

 private:
  Lazy add_symbol(Symbol symbol);
  fem::FunctionAtPoint function_at(int number, const fem::LagrangeElement& element, int components, int side,
                                   bool is_affine);
  fem::Tensor vertices_of(const fem::LagrangeElement& element, int side);
  void add_outputs(int side, int components, const fem::Tensor& value, const fem::Tensor& gradient);
  void analyse(const Lazy& root);
  Dependence dependence_of(const Lazy& value) const;

  std::vector<Symbol> symbols_;
  std::vector<Output> outputs_;
  std::vector<Node> nodes_;
  std::unordered_map<const lazy::Node*, std::size_t> numbers_;
};

}  // namespace ricci::forms
