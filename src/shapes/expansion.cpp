// The layout of fields, and the geometry at their points.
#include "ricci/fem/expansion.hpp"

#include "shapes/axes.hpp"
#include "shapes/cell_map.hpp"
#include "shapes/collapse.hpp"
#include "support/fail.hpp"

namespace ricci::fem {

struct Expansion::Contents {
  MixedMesh mesh;
  std::vector<Group> groups;
  std::int64_t coefficient_count = 0, point_count = 0;
};

namespace {

struct PointGeometry {
  Point position{};
  double jacobian = 0;             ///< at each of a deformed cell's points, times the weight
  std::array<Point, 3> inverse{};  ///< the physical gradient of each of the cell's coordinates
};

/// Calls `visit` with each cell, each point and the geometry there, from several threads. Without
/// `at_each_point` there is one point, in Cartesian coordinates.
void for_each_point(const MixedMesh& mesh, int number, const ModalBasis& basis, bool at_each_point,
                    const auto& visit) {
  const CellGroup& group = mesh.groups[number];
  const int count = at_each_point ? basis.point_count() : 1;
  std::vector<std::vector<NodeFunction>> functions;
  std::vector<std::array<Point, 3>> chains;
  for (int point = 0; point < count; ++point) {
    functions.push_back(node_functions(group.shape, at_each_point ? group.order : 1, basis.points[point]));
    chains.push_back(
        chain_at(at_each_point ? group.shape : CellShape::Hexahedron, collapsed_point(basis, point)));
  }
  std::int64_t inverted = group.size();
#pragma omp parallel for reduction(min : inverted)
  for (std::int64_t cell = 0; cell < group.size(); ++cell)
    for (int point = 0; point < count; ++point) {
      const CellMap map(mesh, group.nodes_of(cell), functions[point]);
      const double jacobian = map.jacobian();
      if (!(jacobian > 0)) inverted = std::min(inverted, cell);
      // The basis's coordinates run twice as far as the reference cell's.
      PointGeometry geometry{map.position,
                             jacobian / (1 << mesh.dimension) * (at_each_point ? basis.weights[point] : 1)};
      for (int a = 0; a < mesh.dimension; ++a) {
        const int axis = reference_axis(group.shape, a);
        const Point slope = 2 / jacobian * cross(map.tangents[(axis + 1) % 3], map.tangents[(axis + 2) % 3]);
        for (int b = 0; b <= a; ++b) geometry.inverse[b] = geometry.inverse[b] + chains[point][a][b] * slope;
      }
      visit(cell, point, geometry);
    }
  if (inverted < group.size())
    fail("{} {} of group {} is inverted or flat at a point of quadrature", name_of(group.shape), inverted,
         number);
}

/// One group's values of a coefficient, on the host.
class Samples {
 public:
  Samples(const std::optional<View>& given, std::string_view name, bool may_be_matrix,
          const Expansion& expansion, const Expansion::Group& group)
      : dimension_(expansion.mesh().dimension) {
    if (!given) return;
    is_matrix_ = may_be_matrix && given->rank() >= 2;
    varies = given->rank() % 2 == 1;
    const std::int64_t all = expansion.shape_of(FieldKind::Values)[0];
    Shape wanted = is_matrix_ ? Shape{dimension_, dimension_} : Shape{};
    if (varies) wanted.push_back(all);
    if (given->shape() != wanted)
      fail("the {} must have the shape [] or [{}]{}, not {}", name, all,
           may_be_matrix ? fmt::format(", or [{0},{0}] or [{0},{0},{1}]", dimension_, all) : "",
           to_string(given->shape()));
    if (given->type() != Type::F64) fail("the {} must be f64, not {}", name, name_of(given->type()));
    count_ = varies ? group.cells * group.basis.point_count() : 1;
    entries_ =
        (varies ? given->slice(given->rank() - 1, group.first_point, group.first_point + count_) : *given)
            .to_vector<double>();
    for (std::int64_t point = 0; point < count_; ++point)
      if (const char* fault = fault_at(point))
        fail("the {} is not {}{}", name, fault,
             varies ? fmt::format(" at point {}", group.first_point + point) : "");
  }

  double operator()(std::int64_t point, int x = 0, int y = 0) const {
    if (!is_matrix_) return x == y ? entries_[varies ? point : 0] : 0;
    return entries_[(x * dimension_ + y) * count_ + (varies ? point : 0)];
  }

  bool varies = false;

 private:
  const char* fault_at(std::int64_t point) const {
    constexpr double rounding = 1e-12;
    const Samples& K = *this;
    for (int x = 0; x < dimension_; ++x)
      for (int y = 0; y < dimension_; ++y) {
        if (!std::isfinite(K(point, x, y))) return "finite";
        if (std::abs(K(point, x, y) - K(point, y, x)) >
            rounding * (std::abs(K(point, x, x)) + std::abs(K(point, y, y))))
          return "symmetric";
      }
    return nullptr;
  }

  int dimension_;
  bool is_matrix_ = false;
  std::int64_t count_ = 1;
  std::vector<double> entries_{1};
};

}  // namespace

Expansion::Expansion(MixedMesh mesh, int modes, int points) {
  verify(mesh);
  Contents contents{std::move(mesh)};
  for (const CellGroup& cells : contents.mesh.groups) {
    const Group& group =
        contents.groups.emplace_back(Group{ModalBasis(cells.shape, modes, points), cells.size(),
                                           std::ranges::count(affine_cells(contents.mesh, cells), false) > 0,
                                           contents.coefficient_count, contents.point_count});
    contents.coefficient_count += group.cells * group.basis.size();
    contents.point_count += group.cells * group.basis.point_count();
  }
  contents_ = std::make_shared<const Contents>(std::move(contents));
}

const MixedMesh& Expansion::mesh() const { return contents_->mesh; }
const std::vector<Expansion::Group>& Expansion::groups() const { return contents_->groups; }

Shape Expansion::shape_of(FieldKind kind) const {
  if (kind == FieldKind::Vectors) return {mesh().dimension, contents_->point_count};
  return {kind == FieldKind::Values ? contents_->point_count : contents_->coefficient_count};
}

const Expansion::Group& Expansion::group(int number) const {
  if (number < 0 || number >= std::ssize(groups()))
    fail("there is no group {} among {}", number, groups().size());
  return groups()[number];
}

View Expansion::part(const View& field, FieldKind kind, int number) const {
  if (field.shape() != shape_of(kind))
    fail("a field of {} has the shape {}, not {}",
         std::array{"coefficients", "values", "vectors"}[static_cast<int>(kind)], to_string(shape_of(kind)),
         to_string(field.shape()));
  const auto& [basis, cells, is_deformed, first_coefficient, first_point] = group(number);
  const bool is_modal = kind == FieldKind::Coefficients;
  const std::int64_t first = is_modal ? first_coefficient : first_point,
                     each = is_modal ? basis.size() : basis.point_count();
  const int axis = field.rank() - 1;
  return split_axis(field.slice(axis, first, first + cells * each), axis, {cells, each});
}

Array Expansion::sample(FieldKind kind) const {
  Array field(Device::host(), Type::F64, shape_of(kind));
  for (int number = 0; number < std::ssize(groups()); ++number) {
    const ModalBasis& basis = groups()[number].basis;
    double* const first = field.data<double>() + groups()[number].first_point;
    for_each_point(mesh(), number, basis, true,
                   [&](std::int64_t cell, int point, const PointGeometry& geometry) {
                     double* const entry = first + cell * basis.point_count() + point;
                     if (kind == FieldKind::Values)
                       *entry = geometry.jacobian;
                     else
                       for (int x = 0; x < mesh().dimension; ++x)
                         entry[x * contents_->point_count] = geometry.position[x];
                   });
  }
  return field;
}

Array Expansion::coordinates() const { return sample(FieldKind::Vectors); }
Array Expansion::weights() const { return sample(FieldKind::Values); }

std::pair<ShapeProblem, Array> Expansion::factors(Operation operation, int number,
                                                  const Coefficients& coefficients) const {
  using enum Operation;
  if (operation != Helmholtz && (coefficients.diffusivity || coefficients.reaction))
    fail("only Helmholtz takes coefficients, and not {}", name_of(operation));
  const Group& cells = group(number);
  const Samples K(coefficients.diffusivity, "diffusivity", true, *this, cells);
  const Samples reaction(coefficients.reaction, "reaction", false, *this, cells);
  const ShapeProblem problem{operation, cells.basis, cells.is_deformed || K.varies || reaction.varies};
  const Array all(Device::host(), Type::F64, problem.factor_shape(cells.cells));
  if (operation == BwdTrans) return {problem, all};

  const int d = mesh().dimension;
  double* const first = all.data<double>();
  for_each_point(mesh(), number, cells.basis, problem.is_deformed,
                 [&](std::int64_t cell, int point, const PointGeometry& at) {
                   const auto factor = [&](int f) -> double& {
                     return first[cell * all.strides()[0] + f * all.strides()[1] + point];
                   };
                   if (operation == PhysDeriv || operation == IProductWRTDerivBase) {
                     for (int f = 0; f < d * d; ++f)
                       factor(f) = (operation == PhysDeriv ? 1 : at.jacobian) * at.inverse[f % d][f / d];
                     return;
                   }
                   const std::int64_t place = cell * cells.basis.point_count() + point;
                   factor(0) = at.jacobian * reaction(place);
                   for (int a = 0; operation == Helmholtz && a < d; ++a)
                     for (int b = a; b < d; ++b) {
                       double sum = 0;
                       for (int x = 0; x < d; ++x)
                         for (int y = 0; y < d; ++y)
                           sum += at.inverse[a][x] * K(place, x, y) * at.inverse[b][y];
                       factor(a == b ? 1 + a : d + a + b) = at.jacobian * sum;
                     }
                 });
  return {problem, all};
}

}  // namespace ricci::fem
