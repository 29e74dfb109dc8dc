#include "python/call.hpp"

#include <bit>
#include <map>
#include <thread>

#include "python/errors.hpp"
#include "python/types.hpp"

namespace ricci::python {
namespace {

using Protocol = Library::Protocol;

/// The same Stream for the same handle, since prepared calls and unreported errors belong to it.
Stream stream_at(Device device, std::uintptr_t handle) {
  constexpr std::uintptr_t legacy = 1, per_thread = 2;
  if (handle <= legacy) return device.stream();
  static auto& known = *new std::map<std::tuple<const void*, std::uintptr_t, std::thread::id>, Stream>;
  const std::tuple key(&device.backend(), handle,
                       handle == per_thread ? std::this_thread::get_id() : std::thread::id());
  const auto found = known.find(key);
  if (found != known.end()) return found->second;
  return known.emplace(key, Stream::borrow(device, std::bit_cast<void*>(handle))).first->second;
}

Stream stream_of(const Loan& loan) {
  const Device device = loan.view().device();
  const nb::handle current = loan.library().current_stream;
  return stream_at(device, current ? nb::cast<std::uintptr_t>(current(device.index())) : 0);
}

bool is_on_gpu(const View& view) { return view.has_device() && !view.device().is_host(); }

}  // namespace

View Call::borrow(nb::handle object, std::string_view name, Use use) {
  if (Library::of(object).has_arrays()) return borrow_one(object, name, use);
  std::vector<View> views;
  const bool is_wrapped = nb::isinstance<OneBased>(object);
  const Packing packing = for_each_array(object, [&](nb::handle array) {
    const bool is_whole =
        array.is(object) || (is_wrapped && array.is(nb::cast<const OneBased&>(object).array));
    views.push_back(borrow_one(array, is_whole ? name : fmt::format("{}[{}]", name, views.size()), use));
  });
  return packed(views, packing, name);
}

View Call::borrow_one(nb::handle array, std::string_view name, Use use) {
  const Loan* previous = loans_.empty() ? nullptr : &loans_.back();
  const Loan& loan = loans_.emplace_back(array, name);
  const bool is_copied = use == Use::Copy;
  if (use == Use::Write && !loan.library().is_mutable())
    fail("'{}' is written, but JAX's arrays are read-only: leave it out, and take the result", name);

  // Another library's arrays outrank Ricci's, which outrank NumPy's.
  const auto rank = [](const Loan& of, bool copied) { return std::pair(!copied, of.library().protocol); };
  if (leader_ == nullptr || rank(loan, is_copied) > rank(*leader_, leader_is_copied_)) {
    leader_ = &loan;
    leader_is_copied_ = is_copied;
  }
  if (!is_on_gpu(loan.view())) return loan.view();

  const bool is_like_previous = previous != nullptr && &previous->library() == &loan.library() &&
                                previous->view().has_device() &&
                                previous->view().device() == loan.view().device();
  if (!is_like_previous) streams_.push_back(stream_of(loan));
  if (!is_copied && !own_) own_ = streams_.back();
  const bool is_mixed = streams_.back().queue() != streams_.front().queue();
  waits_before_ |= is_mixed || is_copied;
  waits_after_ |= is_mixed || !loan.is_stream_ordered();
  return loan.view();
}

bool Call::allocates() const { return own_ && leader_->library().empty && is_on_gpu(leader_->view()); }

nb::object Call::allocate(Type type, const Shape& shape) const {
  return leader_->library().empty(leader_->array(), numpy_name(type), tuple_of(shape));
}

nb::object Call::deliver(const Array& result) const {
  const Protocol protocol = leader_ != nullptr ? leader_->library().protocol : Protocol::Buffer;
  if (protocol == Protocol::Buffer && result.device().is_host()) return numpy_of(result);
  const nb::object own = nb::cast(result, nb::rv_policy::copy);
  const bool is_alike = protocol == Protocol::DLPack && is_on_gpu(leader_->view()) == is_on_gpu(result);
  if (is_alike) return leader_->library().adopt(leader_->array(), own);
  return protocol != Protocol::Own && result.device().is_host() ? numpy_of(result) : own;
}

std::optional<Device> Call::device() const {
  if (device_ || leader_ == nullptr || leader_is_copied_) return device_;
  return own_ ? own_->device() : leader_->view().device();
}

void Call::run(const std::function<void(const std::optional<Stream>&)>& work) const {
  std::optional<Stream> stream = own_;
  // With no array of its own to follow, a kernel runs where its tables came from.
  if (!stream && leader_is_copied_ && !streams_.empty()) stream = streams_.front();
  if (device_ && (!stream || stream->device() != *device_)) stream = device_->stream();
  without_gil([&] {
    if (waits_before_)
      for (const Stream& other : streams_) other.wait();
    work(stream);
    if (waits_after_ && stream) stream->wait();
  });
}

nb::any Call::fill(Device device, nb::object output, std::string_view name, const Shape& shape,
                   const std::function<void(const View&, const Stream&)>& work, Type type) {
  if (output.is_none() && allocates()) output = allocate(type, shape);
  const Array made = output.is_none() ? Array(device, type, shape) : Array();
  const View view = output.is_none() ? View(made) : borrow(output, name, Use::Write);
  run([&](const std::optional<Stream>& stream) { work(view, stream.value_or(device.stream())); });
  return nb::borrow<nb::any>(output.is_none() ? deliver(made) : output);
}

}  // namespace ricci::python
