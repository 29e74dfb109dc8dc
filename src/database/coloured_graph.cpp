#include "database/coloured_graph.hpp"

#include <xxhash.h>

#include <algorithm>
#include <array>

#include "database/labelling.hpp"

namespace ricci::database {

Hash hash_of(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }
Hash hash_of(std::span<const Hash> hashes) { return XXH3_64bits(hashes.data(), hashes.size_bytes()); }

int ColouredGraph::vertex(std::string_view colour, Edges edges) {
  std::ranges::sort(edges);
  const auto [found, is_new] = known_.try_emplace({hash_of(colour), edges}, size());
  return is_new ? fresh_vertex(colour, std::move(edges)) : found->second;
}

int ColouredGraph::fresh_vertex(std::string_view colour, Edges edges) {
  std::ranges::sort(edges);
  std::vector<Hash> parts;
  for (const Edge& edge : edges)
    parts.push_back(hash_of(std::array{static_cast<Hash>(edge.colour), vertices_[edge.to].colour}));
  std::ranges::sort(parts);
  parts.push_back(hash_of(colour));
  vertices_.push_back({hash_of(parts), std::move(edges)});
  return size() - 1;
}

ColouredGraph::Form ColouredGraph::canonical_form() const {
  // nauty's edges have no colour and no direction, so each becomes a vertex whose colour tells both.
  std::vector<Hash> colours;
  for (const Vertex& vertex : vertices_) colours.push_back(vertex.colour);
  std::vector<std::vector<int>> neighbours(size());
  for (int from = 0; from < size(); ++from) {
    const Edges& edges = vertices_[from].edges;
    for (auto edge = edges.begin(), end = edge; edge != edges.end(); edge = end) {
      end = std::upper_bound(edge, edges.end(), *edge);
      for (const int vertex : {from, edge->to})
        neighbours[vertex].push_back(static_cast<int>(colours.size()));
      neighbours.push_back({from, edge->to});
      colours.push_back(hash_of(std::array{colours[from], colours[edge->to], static_cast<Hash>(edge->colour),
                                           static_cast<Hash>(end - edge)}));
    }
  }

  std::vector<int> ranks = canonical_ranks(colours, neighbours);
  std::vector<Hash> rows;
  for (std::size_t vertex = 0; vertex < colours.size(); ++vertex) {
    std::vector<Hash> row;
    for (const int neighbour : neighbours[vertex]) row.push_back(ranks[neighbour]);
    std::ranges::sort(row);
    row.insert(row.end(), {colours[vertex], static_cast<Hash>(ranks[vertex])});
    rows.push_back(hash_of(row));
  }
  std::ranges::sort(rows);
  ranks.resize(size());
  return {hash_of(rows), std::move(ranks)};
}

}  // namespace ricci::database
