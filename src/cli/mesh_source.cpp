#include "cli/mesh_source.hpp"

#include <sstream>

#include "support/fail.hpp"

namespace ricci::cli {

fem::Mesh load_mesh(const std::string& name) {
  if (name == "demo") return fem::demo_mesh();
  if (name == "box") return fem::box({4, 4, 4});
  if (!name.starts_with("box:")) return fem::read_mesh(name);

  std::istringstream text(name.substr(name.find(':') + 1));
  std::array<int, 3> cells{};
  std::array<char, 2> crosses{};
  text >> cells[0] >> crosses[0] >> cells[1] >> crosses[1] >> cells[2];
  if (!text || !text.eof() || crosses != std::array{'x', 'x'})
    fail("a box is written as box:4x4x4, not {}", name);
  return fem::box(cells);
}

}  // namespace ricci::cli
