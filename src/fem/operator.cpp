#include "ricci/fem/operator.hpp"

#include "fem/assembly.hpp"
#include "fem/collective.hpp"
#include "fem/product_rule.hpp"
#include "ricci/memory.hpp"
#include "support/fail.hpp"

namespace ricci::fem {

Operator::Operator(const Space& space, Device device, const Form& form)
    : assembly_(collectively(space.communicator(),
                             [&] { return std::make_shared<const Assembly>(space, device, form); })) {}

const Space& Operator::space() const { return assembly_->space; }
Device Operator::device() const { return assembly_->device; }
Shape Operator::shape() const { return assembly_->shape(); }

Array Operator::diagonal() const {
  Array vector(device(), Type::F64, {space().size()});
  space().communicator().together([&] { assembly_->diagonal(vector); });
  return vector;
}

Operator Operator::with_recipe(std::string_view recipe) const {
  Operator other = *this;
  other.assembly_ = std::make_shared<const Assembly>(assembly_->with_recipe(recipe));
  return other;
}

std::vector<TuneReport> Operator::tune(const TuneOptions& options) const { return assembly_->tune(options); }

void Operator::apply(const View& u, const View& w, const Stream& stream) const {
  const View input = assembly_->checked("u", u), output = assembly_->checked("w", w);
  // Each kernel would refuse only what it touches itself, after the earlier ones have written.
  if (may_share_memory(input, output))
    fail("u and w overlap, but an assembled operator cannot work in place");
  if (w.is_read_only()) fail("w is read-only");
  assembly_->apply(input, output, stream);
}

// From measurements on Hopper and Zen 5. Patches pay where the surfaces are much of the work.
PatchShape patch_for(const Mesh& mesh, int order, Device device, const Form& form) {
  // With fewer, a launch for those that are left over costs more than patches save.
  constexpr std::int64_t fewest_elements = 4096;
  constexpr PatchShape alone{1, 1, 1}, cube{2, 2, 2};
  if (mesh.size() < fewest_elements || order > (device.is_host() ? 7 : 5)) return alone;
  if (mesh.dimension == 2) return order <= 3 ? PatchShape{4, 4, 1} : alone;
  if (order == 1) return {4, 4, 2};
  if (device.is_host()) return order <= 3 ? PatchShape{3, 3, 3} : cube;
  // A thread has a line of each element of a stack, for which only the mass leaves it the registers.
  if (is_zero(form.h1) && order > 2 && form.components == 1) return {1, 1, order == 3 ? 3 : 2};
  return !form.atomics && order + (form.gauss_points == 0 ? 0 : 1) <= 3 ? cube : alone;
}

Array quadrature_coordinates(const Space& space, int gauss_points) {
  const Array nodes = node_coordinates(space.mesh(), space.order());
  const auto [along, depth] =
      Interpolation(space.mesh().dimension, space.order(), rule_along_axis(space.order(), gauss_points));
  return standard("assembled")
      .kernel("interpolate")({{"B", along.view()}, {"depth_B", depth.view()}, {"field", nodes}});
}

}  // namespace ricci::fem
