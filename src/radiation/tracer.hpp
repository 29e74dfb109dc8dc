// The radiation mini-application: kernels/radiation.ric as tasks on the patches of a grid.
#pragma once

#include "ricci/grid/grid.hpp"
#include "ricci/module.hpp"

namespace ricci::radiation {

struct Settings {
  grid::Triple cells = 41;
  grid::Triple patch = 32;
  int levels = 1;  ///< up to 3
  int ratio = 4;   ///< of the widths of one level's cells to those of the level before
  int halo = 4;    ///< a ray stays on a level within so many of its cells of the patch
  int rays = 100;  ///< from each cell
  std::uint64_t seed = 0;
  double emissivity = 1;     ///< of the walls, which reflect the rest
  double wall_emission = 0;  ///< their sigma T^4
  double faintest = 1e-6;    ///< a ray ends soon after no more than this share of light would get through
  std::string recipe;
};

/// Writes the absorption and the source, as [2,z,y,x], in a patch's cells.
using Medium = std::function<void(const grid::Patch&, const View&)>;

/// That of the benchmark of Burns and Christon.
Medium burns_christon(const grid::Triple& cells);

/// Finds the divergence of the radiative heat flux in the unit cube. Its making and running are collective.
class Tracer {
 public:
  Tracer(const Communicator& ranks, Device device, const Settings& settings, const Medium& medium);

  /// Fills the finest level.
  void start(const Stream& stream) const { schedule_.run("start", stream); }
  /// Averages the coarser levels and traces all rays. A graph's stream records that.
  void trace(const Stream& stream) const { schedule_.run("trace", stream); }

  const std::vector<grid::Box>& patches() const { return divergence_.level().patches(); }
  /// Of cells within one of this rank's patches.
  View divergence(const grid::Box& cells) const { return schedule_.values(divergence_, cells); }
  /// The divergence along x through the middle cell, on every rank.
  std::vector<double> centre_line() const;
  void write_vtk(const std::filesystem::path& file) const;

 private:
  std::vector<grid::Variable> media_;  ///< of each level, the finest first
  grid::Variable divergence_;
  grid::Schedule schedule_;
};

}  // namespace ricci::radiation
