// A directed graph with coloured vertices and edges, and its canonical form.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

namespace ricci::database {

/// Stored keys are made of these, so they are the same on every machine and in every release.
using Hash = std::uint64_t;
Hash hash_of(std::string_view text);
Hash hash_of(std::span<const Hash> hashes);

class ColouredGraph {
 public:
  struct Edge {
    int colour = 0;
    int to = 0;

    auto operator<=>(const Edge&) const = default;
  };
  using Edges = std::vector<Edge>;

  /// The vertex with this colour and these edges, in any order; a new one only if there is none.
  int vertex(std::string_view colour, Edges edges = {});
  /// A vertex that is apart from any other like it.
  int fresh_vertex(std::string_view colour, Edges edges = {});
  int size() const { return static_cast<int>(vertices_.size()); }

  struct Form {
    Hash hash = 0;
    std::vector<int> ranks;  ///< each vertex's place in the canonical order
  };
  /// Isomorphic graphs have equal hashes, and no others do. The search is bounded: a graph too symmetric for
  /// it gets the hash of its equitable partition, which a few other graphs share, and ranks with ties.
  Form canonical_form() const;

 private:
  struct Vertex {
    Hash colour = 0;  ///< covers all that the vertex reaches
    Edges edges;
  };
  std::vector<Vertex> vertices_;
  std::map<std::pair<Hash, Edges>, int> known_;
};

}  // namespace ricci::database
