#include "ricci/fem/geometry.hpp"

#include <limits>

#include "fem/element_data.hpp"
#include "fem/element_shape.hpp"
#include "fem/precision.hpp"
#include "fem/topology.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

constexpr int factor_count = 7;
constexpr double ulps_allowed = 8;

/// Node coordinates, read in place if they are packed on the host.
class Nodes {
 public:
  explicit Nodes(const View& coordinates)
      : basis(basis_of(coordinates)),
        elements(coordinates.shape()[1]),
        layers(static_cast<int>(coordinates.shape()[2])) {
    const bool in_place =
        coordinates.device().is_host() && coordinates.is_packed() && coordinates.type() == Type::F64;
    if (!in_place) copy_ = in_precision(coordinates, Type::F64);
    xyz_ = (in_place ? coordinates : copy_).data<const double>();
  }

  ElementShape shape(std::int64_t element) const {
    std::vector<Point> nodes(per_element);
    const double* x = xyz_ + element * per_element;
    for (int node = 0; node < per_element; ++node, ++x)
      nodes[node] = {x[0], x[elements * per_element], x[2 * elements * per_element]};
    return {nodes, basis};
  }

  const Basis basis;
  const std::int64_t elements;
  const int layers;
  const int per_element = layers * basis.size() * basis.size();

 private:
  static Basis basis_of(const View& coordinates) {
    const Shape& shape = coordinates.shape();
    const std::int64_t n = shape[3];
    if (!is_float(coordinates.type()) || shape != Shape{3, shape[1], shape[2] == 1 ? 1 : n, n, n} ||
        shape[1] > std::numeric_limits<std::int32_t>::max() || n < 2 || n > max_order + 1)
      fail("node coordinates must be f64[3,E,n,n,n] or f64[3,E,1,n,n], or f32, with n from 2 to {}, not {}{}",
           max_order + 1, name_of(coordinates.type()), to_string(shape));
    return Basis::gauss_lobatto(static_cast<int>(n));
  }

  Array copy_;
  const double* xyz_ = nullptr;
};

Sampling at_three_points(const Basis& nodes) { return {nodes, Basis::gauss_lobatto(3)}; }

/// Makes the shapes of a mesh's elements, on any number of threads at once.
struct MeshShapes {
  MeshShapes(const Mesh& its_mesh, int order) : mesh(its_mesh), placer(mesh, order) {}

  ElementShape operator()(std::int64_t element) const {
    ElementShape shape(mesh.elements[element].corners, mesh.dimension);
    if (!placer.is_straight(element)) {
      std::vector<Point> nodes(placer.nodes_per_element());
      placer.place(element, nodes);
      shape = {nodes, placer.basis()};
    }
    shape.classify(placer.basis(), to_three, ulps_allowed * epsilon_of(Type::F64));
    return shape;
  }

  const Mesh& mesh;
  const NodePlacer placer;
  const Sampling to_three = at_three_points(placer.basis());
};

std::vector<ElementShape> all_shapes(std::int64_t count, const auto& shape_of) {
  std::vector<ElementShape> shapes(count);
#pragma omp parallel for schedule(dynamic, 256)
  for (std::int64_t e = 0; e < count; ++e) shapes[e] = shape_of(e);
  return shapes;
}

ElementKind cheapest_kind(int dimension, const auto& fits) {
  return *std::ranges::find_if(element_kinds, [&](ElementKind kind) {
    return (dimension == 3 || kind == ElementKind::Extruded) && fits(kind);
  });
}

[[noreturn]] void refuse_inverted(std::int64_t element) {
  fail("element {} (counting from 0) is inverted or flat: its Jacobian is not positive everywhere", element);
}

/// Calls use(place, shape) for each of `count` elements, and then refuses the first that is inverted at a
/// point of the rule.
void for_each_shape(const MeshShapes& shapes, const Basis& rule, std::int64_t count, const auto& element_at,
                    const auto& use) {
  const Sampling sampling(shapes.placer.basis(), rule);
  std::int64_t inverted = shapes.mesh.size();
#pragma omp parallel for schedule(dynamic, 256) reduction(min : inverted)
  for (std::int64_t place = 0; place < count; ++place) {
    const std::int64_t element = element_at(place);
    const ElementShape shape = shapes(element);
    if (!std::isfinite(shape.volume(sampling))) inverted = std::min(inverted, element);
    use(place, shape);
  }
  if (inverted < shapes.mesh.size()) refuse_inverted(whole_number(shapes.mesh, inverted));
}

/// The sum of the elements' volumes, of which those of inverted ones are NaN.
double total_of(const std::vector<double>& volumes) {
  long double total = 0;
  for (std::size_t e = 0; e < volumes.size(); ++e) {
    if (!std::isfinite(volumes[e])) refuse_inverted(static_cast<std::int64_t>(e));
    total += volumes[e];
  }
  return static_cast<double>(total);
}

std::array<double, factor_count> factors_of(const Tangents& t, double weight) {
  const std::array R{cross(t[1], t[2]), cross(t[2], t[0]), cross(t[0], t[1])};
  const double determinant = jacobian(t), scale = weight / determinant;
  const auto G = [&](int row, int column) { return scale * dot(R[row], R[column]); };
  return {G(0, 0), G(1, 1), G(2, 2), G(0, 1), G(0, 2), G(1, 2), weight * determinant};
}

/// Writes the data of one element in any kind.
struct Describer {
  Describer(const Basis& nodes, const Basis& rule, const Basis& depth)
      : sampling(nodes, rule), to_three(at_three_points(nodes)), depth_weights(depth.weights) {}

  Shape shape(ElementKind kind, std::int64_t count) const {
    const int q = sampling.rule.size();
    switch (kind) {
      case ElementKind::Affine: return {count, factor_count};
      case ElementKind::Extruded: return {count, 4, q, q};
      case ElementKind::Trilinear: return {count, 3, 8};
      case ElementKind::Quadratic: return {count, 3, 3, 3, 3};
      default: return {count, factor_count, std::ssize(depth_weights), q, q};
    }
  }

  void write(ElementKind kind, const ElementShape& element, double* data) const {
    const std::size_t q = sampling.rule.size();
    switch (kind) {
      case ElementKind::Affine:
        std::ranges::copy(factors_of(element.map().tangents({0, 0, 0}), 1), data);
        break;
      case ElementKind::Extruded: write_section(element, data); break;
      case ElementKind::Trilinear: write_by_coordinate(element.map().m, data); break;
      case ElementKind::Quadratic: write_by_coordinate(element.quadratic_map(to_three), data); break;
      default: write_factors(element, data, depth_weights.size() * q * q);
    }
  }

  void write_section(const ElementShape& element, double* data) const {
    const std::vector<Tangents> tangents = element.tangents(sampling, 1);
    for (std::size_t p = 0; p < tangents.size(); ++p) {
      const auto factors = factors_of(tangents[p], 1);
      for (int c = 0; c < 4; ++c) data[c * tangents.size() + p] = factors[c];
    }
  }

  static void write_by_coordinate(std::span<const Point> terms, double* data) {
    for (int d = 0; d < 3; ++d)
      for (const Point& term : terms) *data++ = term[d];
  }

  /// The factors of a point go `stride` apart.
  void write_factors(const ElementShape& element, double* data, std::size_t stride) const {
    const std::vector<Tangents> tangents = element.tangents(sampling, static_cast<int>(depth_weights.size()));
    std::size_t p = 0;
    for (const double along_t : depth_weights)
      for (const double along_s : sampling.rule.weights)
        for (const double along_r : sampling.rule.weights) {
          const auto factors = factors_of(tangents[p], along_r * along_s * along_t);
          for (int c = 0; c < factor_count; ++c) data[c * stride + p] = factors[c];
          ++p;
        }
  }

  Sampling sampling, to_three;
  std::vector<double> depth_weights;
};

const Basis& checked(const Basis& rule) {
  if (rule.points.empty() || rule.weights.size() != rule.points.size())
    fail("a rule needs one weight for each of its points, and has {} for {}", rule.weights.size(),
         rule.size());
  for (int front = 0, back = rule.size() - 1; front <= back; ++front, --back)
    if (rule.points[front] != -rule.points[back] || rule.weights[front] != rule.weights[back])
      fail("a rule must be symmetric about 0");
  return rule;
}

}  // namespace

std::string_view name_of(ElementKind kind) {
  constexpr std::array names{"affine", "extruded", "trilinear", "quadratic", "stored"};
  return names.at(static_cast<std::size_t>(kind));
}

ElementKind kind_on(Device device, ElementKind kind) {
  return kind == ElementKind::Quadratic && device.target().starts_with("cpu") ? ElementKind::Stored : kind;
}

Geometry::Geometry(const View& coordinates) {
  const Nodes nodes(coordinates);
  dimension = nodes.layers == 1 ? 2 : 3;
  quadrature = basis = nodes.basis;
  const Sampling to_three = at_three_points(basis);
  adopt(all_shapes(nodes.elements, [&](std::int64_t e) {
    ElementShape shape = nodes.shape(e);
    shape.classify(basis, to_three, ulps_allowed * epsilon_of(coordinates.type()));
    return shape;
  }));
}

Geometry::Geometry(const Mesh& mesh, int order)
    : Geometry(mesh, order, Basis::gauss_lobatto(std::clamp(order, 1, max_order) + 1)) {}

Geometry::Geometry(const Mesh& mesh, int order, const Basis& rule)
    : dimension(mesh.dimension), quadrature(checked(rule)) {
  const MeshShapes shapes(mesh, order);
  basis = shapes.placer.basis();
  adopt(all_shapes(mesh.size(), shapes));
}

void Geometry::adopt(std::vector<ElementShape> shapes) {
  depth = depth_of(quadrature, dimension == 2);
  const Sampling at_nodes(basis, basis), at_points(basis, quadrature);
  std::vector<double> volumes(shapes.size());
#pragma omp parallel for schedule(dynamic, 256)
  for (std::size_t e = 0; e < shapes.size(); ++e) {
    volumes[e] = shapes[e].volume(at_points);
    // Gauss points keep away from the corners, where an element is likeliest to fold.
    if (quadrature.points != basis.points && std::isnan(shapes[e].volume(at_nodes)))
      volumes[e] = std::nan("");
  }
  volume = total_of(volumes);
  for (std::int32_t e = 0; e < std::ssize(shapes); ++e) {
    const bool straight = shapes[e].fits(ElementKind::Trilinear);
    (shapes[e].fits(ElementKind::Affine) ? affine : straight ? trilinear : curved).elements.push_back(e);
  }
  shapes_ = std::make_shared<const std::vector<ElementShape>>(std::move(shapes));
}

const ElementShape& Geometry::shape_of(std::int32_t element) const {
  if (element < 0 || element >= std::ssize(*shapes_))
    fail("a geometry of {} elements has no element {}", shapes_->size(), element);
  return (*shapes_)[element];
}

ElementKind Geometry::common_kind(std::span<const std::int32_t> elements) const {
  return cheapest_kind(dimension, [&](ElementKind kind) {
    return std::ranges::all_of(elements, [&](std::int32_t e) { return shape_of(e).fits(kind); });
  });
}

std::vector<std::int32_t> Geometry::elements_of(ElementKind kind) const {
  std::vector<std::int32_t> found;
  for (std::int32_t e = 0; e < size(); ++e)
    if (kind_of(e) == kind) found.push_back(e);
  return found;
}

Array Geometry::data(ElementKind kind, std::span<const std::int32_t> elements) const {
  for (const std::int32_t e : elements)
    if (!shape_of(e).fits(kind)) fail("element {} (counting from 0) is not {}", e, name_of(kind));
  const Describer describer(basis, quadrature, depth);
  const Array data(Device::host(), Type::F64, describer.shape(kind, std::ssize(elements)));
  auto* const first = data.data<double>();
  const std::int64_t each = data.strides()[0];
#pragma omp parallel for
  for (std::int64_t member = 0; member < std::ssize(elements); ++member)
    describer.write(kind, (*shapes_)[elements[member]], first + member * each);
  return data;
}

Basis depth_of(const Basis& rule, bool is_plane) { return is_plane ? Basis{{0}, {1}, {1, 1, {0}}} : rule; }

std::vector<ElementKind> kinds_of_elements(const Mesh& mesh, int order) {
  const MeshShapes shapes(mesh, order);
  std::vector<ElementKind> kinds(mesh.size());
  for_each_shape(shapes, shapes.placer.basis(), mesh.size(), std::identity(),
                 [&](std::int64_t e, const ElementShape& shape) {
                   kinds[e] =
                       cheapest_kind(mesh.dimension, [&](ElementKind kind) { return shape.fits(kind); });
                 });
  return kinds;
}

Array element_data(const Mesh& mesh, int order, const Basis& rule, ElementKind kind,
                   std::span<const std::int32_t> elements) {
  const MeshShapes shapes(mesh, order);
  const Describer describer(shapes.placer.basis(), rule, depth_of(rule, mesh.dimension == 2));
  const Array data(Device::host(), Type::F64, describer.shape(kind, std::ssize(elements)));
  auto* const first = data.data<double>();
  for_each_shape(
      shapes, rule, std::ssize(elements), [&](std::int64_t member) { return elements[member]; },
      [&](std::int64_t member, const ElementShape& shape) {
        describer.write(kind, shape, first + member * data.strides()[0]);
      });
  return data;
}

View padded(const View& data) {
  const auto from_end = [&](int place) {
    return place < data.rank() ? data.shape()[data.rank() - place] : 1;
  };
  return data.reshape({data.shape()[0], from_end(4), from_end(3), from_end(2), from_end(1)});
}

Array stored_factors(const View& coordinates) {
  const Nodes nodes(coordinates);
  const int n = nodes.basis.size();
  const Describer describer(nodes.basis, nodes.basis, depth_of(nodes.basis, nodes.layers == 1));
  Array factors(Device::host(), Type::F64, {factor_count, nodes.elements, nodes.layers, n, n});
  auto* const data = factors.data<double>();
  const std::int64_t points = nodes.elements * nodes.per_element;
  std::vector<double> volumes(nodes.elements);
#pragma omp parallel for
  for (std::int64_t e = 0; e < nodes.elements; ++e) {
    double* const first = data + e * nodes.per_element;
    describer.write_factors(nodes.shape(e), first, points);
    for (const double mass : std::span(first + 6 * points, nodes.per_element))
      volumes[e] += mass > 0 ? mass : std::nan("");
  }
  total_of(volumes);
  return factors;
}

}  // namespace ricci::fem
