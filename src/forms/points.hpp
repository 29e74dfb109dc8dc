// The points at which a kernel works out an integrand, and the sums that lead from dofs to them and back.
#pragma once

#include "forms/integrand.hpp"
#include "forms/tables.hpp"
#include "forms/writer.hpp"

namespace ricci::forms {

/// Some derivatives of an element's polynomials: the values, all slopes, or both.
struct Sampling {
  fem::LagrangeElement element;
  std::vector<Derivative> derivatives;

  bool operator==(const Sampling&) const = default;
};

/// What a factor of the integrand multiplies: a derivative of a test polynomial, and for a diagonal another
/// of the same polynomial.
struct Term {
  Derivative derivative = 0;
  std::optional<Derivative> second;
  /// The two are on different sides of a facet, so only the dofs that the sides share count.
  bool crosses = false;

  auto operator<=>(const Term&) const = default;
};

struct Testing {
  fem::LagrangeElement element;
  std::vector<Term> terms;
  std::vector<double> is_shared;  ///< 1 or 0 for each node, if a term crosses
};

/// An array with some rows, then perhaps one fixed subscript, and then the points.
struct Samples {
  std::string name;
  Words subscript;
};

/// Arrays have `rows` as their leading axes, which are sides and components.
class Points {
 public:
  virtual ~Points() = default;

  virtual Axes axes() const = 0;
  /// From an array [rows, nodes], each of the derivatives.
  virtual std::vector<Samples> evaluate(Writer& out, const Sampling& sampling, const Axes& rows,
                                        const std::string& dofs) const = 0;
  /// From an array [rows, terms, points], which lacks the axis of a single term, an array [rows, nodes].
  virtual std::string integrate(Writer& out, const Testing& testing, const Axes& rows,
                                const std::string& factors) const = 0;
};

/// Of an element's nodes: one, or one for each factor if sums are factorised.
Axes node_axes(const fem::LagrangeElement& element, bool is_factorised);

/// Any rule in the cell, by dense matrices.
std::unique_ptr<Points> dense_points(const fem::QuadratureRule& rule);
/// The same for factors that do not vary: a single point.
std::unique_ptr<Points> single_point(const fem::QuadratureRule& rule);
/// The same for factors that are linear in the samples: as few made-up points as give the same sums.
std::unique_ptr<Points> fewest_points(const fem::QuadratureRule& rule, const std::vector<Sampling>& samplings,
                                      const Testing& testing);
/// A product rule in a square or cube, or on its facet, one axis at a time.
std::unique_ptr<Points> product_points(const fem::QuadratureRule& rule, bool is_on_facet);

}  // namespace ricci::forms
