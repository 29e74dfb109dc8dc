// Borrows Kokkos's Views, and calls kernels on its execution spaces. It needs Kokkos 3.4 or later.
#pragma once

#include <Kokkos_Core.hpp>
#include <map>

#include "ricci/kernel.hpp"

namespace ricci::kokkos {

/// The stream of an instance of an execution space: the same one each time that a thread asks.
template <class Space>
const Stream& stream_of(const Space& /*space*/) {
  static_assert(Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible,
                "Ricci runs on Kokkos's host, Cuda and HIP execution spaces");
  static const Stream stream = Device::host().stream();
  return stream;
}

namespace detail {

/// Prepared calls, and errors that are yet to be reported, belong to a Stream and not to its handle.
inline const Stream& borrowed_stream(const char* target, int index, void* handle) {
  thread_local std::map<std::pair<int, void*>, Stream> streams;
  const auto found = streams.find({index, handle});
  if (found != streams.end()) return found->second;
  return streams.emplace(std::pair(index, handle), Stream::borrow(Device(target, {index}), handle))
      .first->second;
}

}  // namespace detail

#ifdef KOKKOS_ENABLE_CUDA
inline const Stream& stream_of(const Kokkos::Cuda& space) {
  return detail::borrowed_stream("cuda", space.cuda_device(), space.cuda_stream());
}
#endif
#if defined(KOKKOS_ENABLE_HIP) && KOKKOS_VERSION >= 40000
inline const Stream& stream_of(const Kokkos::HIP& space) {
  return detail::borrowed_stream("hip", space.hip_device(), space.hip_stream());
}
#endif

/// The same entries at the same indices, whatever the layout, on the device of `space`. If that cannot reach
/// them, they are on the device of the View's own execution space.
template <class Space, class Data, class... Properties>
View borrow(const Space& space, const Kokkos::View<Data, Properties...>& view) {
  using Source = Kokkos::View<Data, Properties...>;
  using Layout = typename Source::array_layout;
  static_assert(std::same_as<Layout, Kokkos::LayoutLeft> || std::same_as<Layout, Kokkos::LayoutRight> ||
                    std::same_as<Layout, Kokkos::LayoutStride>,
                "a View without strides cannot be borrowed: copy it first");
  static_assert(AnyEntry<typename Source::value_type>, "Ricci has no arrays of this type");
  if constexpr (!Kokkos::SpaceAccessibility<Space, typename Source::memory_space>::accessible) {
    return borrow(typename Source::execution_space(), view);
  } else {
    std::size_t steps[Source::rank + 1];
    view.stride(steps);
    Shape shape, strides;
    for (int axis = 0; axis < static_cast<int>(Source::rank); ++axis) {
      shape.push_back(static_cast<std::int64_t>(view.extent(axis)));
      strides.push_back(static_cast<std::int64_t>(steps[axis]));
    }
    const View borrowed(view.data(), shape, strides);
    const Device device = stream_of(space).device();
    return device.is_host() ? borrowed : borrowed.on(device);
  }
}

template <class Data, class... Properties>
View borrow(const Kokkos::View<Data, Properties...>& view) {
  return borrow(typename Kokkos::View<Data, Properties...>::execution_space(), view);
}

/// An Argument whose value may also be a Kokkos::View.
template <class Space>
class ArgumentOn {
 public:
  template <class Value>
  ArgumentOn(std::string_view name, const Value& value) : name_(name), value_(&value), make_(make<Value>) {}

  Argument on(const Space& space) const { return make_(space, name_, value_); }

 private:
  template <class Value>
  static Argument make(const Space& space, std::string_view name, const void* value) {
    if constexpr (Kokkos::is_view<Value>::value)
      return {name, borrow(space, *static_cast<const Value*>(value))};
    else
      return {name, *static_cast<const Value*>(value)};
  }

  std::string_view name_;
  const void* value_;
  Argument (*make_)(const Space&, std::string_view, const void*);
};

/// Runs the kernel in its turn among the work of `space`, as Kokkos::parallel_for would.
template <class Space>
Results call(const Space& space, const Kernel& kernel,
             std::initializer_list<ArgumentOn<std::type_identity_t<Space>>> arguments) {
  std::vector<Argument> borrowed;
  borrowed.reserve(arguments.size());
  for (const auto& argument : arguments) borrowed.push_back(argument.on(space));
  const Stream& stream = stream_of(space);
  // A host's space has no stream, but its work may still be running.
  if (stream.device().is_host()) space.fence();
  return kernel(borrowed, stream);
}

inline Results call(const Kernel& kernel,
                    std::initializer_list<ArgumentOn<Kokkos::DefaultExecutionSpace>> arguments) {
  return call(Kokkos::DefaultExecutionSpace(), kernel, arguments);
}

}  // namespace ricci::kokkos
