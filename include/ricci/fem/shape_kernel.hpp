// Nektar++'s six operators on cells of one shape, with geometric factors that the caller holds.
#pragma once

#include <optional>

#include "ricci/fem/modal_basis.hpp"
#include "ricci/kernel.hpp"
#include "ricci/roofline.hpp"

namespace ricci::fem {

/// With B the map from modes to points, W the weights times the Jacobian and G_x a physical derivative:
enum class Operation : std::uint8_t {
  BwdTrans,              ///< B
  IProductWRTBase,       ///< B^T W
  PhysDeriv,             ///< G_x for each x
  IProductWRTDerivBase,  ///< the sum of (G_x B)^T W f_x
  Mass,                  ///< B^T W B
  Helmholtz              ///< lambda B^T W B + the sum of (G_x B)^T W K_xy G_y B
};

inline constexpr std::array operations{Operation::BwdTrans,  Operation::IProductWRTBase,
                                       Operation::PhysDeriv, Operation::IProductWRTDerivBase,
                                       Operation::Mass,      Operation::Helmholtz};

enum class Method : std::uint8_t { Factorised, Dense };

/// "BwdTrans" and so on; "factorised" or "dense". The Error for another word lists the names.
const char* name_of(Operation operation);
const char* name_of(Method method);
Operation operation_named(std::string_view name);
Method method_named(std::string_view name);

/// What an operator takes or gives.
enum class FieldKind : std::uint8_t { Coefficients, Values, Vectors };

FieldKind input_of(Operation operation);
FieldKind output_of(Operation operation);

struct ShapeProblem {
  Operation operation;
  ModalBasis basis;
  /// Whether the factors vary within a cell.
  bool is_deformed = false;

  /// [E, modes], [E, points] or [dimension, E, points].
  Shape field_shape(FieldKind kind, std::int64_t cells) const;
  /// [E, factors], or [E, factors, points] if deformed. docs/shapes.md says what they are.
  Shape factor_shape(std::int64_t cells) const;

  /// Dense is left out where its matrices would have more than 2^18 entries.
  std::vector<Method> methods() const;
  /// Of one cell, by formula.
  Cost cost(Method method) const;
  /// The one that tuning has found faster on this device, or else the one that a rule expects to be.
  Method method_for(Device device) const;
};

/// The handle is cheap to copy, and several threads may call it at once.
class ShapeKernel {
 public:
  ShapeKernel(const ShapeProblem& problem, Method method);

  const ShapeProblem& problem() const;
  Method method() const { return method_; }
  /// The text that hands the tables to the functions of kernels/shapes.ric.
  const std::string& source() const;
  ShapeKernel with_recipe(std::string_view recipe) const;

  /// All f64, of the problem's shapes. BwdTrans ignores the factors, and only Helmholtz has a lambda.
  struct Operands {
    View factors, in, out;
    double lambda = 0;
  };
  void operator()(const Operands& operands) const;
  void operator()(const Operands& operands, const Stream& stream) const;

  // As a Kernel's, for packed arrays.
  void prepare(Device device) const;
  std::string emit(std::string_view target, Stage stage = Stage::Source) const;

  struct Trial {
    Method method;
    TuneReport report;
    double seconds = 0;  ///< of a whole call, once tuned
  };
  /// Tunes each method within its share of the budget, and stores the faster for method_for(). It comes
  /// first.
  static std::vector<Trial> tune(const ShapeProblem& problem, Device device, const TuneOptions& options = {});

 private:
  struct Layout;
  std::vector<Argument> arguments(const Operands& operands) const;
  /// Those that are no arrays, for compiling without a call.
  std::vector<Argument> numbers() const;

  Method method_;
  std::shared_ptr<const Layout> layout_;
  Kernel kernel_;
};

}  // namespace ricci::fem
