#include <limits>

#include "devices.hpp"
#include "fem/common.hpp"
#include "fem/numbering.hpp"
#include "fem/shuffled.hpp"

namespace ricci::fem {
namespace {

using testing::HasSubstr;

/// The copies of each node lie in one place, up to whole periods of 1, and there are as many nodes as places.
void expect_numbered_by_place(const Mesh& mesh, int order, std::int64_t places,
                              PatchShape patch = {1, 1, 1}) {
  const Space space(mesh, order, patch);
  ASSERT_EQ(space.size(), places);
  const auto nodes = space.nodes().to_vector<std::int32_t>();
  const Values own = node_coordinates(mesh, order).to_vector<double>(),
               shared = space.coordinates().to_vector<double>();
  std::vector<bool> is_used(places);
  for (std::size_t point = 0; point < nodes.size(); ++point) {
    is_used.at(nodes[point]) = true;
    for (std::size_t d = 0; d < 3; ++d)
      ASSERT_NEAR(std::remainder(own[d * nodes.size() + point] - shared[d * places + nodes[point]], 1), 0,
                  1e-14);
  }
  EXPECT_THAT(is_used, testing::Each(true));
}

TEST(Space, NumbersEachPlaceOnceHoweverElementsAreTurned) {
  for (unsigned seed = 0; seed < 48; ++seed) {
    SCOPED_TRACE(seed);
    const int order = 1 + static_cast<int>(seed % 5);
    const std::array<int, 3> cells{1 + static_cast<int>(seed % 3), 2, 1 + static_cast<int>(seed / 3 % 4)};
    const std::array periodic{(seed & 8) != 0, (seed & 16) != 0, seed % 7 < 3};
    const auto along = [&](int d) { return std::int64_t{cells[d]} * order + (periodic[d] ? 0 : 1); };
    expect_numbered_by_place(shuffled(distorted_box(cells, periodic), seed), order,
                             along(0) * along(1) * along(2));
    expect_numbered_by_place(
        distorted_box(cells, periodic), order, along(0) * along(1) * along(2),
        PatchShape{1 + static_cast<int>(seed % 2), 2, 1 + static_cast<int>(seed / 2 % 3)});
    expect_numbered_by_place(
        shuffled(distorted_rectangle({cells[0], cells[1]}, {periodic[0], periodic[1]}), seed), order,
        along(0) * along(1));
  }
}

TEST(Space, FillsARegularMeshWithPatchesInWhateverOrderItsElementsCome) {
  Mesh mesh = box({4, 6, 5});
  mesh.zones.clear();
  std::shuffle(mesh.elements.begin(), mesh.elements.end(), std::mt19937(1));
  const Space space(mesh, 2, PatchShape{2, 2, 2});
  const auto& groups = space.numbering().groups;
  ASSERT_EQ(groups.size(), 2U);
  EXPECT_EQ(groups[0].size(), 2 * 3 * 2);
  EXPECT_EQ(groups[1].size(), 4 * 6);
}

TEST(Space, FindsTheNodesOfABoundary) {
  const Space space(shuffled(box({2, 3, 2}), 1), 3);
  const Values xyz = space.coordinates().to_vector<double>();
  std::vector<std::int32_t> expected;
  for (std::int32_t node = 0; node < space.size(); ++node)
    if (xyz[node] > 1 - 1e-12 || xyz[space.size() + node] < 1e-12) expected.push_back(node);
  EXPECT_EQ(space.boundary_nodes(std::array{2, 3}), expected);
}

TEST(Space, RefusesElementsThatDoNotFit) {
  const auto error_of = [](const Mesh& mesh) { return test::error_of([&] { Space(mesh, 2); }); };
  Mesh mesh = box({2, 1, 1});
  mesh.elements.push_back(mesh.elements[1]);
  EXPECT_THAT(error_of(mesh), HasSubstr("elements 0, 1 and 2 (counting from 0) all have one facet"));
  mesh.elements[1].vertices[3] = mesh.elements[1].vertices[7];
  EXPECT_THAT(error_of(mesh), HasSubstr("element 1 (counting from 0) repeats a vertex"));
  EXPECT_THAT(error_of({}), HasSubstr("no elements"));
}

class GatherScatterOn : public test::DeviceTest {};

TEST_P(GatherScatterOn, CombinesTheCopiesOfEachNode) {
  using enum GatherScatter::Combine;
  const Space space(shuffled(box({4, 3, 3}, {true, false, false}), 2), 3);
  const GatherScatter gather_scatter(space, device);
  const auto nodes = space.nodes().to_vector<std::int32_t>();
  Values values = random_values(2 * std::ssize(nodes), 3, -4, 4);
  for (double& value : values) value = std::round(value);
  for (const auto combine : {Add, Multiply, Min, Max}) {
    std::map<std::size_t, double> totals;
    const auto node_of = [&](std::size_t point) {
      return 2 * std::size_t(nodes[point % nodes.size()]) + point / nodes.size();
    };
    for (std::size_t point = 0; point < values.size(); ++point) {
      const auto [entry, is_first] = totals.emplace(node_of(point), values[point]);
      const double a = entry->second, b = values[point];
      if (!is_first)
        entry->second = combine == Add        ? a + b
                        : combine == Multiply ? a * b
                        : combine == Min      ? std::min(a, b)
                                              : std::max(a, b);
    }
    Values expected;
    for (std::size_t point = 0; point < values.size(); ++point) expected.push_back(totals.at(node_of(point)));
    const Array field(device, View(values, {2, 36, 4, 4, 4}));
    gather_scatter(field, combine);
    EXPECT_EQ(field.to_vector<double>(), expected);
  }
}

RICCI_TEST_ON(GatherScatterOn, test::all_devices());

}  // namespace
}  // namespace ricci::fem
