// Writes meshes as Neko's and Nek5000's files, from the descriptions of those formats.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "ricci/fem/mesh.hpp"

namespace ricci::fem {

template <class T>
void append(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <class T>
std::string with(std::string bytes, std::size_t position, T value) {
  std::memcpy(&bytes.at(position), &value, sizeof value);
  return bytes;
}

inline std::span<const int> corners_in_files(const Mesh& mesh) {
  static constexpr std::array corners{0, 1, 3, 2, 4, 5, 7, 6};
  return std::span(corners).first(1 << mesh.dimension);
}

inline std::array<double, 5> parameters_of(const CurvedEdge& edge) {
  if (const auto* arc = std::get_if<CurvedEdge::Arc>(&edge.shape)) return {arc->radius};
  const auto [x, y, z] = std::get<CurvedEdge::Midpoint>(edge.shape).point;
  return {x, y, z};
}

/// With a record for each curved edge, and garbage in the slots that mean nothing.
inline std::string as_nmsh(const Mesh& mesh) {
  constexpr int garbage = -77;
  std::string bytes;
  append(bytes, std::array{static_cast<int>(mesh.size()), mesh.dimension});
  for (int id = 1; const auto& element : mesh.elements) {
    append(bytes, id++);
    for (const int corner : corners_in_files(mesh)) {
      append(bytes, static_cast<int>(element.vertices[corner] + 1));
      append(bytes, element.corners[corner]);
    }
  }
  append(bytes, static_cast<int>(mesh.zones.size()));
  for (const auto& zone : mesh.zones) {
    const bool periodic = zone.kind == ZoneFacet::Kind::Periodic;
    append(bytes, std::array{zone.element + 1, zone.facet + 1, periodic ? zone.partner_element + 1 : garbage,
                             periodic ? zone.partner_facet + 1 : zone.label, garbage, garbage, garbage,
                             garbage, static_cast<int>(zone.kind)});
  }
  append(bytes, static_cast<int>(mesh.curved_edges.size()));
  for (const auto& edge : mesh.curved_edges) {
    std::array<std::array<double, 5>, 12> parameters{};
    parameters[edge.edge] = parameters_of(edge);
    std::array<int, 12> kinds{};
    kinds[edge.edge] = edge.shape.index() == 0 ? 3 : 4;
    append(bytes, edge.element + 1);
    append(bytes, parameters);
    append(bytes, kinds);
  }
  return bytes;
}

/// A facet's code is the name of its label, or else MSH with the label as its number.
class Re2Writer {
 public:
  explicit Re2Writer(int version = 2, bool is_big_endian = false)
      : version_(version), is_big_endian_(is_big_endian) {}

  std::string operator()(const Mesh& mesh) {
    bytes_ = fmt::format("#v00{0}{1:{2}}{3:3}{1:{2}}{4}", version_, mesh.size(), version_ == 4 ? 16 : 9,
                         mesh.dimension, version_ == 4 ? "   1" : "");
    bytes_.resize(80, ' ');
    put(6.54321F);
    for (const Hexahedron& element : mesh.elements) {
      word(0);
      for (int axis = 0; axis < mesh.dimension; ++axis)
        for (const int corner : corners_in_files(mesh)) word(element.corners[corner][axis]);
    }
    word(static_cast<int>(mesh.curved_edges.size() + mesh.curved_facets.size()));
    for (const CurvedEdge& edge : mesh.curved_edges)
      record(edge.element, edge.edge + 1, parameters_of(edge), edge.shape.index() == 0 ? "C" : "m");
    for (const CurvedFacet& facet : mesh.curved_facets) {
      const auto [centre, radius] = std::get<CurvedFacet::Sphere>(facet.shape);
      record(facet.element, faces[facet.facet], {centre[0], centre[1], centre[2], radius}, "s");
    }
    word(static_cast<int>(mesh.zones.size()));
    for (const ZoneFacet& zone : mesh.zones) {
      const int face = faces[zone.facet];
      if (zone.kind == ZoneFacet::Kind::Periodic)
        record(zone.element, face, {zone.partner_element + 1.0, 1.0 * faces[zone.partner_facet]}, "P");
      else if (mesh.boundary_names.contains(zone.label))
        record(zone.element, face, {}, mesh.boundary_names.at(zone.label));
      else
        record(zone.element, face, {0, 0, 0, 0, 1.0 * zone.label}, "MSH");
    }
    return bytes_;
  }

 private:
  static constexpr std::array faces{4, 2, 1, 3, 5, 6};

  void put(auto value) {
    append(bytes_, value);
    if (is_big_endian_) std::reverse(bytes_.end() - sizeof value, bytes_.end());
  }
  void word(int value) { version_ == 1 ? put(value) : put(1.0 * value); }
  void word(double value) { version_ == 1 ? put(static_cast<float>(value)) : put(value); }

  void record(int element, int side, const std::array<double, 5>& parameters, std::string code) {
    word(element + 1);
    word(side);
    for (const double parameter : parameters) word(parameter);
    code.resize(version_ == 1 ? 4 : 8, ' ');
    bytes_ += code;
  }

  int version_;
  bool is_big_endian_;
  std::string bytes_;
};

/// The mesh with every corner moved by a map.
Mesh moved(Mesh mesh, const auto& map) {
  for (Hexahedron& element : mesh.elements)
    for (Point& corner : element.corners) corner = map(corner);
  return mesh;
}

/// The part of the shell between radii 1 and 2 that one face of a cube sees from its centre.
inline Mesh sixth_of_a_shell(int cells) {
  Mesh mesh = moved(box({cells, cells, 1}), [](const Point& p) {
    const double x = 2 * p[0] - 1, y = 2 * p[1] - 1, scale = (1 + p[2]) / std::hypot(x, y, 1.0);
    return Point{scale * x, scale * y, scale};
  });
  for (std::int32_t e = 0; e < mesh.size(); ++e)
    for (const int facet : {4, 5})
      mesh.curved_facets.push_back({e, facet, CurvedFacet::Sphere{{}, facet - 3.0}});
  return mesh;
}

}  // namespace ricci::fem
