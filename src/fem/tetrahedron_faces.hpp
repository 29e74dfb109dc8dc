// Which faces of tetrahedra meet, on this rank or across ranks.
#pragma once

#include "ricci/fem/tetrahedra.hpp"

namespace ricci::fem {

/// Borrows what a PartOfTetrahedra holds.
struct NumberedTetrahedra {
  NumberedTetrahedra(std::span<const Tetrahedron> its_elements, std::span<const std::int64_t> its_numbers);

  std::int64_t number(std::int64_t element) const { return numbers.empty() ? element : numbers[element]; }

  std::span<const Tetrahedron> elements;
  std::span<const std::int64_t> numbers;
};

/// Face f of a rank's element e is its face 4 e + f.
struct Neighbour {
  int rank = 0;
  std::int32_t face = 0;
  /// For each corner of our element, its own at that vertex. The two that lie off the face go together.
  std::array<std::uint8_t, 4> corners{};
};

/// Collective. For each face the one that it meets, which at a wall is itself.
std::vector<Neighbour> neighbours_of_faces(const Communicator& communicator, const NumberedTetrahedra& mesh);

}  // namespace ricci::fem
