#include "fem/tetrahedron_faces.hpp"

#include <fmt/ranges.h>

#include "ricci/records.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

using std::int64_t;
using Vertices = std::array<int64_t, 3>;

/// A face as one element has it.
struct Side {
  int64_t number;
  int rank;
  std::int32_t face;
  /// In the order of their vertices, and then the one off the face.
  std::array<std::uint8_t, 4> corners;
};
using Record = Filed<Vertices, Side>;

std::vector<Record> sides_of(const NumberedTetrahedra& mesh, int rank) {
  std::vector<Record> sides;
  sides.reserve(4 * mesh.elements.size());
  for (std::int32_t face = 0; face < 4 * std::ssize(mesh.elements); ++face) {
    const auto& vertices = mesh.elements[face / 4].vertices;
    const int64_t number = mesh.number(face / 4);
    if (std::ranges::count(vertices, vertices[face % 4]) > 1) fail("element {} has a vertex twice", number);
    std::array<std::uint8_t, 4> corners{0, 1, 2, 3};
    std::ranges::sort(corners, {},
                      [&](int corner) { return std::pair(corner == face % 4, vertices[corner]); });
    sides.push_back(
        {{vertices[corners[0]], vertices[corners[1]], vertices[corners[2]]}, {number, rank, face, corners}});
  }
  return sides;
}

[[noreturn]] void refuse_crowd(std::span<const Record> sides, bool names_ranks) {
  std::vector<std::string> names;
  for (const auto& [vertices, side] : sides.first(3))
    names.push_back(names_ranks ? fmt::format("{} of rank {}", side.number, side.rank)
                                : std::to_string(side.number));
  fail("the face with the vertices {} belongs to {} elements: {}{}", fmt::join(sides[0].key, ", "),
       sides.size(), fmt::join(names, ", "), sides.size() > 3 ? ", ..." : "");
}

}  // namespace

NumberedTetrahedra::NumberedTetrahedra(std::span<const Tetrahedron> its_elements,
                                       std::span<const int64_t> its_numbers)
    : elements(its_elements), numbers(its_numbers) {
  if (!numbers.empty() && numbers.size() != elements.size())
    fail("a part has {} elements, but {} numbers", elements.size(), numbers.size());
}

std::vector<Neighbour> neighbours_of_faces(const Communicator& communicator, const NumberedTetrahedra& mesh) {
  const int rank = communicator.rank();
  const bool is_shared = communicator.size() > 1;
  const Findings found =
      is_shared ? look_up(communicator, sides_of(mesh, rank)) : Findings(sides_of(mesh, rank));
  std::vector<Neighbour> neighbours(4 * mesh.elements.size());
  for (std::span<const Record> rest = found.all(); !rest.empty();) {
    const std::span sides(rest.begin(), std::ranges::find_if(rest, [&](const Record& next) {
                            return next.key != rest[0].key;
                          }));
    if (sides.size() > 2) refuse_crowd(sides, is_shared && mesh.numbers.empty());
    for (std::size_t k = 0; k < sides.size(); ++k) {
      const Side &own = sides[k].value, &other = sides[sides.size() - 1 - k].value;
      if (own.rank != rank) continue;
      Neighbour& neighbour = neighbours[own.face] = {other.rank, other.face};
      for (int place = 0; place < 4; ++place) neighbour.corners[own.corners[place]] = other.corners[place];
    }
    rest = rest.subspan(sides.size());
  }
  return neighbours;
}

}  // namespace ricci::fem
