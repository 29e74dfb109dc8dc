#include "runtime/overlap.hpp"

#include <numeric>

namespace ricci::runtime {
namespace {

/// The numbers that are sums of step * k over its terms, with each k from 0 to `most`.
class Lattice {
 public:
  void add(i64 step, i64 most) {
    if (step == 0 || most == 0) return;
    Term* place = std::find_if(terms_.data(), end(), [&](const Term& term) { return term.step <= step; });
    if (place == end() || place->step != step) {
      std::move_backward(place, end(), end() + 1);
      *place = {step, 0};
      ++count_;
    }
    place->most += most;
  }

  /// A search from the longest step down. It answers yes when it runs out of patience.
  bool may_contain(i64 number, int first = 0) {
    if (first == count_) return number == 0;
    const auto [step, most] = terms_[first];
    i64 divisor = step, reach = 0;
    for (int later = first + 1; later < count_; ++later) {
      divisor = std::gcd(divisor, terms_[later].step);
      reach += terms_[later].step * terms_[later].most;
    }
    if (number % divisor != 0) return false;
    for (i64 k = std::min(most, number / step); k >= 0 && number - k * step <= reach; --k)
      if (--patience_ < 0 || may_contain(number - k * step, first + 1)) return true;
    return false;
  }

 private:
  struct Term {
    i64 step;
    i64 most;
  };
  Term* end() { return terms_.data() + count_; }

  std::array<Term, 2 * max_rank + 1> terms_{};
  int count_ = 0;
  int patience_ = 2000;
};

/// A view's entries as addresses, apart from the first axis of a stack.
struct Footprint {
  explicit Footprint(const View& view)
      : entry(size_of(view.type())), first_axis(view.slice_offsets().empty() ? 0 : 1) {
    low = std::bit_cast<std::intptr_t>(view.data());
    bytes = entry;
    for (int axis = first_axis; axis < view.rank(); ++axis) {
      const i64 reach = (view.shape()[axis] - 1) * view.strides()[axis] * entry;
      low += std::min<i64>(reach, 0);
      bytes += std::abs(reach);
    }
  }

  i64 entry;
  int first_axis;
  i64 low;
  i64 bytes;
};

/// Whether a slice of `a` meets one of `b` that begins `distance` bytes above it. Counting a's entries up
/// from its bottom and b's down from its top, they meet where the two counts add up to the gap between.
bool slices_may_meet(const View& a, const View& b, i64 distance) {
  const Footprint of_a(a), of_b(b);
  const i64 unit = std::min(of_a.entry, of_b.entry);
  Lattice sums;
  for (const auto& [view, footprint] : {std::pair(&a, of_a), std::pair(&b, of_b)}) {
    sums.add(1, footprint.entry / unit - 1);
    for (int axis = footprint.first_axis; axis < view->rank(); ++axis)
      sums.add(std::abs(view->strides()[axis]) * footprint.entry / unit, view->shape()[axis] - 1);
  }
  return sums.may_contain((distance + of_b.bytes) / unit - 1);
}

/// With `distinct_slices`, the two are one stack and no slice is compared with itself.
bool any_slices_meet(const View& a, const View& b, bool distinct_slices) {
  static constexpr std::array<i64, 1> whole{0};
  const auto offsets = [](const View& view) {
    return view.slice_offsets().empty() ? whole : view.slice_offsets();
  };
  const Footprint of_a(a), of_b(b);
  for (const i64& in_a : offsets(a)) {
    for (const i64& in_b : offsets(b)) {
      if (distinct_slices && &in_a == &in_b) continue;
      const i64 distance = (of_b.low + in_b * of_b.entry) - (of_a.low + in_a * of_a.entry);
      if (distance < of_a.bytes && -distance < of_b.bytes && slices_may_meet(a, b, distance)) return true;
    }
  }
  return false;
}

}  // namespace

Region region_of(const View& view) {
  if (view.size() == 0) return {view.data(), 0};
  const Footprint footprint(view);
  return {std::bit_cast<const void*>(footprint.low), static_cast<std::size_t>(footprint.bytes)};
}

bool is_same_array(const View& a, const View& b) {
  if (a.data() != b.data() || a.type() != b.type() || a.shape() != b.shape() || a.size() == 0) return false;
  for (int axis = 0; axis < a.rank(); ++axis)
    if (a.shape()[axis] != 1 && a.strides()[axis] != b.strides()[axis]) return false;
  return std::ranges::equal(a.slice_offsets(), b.slice_offsets());
}

bool may_overlap(const View& a, const View& b) {
  return a.size() > 0 && b.size() > 0 && any_slices_meet(a, b, false);
}

bool may_overlap_itself(const View& view) {
  if (view.size() == 0) return false;
  // Each axis must step over all that the axes of shorter strides reach.
  const int first_axis = Footprint(view).first_axis;
  for (int axis = first_axis; axis < view.rank(); ++axis) {
    const i64 step = std::abs(view.strides()[axis]);
    i64 reach = 0;
    for (int other = first_axis; other < view.rank(); ++other)
      if (const i64 other_step = std::abs(view.strides()[other]); other != axis && other_step <= step)
        reach += other_step * (view.shape()[other] - 1);
    if (view.shape()[axis] > 1 && step <= reach) return true;
  }
  return any_slices_meet(view, view, true);
}

}  // namespace ricci::runtime
