// Writes small .nmsh and .re2 files into a folder, for the fuzzer of meshes to start from.
#include <fstream>

#include "fem/mesh_files.hpp"

int main(int count, char** words) {
  using namespace ricci::fem;
  if (count != 2) return 2;
  const std::filesystem::path folder = words[1];
  std::vector meshes{box({1, 1, 1}, {true, true, true}), box({2, 1, 1}, {true, false, false}),
                     rectangle({2, 2}, {false, true}), rectangle({1, 1}), sixth_of_a_shell(1)};
  meshes[1].curved_edges =
      meshes[3].curved_edges = {{0, 0, CurvedEdge::Arc{2}}, {0, 2, CurvedEdge::Midpoint{{0.3, 1.1, 0}}}};
  meshes[2].boundary_names.clear();
  int number = 0;
  const auto write = [&](const std::string& bytes) {
    std::ofstream(folder / fmt::format("nek-{}", number++), std::ios::binary) << bytes;
  };
  for (const Mesh& mesh : meshes) {
    write(as_nmsh(mesh));
    for (const int version : {1, 2, 4}) write(Re2Writer(version, number % 3 == 0)(mesh));
  }
}
