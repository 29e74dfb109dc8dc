#include "grid/tiling.hpp"
#include "support/fail.hpp"

namespace ricci::grid {

Level::Level(const Communicator& communicator, const Options& options) {
  communicator.together([&] { tiling_ = std::make_shared<const Tiling>(communicator, options); });
}

Level Level::coarsened(const Triple& ratio) const {
  const Options& fine = options();
  Options coarse = fine;
  for (int d = 0; d < 3; ++d) {
    if (ratio[d] < 1 || fine.cells[d] % ratio[d] != 0)
      fail("{} cells cannot be coarsened by {}", fine.cells[d], ratio[d]);
    coarse.cells[d] /= ratio[d];
    coarse.patch[d] = (fine.patch[d] + ratio[d] - 1) / ratio[d];
  }
  for (Box& box : coarse.boxes) {
    const Box cells = rescaled(box, fine.cells, coarse.cells);
    if (rescaled(cells, coarse.cells, fine.cells) != box)
      fail("the box {} does not consist of whole coarse cells", to_string(box));
    box = cells;
  }
  return {communicator(), coarse};
}

const Communicator& Level::communicator() const { return tiling_->communicator; }
const Level::Options& Level::options() const { return tiling_->options; }
const std::vector<Box>& Level::patches() const { return tiling_->patches; }

std::array<double, 3> Level::spacing() const {
  std::array<double, 3> widths{};
  for (int d = 0; d < 3; ++d)
    widths[d] = (options().upper[d] - options().lower[d]) / static_cast<double>(options().cells[d]);
  return widths;
}

}  // namespace ricci::grid
