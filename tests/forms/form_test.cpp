// Weak forms against identities.
#include "ricci/fem/form.hpp"

#include <cmath>

#include "devices.hpp"
#include "random.hpp"
#include "support.hpp"

namespace ricci::fem {
namespace {

using Numbers = std::vector<double>;
using enum CellShape;
using enum Over;

struct Setting {
  CellShape shape = Triangle;
  int degree = 1;
  Distortion distortion = Distortion::Vertices;
  Continuity continuity = Continuity::Continuous;
};

LagrangeSpace space_of(const Setting& setting) {
  const bool is_solid = reference_cell(setting.shape).dimension == 3;
  return {box_of(setting.shape, {2, is_solid ? 2 : 3, 2}, setting.distortion), setting.degree,
          setting.continuity};
}

Numbers noise(std::size_t count, std::uint64_t seed, double size = 1) {
  test::Random random(seed);
  Numbers numbers(count);
  for (double& number : numbers) number = size * static_cast<double>(random.between(-1000, 1000)) / 1000;
  return numbers;
}

double inner(const Numbers& a, const Numbers& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Numbers moved(Numbers u, double step, const Numbers& du) {
  for (std::size_t i = 0; i < u.size(); ++i) u[i] += step * du[i];
  return u;
}

testing::AssertionResult are_close(const Numbers& found, const Numbers& expected, double tolerance = 1e-12) {
  const Numbers difference = moved(found, -1, expected);
  const double error = std::sqrt(inner(difference, difference) / inner(expected, expected));
  return error <= tolerance ? testing::AssertionSuccess()
                            : testing::AssertionFailure() << "the error is " << error;
}

/// A form on the host's numbers.
struct Tried {
  Numbers result_of(const std::function<void(const View&)>& call) const {
    const Field& test = *form.description().test;
    const Array result = Array::full(form.device(), Type::F64, {test.space.size() * test.components}, NAN);
    call(result);
    return result.to_vector<double>();
  }
  Array copy(const Numbers& numbers) const { return {form.device(), View(numbers)}; }
  Numbers residual(const Numbers& u = {}) const {
    return result_of([&](const View& r) { form.residual(copy(u), r, data); });
  }
  Numbers action(const Numbers& u, const Numbers& du) const {
    return result_of([&](const View& w) { form.action(copy(u), copy(du), w, data); });
  }
  Numbers diagonal(const Numbers& u) const {
    return result_of([&](const View& d) { form.diagonal(copy(u), d, data); });
  }

  WeakForm form;
  FormData data = {};
};

FormDescription on(const Field& field, std::vector<Integral> integrals) {
  return {.test = field, .unknown = field, .integrals = std::move(integrals)};
}

/// Of Helmholtz's equation, with symmetric interior penalties and Robin's condition.
std::vector<Integral> linear_integrals() {
  const auto jumps = [](const AtPoint& at) -> TestFactors {
    const Tensor jump = at.u.value - at.other->u.value;
    const Tensor flux = 7 * jump - dot(at.u.gradient + at.other->u.gradient, at.normal) / 2;
    return {flux, -outer(jump, at.normal) / 2, -flux, outer(jump, at.other->normal) / 2};
  };
  return {{[](const AtPoint& at) {
            return TestFactors{3 * at.u.value, at.u.gradient};
          }},
          {[](const AtPoint& at) { return TestFactors{2 * at.u.value}; }, ExteriorFacets, {1, 4}},
          {jumps, InteriorFacets}};
}

/// They couple values, slopes, components and sides.
std::vector<Integral> nonlinear_integrals() {
  const auto cells = [](const AtPoint& at) -> TestFactors {
    const Tensor& slope = at.u.gradient;
    return {sin(at.u.value) + dot(slope, at.x),
            sqrt(1 + inner(slope, slope)) * slope + outer(at.u.value, at.x)};
  };
  const auto facets = [](const AtPoint& at) -> TestFactors {
    const Tensor across = inner(at.u.value, at.other->u.value) * dot(at.other->u.gradient, at.normal);
    return {.value = across, .other_gradient = outer(across + at.u.value, at.x)};
  };
  return {{cells}, {facets, InteriorFacets}};
}

void expect_right_jacobian(const Tried& tried) {
  const Field& field = *tried.form.description().unknown;
  const std::size_t size = field.space.size() * field.components;
  const Numbers u = noise(size, 1, 0.05), du = noise(size, 2, 0.05);
  const double step = 1e-5;
  const Numbers difference =
      moved(tried.residual(moved(u, step, du)), -1, tried.residual(moved(u, -step, du)));
  EXPECT_TRUE(are_close(tried.action(u, du), moved(Numbers(size), 0.5 / step, difference), 1e-8));

  const Numbers diagonal = tried.diagonal(u);
  Numbers found, expected;
  for (test::Random random(3); found.size() < 8;) {
    const std::int64_t entry = random.below(std::ssize(u));
    Numbers unit(size);
    unit[entry] = 1;
    found.push_back(diagonal[entry]);
    expected.push_back(tried.action(u, unit)[entry]);
  }
  EXPECT_TRUE(are_close(found, expected));
}

/// One for each shape, or in a soak run all.
std::vector<Setting> settings() {
  using enum Distortion;
  if (!test::is_soak_run())
    return {{Triangle, 3, Vertices},
            {Quadrilateral, 2, Curved},
            {Tetrahedron, 2, Vertices, Continuity::Discontinuous},
            {Hexahedron, 2, Vertices}};
  std::vector<Setting> all;
  for (const CellShape shape : {Triangle, Quadrilateral, Tetrahedron, Hexahedron})
    for (const int degree : {1, 2, 3})
      for (const Distortion distortion : {None, Vertices, Curved})
        for (const Continuity continuity : {Continuity::Continuous, Continuity::Discontinuous})
          all.push_back({shape, degree, distortion, continuity});
  return all;
}

/// Most tests are of the generated text, which `reference` runs without a compiler.
class Shapes : public testing::TestWithParam<Setting> {
 protected:
  const LagrangeSpace space = space_of(GetParam());
  const LagrangeMesh& mesh = space.mesh();
  const Device device{"reference"};
};
INSTANTIATE_TEST_SUITE_P(, Shapes, testing::ValuesIn(settings()), [](const auto& info) {
  return name_of(info.param.shape) + std::to_string(info.index);
});

TEST_P(Shapes, IntegratePolynomialsExactly) {
  // A curved cell's space holds fewer polynomials in x.
  const int power =
      GetParam().distortion == Distortion::Curved ? space.element().degree() / 2 : space.element().degree();
  if (power == 0) GTEST_SKIP();
  const Numbers u =
      space.interpolate([&](const Point& x) { return std::pow(x[0], power); }).to_vector<double>();
  const Tried tried{{mesh,
                     on(space, {{[](const AtPoint& at) { return TestFactors{at.u.value}; }, Cells, {}, 12}}),
                     device}};
  EXPECT_NEAR(inner(u, tried.residual(u)), 1.0 / (2 * power + 1), 1e-13);
  const WeakForm energy(
      mesh,
      {.unknown = space,
       .integrals = {{[](const AtPoint& at) { return TestFactors{dot(at.u.gradient, at.u.gradient)}; },
                      Cells,
                      {},
                      12}}},
      device);
  EXPECT_NEAR(energy.value(View(u)), power * power / (2.0 * power - 1), 1e-12);
}

// On each cell, the integral of div (u v) is the flux of u v through its facets.
TEST_P(Shapes, ObeyTheDivergenceTheorem) {
  const int degree = 2 * space.element().degree() + 4;
  const LagrangeSpace other(mesh, 1 + space.element().degree() % 2, Continuity::Discontinuous);
  const auto tried = [&](std::vector<Integral> integrals) {
    for (Integral& integral : integrals) integral.degree = degree + 2;
    return Tried{
        {mesh, {.test = other, .unknown = Field(space, mesh.dimension()), .integrals = integrals}, device}};
  };
  const auto flux = [](const AtPoint& at) { return dot(at.u.value, at.normal); };
  const Numbers u = noise(space.size() * mesh.dimension(), 1);
  EXPECT_TRUE(are_close(tried({{[&](const AtPoint& at) { return TestFactors{flux(at)}; }, ExteriorFacets},
                               {[&](const AtPoint& at) {
                                  return TestFactors{.value = flux(at), .other_value = flux(*at.other)};
                                },
                                InteriorFacets}})
                            .residual(u),
                        tried({{[](const AtPoint& at) {
                          return TestFactors{trace(at.u.gradient), at.u.value};
                        }}}).action({}, u)));
}

TEST_P(Shapes, SeeOnePointFromBothSides) {
  const auto gap = [](const AtPoint& at) {
    const Tensor apart = at.x - at.other->x, turned = at.normal + at.other->normal;
    return TestFactors{dot(apart, apart) + dot(turned, turned)};
  };
  EXPECT_LT(WeakForm(mesh, {.integrals = {{gap, InteriorFacets, {}, 4}}}, device).value(), 1e-26);
}

TEST_P(Shapes, KeepABilinearFormSymmetric) {
  const Tried tried{{mesh, on(space, linear_integrals()), device}};
  const Numbers u = noise(space.size(), 1), v = noise(space.size(), 2), image = tried.action({}, u);
  EXPECT_NEAR(inner(v, image), inner(u, tried.action({}, v)),
              1e-13 * std::sqrt(inner(v, v) * inner(image, image)));
  EXPECT_TRUE(are_close(tried.residual(u), image));
  expect_right_jacobian(tried);
}

// Backwards, the dofs inside cells no longer end a vector.
TEST_P(Shapes, GiveOneResultInAnyNumberingAndWithAtomics) {
  std::vector<int> dofs = space.dofs().to_vector<int>();
  for (int& dof : dofs) dof = static_cast<int>(space.size()) - 1 - dof;
  const LagrangeSpace backwards(mesh, space.element(), View(dofs, space.dofs().shape()));
  const auto reversed = [](const Numbers& numbers) { return Numbers(numbers.rbegin(), numbers.rend()); };
  const std::vector<Integral> integrals{{[](const AtPoint& at) {
    return TestFactors{exp(at.u.value), at.u.gradient};
  }}};
  const Numbers u = noise(2 * space.size(), 1),
                expected = Tried{{mesh, on({space, 2}, integrals), device}}.residual(u);
  for (const bool atomics : {false, true}) {
    const FormOptions options{.atomics = atomics, .points_per_launch = 8};
    EXPECT_TRUE(are_close(Tried{{mesh, on({space, 2}, integrals), device, options}}.residual(u), expected));
    EXPECT_TRUE(are_close(Tried{{mesh, on({backwards, 2}, integrals), device, options}}.residual(reversed(u)),
                          reversed(expected)));
  }
}

TEST_P(Shapes, DifferentiateNonlinearForms) {
  expect_right_jacobian({{mesh, on({space, 2}, nonlinear_integrals()), device}});
}

class Forms : public test::DeviceTest {};
RICCI_TEST_ON(Forms,
              test::is_soak_run() ? test::compiled_devices() : (std::vector{Device("sim"), Device::best()}));

TEST_P(Forms, AgreeWithTheReference) {
  for (const Setting& setting :
       test::is_soak_run() ? settings() : std::vector<Setting>{{Triangle, 3}, {Quadrilateral, 2}}) {
    const LagrangeSpace space = space_of(setting);
    FormDescription form = on({space, 2}, nonlinear_integrals());
    if (!test::is_soak_run() && device.is_host() && !device.target().starts_with("sim"))
      form.integrals.pop_back();
    const Numbers u = noise(2 * space.size(), 1, 0.05), du = noise(u.size(), 2);
    const Numbers expected = Tried{{space.mesh(), form, Device("reference")}}.action(u, du);
    EXPECT_TRUE(are_close(Tried{{space.mesh(), form, device}}.action(u, du), expected));
    if (device.target().starts_with("cpu")) continue;
    EXPECT_TRUE(are_close(
        Tried{{space.mesh(), form, device, {.atomics = true, .points_per_launch = 5, .cells_per_patch = 1}}}
            .action(u, du),
        expected));
  }
}

// Patches end anywhere, one vertex has more cells than a slot takes, and some dofs belong to no cell.
TEST_P(Forms, AddUpAFanInPatches) {
  constexpr int blades = 70;
  std::vector<double> points{0, 0, 5, 5};
  std::vector<int> cells;
  for (int blade = 0; blade < blades; ++blade) {
    points.insert(points.end(), {std::cos(0.08 * blade), std::sin(0.08 * blade)});
    if (blade > 0) cells.insert(cells.end(), {0, blade + 1, blade + 2});
  }
  const LagrangeMesh fan(LagrangeElement(Triangle, 1), View(points, {blades + 2, 2}),
                         View(cells, {blades - 1, 3}));
  const Integral integral{[](const AtPoint& at) { return TestFactors{at.u.value, at.u.gradient}; }};
  for (const auto& [degree, components, patch] : {std::tuple(1, 1, 0), {4, 2, 32}, {5, 1, 23}}) {
    const LagrangeSpace space(fan, degree);
    // The second integral adds to what the first has written.
    const FormDescription form = on({space, components}, {integral, integral});
    const Numbers u = noise(components * space.size(), 1);
    EXPECT_TRUE(are_close(Tried{{fan, form, device, {.cells_per_patch = patch}}}.residual(u),
                          Tried{{fan, form, Device("reference")}}.residual(u)));
    if (device.target().starts_with("cpu")) break;
  }
}

class Form : public testing::Test {
 protected:
  const LagrangeSpace space = space_of({Triangle, 3});
  const LagrangeMesh& mesh = space.mesh();
  const Device device{"reference"};
  const Numbers u = noise(space.size(), 1, 0.1), du = noise(space.size(), 2);
};

// One thread adds the copies of dofs in turn, and several gather each dof's.
TEST_F(Form, GivesTheSameBitsOnAnyNumberOfThreads) {
  const Integral integral{[](const AtPoint& at) { return TestFactors{at.u.value, at.u.gradient}; }};
  const FormDescription form = on({space, 2}, {integral, integral});
  const Numbers vector = noise(2 * space.size(), 1);
  const auto residual_on = [&](int threads) {
    return Tried{{mesh, form, Device("cpu", {.threads = threads})}}.residual(vector);
  };
  const Numbers alone = residual_on(1);
  EXPECT_EQ(alone, residual_on(2));
  EXPECT_TRUE(are_close(alone, Tried{{mesh, form, device}}.residual(vector)));
}

TEST_F(Form, SplitsALargeRule) {
  FormDescription form = on(space, nonlinear_integrals());
  form.integrals.push_back({[](const AtPoint& at) {
                              return TestFactors{at.u.value, exp(at.u.gradient)};
                            },
                            Cells,
                            {},
                            40});
  const Tried whole{{mesh, form, device}}, split{{mesh, form, device, {.points_per_launch = 7}}};
  EXPECT_TRUE(are_close(split.residual(u), whole.residual(u)));
  EXPECT_TRUE(are_close(split.diagonal(u), whole.diagonal(u)));
}

// A factor of 1 that seems to vary keeps the rule's own points.
TEST_F(Form, GivesTheSameSumsOnMadeUpPoints) {
  const QuadratureRule with_negative_weight =
      QuadratureRule::from_points(Triangle, {4, 2, {1 / 3.0, 1 / 3.0, 0.2, 0.2, 0.6, 0.2, 0.2, 0.6}},
                                  {-27 / 96.0, 25 / 96.0, 25 / 96.0, 25 / 96.0});
  for (const QuadratureRule& rule : {with_negative_weight, QuadratureRule::of_degree(Triangle, 9)}) {
    const auto tried = [&](bool varies) {
      const auto integrand = [=](const AtPoint& at) {
        const Tensor one = varies ? where(at.x[0] < 9, 1, 0) : Tensor(1), wind = Tensor::of({2, -3});
        return TestFactors{one * dot(wind, at.u.gradient), one * (at.u.gradient + at.u.value * wind)};
      };
      return Tried{{mesh, on(space, {{.integrand = integrand, .rule = rule}}), device}};
    };
    EXPECT_TRUE(are_close(tried(false).action({}, du), tried(true).action({}, du)));
    EXPECT_TRUE(are_close(tried(false).diagonal({}), tried(true).diagonal({})));
  }
}

TEST_F(Form, TabulatesOnlyWhatItUses) {
  const auto source = [&](const std::function<TestFactors(const AtPoint&)>& integrand) {
    FormDescription form = on(space, {{integrand, Cells, {}, 20}});
    form.coefficients = {space};
    return WeakForm(mesh, form, device).source(FormTask::Action);
  };
  const std::string laplace = source([](const AtPoint& at) {
    return TestFactors{at.coefficients[0].value, at.u.gradient};
  });
  EXPECT_TRUE(test::contains(laplace, "const B0: f64[2,6,10]"));
  for (const char* absent : {"B1", "in u", "coefficient"}) EXPECT_FALSE(test::contains(laplace, absent));
  const std::string mass = source([](const AtPoint& at) { return TestFactors{at.u.value}; });
  EXPECT_TRUE(test::contains(mass, "const B0: f64[10,10]"));
  EXPECT_FALSE(test::contains(mass, "B1"));
}

TEST_F(Form, ReadsItsDataAfreshAndOnSubdomains) {
  MeshLabels labels = mesh.labels();
  labels.of_cells.assign(mesh.size(), 1);
  labels.of_cells[2] = labels.of_cells[5] = 2;
  const LagrangeSpace cells(mesh, 0, Continuity::Discontinuous);
  const auto weighted = [](const AtPoint& at) {
    const Tensor area =
        abs(det(Tensor::of({at.vertices[1] - at.vertices[0], at.vertices[2] - at.vertices[0]}))) / 2;
    return TestFactors{at.constants[0] * at.coefficients[0].value / area};
  };
  const WeakForm form(
      mesh.with_labels(labels),
      {.coefficients = {cells},
       .constants = 2,
       .integrals = {{weighted, Cells, {2}},
                     {[](const AtPoint& at) { return TestFactors{at.constants[1] * at.x[1]}; },
                      ExteriorFacets,
                      {2}}}},
      device);
  Numbers values = noise(mesh.size(), 1);
  EXPECT_NEAR(form.value({}, {{View(values)}, {3, 8}}), 3 * (values[2] + values[5]) + 4, 1e-14);
  values[5] = 10;
  EXPECT_NEAR(form.value({}, {{View(values)}, {1, 0}}), values[2] + 10, 1e-14);
}

TEST_F(Form, TakesIntegrandsThatArePulledBack) {
  const auto pulled = [](const AtPoint& at) {
    const Tensor back = inverse(at.jacobian);
    return TestFactors{.gradient = abs(det(at.jacobian)) * back * transpose(back) * at.u.reference_gradient};
  };
  EXPECT_TRUE(are_close(
      Tried{{mesh, on(space, {{.integrand = pulled, .is_pulled_back = true}}), device}}.residual(u),
      Tried{{mesh, on(space, {{[](const AtPoint& at) { return TestFactors{.gradient = at.u.gradient}; }}}),
             device}}
          .residual(u)));
}

TEST_F(Form, HoldsDirichletEntries) {
  FormDescription form = on(space, nonlinear_integrals());
  const Tried free{{mesh, form, device}};
  for (const std::int32_t dof : space.boundary_dofs()) form.dirichlet.insert(form.dirichlet.end(), 2, dof);
  const Tried held{{mesh, form, device}};
  const auto with = [&](Numbers numbers, const Numbers& values) {
    for (const std::int64_t entry : form.dirichlet) numbers[entry] = values[entry];
    return numbers;
  };
  const Numbers zeros(u.size());
  EXPECT_EQ(held.residual(u), with(free.residual(u), zeros));
  EXPECT_EQ(held.action(u, du), with(free.action(u, with(du, zeros)), du));
  EXPECT_EQ(held.diagonal(u), with(free.diagonal(u), Numbers(u.size(), 1)));
}

TEST_F(Form, OfNothingIsZero) {
  const Tried tried{{mesh, on(space, {{[](const AtPoint& at) { return TestFactors{at.x[0]}; }}}), device}};
  EXPECT_EQ(tried.action({}, {}), Numbers(u.size()));
  EXPECT_EQ(WeakForm(mesh, {}, device).value(), 0);
}

TEST_F(Form, NamesWhatIsWrong) {
  const auto of = [&](const std::function<TestFactors(const AtPoint&)>& integrand) {
    return WeakForm(mesh, on(space, {{integrand}}), device);
  };
  EXPECT_REFUSED(of({}), "no integrand");
  EXPECT_REFUSED(of([](const AtPoint& at) { return TestFactors{at.x}; }), "value has the shape [2]");
  EXPECT_REFUSED(of([](const AtPoint& at) { return TestFactors{at.x + at.u.value}; }), "cannot add");
  EXPECT_REFUSED(of([](const AtPoint& at) { return TestFactors{at.x[2]}; }), "no part 2");
  EXPECT_REFUSED(of([](const AtPoint&) { return TestFactors{.other_value = 1}; }), "interior facets");
  EXPECT_REFUSED(of([&](const AtPoint&) { return TestFactors{sum(Lazy(View(u)))}; }), "only numbers");
  EXPECT_REFUSED(WeakForm(mesh, {.test = space_of({})}, device), "another mesh");
  EXPECT_REFUSED(WeakForm(mesh, {.test = space, .dirichlet = {-1}}, device), "Dirichlet entry -1");
  EXPECT_REFUSED(
      WeakForm(mesh, {.test = space, .unknown = Field(space, 2)}, device).prepare(FormTask::Diagonal),
      "same field");

  const WeakForm form = of([](const AtPoint& at) { return TestFactors{exp(at.u.value)}; });
  Numbers w = du;
  EXPECT_REFUSED(form.action({}, View(du), View(w)), "u must be f64[70]");
  EXPECT_REFUSED(form.residual(View(w), View(w)), "u overlaps the result");
  EXPECT_REFUSED(form.residual(View(u), View(w), {.constants = {1}}), "0 constants");
  EXPECT_REFUSED(form.value(View(u)), "no value");
  EXPECT_EQ(w, du);
}

}  // namespace
}  // namespace ricci::fem
