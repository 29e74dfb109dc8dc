#include "ricci/fem/dg.hpp"

#include <numeric>

#include "fem/common.hpp"
#include "random.hpp"
#include "ranks/world.hpp"
#include "ricci/records.hpp"
#include "ricci/ricci.hpp"

namespace ricci::test {
namespace {

using namespace fem;
using std::int64_t;
using Rate = std::function<Lazy(const Discretisation&, const Lazy&)>;

Lazy inviscid(const Discretisation& dg, const Lazy& state) { return euler(dg, {}, state); }
Lazy viscous(const Discretisation& dg, const Lazy& state) {
  return navier_stokes(dg, {.viscosity = 0.05}, state);
}

/// With each element's corners in some order.
std::vector<Tetrahedron> shuffled(std::vector<Tetrahedron> mesh) {
  for (std::size_t e = 0; e < mesh.size(); ++e)
    for (std::size_t corner = 1, choice = 7 * e; corner < 4; choice /= ++corner) {
      std::swap(mesh[e].corners[corner], mesh[e].corners[choice % (corner + 1)]);
      std::swap(mesh[e].vertices[corner], mesh[e].vertices[choice % (corner + 1)]);
    }
  return mesh;
}

/// It jumps at every face.
Array rough_flow(const Discretisation& dg, int64_t fields) {
  const Array state(Device::host(), Type::F64,
                    {fields, dg.coordinates().shape()[1], dg.coordinates().shape()[2]});
  for (int64_t k = 0; k < state.size(); ++k)
    state.data<double>()[k] = (k * fields / state.size() == 4 ? 5 : 1) + 0.1 * std::sin(k * k);
  return state;
}

Array rows_of(const Array& field, const std::vector<int64_t>& numbers) {
  return evaluate(Lazy(field)[{Slice{}, constant(View(numbers))}], Device("reference").stream());
}

Function step_of(const Discretisation& dg, const Rate& rate) {
  return compile([&dg, rate](const Lazy& state, const Lazy& dt) {
    return runge_kutta([&](const Lazy& stage) { return rate(dg, stage); }, state, dt);
  });
}

void expect_as_on_one_rank(const std::vector<Tetrahedron>& mesh, int degree, const Rate& rate, int64_t fields,
                           Device device) {
  const PartOfTetrahedra part = part_of(mesh, world());
  const Discretisation whole(mesh, degree), dg(part, degree, world());
  const Array start = rough_flow(whole, fields);
  const Stream reference = Device("reference").stream();
  // One rank computes what all expect.
  const Array end = Array::zeros(Device::host(), Type::F64, start.shape());
  if (is_last()) step_of(whole, rate)({start, 1e-3}, {end}, reference);
  world().all_reduce(end);

  const Function step = step_of(dg, rate);
  const Array state(device, rows_of(start, part.numbers)), again(device, state);
  step({state, 1e-3}, {state});
  EXPECT_THAT(state.to_vector<double>(), close_to(rows_of(end, part.numbers).to_vector<double>(), 1e-13));
  EXPECT_THAT(evaluate(dg.integral(state.to(Device::host())), reference).to_vector<double>(),
              close_to(evaluate(whole.integral(end), reference).to_vector<double>(), 1e-13));

  const TaskGraph graph;
  step({again, 1e-3}, {again}, graph.stream(device));
  graph.run();
  EXPECT_EQ(again.to_vector<double>(), state.to_vector<double>());
  if (device != reference.device()) expect_no_allocation(device, [&] { step({state, 1e-3}, {state}); });
}

TEST(SharedDg, StepsAgreeWithOneRank) {
  const std::vector<Tetrahedron> cube = BoxOfTetrahedra{{1, 1, 1}}.elements();
  for (const auto& [mesh, degree] :
       {std::pair(shuffled(BoxOfTetrahedra{{3, 3, 3}, {true, true, true}}.elements()), 1),
        {shuffled(BoxOfTetrahedra{{3, 1, 1}, {true}}.elements()), 2},
        {{cube[0], cube[1]}, 1}})
    for (const auto& [rate, fields] : {std::pair<Rate, int>{waves, 4}, {inviscid, 5}, {viscous, 5}})
      expect_as_on_one_rank(mesh, degree, rate, fields, Device("reference"));
}

class CompiledDg : public DeviceTest {};
RICCI_TEST_ON(CompiledDg, rank_devices());

TEST_P(CompiledDg, StepsAgreeWithOneRank) {
  const std::vector<Tetrahedron> mesh = shuffled(BoxOfTetrahedra{{4, 3, 2}, {true, true, false}}.elements());
  world().together([&] {
    expect_as_on_one_rank(mesh, 1, waves, 4, device);
    if (is_soak_run() || !device.is_host()) expect_as_on_one_rank(mesh, 3, viscous, 5, device);
  });
}

TEST(SharedDg, NoStageOfAStepIsComputedTwice) {
  const BoxOfTetrahedra box{{4, 2, 2}};
  const auto sums_in_step = [](const Discretisation& dg) {
    int count = 0;
    for (const Function::Call& call : step_of(dg, viscous).kernels({rough_flow(dg, 5), 0.1}))
      for (auto at = call.source.find("sum("); at != std::string::npos; at = call.source.find("sum(", at + 1))
        ++count;
    return count;
  };
  EXPECT_EQ(sums_in_step({box.part(world()), 1, world()}), 16);
}

TEST(SharedDg, PartsAreEqualAndHoldEachElementOnce) {
  const BoxOfTetrahedra box{{5, 3, 1}, {true}};
  const std::vector<Tetrahedron> whole = box.elements();
  std::vector<int64_t> all(whole.size());
  std::iota(all.begin(), all.end(), 0);
  for (const PartOfTetrahedra& part :
       {box.part(world()), part_of(whole, world()),
        part_from_pieces(std::span(whole).first(is_last() ? whole.size() : 0), world())}) {
    EXPECT_EQ(part.elements.size(), share_of(std::ssize(whole), world().rank(), world().size()).size());
    EXPECT_THAT(all_gather(world(), part.numbers), testing::UnorderedElementsAreArray(all));
    for (std::size_t e = 0; e < part.elements.size(); ++e) {
      EXPECT_EQ(part.elements[e].corners, whole[part.numbers[e]].corners);
      EXPECT_EQ(part.elements[e].vertices, whole[part.numbers[e]].vertices);
    }
  }
}

TEST(SharedDg, AllRanksRefuseWhatIsNoMesh) {
  const int rank = world().rank(), size = world().size();
  PartOfTetrahedra fan;
  for (int k = 0; k < 3; ++k)
    if (k % size == rank) {
      fan.elements.push_back({{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, k - 0.5}}}, {4, 5, 6, 7 + k}});
      fan.numbers.push_back(70 + k);
    }
  EXPECT_REFUSED(Discretisation(fan, 1, world()), "the vertices 4, 5, 6 belongs to 3 elements: 70, 7");

  std::vector<Tetrahedron> mesh = BoxOfTetrahedra{{2, 1, 1}}.elements();
  if (size > 1) {
    EXPECT_REFUSED(Discretisation(mesh, 1, world()), " of rank 1");
    EXPECT_REFUSED(Discretisation(part_of(mesh, world()), is_last() ? 2 : 1, world()),
                   "but 2 on another rank");
    EXPECT_REFUSED(part_of(std::span(mesh).first(rank), world()), "on another rank");
  }
  mesh[10].corners[1] = mesh[10].corners[0];
  EXPECT_REFUSED(Discretisation(part_of(mesh, world()), 1, world()), "element 10 has no volume");
  EXPECT_REFUSED(Discretisation(PartOfTetrahedra{}, 1, world()), "a mesh must have 1 to");
}

}  // namespace
}  // namespace ricci::test
