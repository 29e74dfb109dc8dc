#include "ricci/fem/borrowed_helmholtz.hpp"

#include <cmath>
#include <mutex>

#include "fem/class_kernels.hpp"
#include "fem/element_map.hpp"
#include "fem/precision.hpp"
#include "ricci/fem/geometry.hpp"
#include "ricci/fem/mesh.hpp"
#include "ricci/module.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

/// Enough for the levels of a multigrid cycle.
constexpr std::size_t most_orders = 16;

void require_consistent(const StoredGeometry& geometry) {
  const auto& [derivative, factors, mass] = geometry;
  const std::int64_t n = derivative.shape()[0], elements = mass.shape()[0];
  if (derivative.shape() != Shape{n, n} || mass.shape() != Shape{elements, n, n, n} ||
      factors.shape() != Shape{6, elements, n, n, n})
    fail(
        "the derivative, factors and mass must have the shapes [n,n], [6,E,n,n,n] and [E,n,n,n], not {}, {} "
        "and {}",
        to_string(derivative.shape()), to_string(factors.shape()), to_string(mass.shape()));
  if (!is_float(mass.type()) || derivative.type() != mass.type() || factors.type() != mass.type())
    fail("the derivative, factors and mass must be all f64 or all f32");
  if (!derivative.device().is_host()) fail("the derivative matrix must be in host memory");
}

bool is_same_memory(const View& a, const View& b) {
  return a.data() == b.data() && a.type() == b.type() && a.shape() == b.shape() &&
         a.strides() == b.strides() && a.device() == b.device() &&
         std::ranges::equal(a.slice_offsets(), b.slice_offsets());
}

bool is_same_memory(const StoredGeometry& a, const StoredGeometry& b) {
  return is_same_memory(a.factors, b.factors) && is_same_memory(a.mass, b.mass);
}

/// A derivative matrix by its values, as the caller's may be anywhere and may change.
struct Derivative {
  explicit Derivative(const View& matrix) : type(matrix.type()), bytes(matrix.bytes()) {
    matrix.copy_to(View(bytes.data(), type, matrix.shape()));
  }
  bool operator==(const Derivative&) const = default;

  Type type;
  std::vector<std::byte> bytes;
};

/// The kernels that share out a mesh's elements.
struct Launches {
  Launches with_mass(int flag) const {
    Launches bound = *this;
    if (borrowing) bound.borrowing = borrowing->bind({{"with_mass", flag}});
    for (Kernel& kernel : bound.snapshots) kernel = kernel.bind({{"with_mass", flag}});
    return bound;
  }

  std::optional<Kernel> borrowing;  ///< reads the caller's factors
  std::vector<Kernel> snapshots;
};

/// Both forms of the operator, for callers who have this matrix.
struct Operators {
  Operators(const Launches& launches, const View& matrix)
      : derivative(matrix), laplace(launches.with_mass(0)), helmholtz(launches.with_mass(1)) {}

  Derivative derivative;
  Launches laplace;
  Launches helmholtz;
};

/// How far the caller's derivatives of numbers up to 1 may lie from Ricci's: by rounding in the sums, and in
/// the matrix itself. Throws unless that is the Gauss-Lobatto matrix.
double derivative_error(const View& derivative, const Basis& basis) {
  const int n = basis.size();
  const double rounding = n * n * epsilon_of(derivative.type());
  const Array given = in_precision(derivative, Type::F64);
  double worst = 0;
  for (int i = 0; i < n; ++i) {
    double in_row = 0;
    for (int l = 0; l < n; ++l) in_row += std::abs(given.data<double>()[i * n + l] - basis.derivative(i, l));
    if (!(in_row <= n * n * rounding))
      fail("the derivative matrix is not that of {} Gauss-Lobatto points", n);
    worst = std::max(worst, in_row);
  }
  return rounding + worst;
}

double gain_of(const Array& coordinates, const Basis& basis, std::int64_t element) {
  Hexahedron corners{};
  for (int d = 0; d < 3; ++d) {
    const auto* const nodes = coordinates[d][element].data<double>();
    for (int corner = 0; corner < 8; ++corner) corners.corners[corner][d] = nodes[corner_node(basis, corner)];
  }
  return rounding_gain(corners);
}

/// A snapshot must be the same operator as the factors that it stands in for.
void require_factors_of(const View& coordinates, const Geometry& classes, const StoredGeometry& geometry) {
  constexpr std::array names{"G11", "G22", "G33", "G12", "G13", "G23", "B"};
  // An off-diagonal factor is no larger than the geometric mean of the diagonal ones in its row and column.
  constexpr std::array row{0, 1, 2, 0, 0, 1, 6}, column{0, 1, 2, 1, 2, 2, 6};
  const Array nodes = in_precision(coordinates, Type::F64), own = stored_factors(nodes);
  // A factor is a ratio of products of seven derivatives, each as small as half an edge.
  std::vector<double> tolerances(classes.size(), 16 * derivative_error(geometry.derivative, classes.basis));
  for (std::int64_t e = 0; e < classes.size(); ++e) tolerances[e] *= gain_of(nodes, classes.basis, e);
  const std::int64_t per_element = own.strides()[1];
  for (int factor = 0; factor < std::ssize(names); ++factor) {
    const Array copy = in_precision(factor < 6 ? geometry.factors[factor] : geometry.mass, Type::F64);
    const double *given = copy.data<double>(), *expected = own[factor].data<double>(),
                 *in_row = own[row[factor]].data<double>(), *in_column = own[column[factor]].data<double>();
    for (std::int32_t e = 0; e < classes.size(); ++e)
      if (classes.kind_of(e) != ElementKind::Stored)
        for (std::int64_t p = e * per_element; p < (e + 1) * per_element; ++p)
          if (!(std::abs(given[p] - expected[p]) <= tolerances[e] * std::sqrt(in_row[p] * in_column[p])))
            fail("{} is {} in element {} (counting from 0), but the coordinates give {}", names[factor],
                 given[p], e, expected[p]);
  }
}

}  // namespace

class BorrowedHelmholtz::State {
 public:
  Launches launches_for(const StoredGeometry& geometry, bool with_mass) {
    const Derivative derivative(geometry.derivative);
    const auto pick = [&](const Operators& found) { return with_mass ? found.helmholtz : found.laplace; };
    const std::lock_guard lock(mutex_);
    for (const auto& [arrays, operators] : snapshots_)
      if (is_same_memory(arrays, geometry) && operators.derivative == derivative) return pick(operators);
    for (const Operators& operators : stored_)
      if (operators.derivative == derivative) return pick(operators);
    if (stored_.size() == most_orders) stored_.erase(stored_.begin());
    const Kernel kernel = module.kernel("helmholtz_stored").bind({{"D", geometry.derivative}});
    return pick(stored_.emplace_back(Launches{kernel}, geometry.derivative));
  }

  void set_snapshot(const StoredGeometry& geometry, const std::optional<Operators>& operators) {
    const std::lock_guard lock(mutex_);
    std::erase_if(snapshots_, [&](const auto& snapshot) { return is_same_memory(snapshot.first, geometry); });
    if (operators) snapshots_.emplace_back(geometry, *operators);
  }

  const Module module = standard("helmholtz");

 private:
  std::mutex mutex_;
  std::vector<std::pair<StoredGeometry, Operators>> snapshots_;
  std::vector<Operators> stored_;
};

BorrowedHelmholtz::BorrowedHelmholtz() : state_(std::make_shared<State>()) {}

void BorrowedHelmholtz::apply(const StoredGeometry& geometry, const View& h1, const std::optional<View>& h2,
                              const View& u, const View& w, const Stream& stream) const {
  require_consistent(geometry);
  // A snapshot would accept more elements than it names, and leave those of w unwritten.
  if (h1.shape() != geometry.mass.shape())
    fail("h1 has the shape {}, but the mass has {}", to_string(h1.shape()), to_string(geometry.mass.shape()));
  const Launches launches = state_->launches_for(geometry, h2.has_value());
  const std::array<Argument, 6> arguments{{{"h1", h1},
                                           {"h2", h2 ? *h2 : h1},
                                           {"u", as_fields(u)},
                                           {"w", as_fields(w)},
                                           {"g", geometry.factors},
                                           {"B", geometry.mass}}};
  const std::span<const Argument> all(arguments);
  if (launches.borrowing) (*launches.borrowing)(all, stream);
  for (const Kernel& kernel : launches.snapshots) kernel(all.first(4), stream);
}

ClassCounts BorrowedHelmholtz::fix(const StoredGeometry& geometry, const View& coordinates) {
  release(geometry);
  require_consistent(geometry);
  const Type type = geometry.mass.type();
  const Device device = geometry.mass.device();
  const Geometry classes(coordinates);
  if (classes.field_shape() != geometry.mass.shape() || coordinates.type() != type)
    fail("the coordinates are {}{}, but the mass is {}{}", name_of(coordinates.type()),
         to_string(coordinates.shape()), name_of(type), to_string(geometry.mass.shape()));
  require_factors_of(coordinates, classes, geometry);

  // Ricci's own matrix is exactly antisymmetric about its centre, which halves the multiplications.
  Launches launches{.snapshots = class_kernels(state_->module, classes, device, type,
                                               std::span(element_kinds).first(element_kinds.size() - 1))};
  if (const auto stored = elements_on(device, classes, ElementKind::Stored); !stored.empty())
    launches.borrowing =
        state_->module.kernel("helmholtz_listed")
            .bind({{"D", in_precision(classes.basis.derivative.view(), type)}, {"elements", View(stored)}});
  if (!launches.snapshots.empty()) state_->set_snapshot(geometry, Operators(launches, geometry.derivative));
  return {classes.affine.size(), classes.trilinear.size(), classes.curved.size()};
}

void BorrowedHelmholtz::release(const StoredGeometry& geometry) {
  state_->set_snapshot(geometry, std::nullopt);
}

}  // namespace ricci::fem
