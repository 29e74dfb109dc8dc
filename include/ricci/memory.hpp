// Where an array lies and in what order, and copies that do not wait.
#pragma once

#include <functional>
#include <vector>

#include "ricci/array.hpp"

namespace ricci {

/// A device's memory, or host memory that is pinned for it.
struct Space {
  Space(Device owner) : device(owner) {}
  /// Copies between this memory and the device need no help from the host, and run at the link's full rate.
  static Space pinned(Device device) {
    Space space(device);
    space.is_pinned = true;
    return space;
  }

  Device device;
  bool is_pinned = false;
};

/// How an array's entries lie in memory. Their indices are the same in every layout.
class Layout {
 public:
  /// The one that suits the device. Every target's schedules run along the last axis, so that is right().
  Layout() = default;
  /// The last axis fastest, as in C.
  static Layout right() { return Layout(Kind::Right); }
  /// The first axis fastest, as in Fortran.
  static Layout left() { return Layout(Kind::Left); }
  /// The axis of the elements fastest, and the others as in right().
  static Layout interleaved(int element_axis = 0) { return Layout(Kind::Interleaved, {element_axis}); }
  /// Positive strides, which may leave gaps.
  static Layout strided(const Shape& strides) { return Layout(Kind::Strided, strides); }

  Shape strides(const Shape& shape) const;

 private:
  enum class Kind { Right, Left, Interleaved, Strided };
  explicit Layout(Kind kind, const Shape& numbers = {}) : kind_(kind), numbers_(numbers) {}

  Kind kind_ = Kind::Right;
  Shape numbers_;
};

/// The entries are not initialised.
Array allocate(Space space, Type type, const Shape& shape, const Layout& layout = {});
/// A new array of the same type and shape, with its axes in the same order in memory, and no gaps. The
/// entries are not initialised.
Array mirror(const View& original, Space space);
/// The same in host memory that is pinned for the original's device.
Array mirror(const View& original);
/// A view of an Array, such as a slice, that shares in its ownership.
Array subview(const View& part);
/// False only if the two share no entry.
bool may_share_memory(const View& a, const View& b);

/// Copies between any layouts and devices, in the order of the stream.
void deep_copy(const View& destination, const View& source, const Stream& stream);
/// Has later work on `stream` wait for the work that is on `earlier` now.
void order_after(const Stream& stream, const Stream& earlier);

/// Gives the memory that Ricci keeps for later arrays back to the device.
void release_unused_memory(Device device);

/// Host arrays that pass through a device in blocks, which are cut from an axis that they all share.
struct Streamed {
  struct Operand {
    Operand(const View& entries, int cut_axis = 0) : array(entries), axis(cut_axis) {}

    View array;
    int axis;
  };
  std::vector<Operand> in;
  std::vector<Operand> out;  ///< each may be the very same as an input
  /// A block's extent along that axis; 0 for about 32 MiB of all the arrays together.
  std::int64_t block = 0;
};

/// One block of each array, packed, on the device.
struct Block {
  std::vector<View> in;
  std::vector<View> out;   ///< not initialised
  std::int64_t first = 0;  ///< its position in the host's arrays
  Stream stream;
};

/// Calls `compute` for each block in order, to put work on the block's stream, while the next block arrives
/// and the last one leaves. The device holds two blocks of each array. All is complete on return.
void for_each_block(Device device, const Streamed& data, const std::function<void(const Block&)>& compute);

}  // namespace ricci
