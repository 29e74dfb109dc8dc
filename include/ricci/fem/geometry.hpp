// What operators need to know about the shapes of elements.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "ricci/array.hpp"
#include "ricci/fem/basis.hpp"

namespace ricci::fem {

struct Mesh;
class ElementShape;

/// The geometry functions of `kernels/helmholtz.ric`, cheapest first and numbered as its `of_kind` takes
/// them, each with its data for one element and q points of quadrature along an axis.
///
/// The seven factors are G11, G22, G33, G12, G13, G23 and B: with the Jacobian J and the cofactors R of the
/// map, G = weight R R^T / J and B = weight J.
enum class ElementKind : std::uint8_t {
  Affine,     ///< [7]: the factors, without the weight
  Extruded,   ///< [4,q,q]: G11, G22, G33 and G12 over one layer, without the weight
  Trilinear,  ///< [3,8]: each coordinate's coefficients of 1, r, s, rs, t, rt, st and rst
  Quadratic,  ///< [3,3,3,3]: entry [d,c,b,a] is coordinate d's coefficient of t^c s^b r^a
  Stored      ///< [7,q,q,q]: the factors at every point
};
inline constexpr std::array element_kinds{ElementKind::Affine, ElementKind::Extruded, ElementKind::Trilinear,
                                          ElementKind::Quadratic, ElementKind::Stored};
std::string_view name_of(ElementKind kind);
/// The kind in which a device best runs elements of this one: a CPU reads factors faster than it computes a
/// quadratic map's.
ElementKind kind_on(Device device, ElementKind kind);

/// Elements of one shape.
struct ElementClass {
  std::vector<std::int32_t> elements;  ///< in increasing order

  std::int64_t size() const { return std::ssize(elements); }
};

/// The maps that the nodes of elements interpolate, and the kinds of geometry that reproduce each to 8 ulp of
/// its largest coordinate. Nothing refers later to what it is made from. The constructors throw if an
/// element's Jacobian is not positive at every node and every point of quadrature.
class Geometry {
 public:
  /// `coordinates` is f64[3,E,n,n,n], or f32, at Gauss-Lobatto nodes on any device; [3,E,1,n,n] in two
  /// dimensions.
  explicit Geometry(const View& coordinates);
  /// The same as from node_coordinates(mesh, order), but it places no nodes in straight elements.
  Geometry(const Mesh& mesh, int order);
  /// With data at the points of another rule, such as Basis::gauss(order + 2).
  Geometry(const Mesh& mesh, int order, const Basis& rule);

  /// The number of elements.
  std::int64_t size() const { return affine.size() + trilinear.size() + curved.size(); }
  /// [E,n,n,n], or [E,1,n,n] in two dimensions.
  Shape field_shape() const {
    return {size(), dimension == 2 ? 1 : basis.size(), basis.size(), basis.size()};
  }

  /// The cheapest kind that reproduces the element. In two dimensions that is always Extruded.
  ElementKind kind_of(std::int32_t element) const { return common_kind({&element, 1}); }
  /// The cheapest kind that reproduces all of them. It does not follow from their own kinds: an affine
  /// element, for one, may or may not be extruded too.
  ElementKind common_kind(std::span<const std::int32_t> elements) const;
  /// Those whose cheapest kind this is, in increasing order.
  std::vector<std::int32_t> elements_of(ElementKind kind) const;
  /// On the host, with a leading entry for each of `elements`, which may repeat. Throws unless `kind`
  /// reproduces them all.
  Array data(ElementKind kind, std::span<const std::int32_t> elements) const;

  int dimension = 3;
  Basis basis;       ///< of the nodes
  Basis quadrature;  ///< along r and s
  Basis depth;       ///< the quadrature along t: in two dimensions one point, of weight 1 and derivative 0

  ElementClass affine;     ///< parallelepipeds
  ElementClass trilinear;  ///< the others whose nodes lie on the map through their corners
  ElementClass curved;     ///< the rest
  double volume = 0;       ///< by the quadrature; an area in two dimensions

 private:
  void adopt(std::vector<ElementShape> shapes);
  const ElementShape& shape_of(std::int32_t element) const;

  std::shared_ptr<const std::vector<ElementShape>> shapes_;
};

/// A view of Geometry::data() as `of_kind` takes it: with axes of length 1 after the first, to make five.
View padded(const View& data);

/// The seven factors at every node of every element, whatever its kind: f64[7,E,n,n,n] on the host.
Array stored_factors(const View& coordinates);

}  // namespace ricci::fem
