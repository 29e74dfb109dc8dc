#include "bench/ray_medium.hpp"

#include <random>

#include "ricci/ricci.hpp"

namespace ricci::bench {

RayMedium::RayMedium(const radiation::Settings& settings) : settings_(settings), cells_{settings.cells} {
  std::mt19937_64 engine(1);
  std::uniform_real_distribution<double> draw(0.1, 1);
  for (double& entry : levels_.emplace_back(2 * grid::Box{0, settings.cells}.size())) entry = draw(engine);
  for (const int ratio = settings.ratio; std::ssize(levels_) < settings.levels;) {
    const grid::Triple n = cells_.back(), m{n[0] / ratio, n[1] / ratio, n[2] / ratio};
    std::vector<double> means(2 * grid::Box{0, m}.size());
    for (std::int64_t place = 0; const double entry : levels_.back()) {
      const std::int64_t x = place % n[2], y = place / n[2] % n[1], plane = place / (n[2] * n[1]);
      means.at((plane / ratio * m[1] + y / ratio) * m[2] + x / ratio) += entry / (ratio * ratio * ratio);
      ++place;
    }
    cells_.push_back(m);
    levels_.push_back(std::move(means));
  }
}

radiation::Medium RayMedium::medium() const {
  return [this](const grid::Patch& patch, const View& values) {
    View part(levels_[0], {2, cells_[0][0], cells_[0][1], cells_[0][2]});
    for (int axis = 0; axis < 3; ++axis)
      part = part.slice(axis + 1, patch.box.first[axis], patch.box.end[axis]);
    deep_copy(values, part, patch.stream);
  };
}

RayScene RayMedium::scene(const grid::Box& patch) const {
  RayScene scene{{},
                 settings_.rays,
                 settings_.seed,
                 settings_.emissivity,
                 settings_.wall_emission / ray_pi,
                 settings_.faintest};
  for (int number = 0; number < settings_.levels; ++number) {
    RayLevel& level = scene.levels[number];
    level.absorption = levels_[number].data();
    level.source = level.absorption + levels_[number].size() / 2;
    for (int axis = 0; axis < 3; ++axis) {
      const int cells = level.cells[axis] = static_cast<int>(cells_[number][axis]);
      const std::int64_t ratio = cells_[0][axis] / cells,
                         halo = number + 1 < settings_.levels ? settings_.halo : cells;
      level.first[axis] = static_cast<int>(std::max<std::int64_t>(patch.first[axis] / ratio - halo, 0));
      level.end[axis] =
          static_cast<int>(std::min<std::int64_t>((patch.end[axis] + ratio - 1) / ratio + halo, cells));
    }
  }
  return scene;
}

}  // namespace ricci::bench
