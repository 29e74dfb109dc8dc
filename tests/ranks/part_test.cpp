// Parts of meshes, against the whole mesh as each rank reads it alone.
#include <set>

#include "fem/mesh_files.hpp"
#include "fem/shuffled.hpp"
#include "ranks/world.hpp"
#include "ricci/fem/fem.hpp"
#include "ricci/records.hpp"
#include "runtime/system.hpp"

namespace ricci::fem {
namespace {

using test::world;

class Parts : public testing::Test {
 protected:
  std::filesystem::path saved(const std::string& name, const std::string& bytes) const {
    test::write_file(folder_.path() / name, bytes);
    return folder_.path() / name;
  }

 private:
  runtime::TemporaryFolder folder_;
};

std::int64_t whole_number(const Mesh& part, std::int64_t element) {
  return part.part ? part.part->elements[element] : element;
}

/// The part's nodes must be the whole's, one to one, with the same places, sharers and boundaries.
void expect_part_of(const Mesh& whole, const Mesh& part, int order) {
  EXPECT_EQ(part.size(), share_of(whole.size(), world().rank(), world().size()).size());
  EXPECT_EQ(boundary_sizes(part), boundary_sizes(whole));
  EXPECT_EQ(part.boundary_names, whole.boundary_names);
  const Space all(whole, order), own(part, order, {2, 2, 1});
  EXPECT_EQ(own.global_size(), all.size());

  const Array all_nodes = all.nodes(), own_nodes = own.nodes(), all_places = node_coordinates(whole, order),
              own_places = node_coordinates(part, order);
  std::set<std::pair<std::int32_t, std::int32_t>> pairs;
  for (std::int64_t e = 0; e < part.size(); ++e) {
    const std::int64_t number = whole_number(part, e);
    const auto theirs = all_nodes[number].to_vector<std::int32_t>();
    for (auto other = theirs.begin(); const std::int32_t node : own_nodes[e].to_vector<std::int32_t>())
      pairs.emplace(node, *other++);
    EXPECT_EQ(own_places.slice(1, e, e + 1).to_vector<double>(),
              all_places.slice(1, number, number + 1).to_vector<double>());
  }
  EXPECT_EQ(std::ssize(pairs), own.size());
  std::vector<double> numbers(own.size());
  for (const auto& [node, number] : pairs) numbers[node] = number + 1;

  std::vector<double> sharers(all.size()), owners(all.size()), sums = numbers;
  for (const auto& [node, number] : pairs)
    sharers[number] += 1, owners[number] += node >= own.first_owned() ? 1 : 0;
  world().all_reduce(View(sharers));
  world().all_reduce(View(owners));
  EXPECT_TRUE(owners == std::vector<double>(all.size(), 1));
  own.share(View(sums));
  EXPECT_TRUE(std::ranges::all_of(
      pairs, [&](auto pair) { return sums[pair.first] == numbers[pair.first] * sharers[pair.second]; }));

  for (const auto& [label, facets] : boundary_sizes(whole)) {
    const std::vector<std::int32_t> on_boundary = all.boundary_nodes(std::array{label});
    std::vector<std::int32_t> expected;
    for (const auto& [node, number] : pairs)
      if (std::ranges::binary_search(on_boundary, number)) expected.push_back(node);
    EXPECT_EQ(own.boundary_nodes(std::array{label}), expected);
  }
}

std::vector<Mesh> awkward_meshes() {
  return {demo_mesh(),
          box({1, 1, 1}, {true, true, true}),
          box({2, 1, 1}, {true, true, false}),
          shuffled(distorted_box({3, 2, 2}, {true, true, true}), 1),
          shuffled(distorted_box({5, 4, 3}, {false, true, false}), 2),
          shuffled(distorted_rectangle({5, 3}, {true, false}), 3),
          rectangle({2, 2}, {true, true})};
}

TEST_F(Parts, OfAMeshInMemoryHaveItsNodes) {
  for (const Mesh& whole : awkward_meshes())
    for (const int order : {1, 3}) expect_part_of(whole, part_of(whole, world()), order);
}

TEST_F(Parts, OfFilesHaveTheirNodes) {
  for (Mesh mesh : awkward_meshes()) {
    // Files may list a periodic pair from one side, and leave boundaries out.
    std::erase_if(mesh.zones, [](const ZoneFacet& zone) {
      return zone.partner_element > zone.element || zone.label == 2;
    });
    for (const auto& file : {saved("a.nmsh", as_nmsh(mesh)), saved("a.re2", Re2Writer()(mesh))})
      expect_part_of(read_mesh(file), read_mesh(file, world()), 3);
  }
}

TEST_F(Parts, OfRealFilesHaveTheirNodes) {
  if (!std::filesystem::exists(RICCI_REAL_MESHES)) GTEST_SKIP() << "no real meshes";
  std::set<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(RICCI_REAL_MESHES))
    if (const auto type = entry.path().extension(); type == ".nmsh" || type == ".re2") files.insert(entry);
  for (const auto& file : files) {
    SCOPED_TRACE(file);
    expect_part_of(read_mesh(file), read_mesh(file, world()), 2);
  }
}

TEST_F(Parts, MayBeTheUsersOwn) {
  const Mesh whole = shuffled(distorted_box({4, 3, 2}), 5);
  Mesh own{.boundary_names = whole.boundary_names};
  const auto [first, end] = share_of(whole.size(), world().rank(), world().size());
  own.elements.assign(whole.elements.begin() + first, whole.elements.begin() + end);
  for (const ZoneFacet& zone : whole.zones)
    if (zone.element >= first && zone.element < end)
      own.zones.emplace_back(zone).element -= static_cast<int>(first);
  expect_part_of(whole, as_part(own, {world()}), 4);
}

TEST_F(Parts, OfABadFileAreRefusedAsTheWholeIs) {
  const auto expect_refused = [&](const std::string& name, const std::string& bytes, std::string_view words) {
    const auto file = saved(name, bytes);
    EXPECT_REFUSED(read_mesh(file), words);
    const std::string message = test::error_of([&] { read_mesh(file, world()); });
    EXPECT_TRUE(test::contains(message, words));
    EXPECT_EQ(world().size() == 1 ? message : world().broadcast(message), message);
  };
  const Mesh row = box({8, 1, 1});
  Mesh inverted = row, far_apart = row, doubled = row, hanging = box({2, 2, 1});
  std::swap(inverted.elements[6].corners[0], inverted.elements[6].corners[1]);
  far_apart.elements[7].vertices[7] = row.elements[0].vertices[0];
  doubled.elements.push_back(row.elements[3]);
  hanging.zones.clear();
  hanging.elements.push_back(moved(box({1, 1, 1}), [](Point p) {
                               return Point{p[0] + 1, p[1], p[2]};
                             }).elements[0]);
  expect_refused("a.nmsh", as_nmsh(inverted), "element 7 is inverted");
  expect_refused("a.nmsh", as_nmsh(far_apart), "put vertex 1 in places");
  expect_refused("a.nmsh", with(as_nmsh(row), 8 + 5 * 228 + 8, std::nan("")),
                 "at byte 1156, a corner of element 6");
  expect_refused("a.nmsh", as_nmsh(row).substr(0, 2000), "the file ends at byte 2000");
  expect_refused("a.re2", Re2Writer()(doubled), "elements 4 and 9 overlap");
  expect_refused("a.re2", Re2Writer()(hanging), "hanging nodes");
}

}  // namespace
}  // namespace ricci::fem
