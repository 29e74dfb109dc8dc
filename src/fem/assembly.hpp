// An Operator's kernels and memory, which the solver takes apart in order to fuse its own work into them.
#pragma once

#include <functional>
#include <variant>

#include "fem/seam_exchange.hpp"
#include "ricci/fem/operator.hpp"
#include "ricci/module.hpp"

namespace ricci::fem {

inline bool is_zero(const Coefficient& coefficient) {
  const auto* number = std::get_if<double>(&coefficient);
  return number != nullptr && *number == 0;
}

/// f64[rows, entries + zeros]. The entries are not initialised, so that the threads which use them touch them
/// first.
Array padded_with_zeros(Device device, std::int64_t rows, std::int64_t entries, std::int64_t zeros);

class Assembly {
 public:
  Assembly(Space space, Device device, const Form& form);

  /// What conjugate gradients add to the elements' work: u stands for u + beta * previous, and `energies`,
  /// with an entry for each patch and component, add up to its product with the result.
  struct Direction {
    View beta, previous, energies;
  };
  /// Leaves A p of all ranks in `surfaces` and the inner nodes of w, or with `atomics` wholly in w. The
  /// vectors have a leading axis, and may be padded.
  void iterate(const View& u, const View& w, const Direction& direction, const Stream& stream) const {
    run_elements(direction, u, w, stream);
  }
  /// The whole of A u.
  void apply(const View& u, const View& w, const Stream& stream) const { run_whole(Apply{}, u, w, stream); }
  /// Into f64[N].
  void diagonal(const View& vector) const;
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
  const bool atomics, has_mass;
  Array surfaces;  ///< [components,Z], as Numbering::copies counts

 private:
  struct Apply {};
  struct Diagonal {};
  /// In the order of the kernel's tasks.
  using Work = std::variant<Apply, Direction, Diagonal>;
  /// For one of the numbering's groups, by task.
  using Kernels = std::array<Kernel, std::variant_size_v<Work>>;

  void run_elements(const Work& work, const View& u, const View& w, const Stream& stream) const;
  void run_whole(const Work& work, const View& u, const View& w, const Stream& stream) const;
  void for_each_call(const Work& work, const View& u, const View& w, bool at_seam,
                     const std::function<void(const Kernel&, Arguments)>& visit) const;

  Array h1_, h2_;
  Array zero_ = Array::zeros(device, Type::F64, {});

  std::vector<Kernels> kernels_;
  Kernel finish_;
  std::optional<SeamExchange> exchange_;  ///< on several ranks
  std::int64_t places_at_seam_ = 0;       ///< the first of `surfaces`
};

}  // namespace ricci::fem
