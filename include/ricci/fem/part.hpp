// Meshes that are shared out among ranks. Each rank has a Mesh of its own elements, whose `part` says how
// that lies in the whole. Spaces, operators, solvers and problems on such a mesh are collective.
#pragma once

#include "ricci/communicator.hpp"
#include "ricci/fem/mesh.hpp"

namespace ricci::fem {

/// A periodic facet, whose partner any rank may have.
struct PeriodicJoint {
  std::int32_t element = 0;
  int facet = 0;
  /// For each of facet_corners[facet], the whole mesh's vertex that it is joined to, and where that lies.
  std::array<std::int64_t, 4> vertices{};
  std::array<Point, 4> corners{};
};

struct Part {
  Communicator communicator;
  /// The number that each has in the whole mesh. Those of vertices may have gaps.
  std::vector<std::int64_t> elements, vertices;
  /// These take the place of periodic zones.
  std::vector<PeriodicJoint> joints;

  std::int64_t whole_size = 0;
  std::map<int, std::int64_t> whole_boundary_sizes;
};

// These are collective. On one rank the first two give the whole mesh, with no `part`.

/// Each rank reads only its own share of a .nmsh or .re2 file, and the elements around that. It reads all of
/// a .msh.
Mesh read_mesh(const std::filesystem::path& file, const Communicator& communicator);
/// Of a mesh that every rank has.
Mesh part_of(const Mesh& whole, const Communicator& communicator);
/// For a mesh that is shared out already. Here the elements' vertices bear the whole mesh's numbers, from 0
/// to below 2^51. Of `part`, give the communicator, any joints, and for messages any numbers of elements.
Mesh as_part(Mesh own, Part part);

/// That of its part, or else this process alone.
Communicator communicator_of(const Mesh& mesh);

}  // namespace ricci::fem
