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

/// They outlast any trace. Each is made by the first start that needs it, which is the same one on all ranks.
class LazyHalo::Plans {
 public:
  Plans(Communicator communicator, const Shape& its_axes, std::vector<Halo::Ghost> its_ghosts)
      : axes(its_axes),
        size(lazy::entries_of(axes)),
        ghosts(std::move(its_ghosts)),
        communicator_(std::move(communicator)) {}

  /// For arrays like these [fields,*].
  const Halo& halo_for(const View& rows) {
    const std::int64_t fields = rows.shape()[0];
    auto& halos = halos_[{rows.type(), fields}];
    const auto known = std::ranges::find(halos, rows.device(), &std::pair<Device, Halo>::first);
    if (known != halos.end()) return known->second;
    // Other ranks need not change their device when this one does.
    Halo halo = halos.empty() ? Halo(communicator_, rows.device(), rows.type(), fields, size, ghosts)
                              : halos[0].second.on(rows.device());
    return halos.emplace_back(rows.device(), std::move(halo)).second;
  }

  const Shape axes;
  const std::int64_t size;
  const std::vector<Halo::Ghost> ghosts;

 private:
  Communicator communicator_;
  std::map<std::pair<Type, std::int64_t>, std::vector<std::pair<Device, Halo>>> halos_;
};

class LazyHalo::Fetch final : public lazy::Step {
 public:
  Fetch(std::shared_ptr<Plans> plans, std::int64_t fields, bool extends)
      : plans_(std::move(plans)), fields_(fields), extends_(extends) {}

  void start(const View& operand, const View& result, const Stream& stream) override {
    const Halo& halo = plans_->halo_for(rows_of(result));
    if (extends_) {
      deep_copy(lazy::front_of(result, operand.shape()), operand, stream);
      return halo.start(rows_of(result).slice(1, 0, plans_->size), stream);
    }
    if (operand.is_packed()) return halo.start(rows_of(operand), stream);
    if (packed_.size() == 0 || packed_.device() != stream.device())
      packed_ = Array(stream.device(), operand.type(), operand.shape());
    deep_copy(packed_, operand, stream);
    halo.start(rows_of(packed_), stream);
  }

  void finish(const View& result, const Stream& stream) override {
    const View rows = rows_of(result);
    plans_->halo_for(rows).finish(rows.slice(1, extends_ ? plans_->size : 0, rows.shape()[1]), stream);
  }

  bool extends() const override { return extends_; }

 private:
  View rows_of(const View& array) const { return array.reshape({fields_, array.size() / fields_}); }

  std::shared_ptr<Plans> plans_;
  std::int64_t fields_;
  bool extends_;
  Array packed_;  ///< for an operand that is not
};

LazyHalo::LazyHalo(const Communicator& communicator, const Shape& axes, std::vector<Halo::Ghost> ghosts)
    : plans_(std::make_shared<Plans>(communicator, axes, std::move(ghosts))) {}

Lazy LazyHalo::fetched(const Lazy& array, bool extends) const {
  const Shape &all = array.shape(), &axes = plans_->axes;
  if (all.size() < axes.size() || !std::equal(axes.begin(), axes.end(), all.end() - axes.size()))
    fail("the halo's arrays must end in the axes {}, but one has shape {}", to_string(axes), to_string(all));
  Shape shape(std::span(all.begin(), all.size() - axes.size()));
  const std::int64_t fields = lazy::entries_of(shape);
  shape.push_back((extends ? plans_->size : 0) + std::ssize(plans_->ghosts));
  if (fields == 0) return lazy::zeros(array.type(), shape, {array});
  return lazy::after_step(std::make_shared<Fetch>(plans_, fields, extends), array, shape);
}

}  // namespace ricci
