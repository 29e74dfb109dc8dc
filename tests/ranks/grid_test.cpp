#include "ricci/grid/grid.hpp"

#include <unistd.h>

#include <cmath>
#include <numeric>
#include <set>

#include "allocations.hpp"
#include "ranks/world.hpp"
#include "ricci/records.hpp"
#include "ricci/ricci.hpp"

namespace ricci::test {
namespace {

using namespace grid;
using std::int64_t;

// The stencil reaches the far corners of its ghosts, and divides so that its sums round.
const Module& kernels() {
  static const Module module = compile(R"(
    kernel number<T>(in z0: i64, in y0: i64, in x0: i64, out u: T[F,Z,Y,X]) {
      u[f,z,y,x] = T(1 + f * 1000000 + (z0 + z) * 10000 + (y0 + y) * 100 + x0 + x)
    }
    kernel mix<g>(in u: f64[F,Z+2*g,Y+2*g,X+2*g], out v: f64[F,Z,Y,X]) {
      v[f, z < Z, y < Y, x < X] =
          (u[f,z,y,x] + u[f,z+2*g,y+2*g,x+2*g] - u[f,z+g,y,x+2*g] + u[f,z+1,y+g,x+g]) / 3
    }
    kernel coarsen(in fine: f64[F,2*Z,2*Y,2*X], out coarse: f64[F,Z,Y,X]) {
      coarse[f,z,y,x] = sum(c < 2, b < 2, a < 2, fine[f,2*z+c,2*y+b,2*x+a]) / 8
    }
    kernel tally(in u: f64[F,Z,Y,X], inout total: f64, inout least: f64) {
      total += sum(f, z, y, x, u[f,z,y,x])
      least = min(least, minimum(f, z, y, x, u[f,z,y,x]))
    })");
  return module;
}

using Field = std::function<double(int64_t component, const Triple& cell)>;

double number(int64_t f, const Triple& c) {
  return static_cast<double>(1 + f * 1000000 + c[0] * 10000 + c[1] * 100 + c[2]);
}

std::vector<Triple> cells_of(const Box& box) {
  std::vector<Triple> cells;
  for (int64_t z = box.first[0]; z < box.end[0]; ++z)
    for (int64_t y = box.first[1]; y < box.end[1]; ++y)
      for (int64_t x = box.first[2]; x < box.end[2]; ++x) cells.emplace_back(z, y, x);
  return cells;
}

std::vector<double> tabulated(const Field& field, int64_t components, const Box& box) {
  std::vector<double> values;
  for (int64_t f = 0; f < components; ++f)
    for (const Triple& cell : cells_of(box)) values.push_back(field(f, cell));
  return values;
}

/// Nothing beyond a closed side, or in a gap.
std::optional<Triple> wrapped(const Level::Options& level, Triple cell) {
  for (int d = 0; d < 3; ++d)
    if (level.periodic[d]) cell[d] = (cell[d] % level.cells[d] + level.cells[d]) % level.cells[d];
  for (const Box& box : level.boxes.empty() ? std::vector{Box{0, level.cells}} : level.boxes)
    if (box.contains({cell, {cell[0] + 1, cell[1] + 1, cell[2] + 1}})) return cell;
  return {};
}

Field extended(const Variable& variable, const Field& inside) {
  return [=](int64_t f, const Triple& cell) {
    const std::optional<Triple> place = wrapped(variable.level().options(), cell);
    return place ? inside(f, *place) : variable.options().outside;
  };
}

Task numbering(const Variable& u) {
  return {.name = "number", .level = u.level(), .computes = {u}, .function = [=](const Patch& patch) {
            const Triple& at = patch.box.first;
            kernels().kernel("number")({{"z0", at[0]}, {"y0", at[1]}, {"x0", at[2]}, {"u", patch[u]}},
                                       patch.stream);
          }};
}

Task mixing(const Variable& from, const Variable& to, int64_t ghosts, bool joins = false) {
  Task task{.name = "mix",
            .level = to.level(),
            .needs = {{from, ghosts}},
            .computes = {to},
            .joins_patches = joins};
  task.function = [=](const Patch& patch) {
    kernels().kernel("mix")({{"g", ghosts}, {"u", patch[from]}, {"v", patch[to]}}, patch.stream);
  };
  return task;
}

/// Compares all that each patch is given, on a stream that does not record.
Task checking(const Level& level, const Need& need, const Field& inside) {
  return {.name = "check", .level = level, .needs = {need}, .function = [=](const Patch& patch) {
            const View& values = patch[need.variable];
            const Box& box = patch.box_of(need.variable);
            for (int d = 0; d < 3; ++d) {
              const double scale = level.spacing()[d] / need.variable.level().spacing()[d];
              const Box core = need.whole ? level.domain() : patch.box;
              EXPECT_EQ(box.first[d] + need.ghosts[d], std::floor(core.first[d] * scale + 1e-9));
              EXPECT_EQ(box.end[d] - need.ghosts[d], std::ceil(core.end[d] * scale - 1e-9));
            }
            std::vector<double> found;
            if (values.type() == Type::I32)
              std::ranges::copy(values.to_vector<std::int32_t>(), std::back_inserter(found));
            else
              found = values.to_vector<double>();
            EXPECT_TRUE(found == tabulated(extended(need.variable, inside), values.shape()[0], box))
                << need.variable.name() << to_string(box);
            EXPECT_TRUE(values.is_read_only());
          }};
}

Task idle(const Level& level, std::vector<Need> needs, std::vector<Variable> computes = {}) {
  return {"idle", level, std::move(needs), std::move(computes), {}, {}, false, [](const Patch&) {}};
}

Communicator::Traffic traffic_of(const Schedule& schedule, std::string_view phase, Device device) {
  const TaskGraph graph;
  schedule.run(phase, graph.stream(device));
  const Communicator::Traffic before = world().traffic();
  graph.run();
  return {world().traffic().messages - before.messages, world().traffic().bytes - before.bytes};
}

TEST(Grid, PatchesAreDealtEquallyAndCoverEachCellOnce) {
  const Level level(world(), {.cells = {9, 10, 11}, .patch = {4, 3, 5}});
  EXPECT_EQ(std::ssize(level.patches()), share_of(36, world().rank(), world().size()).size());
  std::multiset<Triple> cells;
  for (const Box& patch : all_gather(world(), level.patches()))
    for (const Triple& cell : cells_of(patch)) cells.insert(cell);
  EXPECT_TRUE(std::ranges::equal(cells, cells_of(level.domain())));
}

TEST(Grid, StepsGiveTheBitsOfOnePlainLoop) {
  constexpr int64_t g = 3;
  const Triple cells(7, 2, 13);
  for (const Device device : rank_devices())
    for (const auto& [patch, joins] :
         {std::pair<Triple, bool>{2, false}, {2, true}, {{4, 1, 5}, false}, {13, false}}) {
      const Level level(world(), {.cells = cells, .patch = patch, .periodic = {false, true, true}});
      const Variable::Options options{.components = {2}, .outside = -0.7};
      const Variable u(level, "u", options), v(level, "v", options);
      const Schedule schedule(
          device, {{"start", {numbering(u)}}, {"step", {mixing(u, v, g, joins), mixing(v, u, g, joins)}}});
      schedule.run("start", device.stream());
      schedule.run("step", device.stream());
      const TaskGraph graph;
      schedule.run("step", graph.stream(device));
      // A rank that is kept waiting asks after the others, which does allocate.
      int fewest = 1000;
      for (int run = 0; run < 5; ++run) fewest = std::min(fewest, allocations_of([&] { graph.run(); }));
      EXPECT_TRUE(fewest == 0 || device != world().device("cpu"));

      Field plain = number;
      for (int step = 0; step < 12; ++step) {
        const Field mixed = [old = extended(u, plain)](int64_t f, const Triple& c) {
          const auto at = [&](int64_t z, int64_t y, int64_t x) {
            return old(f, {c[0] + z, c[1] + y, c[2] + x});
          };
          return (at(-g, -g, -g) + at(g, g, g) - at(0, -g, g) + at(1 - g, 0, 0)) / 3;
        };
        plain = [=, values = tabulated(mixed, 2, level.domain())](int64_t f, const Triple& c) {
          return values[((f * cells[0] + c[0]) * cells[1] + c[1]) * cells[2] + c[2]];
        };
      }
      for (const Box& box : level.patches())
        EXPECT_EQ(schedule.values(u, box).to_vector<double>(), tabulated(plain, 2, box));
    }
}

TEST(Grid, LevelsSeeEachOther) {
  const Field mean = [](int64_t f, const Triple& c) {
    return number(f, {2 * c[0], 2 * c[1], 2 * c[2]}) + 10101 / 2.0;
  };
  for (const Device device : rank_devices()) {
    const Level fine(world(), {.cells = {8, 6, 12}, .patch = {4, 3, 5}, .periodic = {true, false, false}});
    Level::Options apart = fine.coarsened(2).options();
    apart.patch = {1, 3, 6};
    for (const Level& coarse : {fine.coarsened(2), Level(world(), apart)}) {
      const Variable k(fine, "k", {.components = {1}, .outside = 5});
      const Variable mean_k(coarse, "mean", {.components = {1}, .outside = 6});
      Task coarsen = idle(coarse, {{k}}, {mean_k});
      coarsen.function = [&](const Patch& patch) {
        kernels().kernel("coarsen")({{"fine", patch[k]}, {"coarse", patch[mean_k]}}, patch.stream);
      };
      const Schedule schedule(
          device,
          {{"start", {numbering(k), coarsen, checking(fine, {mean_k}, mean)}},
           {"next",
            {checking(fine, {k, 4}, number), checking(fine, {k, {1, 0, 2}}, number),
             checking(fine, {.variable = k, .whole = true}, number), checking(fine, {mean_k, 2}, mean),
             checking(fine, {.variable = mean_k, .ghosts = 1, .whole = true}, mean),
             checking(coarse, {k, 1}, number)}}});
      schedule.run("start", device.stream());
      schedule.run("next", device.stream());
    }
  }
}

TEST(Grid, AWholeLevelIsHeldOnce) {
  const Device device = world().device("cpu");
  const Level fine(world(), {.cells = 8, .patch = 2}), coarse = fine.coarsened(2);
  const Variable k(coarse, "k", {.components = {1}});
  std::set<void*> copies;
  Task trace = idle(fine, {{.variable = k, .whole = true}});
  trace.function = [&](const Patch& patch) { copies.insert(patch[k].data()); };
  const auto [messages, bytes] =
      traffic_of(Schedule(device, {{"all", {numbering(k), trace}}}), "all", device);
  EXPECT_EQ(copies.size(), 1);
  EXPECT_EQ(messages, world().size() - 1);
  EXPECT_EQ(bytes, 8 * std::ssize(coarse.patches()) * (world().size() - 1));
}

TEST(Grid, CoarsenedPatchesStayOnTheirRanks) {
  const Device device = world().device("cpu");
  const Level fine(world(), {.cells = {20, 28, 24}, .patch = 8}), coarse = fine.coarsened(4);
  const Variable k(fine, "k");
  EXPECT_EQ(traffic_of(Schedule(device, {{"all", {idle(fine, {}, {k}), idle(coarse, {{k}})}}}), "all", device)
                .messages,
            0);
}

TEST(Grid, BoxesCoverPartOfALevel) {
  for (const Device device : rank_devices()) {
    const Level fine(world(), {.cells = 12,
                               .patch = 4,
                               .periodic = {false, false, true},
                               .boxes = {{{2, 2, 0}, {8, 6, 6}}, {{4, 4, 6}, {10, 8, 12}}}});
    const Level coarse(world(), {.cells = 6, .patch = 3});
    const Variable u(fine, "u", {.type = Type::I32, .components = {3}, .outside = -1});
    const Schedule schedule(
        device, {{"all",
                  {numbering(u), checking(fine, {.variable = u, .ghosts = 2, .allows_gaps = true}, number),
                   checking(coarse, {.variable = u, .allows_gaps = true}, number),
                   checking(fine.coarsened(2), {u}, number)}}});
    schedule.run("all", device.stream());
    for (const Task& task : {idle(coarse, {{u}}), idle(fine, {{u, 1}})})
      EXPECT_REFUSED(Schedule(device, {{"all", {numbering(u), task}}}), "cells that no patch covers");
  }
}

TEST(Grid, MessagesFollowFromTheOverlapOfBoxes) {
  const Device device = world().device("cpu");
  const Level level(world(), {.cells = {4, 4, 24}, .patch = {4, 4, 2}, .periodic = {false, false, true}});
  const Variable k(level, "k"), u(level, "u");
  const Task reads = idle(level, {{u, 2}, {k, 1}}), writes = idle(level, {}, {u});
  const Schedule schedule(device, {{"start", {idle(level, {}, {k, u})}},
                                   {"once", {reads, reads, idle(level, {{u, 1}})}},
                                   {"twice", {reads, writes, reads}}});
  // The ranks lie in a ring, and each sends two slabs of 4 by 4 cells.
  const int64_t neighbours = std::min(world().size() - 1, 2), layer = neighbours > 0 ? 2 * 16 * 8 : 0;
  for (const auto& [phase, exchanges, layers] :
       {std::tuple{"start", 1, 1}, {"once", 1, 2}, {"twice", 2, 4}}) {
    const auto [messages, bytes] = traffic_of(schedule, phase, device);
    EXPECT_EQ(messages, exchanges * neighbours) << phase;
    EXPECT_EQ(bytes, layers * layer) << phase;
  }
}

TEST(Grid, InnerPatchesRunWhileMessagesFly) {
  const Device device = world().device("cpu");
  const Level level(world(), {.cells = {4, 4, 48}, .patch = 4, .periodic = {true, true, true}});
  const Variable u(level, "u", {.components = {1}}), v(level, "v", {.components = {1}});
  const Schedule schedule(device, {{"step", {idle(level, {}, {u}), mixing(u, v, 3)}}});
  const TaskGraph graph;
  schedule.run("step", graph.stream(device));
  std::vector<std::string> names, expected{"pack", "scatter"};
  for (const TaskGraph::Task& task : graph.tasks()) names.push_back(task.name);
  expected.insert(expected.end(), level.patches().size(), "mix");
  if (world().size() > 1) {
    expected.insert(expected.end() - 2, {"finish u", "scatter"});
    expected.insert(expected.begin(), {"pack", "start u"});
  }
  EXPECT_EQ(names, expected);
}

TEST(Grid, TotalsStartAnewAtEachRun) {
  for (const Device device : rank_devices()) {
    const Level level(world(), {.cells = {3, 4, 5}, .patch = {3, 4, 2}});
    const Variable u(level, "u", {.components = {1}});
    const Array total(device, Type::F64, {}), least(device, Type::F64, {});
    Task tally{
        .name = "tally", .level = level, .needs = {{u}}, .reduces = {{total}, {least, Reduction::Min}}};
    tally.function = [&](const Patch& patch) {
      kernels().kernel("tally")({{"u", patch[u]}, {"total", total}, {"least", least}}, patch.stream);
    };
    const TaskGraph graph;
    Schedule(device, {{"all", {numbering(u), tally}}}).run("all", graph.stream(device));
    graph.run();
    graph.run();
    const std::vector<double> all = tabulated(number, 1, level.domain());
    EXPECT_EQ(total.to_vector<double>()[0], std::accumulate(all.begin(), all.end(), 0.0));
    EXPECT_EQ(least.to_vector<double>()[0], 1);
  }
}

class GridFiles : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directories(folder); }
  void TearDown() override {
    world().together([] {});
    if (world().rank() == 0) std::filesystem::remove_all(folder);
    world().together([] {});
  }
  std::string text_of(const std::string& name) const {
    return {std::istreambuf_iterator<char>(std::ifstream(folder / name).rdbuf()), {}};
  }

  const std::filesystem::path folder =
      world().broadcast(testing::TempDir() + "ricci-grid-" + std::to_string(getpid()));
};

TEST_F(GridFiles, HaveTheComponentsOfACellTogether) {
  const Level level(world(), {.cells = {1, 2, 4}, .upper = {3, 2, 1}});
  const Variable u(level, "u", {.components = {2}});
  std::vector<double> expected;
  for (const Triple& cell : cells_of(level.domain()))
    expected.insert(expected.end(), {number(0, cell), number(1, cell)});
  for (const Device device : rank_devices()) {
    const Schedule schedule(device, {{"all", {numbering(u), idle(level, {{u, 1}})}}});
    schedule.run("all", device.stream());
    write_vtk(folder / "u.pvti", schedule, {u});
    if (world().rank() > 0) continue;
    EXPECT_TRUE(
        contains(text_of("u.pvti"), R"(WholeExtent="0 4 0 2 0 1" Origin="0 0 0" Spacing="0.25 1 3")"));
    EXPECT_TRUE(contains(text_of("u.pvti"), R"(<Piece Extent="0 4 0 2 0 1" Source="u_pieces/0.vti"/>)"));
    EXPECT_TRUE(contains(text_of("u_pieces/0.vti"), ranks::bytes_of<double>(expected)));
    EXPECT_EQ(count_files(folder / "u_pieces"), 1);
  }
}

TEST_F(GridFiles, StayAsTheyWereUnlessAllRanksWriteTheSame) {
  const Device device = world().device("cpu");
  const Level level(world(), {.cells = {1, 1, 2 * world().size()}, .patch = 2});
  const Variable u(level, "u", {.components = {1}}), v(level, "v", {.components = {1}});
  const Schedule schedule(device, {{"all", {numbering(u), numbering(v)}}});
  schedule.run("all", device.stream());
  write_vtk(folder / "u.vtm", schedule, {u});
  const std::string own = "u_pieces/" + std::to_string(world().rank()) + ".vti", older = text_of(own);
  EXPECT_TRUE(contains(older, R"(Name="u")"));
  EXPECT_TRUE(contains(text_of("u.vtm"), "index=\"" + std::to_string(world().rank()) + "\" file=\"" + own));
  if (world().size() == 1) return;

  // The last rank's path leads nowhere.
  EXPECT_REFUSED(write_vtk(folder / (is_last() ? "gone/u.vtm" : "u.vtm"), schedule, {v}), "gone");
  EXPECT_REFUSED(write_vtk(folder / "u.vtm", schedule, {is_last() ? u : v}), "differ from those of rank 0");
  EXPECT_REFUSED(write_vtk(folder / (is_last() ? "v.vtm" : "u.vtm"), schedule, {v}),
                 "v.vtm here, but u.vtm on rank 0");
  EXPECT_EQ(text_of(own), older);
}

TEST(Grid, MistakesAreTheSameErrorOnAllRanks) {
  const Device device = world().device("cpu");
  EXPECT_REFUSED(Level(world(), {.cells = {4, 0, 4}}), "cells along each axis, not 0");
  EXPECT_REFUSED(Level(world(), {.cells = 4, .boxes = {{2, 5}}}), "[2:5,2:5,2:5] is empty, or not within");
  EXPECT_REFUSED(Level(world(), {.cells = 4, .boxes = {{0, 3}, {2, 4}}}), "share the cells [2:3,2:3,2:3]");
  if (world().size() > 1) {
    EXPECT_REFUSED(Level(world(), {.cells = is_last() ? 5 : 4}), "must be those of rank 0");
  }
  const Level level(world(), {.cells = 6}), other(world(), {.cells = 4});
  EXPECT_REFUSED(level.coarsened(4), "6 cells cannot be coarsened by 4");

  const Variable u(level, "u"), v(level, "v");
  const Task start = idle(level, {}, {u});
  const auto after_start = [&](const Task& task) {
    return Schedule(device, {{"start", {start}}, {"next", {task}}});
  };
  EXPECT_REFUSED(after_start(idle(level, {{v}})),
                 "task 'idle' of phase 'next' reads 'v', which nothing has computed");
  EXPECT_REFUSED(after_start(idle(level, {{u, 1}}, {u})), "declares 'u' twice");
  EXPECT_REFUSED(after_start(idle(level, {{u, -1}})), "with -1 ghosts");
  EXPECT_REFUSED(after_start(idle(other, {{u}})), "4 and 6 cells is not whole");
  EXPECT_REFUSED(after_start(idle(other, {}, {v})), "writes 'v', which is on another level");

  Task stray = idle(level, {{u}});
  stray.function = [&](const Patch& patch) { patch[v]; };
  const Schedule schedule = after_start(stray);
  EXPECT_REFUSED(schedule.run("next", device.stream()), "reads 'u', which nothing has computed");
  EXPECT_REFUSED(schedule.run("last", device.stream()), "no phase 'last'");
  schedule.run("start", device.stream());
  EXPECT_REFUSED(schedule.run("next", device.stream()), "uses 'v', which it has not declared");
  EXPECT_REFUSED(write_vtk("u.vtu", schedule, {u}), "must end in .vtm, or in .pvti");
  EXPECT_REFUSED(write_vtk("no such folder/u.pvti", schedule, {u}), "no such folder");
}

}  // namespace
}  // namespace ricci::test
