#include "ricci/view.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "support/fail.hpp"
#include "support/scalar.hpp"

namespace ricci {
namespace {

/// No array has, or spans, more entries. It leaves room to count bytes and add offsets in 64 bits.
constexpr i64 max_entries = i64{1} << 52;

bool exceeds_limit(i64 a, i64 b) {
  i64 product = 0;
  return __builtin_mul_overflow(a, b, &product) || product > max_entries || product < -max_entries;
}

Shape without_first(const Shape& shape) { return std::span(shape).subspan(1); }

Shape with_first(i64 first, const Shape& rest) {
  Shape shape{first};
  for (const i64 value : rest) shape.push_back(value);
  return shape;
}

void require_plain(const View& view, std::string_view action) {
  if (!view.slice_offsets().empty()) fail("cannot {} a stack of separate arrays", action);
}

}  // namespace

void Shape::refuse_rank() { fail("an array may have at most {} axes", max_rank); }

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ",")); }

View::View(void* data, Type type, const Shape& shape)
    : data_(data), type_(type), shape_(shape), strides_(shape) {
  i64 stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] < 0) fail("the shape {} has a negative extent", to_string(shape));
    if (exceeds_limit(stride, shape[axis])) fail("the shape {} is too large", to_string(shape));
    strides_[axis] = stride;
    stride *= std::max<i64>(shape[axis], 1);
  }
}

View::View(void* data, Type type, const Shape& shape, const Shape& strides) : View(data, type, shape) {
  set_strides(strides);
}

View View::stack(const std::vector<View>& slices) {
  if (slices.empty()) fail("a stack needs at least one array");
  const View& first = slices.front();
  View result = first;
  std::vector<i64> offsets;
  for (const View& slice : slices) {
    require_plain(slice, "stack");
    if (slice.type_ != first.type_ || slice.shape_ != first.shape_)
      fail("cannot stack {}{} with {}{}", name_of(first.type_), to_string(first.shape_), name_of(slice.type_),
           to_string(slice.shape_));
    if (slice.strides_ != first.strides_ || slice.index_base_ != first.index_base_ ||
        slice.device() != first.device())
      fail("the arrays of a stack must have the same strides, index base and device");
    if (slice.data_ == nullptr && slice.size() > 0)
      fail("array {} of a stack is a null pointer", offsets.size());
    const i64 bytes =
        reinterpret_cast<std::intptr_t>(slice.data_) - reinterpret_cast<std::intptr_t>(first.data_);
    if (bytes % size_of(first.type_) != 0) fail("array {} of a stack is misaligned", offsets.size());
    offsets.push_back(bytes / size_of(first.type_));
    result.read_only_ |= slice.read_only_;
  }
  result.shape_ = with_first(std::ssize(slices), first.shape_);
  result.strides_ = with_first(0, first.strides_);
  if (slices.size() > 1) result.slice_offsets_ = std::make_shared<const std::vector<i64>>(std::move(offsets));
  return result;
}

i64 View::size() const { return std::reduce(shape_.begin(), shape_.end(), i64{1}, std::multiplies{}); }

bool View::is_packed() const {
  if (size() == 0) return true;
  i64 stride = 1;
  for (std::size_t axis = shape_.size(); axis-- > 0; stride *= shape_[axis])
    if (shape_[axis] != 1 && strides_[axis] != stride) return false;
  return true;
}

View View::on(Device device) const {
  View result = *this;
  result.backend_ = &device.backend();
  return result;
}

View View::read_only() const {
  View result = *this;
  result.read_only_ = true;
  return result;
}

View View::one_based() const {
  if (!is_integer(type_)) fail("an array of {} holds no indices, so it cannot be 1-based", name_of(type_));
  View result = *this;
  result.index_base_ = 1;
  return result;
}

View View::operator[](i64 index) const {
  if (rank() == 0 || index < 0 || index >= shape_[0])
    fail("an array of shape {} has no slice {}", to_string(shape_), index);
  View result = *this;
  result.advance(slice_offsets_ ? (*slice_offsets_)[index] : index * strides_[0]);
  result.shape_ = without_first(shape_);
  result.strides_ = without_first(strides_);
  result.slice_offsets_ = nullptr;
  return result;
}

View View::slice(int axis, i64 begin, i64 end, i64 step) const {
  if (axis < 0 || axis >= rank()) fail("an array of shape {} has no axis {}", to_string(shape_), axis);
  if (axis == 0) require_plain(*this, "slice the first axis of");
  const i64 extent = shape_[axis];
  const bool within =
      step > 0 ? 0 <= begin && begin <= end && end <= extent : -1 <= end && end <= begin && begin < extent;
  if (step == 0 || !within || exceeds_limit(step, 1) || exceeds_limit(step, strides_[axis]))
    fail("axis {} of shape {} has no slice from {} to {} in steps of {}", axis, to_string(shape_), begin, end,
         step);
  View result = *this;
  result.shape_[axis] = ceil_div(std::abs(end - begin), std::abs(step));
  result.strides_[axis] *= step;
  if (result.size() > 0) result.advance(begin * strides_[axis]);
  return result;
}

View View::permute(const Shape& axes) const {
  Shape identity;
  for (int axis = 0; axis < rank(); ++axis) identity.push_back(axis);
  if (!std::ranges::is_permutation(axes, identity))
    fail("{} is no order of the axes of shape {}", to_string(axes), to_string(shape_));
  if (rank() > 0 && axes[0] != 0) require_plain(*this, "move the first axis of");
  View result = *this;
  for (int axis = 0; axis < rank(); ++axis) {
    result.shape_[axis] = shape_[axes[axis]];
    result.strides_[axis] = strides_[axes[axis]];
  }
  return result;
}

View View::real() const {
  if (!is_complex(type_)) fail("the array holds {}, which is not complex", name_of(type_));
  View result = *this;
  result.type_ = part_type(type_);
  for (int axis = 0; axis < rank(); ++axis) result.strides_[axis] *= 2;
  if (!slice_offsets_) return result;
  std::vector<i64> offsets = *slice_offsets_;
  for (i64& offset : offsets) offset *= 2;
  result.slice_offsets_ = std::make_shared<const std::vector<i64>>(std::move(offsets));
  return result;
}

View View::imag() const {
  View result = real();
  if (data_ != nullptr) result.advance(1);
  return result;
}

View View::reshape(const Shape& shape) const {
  const View packed(data_, type_, shape);
  if (packed.size() != size()) fail("cannot reshape {} to {}", to_string(shape_), to_string(shape));
  if (!is_packed()) fail("cannot reshape an array that is not packed: copy it first");
  View result = *this;
  result.shape_ = shape;
  result.strides_ = packed.strides_;
  result.slice_offsets_ = nullptr;
  return result;
}

View View::broadcast(const Shape& shape) const {
  const int added = static_cast<int>(shape.size()) - rank();
  bool fits = added >= 0;
  for (int axis = 0; fits && axis < rank(); ++axis)
    fits = shape_[axis] == 1 || shape_[axis] == shape[axis + added];
  if (!fits) fail("cannot broadcast {} to {}", to_string(shape_), to_string(shape));
  if (added > 0) require_plain(*this, "add leading axes to");
  View result = *this;
  result.shape_ = View(nullptr, type_, shape).shape_;
  result.strides_ = {};
  for (int axis = -added; axis < rank(); ++axis)
    result.strides_.push_back(axis < 0 || shape_[axis] == 1 ? 0 : strides_[axis]);
  return result;
}

void View::set_strides(const Shape& strides) {
  bool fits = strides.size() == shape_.size();
  for (int axis = 0; fits && axis < rank(); ++axis) fits = !exceeds_limit(strides[axis], shape_[axis]);
  if (!fits) fail("the strides {} do not suit the shape {}", to_string(strides), to_string(shape_));
  strides_ = strides;
}

void View::require_size(i64 count) const {
  if (count != size())
    fail("the shape {} needs {} entries, but there are {}", to_string(shape_), size(), count);
}

void View::require_type(Type type) const {
  if (type != type_) fail("the array holds {}, not {}", name_of(type_), name_of(type));
}

void View::advance(i64 entries) {
  // The slices of a stack are separate objects, between which pointer arithmetic is undefined.
  data_ = std::bit_cast<void*>(std::bit_cast<std::intptr_t>(data_) + entries * size_of(type_));
}

}  // namespace ricci
