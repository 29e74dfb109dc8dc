#include "ricci/fem/quadrature.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <set>

#include "fem/collective.hpp"
#include "fem/components.hpp"
#include "fem/numbering.hpp"
#include "fem/product_rule.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

/// Some pieces with their points, and an expression's values there, all on the host.
struct Batch {
  std::int64_t first = 0, count = 0;
  std::vector<double> weights;
  Array values;

  /// An expression of one component serves for all.
  const double* component(std::int64_t c) const {
    return values.data<const double>() + (values.rank() == 1 ? 0 : c * values.shape()[1]);
  }
};

void require_finite(const Expression& f, const Array& values, const Array& points) {
  const auto *const first = values.data<const double>(), *const last = first + values.size();
  const auto* const bad = std::find_if_not(first, last, [](double value) { return std::isfinite(value); });
  if (bad == last) return;
  const std::int64_t count = points.shape()[1];
  const auto* const x = points.data<const double>() + (bad - first) % count;
  fail("{} is not finite at x = {:g}, y = {:g}, z = {:g}", f.name(), x[0], x[count], x[2 * count]);
}

}  // namespace

/// Whole elements, or facets. They are worked through in batches, so that memory stays small.
class Quadrature::Pieces {
 public:
  struct Piece {
    std::int32_t element;
    int facet;
  };

  Pieces(Space its_space, Device its_device, std::vector<Piece> pieces, bool are_facets, int gauss_points)
      : space(std::move(its_space)), device(its_device), pieces_(std::move(pieces)), are_facets_(are_facets) {
    const int dimension = space.mesh().dimension;
    for (int facet = 0; facet < (are_facets ? 2 * dimension : 1); ++facet)
      rules_.emplace_back(dimension, space.order(), gauss_points,
                          are_facets ? std::optional(facet) : std::nullopt);
  }

  std::int64_t size() const { return std::ssize(pieces_); }
  std::int64_t points_each() const { return rules_[0].size(); }
  const ProductRule& rule(std::int64_t piece) const { return rules_[pieces_[piece].facet]; }
  std::span<const std::int32_t> element_nodes(std::int64_t piece) const {
    const std::int64_t each = placer_.nodes_per_element();
    return {nodes_.data<const std::int32_t>() + pieces_[piece].element * each,
            static_cast<std::size_t>(each)};
  }
  Shape shape() const {
    const std::int64_t q = rules_[0].points_along(), depth = space.mesh().dimension == 2 ? 1 : q;
    return are_facets_ ? Shape{size(), depth, q} : Shape{size(), depth, q, q};
  }

  void for_each_batch(const Expression& f, const std::function<void(const Batch&)>& use) const {
    constexpr std::int64_t points_in_batch = 1 << 19;
    const std::int64_t most = 1 + points_in_batch / points_each();
    space.communicator().together([&] {
      for (std::int64_t first = 0; first < size(); first += most)
        use(evaluate(f, first, std::min(most, size() - first)));
    });
  }

  const Space space;
  const Device device;

 private:
  Batch evaluate(const Expression& f, std::int64_t first, std::int64_t count) const {
    const std::int64_t each = points_each(), total = count * each;
    const Array points(Device::host(), Type::F64, {3, total}),
        normals(Device::host(), Type::F64, {3, are_facets_ ? total : 0});
    auto *const x = points.data<double>(), *const normal = normals.data<double>();
    Batch batch{first, count, std::vector<double>(total)};
#pragma omp parallel for
    for (std::int64_t k = 0; k < count; ++k) {
      std::vector<Point> nodes(placer_.nodes_per_element());
      const std::int32_t element = pieces_[first + k].element;
      placer_.place(element, nodes);
      std::optional<TrilinearMap> straight;
      if (placer_.is_straight(element)) straight.emplace(space.mesh().elements[element].corners);
      for (std::int64_t p = k * each;
           const MappedPoint& point : rule(first + k).mapped(std::move(nodes), straight)) {
        for (int d = 0; d < 3; ++d) {
          x[d * total + p] = point.place[d];
          if (are_facets_) normal[d * total + p] = point.normal[d];
        }
        batch.weights[p++] = point.weight;
      }
    }
    batch.values =
        (are_facets_ ? f(points.to(device), normals.to(device)) : f(points.to(device))).to(Device::host());
    require_finite(f, batch.values, points);
    return batch;
  }

  std::vector<Piece> pieces_;
  bool are_facets_;
  std::vector<ProductRule> rules_;  ///< one for each facet, or for the whole element
  NodePlacer placer_{space.mesh(), space.order()};
  Array nodes_ = space.numbering().nodes;
};

Quadrature::Quadrature(const Space& space, Device device, int gauss_points) {
  std::vector<Pieces::Piece> pieces;
  for (std::int32_t element = 0; element < space.mesh().size(); ++element) pieces.push_back({element, 0});
  pieces_ = std::make_shared<const Pieces>(space, device, std::move(pieces), false, gauss_points);
}

Quadrature::Quadrature(const Space& space, Device device, std::span<const ZoneFacet> facets,
                       int gauss_points) {
  std::vector<Pieces::Piece> pieces;
  for (const ZoneFacet& zone : facets) {
    if (zone.element < 0 || zone.element >= space.mesh().size() || zone.facet < 0 ||
        zone.facet >= 2 * space.mesh().dimension)
      fail("the mesh has no facet {} of element {}, counting from 0", zone.facet, zone.element);
    pieces.push_back({zone.element, zone.facet});
  }
  pieces_ = std::make_shared<const Pieces>(space, device, std::move(pieces), true, gauss_points);
}

Array Quadrature::sample(const Expression& f) const {
  const std::int64_t each = pieces_->points_each(), total = pieces_->size() * each;
  const Array values(Device::host(), Type::F64, with_components(f.components(), pieces_->shape()));
  pieces_->for_each_batch(f, [&](const Batch& batch) {
    for (int c = 0; c < f.components(); ++c)
      std::copy_n(batch.component(c), batch.count * each,
                  values.data<double>() + c * total + batch.first * each);
  });
  return values.to(pieces_->device);
}

Array Quadrature::load(const Expression& f) const {
  const std::int64_t each = pieces_->points_each(), size = pieces_->space.size();
  const Array load = Array::zeros(Device::host(), Type::F64, with_components(f.components(), Shape{size}));
  pieces_->for_each_batch(f, [&](const Batch& batch) {
    std::vector<std::vector<double>> shares(batch.count);
    for (int c = 0; c < f.components(); ++c) {
      const double* const values = batch.component(c);
#pragma omp parallel for
      for (std::int64_t k = 0; k < batch.count; ++k) {
        std::vector<double> weighted(each);
        for (std::int64_t p = 0; p < each; ++p)
          weighted[p] = batch.weights[k * each + p] * values[k * each + p];
        shares[k] = pieces_->rule(batch.first + k).to_nodes(std::move(weighted));
      }
      double* const sums = load.data<double>() + c * size;
      for (std::int64_t k = 0; k < batch.count; ++k)
        for (auto share = shares[k].begin();
             const std::int32_t node : pieces_->element_nodes(batch.first + k))
          sums[node] += *share++;
    }
  });
  pieces_->space.share(load);
  return load.to(pieces_->device);
}

std::vector<double> Quadrature::integral(const Expression& f) const {
  std::vector<double> sums(f.components());
  pieces_->for_each_batch(f, [&](const Batch& batch) {
    for (int c = 0; c < f.components(); ++c)
      sums[c] += static_cast<double>(
          std::inner_product(batch.weights.begin(), batch.weights.end(), batch.component(c), 0.0L));
  });
  pieces_->space.communicator().all_reduce(View(sums));
  return sums;
}

Distance Quadrature::distance(const View& u, const Expression& exact) const {
  const std::int64_t each = pieces_->points_each(), size = pieces_->space.size(),
                     components =
                         u.rank() == 2 && exact.components() == 1 ? u.shape()[0] : exact.components();
  if (const Shape shape = with_components(components, Shape{size});
      u.type() != Type::F64 || u.shape() != shape)
    fail("u is {}{}, but to compare it with {} it must be f64{}", name_of(u.type()), to_string(u.shape()),
         exact.name(), to_string(shape));
  const std::vector<double> entries = u.to_vector<double>();
  struct Norms {
    long double square = 0;
    double largest = 0;

    void add(double weight, double value) {
      square += static_cast<long double>(weight) * value * value;
      if (std::isnan(value) || std::abs(value) > largest) largest = std::abs(value);
    }
  } error, whole;
  pieces_->for_each_batch(exact, [&](const Batch& batch) {
    std::vector<double> found(batch.count * each);
    for (std::int64_t c = 0; c < components; ++c) {
#pragma omp parallel for
      for (std::int64_t k = 0; k < batch.count; ++k) {
        std::vector<double> local;
        local.reserve(pieces_->element_nodes(batch.first + k).size());
        for (const std::int32_t node : pieces_->element_nodes(batch.first + k))
          local.push_back(entries[c * size + node]);
        std::ranges::copy(pieces_->rule(batch.first + k).to_points(std::move(local)), &found[k * each]);
      }
      const double* const wanted = batch.component(c);
      for (std::size_t p = 0; p < found.size(); ++p) {
        error.add(batch.weights[p], found[p] - wanted[p]);
        whole.add(batch.weights[p], wanted[p]);
      }
    }
  });
  for (const Communicator& ranks = pieces_->space.communicator(); Norms * norms : {&error, &whole})
    *norms = {total_over(ranks, norms->square), ranks.reduced(norms->largest, Reduction::Max)};
  if (whole.largest == 0) whole = {1, 1};
  return {static_cast<double>(std::sqrt(error.square / whole.square)), error.largest / whole.largest};
}

std::vector<std::int32_t> Quadrature::nodes() const {
  std::vector<std::int32_t> nodes;
  for (std::int64_t piece = 0; piece < pieces_->size(); ++piece)
    for (const int node : pieces_->rule(piece).own_nodes())
      nodes.push_back(pieces_->element_nodes(piece)[node]);
  return nodes;
}

std::vector<ZoneFacet> boundary_facets(const Mesh& mesh, std::string_view boundary) {
  const std::vector<int> labels = boundary_labels(mesh, boundary);
  std::set<std::pair<std::int32_t, int>> seen;
  std::vector<ZoneFacet> facets;
  for (const ZoneFacet& zone : mesh.zones)
    if (zone.kind != ZoneFacet::Kind::Periodic && std::ranges::count(labels, zone.label) > 0 &&
        seen.emplace(zone.element, zone.facet).second)
      facets.push_back(zone);
  return facets;
}

}  // namespace ricci::fem
