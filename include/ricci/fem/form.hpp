// Residuals, Jacobians and functionals of weak forms on Lagrange spaces. No matrix is stored.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ricci/fem/lagrange.hpp"
#include "ricci/fem/tensor.hpp"
#include "ricci/kernel.hpp"

namespace ricci::fem {

/// Functions with so many components on a space. One of them is f64[N,components], or flat.
struct Field {
  Field(LagrangeSpace on, int count = 1) : space(std::move(on)), components(count) {}

  LagrangeSpace space;
  int components;
};

/// With one component, a scalar and vectors [d]. Otherwise a vector [C] and matrices [C,d].
struct FunctionAtPoint {
  Tensor value, gradient, reference_gradient;
};

/// What an integrand may use.
///
/// For a facet, its cell is turned so that the facet lies where the last reference coordinate is 0, and has
/// the others as its own. So the reference normal is always (0, ..., -1), and the Jacobian may be mirrored.
struct AtPoint {
  FunctionAtPoint u;  ///< the unknown
  std::vector<FunctionAtPoint> coefficients;
  std::vector<Tensor> constants;  ///< scalars
  Tensor x;                       ///< [d]
  Tensor jacobian;                ///< [d,d], the reference gradient of x
  Tensor vertices;                ///< [k,d], of the cell
  Tensor normal;                  ///< [d], on a facet: of length 1, out of this cell
  /// On an interior facet, the same point in the second cell, which is UFL's '-'.
  const AtPoint* other = nullptr;
};

/// The integrand is inner(value, v) + inner(gradient, grad v) for the test function v. A functional's is
/// `value`. What is left out is zero.
struct TestFactors {
  Tensor value, gradient;
  Tensor other_value, other_gradient;  ///< for v in the second cell of an interior facet
};

enum class Over : std::uint8_t { Cells, ExteriorFacets, InteriorFacets };

struct Integral {
  /// Called once, by the constructor of a WeakForm. It may use pointwise operations on lazy scalars.
  std::function<TestFactors(const AtPoint&)> integrand;
  Over over = Over::Cells;
  /// Only the cells or facets that bear one of these labels of the mesh. With none, all of them.
  std::vector<int> labels = {};
  /// Of the polynomials that are integrated exactly. By default, twice the highest degree of a field.
  std::optional<int> degree = {};
  /// On the reference cell or facet, in place of `degree`.
  std::optional<QuadratureRule> rule = {};
  /// The integrand is pulled back already: its factors multiply reference gradients, and include the ratio of
  /// measures, such as |det J|. They never include the weights of the rule.
  bool is_pulled_back = false;
};

struct FormDescription {
  std::optional<Field> test = {};     ///< none for a functional
  std::optional<Field> unknown = {};  ///< the trial function of a bilinear form
  std::vector<Field> coefficients = {};
  int constants = 0;
  std::vector<Integral> integrals = {};
  /// Entries dof * components + component, where the residual is 0 and the Jacobian has the rows and columns
  /// of the identity. The test function and the unknown must then be of one field.
  std::vector<std::int64_t> dirichlet = {};
};

struct FormOptions {
  /// Lets a GPU add up shared dofs in any order, so that the last bits differ from run to run.
  bool atomics = false;
  /// The points of a larger rule go to further launches. With 0, Ricci chooses.
  int points_per_launch = 0;
  /// On a GPU, so many consecutive triangles or tetrahedra add what they share on the chip. With 0, Ricci
  /// chooses.
  int cells_per_patch = 0;
};

/// What may change from call to call, in the order of the description. The arrays are borrowed for the call.
struct FormData {
  std::vector<View> coefficients = {};
  std::vector<double> constants = {};
};

enum class FormTask : std::uint8_t { Residual, Action, Diagonal };

/// Its vectors are packed, live on its device, and do not overlap the result. One that a task does not read,
/// such as `u` in the action of a bilinear form, may be View(). Copies share their working memory, so one
/// stream may use them at a time.
class WeakForm {
 public:
  using OnStream = const std::optional<Stream>&;

  /// The fields lie on the cells of `mesh`, whose labels the integrals name. Each task is set up and compiled
  /// when it is first asked for.
  WeakForm(const LagrangeMesh& mesh, FormDescription description, Device device, FormOptions options = {});

  const FormDescription& description() const;
  Device device() const;

  /// r = F(u), with an entry for each test function.
  void residual(const View& u, const View& r, const FormData& data = {}, OnStream stream = {}) const;
  /// w = F'(u) du.
  void action(const View& u, const View& du, const View& w, const FormData& data = {},
              OnStream stream = {}) const;
  /// That of F'(u), whose test function and unknown are of one field.
  void diagonal(const View& u, const View& d, const FormData& data = {}, OnStream stream = {}) const;
  /// Of a functional. It waits for the stream.
  double value(const View& u = {}, const FormData& data = {}, OnStream stream = {}) const;

  /// Sets a task up and compiles it, and runs nothing. A functional's task is Residual.
  void prepare(FormTask task) const;
  /// With the kernels on cells and facets scheduled as by Kernel::with_recipe. The rest is shared.
  WeakForm with_recipe(std::string_view recipe) const;
  /// Tunes those kernels, each within the budget.
  std::vector<TuneReport> tune(FormTask task, const TuneOptions& options = {}) const;
  /// The task's kernels in the kernel language.
  std::string source(FormTask task) const;
  /// What they become, as by Kernel::emit.
  std::string emit(FormTask task, std::string_view target, Stage stage = Stage::Source) const;

 private:
  class State;
  std::shared_ptr<State> state_;
  std::string recipe_;
};

}  // namespace ricci::fem
