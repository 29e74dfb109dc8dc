#include "ricci/collectives.hpp"

#include "lazy/step.hpp"
#include "ricci/memory.hpp"
#include "support/fail.hpp"

namespace ricci {
namespace {

class AllReduce final : public lazy::Step {
 public:
  AllReduce(Communicator communicator, Reduction reduction)
      : communicator_(std::move(communicator)), reduction_(reduction) {}

  void start(const View& operand, const View& result, const Stream& stream) override {
    deep_copy(result, operand, stream);
    communicator_.all_reduce(result, reduction_, stream);
  }

 private:
  Communicator communicator_;
  Reduction reduction_;
};

}  // namespace

Lazy all_reduce(const Communicator& communicator, const Lazy& array, Reduction reduction) {
  if (communicator.size() == 1) return array.astype(array.type());
  return lazy::after_step(std::make_shared<AllReduce>(communicator, reduction), array, array.shape());
}

/// Its plans outlast any trace. Each is made by the first start that needs it, which is the same one on all
/// ranks.
class LazyHalo::Fetch final : public lazy::Step {
 public:
  Fetch(Communicator communicator, const Shape& its_axes, std::vector<Halo::Ghost> its_ghosts)
      : axes(its_axes),
        size(lazy::entries_of(axes)),
        ghosts(std::move(its_ghosts)),
        communicator_(std::move(communicator)) {}

  void start(const View& operand, const View& result, const Stream& stream) override {
    Plan& plan = plan_for(result, stream.device());
    const Shape rows{fields_of(result), size};
    if (operand.is_packed()) return plan.halo.start(operand.reshape(rows), stream);
    if (plan.packed.shape() != rows) plan.packed = Array(stream.device(), operand.type(), rows);
    deep_copy(plan.packed.reshape(operand.shape()), operand, stream);
    plan.halo.start(plan.packed, stream);
  }

  void finish(const View& result, const Stream& stream) override {
    plan_for(result, stream.device())
        .halo.finish(result.reshape({fields_of(result), std::ssize(ghosts)}), stream);
  }

  static std::int64_t fields_of(const View& result) {
    return lazy::entries_of(Shape(std::span(result.shape().begin(), result.rank() - 1)));
  }

  const Shape axes;
  const std::int64_t size;
  const std::vector<Halo::Ghost> ghosts;

 private:
  struct Plan {
    Device device;
    Halo halo;
    Array packed;  ///< for an operand that is not
  };

  Plan& plan_for(const View& result, Device device) {
    std::vector<Plan>& plans = plans_[{result.type(), fields_of(result)}];
    const auto known = std::ranges::find(plans, device, &Plan::device);
    if (known != plans.end()) return *known;
    // Other ranks need not change their device when this one does.
    return plans.emplace_back(Plan{
        device, plans.empty() ? Halo(communicator_, device, result.type(), fields_of(result), size, ghosts)
                              : plans[0].halo.on(device)});
  }

  Communicator communicator_;
  std::map<std::pair<Type, std::int64_t>, std::vector<Plan>> plans_;
};

LazyHalo::LazyHalo(const Communicator& communicator, const Shape& axes, std::vector<Halo::Ghost> ghosts)
    : fetch_(std::make_shared<Fetch>(communicator, axes, std::move(ghosts))) {}

Lazy LazyHalo::ghosts_of(const Lazy& array) const {
  const Shape &all = array.shape(), &axes = fetch_->axes;
  if (all.size() < axes.size() || !std::equal(axes.begin(), axes.end(), all.end() - axes.size()))
    fail("the halo's arrays must end in the axes {}, but one has shape {}", to_string(axes), to_string(all));
  Shape shape(std::span(all.begin(), all.size() - axes.size()));
  const bool has_fields = lazy::entries_of(shape) > 0;
  shape.push_back(std::ssize(fetch_->ghosts));
  return has_fields ? lazy::after_step(fetch_, array, shape) : lazy::zeros(array.type(), shape, {array});
}

Lazy LazyHalo::extended(const Lazy& array) const {
  const Lazy ghosts = ghosts_of(array);
  Shape flat = ghosts.shape();
  flat[flat.size() - 1] = fetch_->size;
  return concatenate({array.reshape(flat), ghosts}, -1);
}

}  // namespace ricci
