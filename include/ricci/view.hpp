#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "ricci/device.hpp"
#include "ricci/shape.hpp"
#include "ricci/type.hpp"

namespace ricci {

/// A C++ type that an array's entries may have, other than a complex one.
template <class T>
concept Entry = std::same_as < std::remove_const_t<T>,
bool > || (std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8));

/// Such as std::complex<double>, or the like of Kokkos or Thrust.
template <class T>
concept ComplexEntry = requires(const T& number) {
  number.real();
  number.imag();
  requires std::floating_point<typename T::value_type> && Entry<typename T::value_type>;
  requires sizeof(T) == 2 * sizeof(typename T::value_type);
};

template <class T>
concept AnyEntry = Entry<T> || ComplexEntry<T>;

template <AnyEntry T>
inline constexpr Type type_of = ComplexEntry<T>               ? (sizeof(T) == 8 ? Type::C64 : Type::C128)
                                : sizeof(T) == 1              ? Type::Bool
                                : std::is_floating_point_v<T> ? (sizeof(T) == 4 ? Type::F32 : Type::F64)
                                : std::is_signed_v<T>         ? (sizeof(T) == 4 ? Type::I32 : Type::I64)
                                                              : (sizeof(T) == 4 ? Type::U32 : Type::U64);

/// An array that someone else owns, in host memory unless on() says otherwise. Strides count entries, and
/// may be zero or negative. Without them the array is packed, with the last axis fastest.
class View {
 public:
  /// An array of no entries.
  View() : View(nullptr, Type::F64, {0}) {}
  View(void* data, Type type, const Shape& shape);
  View(void* data, Type type, const Shape& shape, const Shape& strides);

  /// A pointer to const gives a read-only view.
  template <AnyEntry T>
  View(T* data, const Shape& shape) : View(const_cast<std::remove_const_t<T>*>(data), type_of<T>, shape) {
    read_only_ = std::is_const_v<T>;
  }
  template <AnyEntry T>
  View(T* data, const Shape& shape, const Shape& strides) : View(data, shape) {
    set_strides(strides);
  }
  /// All of a std::vector, std::array or std::span.
  template <class Container>
  requires requires(Container& entries) { std::span(entries); }
  View(Container&& entries, const Shape& shape) : View(std::data(entries), shape) {
    require_size(std::ssize(entries));
  }
  template <class Container>
  requires requires(Container& entries) { std::span(entries); }
  explicit View(Container&& entries) : View(std::data(entries), Shape{std::ssize(entries)}) {}

  /// Separate arrays of one type and layout as the leading axis of a single one, without a copy.
  static View stack(const std::vector<View>& slices);

  Type type() const { return type_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  const Shape& shape() const { return shape_; }
  const Shape& strides() const { return strides_; }
  /// The number of entries.
  std::int64_t size() const;
  std::int64_t bytes() const { return size() * size_of(type_); }
  bool is_packed() const;
  bool is_read_only() const { return read_only_; }
  int index_base() const { return index_base_; }
  Device device() const { return backend_ != nullptr ? Device(*backend_) : Device::host(); }
  /// False for plain host memory, which any host device may use.
  bool has_device() const { return backend_ != nullptr; }
  /// For a stack, how many entries each slice lies after the first; otherwise empty.
  std::span<const std::int64_t> slice_offsets() const {
    return slice_offsets_ ? std::span(*slice_offsets_) : std::span<const std::int64_t>();
  }

  /// The address of entry [0, 0, ...].
  void* data() const { return data_; }
  /// The same, after checking the type.
  template <AnyEntry T>
  T* data() const {
    require_type(type_of<T>);
    return static_cast<T*>(data_);
  }
  /// Copies the entries to the host, the last axis fastest, once the device's stream has finished.
  template <AnyEntry T>
  std::vector<T> to_vector() const {
    const auto count = static_cast<std::size_t>(size());
    if constexpr (std::same_as<T, bool>) {
      std::vector<unsigned char> flags(count);
      copy_to(View(flags.data(), Type::Bool, shape_));
      return {flags.begin(), flags.end()};
    } else {
      std::vector<T> entries(count);
      copy_to(View(entries, shape_));
      return entries;
    }
  }
  /// Copies the entries to an array of the same type and shape on any device, and waits for that.
  void copy_to(const View& destination) const;

  /// Says that the pointer is one to this device's memory.
  View on(Device device) const;
  View read_only() const;
  /// Says that the entries are indices that count from 1.
  View one_based() const;

  /// The parts of a complex array.
  View real() const;
  View imag() const;

  View operator[](std::int64_t index) const;
  /// Entries `begin`, `begin + step`, ... of an axis, stopping before `end`. The step may be negative.
  View slice(int axis, std::int64_t begin, std::int64_t end, std::int64_t step = 1) const;
  /// Axis k of the result is axis `axes[k]` of this view.
  View permute(const Shape& axes) const;
  /// Needs a packed view.
  View reshape(const Shape& shape) const;
  /// Repeats the entries along new leading axes, and along axes of extent 1, as NumPy does.
  View broadcast(const Shape& shape) const;

 private:
  void set_strides(const Shape& strides);
  void require_size(std::int64_t count) const;
  void require_type(Type type) const;
  void advance(std::int64_t entries);

  void* data_;
  runtime::Backend* backend_ = nullptr;
  Type type_;
  bool read_only_ = false;
  std::int8_t index_base_ = 0;
  Shape shape_;
  Shape strides_;
  std::shared_ptr<const std::vector<std::int64_t>> slice_offsets_;
};

}  // namespace ricci
