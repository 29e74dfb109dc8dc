#include "ricci/fem/operator.hpp"

#include "fem/assembly.hpp"
#include "ricci/memory.hpp"
#include "support/fail.hpp"

namespace ricci::fem {

Operator::Operator(const Space& space, Device device, const Form& form)
    : assembly_(std::make_shared<const Assembly>(space, device, form)) {}

const Space& Operator::space() const { return assembly_->space; }
Device Operator::device() const { return assembly_->device; }
Shape Operator::shape() const { return assembly_->shape(); }
Array Operator::diagonal() const { return assembly_->diagonal(); }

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

}  // namespace ricci::fem
