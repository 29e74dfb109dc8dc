// An Operator's kernels and memory, which the solver takes apart in order to fuse its own work into them.
#pragma once

#include <functional>
#include <optional>

#include "ricci/fem/operator.hpp"
#include "ricci/module.hpp"

namespace ricci::fem {

class Assembly {
 public:
  Assembly(Space space, Device device, const Form& form);

  /// What conjugate gradients add to the elements' work: u stands for u + beta * previous, and `energies`,
  /// with an entry for each patch and component, add up to its product with the result.
  struct Direction {
    View beta, previous, energies;
  };
  /// Leaves A u in `surfaces` and the inner nodes of w, or with `atomics` wholly in w. The vectors have a
  /// leading axis, and may be padded.
  void apply_elements(const View& u, const View& w, const std::optional<Direction>& direction,
                      const Stream& stream) const;
  /// The whole of A u.
  void apply(const View& u, const View& w, const Stream& stream) const;
  Array diagonal() const;
  /// For Direction::energies.
  Array make_energies() const;
  Assembly with_recipe(std::string_view recipe) const;
  std::vector<TuneReport> tune(const TuneOptions& options) const;

  /// Throws unless it is a vector of the operator's, and gives it a leading axis.
  View checked(std::string_view name, const View& vector) const;
  Shape shape() const { return components == 1 ? Shape{space.size()} : Shape{components, space.size()}; }

  const Space space;
  const Device device;
  const int components;
  const bool atomics, has_stiffness, has_mass;
  Array surfaces;  ///< [components,Z], as Numbering::copies counts

 private:
  /// For one of the numbering's groups.
  struct Kernels {
    Kernel plain, iterating;
  };

  void for_each_call(const View& u, const View& w, const std::optional<Direction>& direction,
                     const std::function<void(const Kernel&, Arguments)>& visit) const;
  View at_points(std::string_view name, const Coefficient& coefficient);
  Kernel with_quadrature(const Kernel& kernel, ElementKind kind) const;

  Geometry geometry_;
  Matrix to_points_, to_depth_;
  std::vector<Array> numbers_;  ///< what uniform coefficients are views of
  View h1_, h2_;
  Array zero_ = Array::zeros(device, Type::F64, {});
  Module module_ = standard("assembled");
  std::vector<Kernels> kernels_;
  Kernel finish_;
};

}  // namespace ricci::fem
