#include <numeric>

#include "fem/point.hpp"
#include "lagrange/numbering.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

constexpr std::int64_t max_dofs = std::numeric_limits<std::int32_t>::max();

void require_one_shape(const LagrangeMesh& mesh, const LagrangeElement& element) {
  if (mesh.shape() != element.shape())
    fail("the element is a {}, but each of the mesh's cells is a {}", name_of(element.shape()),
         name_of(mesh.shape()));
}

/// Where the nodes lie. A copy of a node is cell * n + node.
class Places {
 public:
  explicit Places(const LagrangeSpace& space)
      : cells_(&space.mesh().topology()),
        weights_(space.mesh().element().values(space.element().nodes())),
        first_(space.size(), -1) {
    const std::int32_t* const dofs = space.dofs().data<const std::int32_t>();
    for (std::int64_t copy = space.dofs().size(); copy-- > 0;) first_[dofs[copy]] = copy;
  }

  std::int64_t first_copy(std::int64_t dof) const { return first_[dof]; }
  Point of_copy(std::int64_t copy) const {
    return cells_->map(copy / weights_.rows, weights_, static_cast<int>(copy % weights_.rows));
  }

 private:
  const LagrangeMesh::Cells* cells_;
  Matrix weights_;
  std::vector<std::int64_t> first_;
};

/// Cells that are far apart may share a dof, as across a periodic boundary.
void require_one_place_each(const LagrangeSpace& space) {
  const LagrangeMesh::Cells& cells = space.mesh().topology();
  const Places places(space);
  const std::int32_t* const dofs = space.dofs().data<const std::int32_t>();
  const int count = space.element().size(), corners = static_cast<int>(cells.corner_nodes.size());
  const auto share_a_facet = [&](std::int64_t a, std::int64_t b) {
    int shared = 0;
    for (int i = 0; i < corners; ++i)
      for (int j = 0; j < corners; ++j) shared += cells.vertex(a, i) == cells.vertex(b, j) ? 1 : 0;
    return shared >= cells.dimension;
  };
  const auto is_misplaced = [&](std::int64_t copy) {
    const std::int64_t first = places.first_copy(dofs[copy]), cell = copy / count;
    if (first == copy || count == 1 || !share_a_facet(cell, first / count)) return false;
    const double extent = length(cells.place(cell, 1) - cells.place(cell, 0));
    return length(places.of_copy(copy) - places.of_copy(first)) > 1e-4 * extent;
  };
  if (const auto bad = first_where(space.dofs().size(), is_misplaced)) {
    const std::int64_t first = places.first_copy(dofs[*bad]);
    fail(
        "dofs[{},{}] and dofs[{},{}] are both {}, but those nodes lie apart: each row must follow the order "
        "of "
        "the element's nodes",
        first / count, first % count, *bad / count, *bad % count, dofs[*bad]);
  }
}

std::vector<std::int32_t> dofs_on(const LagrangeSpace& space, const std::vector<CellFacet>& facets) {
  std::vector<std::vector<int>> nodes(reference_cell(space.mesh().shape()).facets.size());
  for (int facet = 0; facet < std::ssize(nodes); ++facet) nodes[facet] = space.element().facet_nodes(facet);
  const std::int32_t* const dofs = space.dofs().data<const std::int32_t>();
  const std::int64_t count = space.element().size();
  std::vector<std::int32_t> found;
  for (const auto [cell, facet] : facets)
    for (const int node : nodes[facet]) found.push_back(dofs[cell * count + node]);
  std::sort(found.begin(), found.end());
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

}  // namespace

LagrangeSpace::LagrangeSpace(LagrangeMesh mesh, LagrangeElement element, Continuity continuity)
    : mesh_(std::move(mesh)), element_(std::move(element)), size_(mesh_.size() * element_.size()) {
  const bool is_cellwise = continuity == Continuity::Discontinuous;
  require_one_shape(mesh_, element_);
  // No dof has more than 24 copies in a regular mesh, so this refuses the hopeless before it is allocated.
  if (size_ > max_dofs * (is_cellwise ? 1 : 24 / std::max(element_.degree(), 1) + 1))
    fail("a space may have at most 2^31 - 1 dofs, but this one's cells have {} nodes", size_);
  dofs_ = Array(Device::host(), Type::I32, {mesh_.size(), element_.size()});
  std::int32_t* const dofs = dofs_.data<std::int32_t>();
  if (is_cellwise)
    std::iota(dofs, dofs + size_, 0);
  else
    size_ = number_continuously(mesh_.topology(), element_, dofs);
}

LagrangeSpace::LagrangeSpace(LagrangeMesh mesh, LagrangeElement element, const View& dofs,
                             std::optional<std::int64_t> size)
    : mesh_(std::move(mesh)), element_(std::move(element)) {
  require_one_shape(mesh_, element_);
  if (size && (*size < 0 || *size > max_dofs)) fail("a space may have 0 to 2^31 - 1 dofs, not {}", *size);
  dofs_ = checked_indices(dofs, "dofs", element_.size(), size.value_or(max_dofs));
  if (dofs_.shape()[0] != mesh_.size()) fail("dofs has {} rows for {} cells", dofs_.shape()[0], mesh_.size());
  const std::span entries(dofs_.data<const std::int32_t>(), dofs_.size());
  size_ = size ? *size : entries.empty() ? 0 : std::ranges::max(entries) + 1;
  if (!size && size_ > dofs_.size())
    fail("dofs reaches {} with only {} entries: give the size if that is meant", size_ - 1, dofs_.size());
  const bool is_cellwise =
      size_ == dofs_.size() && !first_where(size_, [&](std::int64_t i) { return entries[i] != i; });
  if (!is_cellwise) require_one_place_each(*this);
}

Array LagrangeSpace::coordinates() const {
  const int dimension = mesh_.dimension();
  const Places places(*this);
  const Array all(Device::host(), Type::F64, {size_, dimension});
  double* const entries = all.data<double>();
#pragma omp parallel for if (size_ > worth_threads)
  for (std::int64_t dof = 0; dof < size_; ++dof) {
    const std::int64_t copy = places.first_copy(dof);
    const Point point = copy < 0 ? Point{NAN, NAN, NAN} : places.of_copy(copy);
    std::copy_n(point.begin(), dimension, entries + dof * dimension);
  }
  return all;
}

Array LagrangeSpace::interpolate(const std::function<double(const Point&)>& f) const {
  return interpolate(1, [&](const Point& point, std::span<double> value) { value[0] = f(point); })
      .reshape({size_});
}

Array LagrangeSpace::interpolate(int components,
                                 const std::function<void(const Point&, std::span<double>)>& f) const {
  if (components < 1) fail("a function needs at least one component, not {}", components);
  const int dimension = mesh_.dimension();
  const Array points = coordinates(), values = Array::zeros(Device::host(), Type::F64, {size_, components});
  for (std::int64_t dof = 0; dof < size_; ++dof) {
    Point point{};
    std::copy_n(points.data<const double>() + dof * dimension, dimension, point.begin());
    if (is_finite(point)) f(point, std::span(values.data<double>() + dof * components, components));
  }
  return values;
}

std::vector<std::int32_t> LagrangeSpace::boundary_dofs() const {
  return dofs_on(*this, mesh_.exterior_facets());
}

std::vector<std::int32_t> LagrangeSpace::boundary_dofs(std::span<const int> labels) const {
  const MeshLabels& known = mesh_.labels();
  std::vector<CellFacet> facets;
  for (const int label : labels) {
    const std::size_t before = facets.size();
    for (std::size_t i = 0; i < known.facets.size(); ++i)
      if (known.of_facets[i] == label) facets.push_back(known.facets[i]);
    if (facets.size() == before) fail("no facet of the mesh has the label {}", label);
  }
  return dofs_on(*this, facets);
}

}  // namespace ricci::fem
