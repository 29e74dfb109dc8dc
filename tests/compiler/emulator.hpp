// `cpu:neon` on a machine of another kind: kernels are cross-compiled, and each launch runs under QEMU.
#pragma once

#include <optional>

#include "ricci/device.hpp"

namespace ricci::test {

/// Nothing if aarch64-linux-gnu-g++ or qemu-aarch64 is not on the PATH.
std::optional<Device> emulated_aarch64();

}  // namespace ricci::test
