#include "lagrange/numbering.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "support/fail.hpp"

namespace ricci::fem {
namespace {

using Cells = LagrangeMesh::Cells;

[[noreturn]] void refuse(const LagrangeElement& element) {
  fail(
      "a continuous space needs a degree of 1 or more, and nodes that lie alike on all facets and determine "
      "the values there, which these of degree {} do not",
      element.degree());
}

/// The nodes inside the vertices, the edges or the faces.
class SharedNodes {
 public:
  SharedNodes(const Cells& cells, const LagrangeElement& element, int dimension)
      : cells_(&cells),
        entities_(entities_of(element.shape(), dimension)),
        frames_(symmetries(entities_[0].size())) {
    const Matrix weights = vertex_weights(element.shape(), element.nodes());
    const std::vector<int> model = inside(weights, entities_[0]);
    for (const std::vector<int>& entity : entities_) {
      const std::vector<int> own = inside(weights, entity);
      if (own.size() != model.size()) refuse(element);
      for (const std::vector<int>& frame : frames_) {
        std::vector<int>& ranked = ranked_.emplace_back();
        for (const int like : model) {
          const auto twin = std::find_if(own.begin(), own.end(), [&](int node) {
            return std::ranges::equal(entities_[0], frame, [&](int corner, int k) {
              return std::abs(weights(like, corner) - weights(node, entity[k])) < reference_tolerance;
            });
          });
          if (twin == own.end()) refuse(element);
          ranked.push_back(*twin);
        }
      }
    }
    if (model.empty()) entities_.clear();
    if (!model.empty()) first_ = cells.first_copies(entities_);
    start_.resize(first_.size());
  }

  /// Numbers those that no earlier cell has, from `next` on. Returns the number after them.
  std::int64_t claim(std::int64_t cell, std::int64_t next) {
    for (std::size_t slot = cell * entities_.size(); slot < (cell + 1) * entities_.size(); ++slot)
      if (first_[slot] == slot)
        start_[slot] = static_cast<std::int32_t>(std::exchange(next, next + ranked_[0].size()));
    return next;
  }

  void fill(std::int64_t cell, std::int32_t* dofs) const {
    for (std::size_t entity = 0; entity < entities_.size(); ++entity) {
      std::int32_t next = start_[first_[cell * entities_.size() + entity]];
      for (const int node : ranked_[entity * frames_.size() + frame_of(cell, entities_[entity])])
        dofs[node] = next++;
    }
  }

  static std::vector<int> inside(const Matrix& weights, const std::vector<int>& entity) {
    std::vector<int> nodes;
    for (int node = 0; node < weights.rows; ++node) {
      bool is_inside = true;
      for (int corner = 0; corner < weights.columns; ++corner)
        is_inside &= (std::abs(weights(node, corner)) > reference_tolerance) ==
                     (std::ranges::count(entity, corner) > 0);
      if (is_inside) nodes.push_back(node);
    }
    return nodes;
  }

 private:
  /// All cells agree on the frame that starts at the least vertex, and goes on to its least neighbour.
  std::size_t frame_of(std::int64_t cell, const std::vector<int>& entity) const {
    if (ranked_[0].size() == 1) return 0;
    const auto key = [&](const std::vector<int>& frame) {
      return std::int64_t{cells_->vertex(cell, entity[frame[0]])} << 32 |
             cells_->vertex(cell, entity[frame[1]]);
    };
    return std::ranges::min_element(frames_, {}, key) - frames_.begin();
  }

  const Cells* cells_;
  Entities entities_;
  std::vector<std::vector<int>> frames_;
  std::vector<std::vector<int>>
      ranked_;  ///< the nodes of each entity in each frame, in an order common to all
  std::vector<Slot> first_;
  std::vector<std::int32_t> start_;
};

}  // namespace

std::int64_t number_continuously(const Cells& cells, const LagrangeElement& element, std::int32_t* dofs) {
  const ReferenceFacets facets(element.shape());
  if (std::ssize(element.facet_nodes(0)) != node_count(facets.shape, element.degree())) refuse(element);
  std::vector<SharedNodes> shared;
  shared.reserve(cells.dimension);
  for (int dimension = 0; dimension < cells.dimension; ++dimension)
    shared.emplace_back(cells, element, dimension);
  const std::vector<int> interior = SharedNodes::inside(vertex_weights(element.shape(), element.nodes()),
                                                        entities_of(element.shape(), cells.dimension)[0]);
  const auto claim = [&](std::int64_t cell, std::int64_t next) {
    for (SharedNodes& nodes : shared) next = nodes.claim(cell, next);
    return next;
  };

  std::vector<std::int64_t> first(cells.size() + 1);
#pragma omp parallel for if (cells.size() > worth_threads)
  for (std::int64_t cell = 0; cell < cells.size(); ++cell) first[cell + 1] = claim(cell, 0);
  std::partial_sum(first.begin(), first.end(), first.begin());
  const std::int64_t size = first.back() + cells.size() * std::ssize(interior);
  if (size > std::numeric_limits<std::int32_t>::max())
    fail("a space may have at most 2^31 - 1 dofs, not {}", size);
#pragma omp parallel for if (cells.size() > worth_threads)
  for (std::int64_t cell = 0; cell < cells.size(); ++cell) claim(cell, first[cell]);

  const int count = element.size();
#pragma omp parallel for if (cells.size() > worth_threads)
  for (std::int64_t cell = 0; cell < cells.size(); ++cell) {
    for (const SharedNodes& nodes : shared) nodes.fill(cell, dofs + cell * count);
    auto next = static_cast<std::int32_t>(first.back() + cell * std::ssize(interior));
    for (const int node : interior) dofs[cell * count + node] = next++;
  }
  return size;
}

}  // namespace ricci::fem
