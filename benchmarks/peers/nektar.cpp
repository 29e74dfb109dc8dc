// Compares the shape operators with Nektar++ 5.9's. Usage: bench_nektar check|time [MODES...].
// `check` compares results. `time` races the best of Nektar++'s collections, on one core, in and out of
// cache. docs/shapes.md says how to build it.
#include <Collections/Collection.h>
#include <LocalRegions/HexExp.h>
#include <LocalRegions/PrismExp.h>
#include <LocalRegions/PyrExp.h>
#include <LocalRegions/QuadExp.h>
#include <LocalRegions/SegExp.h>
#include <LocalRegions/TetExp.h>
#include <LocalRegions/TriExp.h>
#include <SpatialDomains/Curve.hpp>

#include <chrono>
#include <cstdio>
#include <random>

#include "ricci/fem/expansion.hpp"

namespace {

namespace fem = ricci::fem;
namespace nc = Nektar::Collections;
namespace lib = Nektar::LibUtilities;
namespace sd = Nektar::SpatialDomains;
namespace sr = Nektar::StdRegions;

using enum fem::CellShape;
using enum fem::Operation;
using ricci::View;
using Field = Nektar::Array<Nektar::OneD, double>;
using Cell = Nektar::LocalRegions::ExpansionSharedPtr;
using Call = std::function<void(const Field& in, Field& out)>;

constexpr double lambda = 1.5, tolerance = 1e-12;

double draw() {
  static std::mt19937 engine;
  return std::uniform_real_distribution(-1.0, 1.0)(engine);
}

Field random_field(std::int64_t size) {
  Field field(size);
  for (std::int64_t i = 0; i < size; ++i) field[i] = i < 10007 ? draw() : field[i - 10007];
  return field;
}

std::int64_t entries_in(const ricci::Shape& shape) { return View(nullptr, ricci::Type::F64, shape).size(); }

double difference(const double* found, const Field& expected) {
  double most = 0, largest = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    most = std::isnan(found[i]) ? INFINITY : std::max(most, std::abs(found[i] - expected[i]));
    largest = std::max(largest, std::abs(expected[i]));
  }
  return most / largest;
}

/// One skewed cell, with curved edges if it is deformed, in both libraries' terms.
class Geometry {
 public:
  Geometry(fem::CellShape shape, bool is_deformed) : shape_(shape), is_deformed_(is_deformed) {
    // Nektar++'s vertices among the reference cell's, and its faces by its own vertices.
    const std::vector<std::vector<int>> orders{
        {0, 1},       {0, 1, 3, 2},       {0, 1, 2},      {0, 1, 3, 2, 4, 5, 7, 6},
        {0, 1, 2, 3}, {0, 2, 5, 3, 1, 4}, {0, 1, 3, 2, 4}};
    const fem::ReferenceCell& reference = fem::reference_cell(shape);
    std::array<fem::Point, 3> skew{};
    for (int x = 0; x < dimension(); ++x)
      for (int a = 0; a < dimension(); ++a) skew[x][a] = (x == a ? 1 : 0) + 0.2 * draw();
    std::vector<fem::Point> corners(reference.vertices.size());
    for (const int vertex : orders[static_cast<int>(shape)]) {
      for (int x = 0; x < 3; ++x)
        for (int a = 0; a < 3; ++a) corners[vertex][x] += skew[x][a] * reference.vertices[vertex][a];
      vertices_.push_back(point(corners[vertex] = moved(corners[vertex])));
    }
    geometry_ = build();
    geometry_->Setup();
    geometry_->FillGeom();

    mesh = {dimension(), corners, {{shape, is_deformed ? 2 : 1, {}, {0}}}};
    const std::vector<fem::Point> nodes = reference.nodes(mesh.groups[0].order);
    for (int node = 0; node < std::ssize(nodes); ++node) {
      mesh.groups[0].nodes.push_back(node);
      if (node < std::ssize(corners)) continue;
      Field xi(dimension());
      for (int a = 0; a < dimension(); ++a) xi[a] = 2 * nodes[node][shape == Prism ? (a + 1) % 3 : a] - 1;
      fem::Point& place = mesh.points.emplace_back();
      for (int x = 0; x < dimension(); ++x) place[x] = geometry_->GetCoord(x, xi);
    }
  }

  int dimension() const { return fem::reference_cell(shape_).dimension; }

  Cell expansion(int n) const {
    namespace local = Nektar::LocalRegions;
    const auto key = [&](lib::BasisType basis, int count, lib::PointsType points) {
      return lib::BasisKey(basis, n, lib::PointsKey(count, points));
    };
    const auto A = key(lib::eModified_A, n + 1, lib::eGaussLobattoLegendre);
    const auto B = key(lib::eModified_B, n, lib::eGaussRadauMAlpha1Beta0);
    const auto C =
        key(shape_ == Pyramid ? lib::eModifiedPyr_C : lib::eModified_C, n, lib::eGaussRadauMAlpha2Beta0);
    auto* const flat = dynamic_cast<sd::Geometry2D*>(geometry_);
    auto* const solid = dynamic_cast<sd::Geometry3D*>(geometry_);
    switch (shape_) {
      case Segment: return std::make_shared<local::SegExp>(A, dynamic_cast<sd::Geometry1D*>(geometry_));
      case Quadrilateral: return std::make_shared<local::QuadExp>(A, A, flat);
      case Triangle: return std::make_shared<local::TriExp>(A, B, flat);
      case Hexahedron: return std::make_shared<local::HexExp>(A, A, A, solid);
      case Tetrahedron: return std::make_shared<local::TetExp>(A, B, C, solid);
      case Prism: return std::make_shared<local::PrismExp>(A, A, B, solid);
      default: return std::make_shared<local::PyrExp>(A, A, C, solid);
    }
  }

  fem::MixedMesh mesh;

 private:
  template <class Part, class... Arguments>
  Part* add(Arguments... arguments) {
    const auto part = std::make_shared<Part>(arguments...);
    parts_.push_back(part);
    return part.get();
  }
  int id() const { return static_cast<int>(parts_.size()); }

  fem::Point moved(fem::Point place) const {
    for (int x = 0; is_deformed_ && x < dimension(); ++x) place[x] += 0.03 * draw();
    return place;
  }
  sd::PointGeom* point(const fem::Point& place) {
    return add<sd::PointGeom>(dimension(), id(), place[0], place[1], place[2]);
  }

  sd::SegGeom* edge(int one, int other) {
    const auto [from, to] = std::minmax(one, other);
    sd::SegGeom*& found = edges_[{from, to}];
    if (found != nullptr) return found;
    sd::CurveSharedPtr curve;
    if (is_deformed_) {
      fem::Point middle{};
      for (int x = 0; x < dimension(); ++x) middle[x] = ((*vertices_[from])[x] + (*vertices_[to])[x]) / 2;
      curve = std::make_shared<sd::Curve>(id(), lib::ePolyEvenlySpaced);
      curve->m_points = {vertices_[from], point(moved(middle)), vertices_[to]};
    }
    return found = add<sd::SegGeom>(id(), dimension(), std::array{vertices_[from], vertices_[to]}, curve);
  }
  sd::TriGeom* face(int a, int b, int c) {
    const std::array edges{edge(a, b), edge(b, c), edge(c, a)};
    return add<sd::TriGeom>(id(), edges);
  }
  sd::QuadGeom* face(int a, int b, int c, int d) {
    const std::array edges{edge(a, b), edge(b, c), edge(c, d), edge(d, a)};
    return add<sd::QuadGeom>(id(), edges);
  }

  sd::Geometry* build() {
    using Faces = std::array<sd::Geometry2D*, 5>;
    switch (shape_) {
      case Segment: return edge(0, 1);
      case Quadrilateral: return face(0, 1, 2, 3);
      case Triangle: return face(0, 1, 2);
      case Hexahedron:
        return add<sd::HexGeom>(0, std::array{face(0, 1, 2, 3), face(0, 1, 5, 4), face(1, 2, 6, 5),
                                              face(3, 2, 6, 7), face(0, 3, 7, 4), face(4, 5, 6, 7)});
      case Tetrahedron:
        return add<sd::TetGeom>(0, std::array{face(0, 1, 2), face(0, 1, 3), face(1, 2, 3), face(0, 2, 3)});
      case Prism:
        return add<sd::PrismGeom>(
            0, Faces{face(0, 1, 2, 3), face(0, 1, 4), face(1, 2, 5, 4), face(3, 2, 5), face(0, 3, 5, 4)});
      default:
        return add<sd::PyrGeom>(
            0, Faces{face(0, 1, 2, 3), face(0, 1, 4), face(1, 2, 4), face(3, 2, 4), face(0, 3, 4)});
    }
  }

  fem::CellShape shape_;
  bool is_deformed_;
  std::vector<std::shared_ptr<void>> parts_;
  std::vector<sd::PointGeom*> vertices_;
  std::map<std::pair<int, int>, sd::SegGeom*> edges_;
  sd::Geometry* geometry_ = nullptr;
};

/// The components of a vector field, which share its memory.
std::array<Field, 3> components(const Field& field, int dimension) {
  std::array<Field, 3> parts;
  for (int x = 0; x < dimension; ++x) parts[x] = field + x * (field.size() / dimension);
  return parts;
}

/// By the cell's own methods, with no collection.
void apply(fem::Operation operation, const Cell& cell, const Field& in, Field& out) {
  const int d = cell->GetShapeDimension();
  if (operation == BwdTrans) return cell->BwdTrans(in, out);
  if (operation == IProductWRTBase) return cell->IProductWRTBase(in, out);
  if (operation == Mass)
    return cell->MassMatrixOp(in, out, sr::StdMatrixKey(sr::eMass, cell->DetShapeType(), *cell));
  if (operation == Helmholtz)
    return cell->HelmholtzMatrixOp(
        in, out,
        sr::StdMatrixKey(sr::eHelmholtz, cell->DetShapeType(), *cell, {{sr::eFactorLambda, lambda}}));
  if (operation == PhysDeriv) {
    auto slopes = components(out, d);
    return cell->PhysDeriv(in, slopes[0], slopes[1], slopes[2]);
  }
  Field term(out.size());
  for (int x = 0; x < d; ++x) {
    cell->IProductWRTDerivBase(x, components(in, d)[x], term);
    for (std::size_t m = 0; m < out.size(); ++m) out[m] = (x == 0 ? 0 : out[m]) + term[m];
  }
}

/// Helmholtz with a matrix K at each point. It is put together here, as Nektar++'s own gives another result
/// on segments and tetrahedra.
void apply_variable(const Cell& cell, const Field& K, const Field& in, Field& out) {
  const int d = cell->GetShapeDimension(), points = cell->GetTotPoints();
  Field values(points), slopes(d * points), flux(d * points, 0.0), mass(out.size());
  apply(BwdTrans, cell, in, values);
  apply(PhysDeriv, cell, values, slopes);
  for (int entry = 0; entry < d * d; ++entry)
    for (int i = 0; i < points; ++i)
      flux[entry / d * points + i] += K[entry * points + i] * slopes[entry % d * points + i];
  apply(IProductWRTDerivBase, cell, flux, out);
  apply(Mass, cell, in, mass);
  for (std::size_t m = 0; m < out.size(); ++m) out[m] += lambda * mass[m];
}

/// Empty if Nektar++ has no such implementation. Its collections do Mass as two operators.
Call collection(fem::Operation operation, const Cell& cell, std::int64_t count, nc::ImplementationType type) {
  if (operation == Mass) {
    const Call backward = collection(BwdTrans, cell, count, type),
               forward = collection(IProductWRTBase, cell, count, type);
    if (!backward || !forward) return {};
    return [=, values = Field(count * cell->GetTotPoints())](const Field& in, Field& out) mutable {
      backward(in, values);
      forward(values, out);
    };
  }
  const nc::OperatorType kind =
      std::array{nc::eBwdTrans, nc::eIProductWRTBase, nc::ePhysDeriv, nc::eIProductWRTDerivBase,
                 nc::eBwdTrans, nc::eHelmholtz}[static_cast<int>(operation)];
  const nc::OperatorKey key{cell->DetShapeType(), kind, type, false};
  if (!nc::GetOperatorFactory().ModuleExists(key)) return {};
  nc::OperatorImpMap types{{kind, type}};
  const auto all =
      std::make_shared<nc::Collection>(std::vector<sr::StdExpansionSharedPtr>(count, cell), types);
  all->Initialise(kind, {{sr::eFactorLambda, lambda}});
  // The workspace is kept, which ApplyOperator does not do.
  return [=, op = all->GetOpSharedPtr(kind), work = Field(all->GetOpSharedPtr(kind)->GetWspSize())](
             const Field& in, Field& out) mutable {
    const int d = cell->GetShapeDimension();
    auto outputs = components(out, operation == PhysDeriv ? d : 1);
    if (operation == IProductWRTDerivBase) {
      const auto inputs = components(in, d);
      outputs = {inputs[1], inputs[2]};
      outputs[d - 1] = out;
    }
    (*op)(in, outputs[0], outputs[1], outputs[2], work);
  };
}

/// The worst difference of any method from Nektar++. With `is_variable`, K is a matrix that varies.
double check(fem::Operation operation, const Geometry& geometry, int modes, bool is_variable = false) {
  const Cell cell = geometry.expansion(modes);
  const fem::Expansion expansion(geometry.mesh, modes);
  const int d = geometry.dimension(), points = cell->GetTotPoints();
  fem::ShapeOptions options{.lambda = operation == Helmholtz ? lambda : 0};
  Field K = random_field(d * d * points);
  const View by_rows(K.data(), {d, d, points});
  for (int x = 0; x < d; ++x)
    for (int y = 0; y < x; ++y) by_rows[x][y].copy_to(by_rows[y][x]);
  if (is_variable) options.coefficients.diffusivity = by_rows;

  const ricci::Shape shape = expansion.shape_of(input_of(operation));
  const Field in = random_field(entries_in(shape));
  Field expected(entries_in(expansion.shape_of(output_of(operation))));
  is_variable ? apply_variable(cell, K, in, expected) : apply(operation, cell, in, expected);
  double worst = 0;
  for (const fem::Method method : expansion.factors(operation, 0, options.coefficients).first.methods()) {
    options.method = method;
    const ricci::Array found =
        fem::ShapeOperator(expansion, operation, ricci::Device::host(), options)(View(in.data(), shape));
    worst = std::max(worst, difference(found.data<double>(), expected));
  }
  return worst;
}

/// The least time of each, over rounds in which they take turns. One that disagrees with the last takes for
/// ever.
std::vector<double> race(const std::vector<Call>& calls, const Field& in, Field& out, int rounds) {
  Field expected(out.size());
  calls.back()(in, expected);
  std::vector<double> least(calls.size(), INFINITY);
  std::vector<bool> agrees;
  for (const Call& call : calls) {
    call(in, out);
    agrees.push_back(difference(out.data(), expected) <= tolerance);
    if (!agrees.back()) std::printf(" (implementation %zu disagrees)", agrees.size());
  }
  for (int round = 0; round < rounds; ++round)
    for (std::size_t i = 0; i < calls.size(); ++i) {
      if (!agrees[i]) continue;
      const auto start = std::chrono::steady_clock::now();
      calls[i](in, out);
      least[i] =
          std::min(least[i], std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  return least;
}

/// Prints a line, and returns Ricci's speed-ups in and out of cache. Only the two implementations that lead
/// in cache run out of it.
std::array<double, 2> time(fem::Operation operation, const Geometry& geometry, int modes) {
  const ricci::Device cpu = ricci::Device::host();
  const Cell cell = geometry.expansion(modes);
  const auto [problem, factors] = fem::Expansion(geometry.mesh, modes).factors(operation, 0);
  const fem::ShapeKernel kernel(problem, problem.method_for(cpu));
  std::vector types{nc::eNoCollection, nc::eIterPerExp, nc::eStdMat, nc::eSumFac, nc::eMatrixFree};
  std::array<double, 2> ratios{};
  for (const bool is_large : {false, true}) {
    const double bytes = is_large ? 4.0 * static_cast<double>(cpu.cache_bytes()) : 2 << 20;
    const std::int64_t count = (std::llround(bytes / problem.cost(kernel.method()).bytes) + 7) / 8 * 8;
    const ricci::Shape in_shape = problem.field_shape(input_of(operation), count),
                       out_shape = problem.field_shape(output_of(operation), count);
    const ricci::Array all_factors(cpu, factors.broadcast(problem.factor_shape(count)));
    std::vector<Call> calls;
    std::erase_if(types, [&](nc::ImplementationType type) {
      const Call call = collection(operation, cell, count, type);
      if (call) calls.push_back(call);
      return !call;
    });
    calls.emplace_back([&](const Field& in, Field& out) {
      kernel({all_factors, View(in.data(), in_shape), View(out.data(), out_shape), lambda});
    });
    Field out(entries_in(out_shape), 0.0);
    const std::vector<double> seconds =
        race(calls, random_field(entries_in(in_shape)), out, is_large ? 2 : 5);
    std::vector<std::pair<double, nc::ImplementationType>> ranks;
    for (std::size_t i = 0; i < types.size(); ++i) ranks.emplace_back(seconds[i], types[i]);
    std::ranges::sort(ranks);
    types = {ranks[0].second, ranks[1].second};
    ratios[is_large ? 1 : 0] = ranks[0].first / seconds.back();
    std::printf(" %-10s %-12s", is_large ? "" : name_of(kernel.method()),
                nc::ImplementationTypeMap[types[0]]);
    std::printf(" %9.1f %9.1f %6.2f", 1e9 * seconds.back() / count, 1e9 * ranks[0].first / count,
                ranks[0].first / seconds.back());
  }
  return ratios;
}

}  // namespace

int main(int count, char** words) {
  const std::string task = count > 1 ? words[1] : "";
  if (task != "check" && task != "time")
    return std::fputs("usage: bench_nektar check|time [MODES...]\n", stderr), 2;
  std::vector<int> all_modes;
  for (int word = 2; word < count; ++word) all_modes.push_back(std::stoi(words[word]));
  if (all_modes.empty())
    all_modes = task == "check" ? std::vector{2, 3, 4, 5, 6, 7, 8, 9, 10} : std::vector{3, 4, 5, 6, 7, 8};
  if (task == "time")
    std::puts(
        "case, modes, method; in and then out of cache: Nektar++'s best, a cell's ns in Ricci and there, "
        "ratio");

  double worst = 0, cases = 0;
  std::array<double, 2> logarithms{};
  for (const fem::CellShape shape : fem::cell_shapes)
    for (const bool is_deformed : {false, true}) {
      const Geometry geometry(shape, is_deformed);
      for (const fem::Operation operation : fem::operations)
        for (const int modes : all_modes) {
          std::printf("%-20s %-13s %-8s %2d", name_of(operation), name_of(shape),
                      is_deformed ? "deformed" : "regular", modes);
          for (int is_variable = 0; task == "check" && is_variable <= (operation == Helmholtz ? 1 : 0);
               ++is_variable) {
            const double error = check(operation, geometry, modes, is_variable == 1);
            std::printf(" %8.1e", error);
            worst = std::max(worst, error);
          }
          if (task == "time") {
            const auto [small, large] = time(operation, geometry, modes);
            logarithms = {logarithms[0] + std::log(small), logarithms[1] + std::log(large)};
          }
          ++cases;
          std::puts("");
          std::fflush(stdout);
        }
    }
  if (task == "check")
    std::printf("the largest relative difference is %.1e\n", worst);
  else
    std::printf("geometric means: %.2f in cache, %.2f out of it\n", std::exp(logarithms[0] / cases),
                std::exp(logarithms[1] / cases));
  return worst <= tolerance ? 0 : 1;
}
