// Continuous functions on a mesh.
//
// A *vector* has one entry for each node of the space. A *field* has one for each node of each element, as in
// Neko: [E,n,n,n], or [E,1,n,n] in two dimensions. Both are f64, and have a leading axis if there are several
// components. On a part of a mesh both hold this rank's nodes, and vectors agree at those that ranks share.
#pragma once

#include <cstdint>
#include <memory>

#include <span>
#include <vector>

#include "ricci/fem/part.hpp"
#include "ricci/kernel.hpp"

namespace ricci::fem {

struct Numbering;

/// How many elements along r, s and t an operator takes at once, adding up the nodes between them on chip.
using PatchShape = std::array<int, 3>;

/// The Gauss-Lobatto nodes of a mesh, each numbered once, also across periodic boundaries. Copies share all.
class Space {
 public:
  /// Throws if the elements are inverted, do not fit together, or have more than 2^31 - 1 nodes. Patches
  /// change the numbering and the speed alone: see patch_for().
  Space(Mesh mesh, int order, PatchShape patch = {1, 1, 1});

  const Mesh& mesh() const { return *mesh_; }
  int order() const;
  /// The number of nodes.
  std::int64_t size() const;
  Shape field_shape() const;

  const Communicator& communicator() const;
  /// The number of nodes on all ranks, each counted once.
  std::int64_t global_size() const;
  /// The nodes before this one are other ranks' to count, as in a dot product.
  std::int64_t first_owned() const;
  /// Collective, and for setting up. Gives the ranks' copies of each node what they combine to.
  void share(const View& vector, Reduction reduction = Reduction::Sum) const;

  /// The number of each node of each element: a field of i32 on the host.
  Array nodes() const;
  /// f64[3,N] on the host. A periodic node has one of its places. Collective.
  Array coordinates() const;
  /// The nodes of the facets that bear any of these labels, in increasing order. Collective.
  std::vector<std::int32_t> boundary_nodes(std::span<const int> labels) const;

  const Numbering& numbering() const { return *numbering_; }

 private:
  std::shared_ptr<const Mesh> mesh_;
  std::shared_ptr<const Numbering> numbering_;
};

/// Moves values between fields and vectors on one device. The copies of a node are combined in a fixed order,
/// with those of other ranks.
class GatherScatter {
 public:
  enum class Combine : std::uint8_t { Add, Multiply, Min, Max };

  GatherScatter(const Space& space, Device device);

  /// Gives each copy of a node that node's entry.
  void distribute(const View& vector, const View& field, const Stream& stream) const;
  void distribute(const View& vector, const View& field) const {
    distribute(vector, field, device_.stream());
  }
  /// Gives each node what its copies combine to.
  void assemble(const View& field, const View& vector, Combine combine, const Stream& stream) const;
  void assemble(const View& field, const View& vector, Combine combine = Combine::Add) const {
    assemble(field, vector, combine, device_.stream());
  }
  /// Both in turn, in place, as Neko's gather-scatter does.
  void operator()(const View& field, Combine combine, const Stream& stream) const;
  void operator()(const View& field, Combine combine = Combine::Add) const {
    (*this)(field, combine, device_.stream());
  }

 private:
  struct Kernels;
  Device device_;
  std::shared_ptr<const Kernels> kernels_;
};

}  // namespace ricci::fem
