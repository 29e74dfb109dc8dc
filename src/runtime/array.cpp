// Arrays, and copies between any layouts and devices.
#include "ricci/array.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "runtime/copies.hpp"
#include "runtime/overlap.hpp"
#include "runtime/owners.hpp"
#include "support/fail.hpp"

namespace ricci {
namespace {

template <std::size_t Bytes>
void copy_axes(const View& source, const View& destination, int axis, const char* from, char* to) {
  const i64 from_step = source.strides()[axis] * i64{Bytes},
            to_step = destination.strides()[axis] * i64{Bytes};
  const i64 extent = source.shape()[axis];
  if (axis + 1 < source.rank())
    for (i64 i = 0; i < extent; ++i)
      copy_axes<Bytes>(source, destination, axis + 1, from + i * from_step, to + i * to_step);
  else
    for (i64 i = 0; i < extent; ++i) std::memcpy(to + i * to_step, from + i * from_step, Bytes);
}

void copy_on_host(const View& source, const View& destination) {
  const int bytes = size_of(source.type());
  const auto copy = bytes == 1   ? copy_axes<1>
                    : bytes == 4 ? copy_axes<4>
                    : bytes == 8 ? copy_axes<8>
                                 : copy_axes<16>;
  copy(source, destination, 0, static_cast<const char*>(source.data()),
       static_cast<char*>(destination.data()));
}

/// A host copy of all the memory that a GPU's view spans, in the same layout.
class Mirror {
 public:
  explicit Mirror(const View& original)
      : backend_(original.device().backend()),
        region_(runtime::region_of(original)),
        memory_(Device::host().backend().allocate(bytes())) {
    backend_.copy(memory_.get(), region_.begin, bytes());
    const auto offset = static_cast<const char*>(original.data()) - static_cast<const char*>(region_.begin);
    view_ = View(static_cast<char*>(memory_.get()) + offset, original.type(), original.shape(),
                 original.strides());
  }

  const View& view() const { return view_; }

 private:
  i64 bytes() const { return static_cast<i64>(region_.bytes); }

  runtime::Backend& backend_;
  runtime::Region region_;
  runtime::Memory memory_;
  View view_;
};

/// Copies packed host bytes to places that `steps` describes, the slowest first. The last step is one byte.
const char* upload_runs(runtime::Backend& backend, const char* from, char* to,
                        std::span<const std::pair<i64, i64>> steps) {
  const auto [count, step] = steps.front();
  if (steps.size() > 2) {
    for (i64 i = 0; i < count; ++i) from = upload_runs(backend, from, to + i * step, steps.subspan(1));
    return from;
  }
  const i64 run = steps.back().first, runs = steps.size() == 2 ? count : 1;
  backend.copy_rows(to, step, from, run, runs);
  return from + run * runs;
}

/// Touches only the view's own entries, since another thread or stream may be writing those between them.
void upload_strided(View source, View destination) {
  const Shape order = runtime::axes_by_stride(destination);
  for (int axis = 0; axis < destination.rank(); ++axis)
    if (destination.strides()[axis] < 0)
      for (View* view : {&source, &destination}) *view = view->slice(axis, view->shape()[axis] - 1, -1, -1);

  const i64 entry = size_of(destination.type());
  std::vector<std::pair<i64, i64>> steps{{entry, 1}};
  for (int place = destination.rank(); place-- > 0;) {
    const i64 count = destination.shape()[order[place]], step = destination.strides()[order[place]] * entry;
    if (step == steps.front().first * steps.front().second)
      steps.front().first *= count;
    else if (count > 1)
      steps.insert(steps.begin(), {count, step});
  }
  const Array packed(source.device(), source.permute(order));
  upload_runs(destination.device().backend(), static_cast<const char*>(packed.data()),
              static_cast<char*>(destination.data()), steps);
}

/// Whether one of their back ends can address the memory of both.
bool can_copy_directly(Device from, Device to) {
  const Target::Kind kind = from.backend().target().kind;
  return from.is_host() || to.is_host() || from == to ||
         (kind == to.backend().target().kind && kind != Target::Kind::OpenCl);
}

void copy_entries(const View& source, const View& destination) {
  const Device from = source.device(), to = destination.device();
  if (!source.slice_offsets().empty() || !destination.slice_offsets().empty()) {
    for (i64 slice = 0; slice < source.shape()[0]; ++slice) copy_entries(source[slice], destination[slice]);
  } else if (source.is_packed() && destination.is_packed() && can_copy_directly(from, to)) {
    (to.is_host() ? from : to).backend().copy(destination.data(), source.data(), source.bytes());
  } else if (from.is_host() && to.is_host()) {
    copy_on_host(source, destination);
  } else if (!from.is_host()) {
    copy_entries(Mirror(source).view(), destination);
  } else if (destination.is_packed()) {
    copy_entries(Array(from, source), destination);
  } else {
    upload_strided(source, destination);
  }
}

}  // namespace

void runtime::require_copyable(const View& source, const View& destination) {
  if (source.type() != destination.type() || source.shape() != destination.shape())
    fail("cannot copy {}{} to {}{}", name_of(source.type()), to_string(source.shape()),
         name_of(destination.type()), to_string(destination.shape()));
  if (destination.is_read_only()) fail("cannot copy to a read-only array");
  if (may_overlap_itself(destination)) fail("cannot copy to an array whose entries overlap");
  if (source.size() > 0 && (source.data() == nullptr || destination.data() == nullptr))
    fail("cannot copy from or to a null pointer");
}

Shape runtime::axes_by_stride(const View& view) {
  std::array<i64, max_rank> room{};
  const std::span axes = std::span(room).first(view.rank());
  std::iota(axes.begin(), axes.end(), 0);
  // A stable sort would allocate, at each copy on a GPU's stream.
  const auto order = [&](i64 axis) { return std::pair(-std::abs(view.strides()[axis]), axis); };
  std::ranges::sort(axes, {}, order);
  return std::span<const i64>(axes);
}

void View::copy_to(const View& destination) const {
  runtime::require_copyable(*this, destination);
  if (!device().is_host()) device().wait();
  if (size() == 0) return;
  if (runtime::may_overlap(*this, destination)) return copy_entries(Array(device(), *this), destination);
  copy_entries(*this, destination);
}

Array::Array(Device device, Type type, const Shape& shape)
    : View(nullptr, type, shape), memory_(runtime::registered(device.backend().allocate(bytes()), bytes())) {
  View::operator=(View(memory_.get(), type, shape).on(device));
}

Array::Array(Device device, const View& source) : Array(device, source.type(), source.shape()) {
  source.copy_to(*this);
  if (source.index_base() != 0) View::operator=(one_based());
}

Array Array::full(Device device, Type type, const Shape& shape, double value) {
  std::array<i64, 2> entry{};
  store_scalar(&entry, 0, part_type(type), convert(Scalar::of_real(value), Type::F64, part_type(type)));
  return {device, View(&entry, type, {}).broadcast(shape)};
}

Array Array::to(Device device) const { return device == this->device() ? *this : Array(device, *this); }

Array Array::reshape(const Shape& shape) const {
  Array result = *this;
  result.View::operator=(View::reshape(shape));
  return result;
}

}  // namespace ricci
