#pragma once

#include <memory>

#include "ricci/view.hpp"

namespace ricci {

/// A packed array, aligned to 64 bytes, that owns its memory. Copies of the handle share the entries; the
/// views taken from it borrow them.
class Array : public View {
 public:
  Array() = default;
  /// The entries are not initialised.
  Array(Device device, Type type, const Shape& shape);
  /// A copy of `source`, from any device.
  Array(Device device, const View& source);
  /// Every entry is `value`, converted to `type`.
  static Array full(Device device, Type type, const Shape& shape, double value);
  static Array zeros(Device device, Type type, const Shape& shape) { return full(device, type, shape, 0); }

  /// This very array if it lives on `device`, and otherwise a copy.
  Array to(Device device) const;
  /// Shares the entries, and their ownership.
  Array reshape(const Shape& shape) const;

 private:
  std::shared_ptr<void> memory_;
};

}  // namespace ricci
