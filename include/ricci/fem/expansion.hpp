// Modal fields on a mixed mesh, and Nektar++'s operators on them.
#pragma once

#include "ricci/fem/shape_kernel.hpp"
#include "ricci/graph.hpp"

namespace ricci::fem {

/// Helmholtz's, each 1 unless given. They are f64 on any device, and are copied.
struct Coefficients {
  /// K: a number [] or a symmetric matrix [d,d], or either at each point, [N] or [d,d,N].
  std::optional<View> diffusivity;
  /// Multiplies lambda: [] or [N].
  std::optional<View> reaction;
};

/// A basis on every cell. Cells share nothing, and a field holds those of each group in turn. The handle is
/// cheap to copy.
class Expansion {
 public:
  /// `modes` and `points` are as in a ModalBasis.
  Expansion(MixedMesh mesh, int modes, int points = 0);

  struct Group {
    ModalBasis basis;
    std::int64_t cells = 0;
    bool is_deformed = false;  ///< unless every cell is affine
    std::int64_t first_coefficient = 0, first_point = 0;
  };

  const MixedMesh& mesh() const;
  const std::vector<Group>& groups() const;

  /// [M] for all modes, [N] for all points, or [dimension, N].
  Shape shape_of(FieldKind kind) const;
  /// One group's entries of a field, in the shape that a ShapeKernel takes.
  View part(const View& field, FieldKind kind, int group) const;

  // These are on the host.

  /// Where the points lie: [dimension, N].
  Array coordinates() const;
  /// The weights of quadrature times the Jacobian: [N].
  Array weights() const;

  /// An operator on one group, and its factors. Coefficients that vary make it deformed.
  std::pair<ShapeProblem, Array> factors(Operation operation, int group,
                                         const Coefficients& coefficients = {}) const;

 private:
  struct Contents;
  const Group& group(int number) const;
  /// The weights as values, or the coordinates as vectors.
  Array sample(FieldKind kind) const;

  std::shared_ptr<const Contents> contents_;
};

struct ShapeOptions {
  double lambda = 0;
  Coefficients coefficients;
  std::optional<Method> method;  ///< for all groups, in place of ShapeProblem::method_for
};

/// One operator on all groups. It holds their factors on the device, and is cheap to copy.
class ShapeOperator {
 public:
  ShapeOperator(const Expansion& expansion, Operation operation, Device device,
                const ShapeOptions& options = {});

  const Expansion& expansion() const { return expansion_; }
  Operation operation() const { return operation_; }
  Device device() const { return device_; }
  /// For each group.
  std::vector<Method> methods() const;
  /// Shares the factors and the code.
  ShapeOperator with_lambda(double lambda) const;

  /// The output may be the very same array as the input, and must otherwise lie apart from it.
  Array operator()(const View& in) const;
  void operator()(const View& in, const View& out) const;
  void operator()(const View& in, const View& out, const Stream& stream) const;
  /// That call as a graph, in which no group waits for another. On an NVIDIA GPU a run is one launch.
  TaskGraph graph(const View& in, const View& out) const;

  /// Tunes each group within its share of the budget, and takes the faster method, as later operators will.
  std::vector<std::vector<ShapeKernel::Trial>> tune(const TuneOptions& options = {});

 private:
  struct Part {
    ShapeKernel kernel;
    Array factors;
  };

  Expansion expansion_;
  Operation operation_;
  Device device_;
  double lambda_ = 0;
  std::vector<Part> parts_;
};

}  // namespace ricci::fem
