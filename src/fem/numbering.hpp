// The order of a space's nodes, chosen so that operators move few bytes.
#pragma once

#include "fem/copy_table.hpp"
#include "fem/patches.hpp"
#include "fem/seam.hpp"

namespace ricci::fem {

/// The nodes on the surfaces of patches come first, each at its slot in `copies`. The inner ones follow,
/// patch by patch. Those that another rank owns lead all.
struct Numbering {
  Numbering(const Mesh& mesh, int order, PatchShape shape);

  struct Group : Patches {
    std::int64_t inner_each = 0, surface_each = 0;
    std::int64_t first_inner = 0;    ///< a node
    std::int64_t first_surface = 0;  ///< a place of `copies`
    bool is_at_seam = false;         ///< such groups come first
  };

  /// i32[patches,members,...]
  Array nodes_of(const Group& group) const;

  Array nodes;  ///< i32[E,n,n,n] or i32[E,1,n,n]
  std::vector<Group> groups;
  /// Its places run through the surfaces of all patches, each as one lattice of points with r fastest.
  CopyTable copies;
  std::int64_t surface_places = 0, surface_nodes = 0, size = 0;

  Seam seam;
  std::int64_t first_owned = 0, whole_size = 0;
};

}  // namespace ricci::fem
