#include "fem/seam.hpp"

#include "fem/collective.hpp"
#include "ricci/fem/part.hpp"

namespace ricci::fem {
namespace {

/// A node of a facet, as the whole mesh's vertices and their bilinear weights there. All that have it agree.
using Key = std::array<std::int64_t, 4>;

Key key_of(Key vertices, int order, int u, int v) {
  constexpr int weight_bits = 12;
  static_assert(max_order * max_order >> weight_bits == 0);
  for (int k = 0; k < 4; ++k) {
    const int weight = (k % 2 == 1 ? u : order - u) * (k / 2 == 1 ? v : order - v);
    vertices[k] = weight == 0 ? -1 : vertices[k] * (1 << weight_bits) + weight;
  }
  std::sort(vertices.begin(), vertices.end());
  return vertices;
}

/// The names on the part's surface, by their own keys and those that they are joined to.
std::vector<std::pair<std::int32_t, Key>> keys_of(const Mesh& mesh, int order, const Topology& topology) {
  std::vector<std::pair<std::int32_t, Key>> keys;
  const auto add = [&](Facet facet, const Key& vertices) {
    for_each_facet_node(mesh.dimension, order, facet.facet, [&](const Place& place, int u, int v) {
      keys.emplace_back(topology.name_of(facet.element, place), key_of(vertices, order, u, v));
    });
  };
  for (const Facet facet : topology.exterior()) {
    Key vertices{};
    for (int k = 0; k < 4; ++k)
      vertices[k] = mesh.part->vertices[mesh.elements[facet.element].vertices[facet_corners[facet.facet][k]]];
    add(facet, vertices);
  }
  for (const PeriodicJoint& joint : mesh.part->joints) add({joint.element, joint.facet}, joint.vertices);
  return distinct(std::move(keys));
}

/// Labels spread along keys, and each name keeps the least. Only periodic joints make chains of them.
std::vector<std::pair<std::int64_t, std::int32_t>> labels_of(const Mesh& mesh, int order,
                                                             const Topology& topology) {
  const Communicator& ranks = mesh.part->communicator;
  const auto keys = keys_of(mesh, order, topology);
  std::vector<std::pair<std::int64_t, std::int32_t>> labels;
  std::vector<std::size_t> label_of_key;
  for (const auto& [name, key] : keys) {
    if (labels.empty() || labels.back().second != name)
      labels.emplace_back(std::int64_t{ranks.rank()} << 32 | name, name);
    label_of_key.push_back(labels.size() - 1);
  }
  const bool has_chains = ranks.reduced(!mesh.part->joints.empty(), Reduction::Max);
  for (bool has_changed = true; has_changed;
       has_changed = has_chains && ranks.reduced(has_changed, Reduction::Max)) {
    std::vector<Filed<Key, std::int64_t>> filed(keys.size());
    for (std::size_t k = 0; k < keys.size(); ++k) filed[k] = {keys[k].second, labels[label_of_key[k]].first};
    const auto found = look_up(ranks, std::move(filed));
    has_changed = false;
    for (std::size_t k = 0; k < keys.size(); ++k)
      for (std::int64_t& label = labels[label_of_key[k]].first; const auto& other : found[keys[k].second]) {
        has_changed |= other.value < label;
        label = std::min(label, other.value);
      }
  }
  return distinct(std::move(labels));
}

}  // namespace

Seam::Seam(const Mesh& mesh, int order, Topology& topology) : communicator(mesh.part->communicator) {
  std::vector<Filed<std::int64_t, int>> holders;
  std::vector<std::int32_t> names;
  for (const auto& [label, name] : labels_of(mesh, order, topology))
    if (!holders.empty() && holders.back().key == label) {
      topology.rename(name, names.back());
    } else {
      holders.push_back({label, communicator.rank()});
      names.push_back(name);
    }
  const auto found = look_up(communicator, holders);
  for (std::size_t k = 0; k < names.size(); ++k) {
    const auto all = found[holders[k].key];
    if (all.size() == 1) continue;
    labels.push_back(holders[k].key);
    nodes.push_back(names[k]);
    for (const auto& holder : all) ranks.push_back(holder.value);
    starts.push_back(ranks.size());
  }
}

void Seam::combine(std::span<double> vector, Reduction reduction) const {
  std::vector<Filed<std::int64_t, double>> copies(size());
  for (std::int64_t k = 0; k < size(); ++k) copies[k] = {labels[k], vector[nodes[k]]};
  const auto found = look_up(communicator, std::move(copies));
  for (std::int64_t k = 0; k < size(); ++k) {
    const auto all = found[labels[k]];
    double& entry = vector[nodes[k]] = all[0].value;
    for (const auto& [label, value] : all.subspan(1)) entry = combined(reduction, entry, value);
  }
}

std::vector<std::int32_t> Seam::missing_from(std::span<const std::int32_t> list) const {
  std::vector<Filed<std::int64_t, bool>> listed;
  std::vector<std::int64_t> unlisted;
  for (std::int64_t k = 0; k < size(); ++k)
    place_in(list, nodes[k]) >= 0 ? listed.push_back({labels[k], true}) : unlisted.push_back(labels[k]);
  std::vector<std::int32_t> missing;
  for (const auto found = look_up(communicator, std::move(listed), std::move(unlisted));
       const auto& other : found.all())
    missing.push_back(nodes[place_in(labels, other.key)]);
  return distinct(std::move(missing));
}

}  // namespace ricci::fem
