#include "radiation/tracer.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "support/fail.hpp"

namespace ricci::radiation {
namespace {

using grid::Box;
using grid::Patch;
using grid::Task;
using grid::Variable;
using Integers = std::vector<std::int64_t>;

/// Small arrays on a device, which last as long as the graphs that read them.
class Constants {
 public:
  const Array& operator()(Device device, const Integers& entries, const Shape& shape) const {
    const auto [place, is_new] = arrays_->try_emplace(entries);
    if (is_new) place->second = Array(device, View(entries, shape));
    return place->second;
  }
  const Array& operator()(Device device, const grid::Triple& triple) const {
    return (*this)(device, {triple.begin(), triple.end()}, {3});
  }

 private:
  std::shared_ptr<std::map<Integers, Array>> arrays_ = std::make_shared<std::map<Integers, Array>>();
};

void check(const Settings& settings) {
  if (settings.levels < 1 || settings.levels > 3) fail("there are 1 to 3 levels, not {}", settings.levels);
  if (settings.ratio < 2 || settings.ratio > 16)
    fail("the ratio of two levels is 2 to 16, not {}", settings.ratio);
  if (settings.halo < 0) fail("the halo must not be negative");
  if (settings.rays < 1) fail("a cell needs at least 1 ray, not {}", settings.rays);
  if (!(settings.emissivity >= 0 && settings.emissivity <= 1))
    fail("the emissivity is 0 to 1, not {}", settings.emissivity);
  if (!(settings.wall_emission >= 0 && std::isfinite(settings.wall_emission)))
    fail("the walls' emission must be finite and not negative, but is {}", settings.wall_emission);
  if (!(settings.faintest > 0 && settings.faintest < 1))
    fail("the faintest share of light lies between 0 and 1, but is {}", settings.faintest);
}

std::vector<Variable> media_of(const Communicator& ranks, const Settings& settings) {
  check(settings);
  std::vector<Variable> media;
  grid::Level level(ranks, {.cells = settings.cells, .patch = settings.patch});
  while (true) {
    media.emplace_back(level, "medium", Variable::Options{.components = {2}});
    if (std::ssize(media) == settings.levels) return media;
    level = level.coarsened(settings.ratio);
  }
}

Task coarsening(const Variable& fine, const Variable& coarse, int ratio) {
  const Kernel coarsen = standard("radiation").kernel("coarsen").bind({{"ratio", ratio}});
  Task task{.name = "coarsen",
            .level = coarse.level(),
            .needs = {{fine}},
            .computes = {coarse},
            .joins_patches = true};
  task.function = [=](const Patch& patch) {
    coarsen({{"fine", patch[fine]}, {"coarse", patch[coarse]}}, patch.stream);
  };
  return task;
}

/// The part of what a patch is given that lies within the walls. Appends its corner and its level's extents.
View window(const Patch& patch, const Variable& medium, Integers& numbers) {
  const Box& given = patch.box_of(medium);
  const grid::Triple& cells = medium.level().options().cells;
  View inside = patch[medium];
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t first = numbers.emplace_back(std::max<std::int64_t>(given.first[axis], 0));
    inside = inside.slice(axis + 1, first - given.first[axis],
                          std::min(given.end[axis], cells[axis]) - given.first[axis]);
  }
  numbers.insert(numbers.end(), cells.begin(), cells.end());
  return inside;
}

Task tracing(const std::vector<Variable>& media, const Variable& divergence, Device device,
             const Settings& settings) {
  Kernel trace =
      standard("radiation").kernel("trace").bind({{"levels", settings.levels}, {"rays", settings.rays}});
  if (!settings.recipe.empty()) trace = trace.with_recipe(settings.recipe);
  // With one level, nothing depends on the patch.
  Task task{.name = "trace",
            .level = divergence.level(),
            .computes = {divergence},
            .joins_patches = settings.levels == 1};
  for (const Variable& medium : std::span(media).first(media.size() - 1))
    task.needs.push_back({medium, settings.halo});
  task.needs.push_back({.variable = media.back(), .whole = true});
  const std::vector<double> unit_cube{1, 1, 1};
  task.function = [=, constants = Constants(), size = Array(device, View(unit_cube))](const Patch& patch) {
    Integers windows;
    const View fine = window(patch, media.front(), windows),
               middle = window(patch, media[media.size() / 2], windows),
               coarse = window(patch, media.back(), windows);
    trace({{"fine", fine},
           {"middle", middle},
           {"coarse", coarse},
           {"windows", constants(device, windows, {3, 2, 3})},
           {"first", constants(device, patch.box.first)},
           {"size", size},
           {"seed", settings.seed},
           {"emissivity", settings.emissivity},
           {"wall_source", settings.wall_emission / std::numbers::pi},
           {"faintest", settings.faintest},
           {"divergence", patch[divergence]}},
          patch.stream);
  };
  return task;
}

std::vector<grid::Phase> phases_of(const std::vector<Variable>& media, const Variable& divergence,
                                   Device device, const Settings& settings, const Medium& medium) {
  Task fill{
      .name = "medium", .level = divergence.level(), .computes = {media.front()}, .joins_patches = true};
  fill.function = [medium, finest = media.front()](const Patch& patch) { medium(patch, patch[finest]); };
  grid::Phase trace{"trace"};
  for (std::size_t level = 1; level < media.size(); ++level)
    trace.tasks.push_back(coarsening(media[level - 1], media[level], settings.ratio));
  trace.tasks.push_back(tracing(media, divergence, device, settings));
  return {{"start", {fill}}, trace};
}

}  // namespace

Medium burns_christon(const grid::Triple& cells) {
  return [cells, constants = Constants(), kernel = standard("radiation").kernel("burns_christon")](
             const Patch& patch, const View& medium) {
    const Device device = patch.stream.device();
    kernel({{"first", constants(device, patch.box.first)},
            {"cells", constants(device, cells)},
            {"medium", medium}},
           patch.stream);
  };
}

Tracer::Tracer(const Communicator& ranks, Device device, const Settings& settings, const Medium& medium)
    : media_(media_of(ranks, settings)),
      divergence_(media_.front().level(), "divergence"),
      schedule_(device, phases_of(media_, divergence_, device, settings, medium)) {}

std::vector<double> Tracer::centre_line() const {
  const grid::Level& level = divergence_.level();
  const grid::Triple& cells = level.options().cells;
  const std::int64_t z = cells[0] / 2, y = cells[1] / 2;
  std::vector<double> line(cells[2]);
  level.communicator().together([&] {
    for (const Box& patch : patches())
      if (const Box part{{z, y, patch.first[2]}, {z + 1, y + 1, patch.end[2]}}; patch.contains(part))
        std::ranges::copy(divergence(part).to_vector<double>(), line.begin() + part.first[2]);
  });
  for (double& value : line) value = level.communicator().reduced(value);
  return line;
}

void Tracer::write_vtk(const std::filesystem::path& file) const {
  grid::write_vtk(file, schedule_, {divergence_, media_.front()});
}

}  // namespace ricci::radiation
