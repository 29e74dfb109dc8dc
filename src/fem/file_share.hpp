// Which elements and records of a file a rank reads. Besides its own elements it takes all that may touch
// them, so that the checks and the joining of a whole mesh serve a part too.
#pragma once

#include "fem/draft.hpp"

namespace ricci::fem {

using ElementReader = std::function<Hexahedron(std::int64_t element)>;

/// By their centres, of which each rank reads a stretch.
std::vector<std::int64_t> own_elements(const Communicator& communicator, std::int64_t count,
                                       const ElementReader& read);

class FileShare {
 public:
  struct File {
    std::int64_t elements = 0;
    ElementReader element;
    bool numbers_vertices = false;
    std::int64_t zones = 0;
    /// With the file's numbers of elements, counting from 0.
    std::function<ZoneFacet(std::int64_t record)> zone;
  };

  /// Fills the draft's elements.
  FileShare(Draft& draft, const File& file);

  /// Calls `visit` for the records that belong to the draft's elements, in the file's order.
  void for_each_record(std::int64_t count, const std::function<std::int64_t(std::int64_t record)>& element_of,
                       const std::function<void(std::int64_t record)>& visit) const;
  /// The draft's number for one of the file's elements, or -1.
  std::int32_t place_of(std::int64_t element) const;
  /// Gives a zone the draft's numbers. False if it is periodic with an element that the draft lacks.
  bool renumber(ZoneFacet& zone) const;

 private:
  Stretch slice_of(std::int64_t count) const { return share_of(count, ranks_.rank(), ranks_.size()); }
  void add_near_elements(const Mesh& own);
  void add_linked_elements(const Mesh& own, const File& file);

  Communicator ranks_;
  std::vector<std::int64_t> own_, others_;
};

/// The mesh, or this rank's part of it.
Mesh finish(Draft draft);

}  // namespace ricci::fem
