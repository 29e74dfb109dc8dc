// What the HIP driver adds to AMD's calls, on a stand-in for its library.
#include "ricci/device.hpp"
#include "runtime/backend.hpp"
#include "stand_in/amdhip64.hpp"
#include "support.hpp"

namespace ricci::runtime {
namespace {

class HipDriver : public testing::Test {
 protected:
  const test::ScopedVariable folder{"ROCM_PATH", STAND_IN_FOLDER};
  const Device first{"hip"}, second{"hip", {.index = 1}};
};

TEST_F(HipDriver, TakesItsTargetFromTheCard) {
  EXPECT_EQ(first.target(), "hip:gfx90a");
  EXPECT_EQ(second.target(), "hip:gfx1100");
  EXPECT_EQ(second.name(), "Card 1");
  EXPECT_EQ(first.backend().target().warp_lanes, 64);
  EXPECT_EQ(second.backend().target().warp_lanes, 32);
  EXPECT_EQ(first.backend().target().local_bytes, 60 << 10);
  EXPECT_EQ(first.backend().target().has_blas, nullptr);
  EXPECT_EQ(first.threads(), 110 * 2048);
  EXPECT_EQ(first.cache_bytes(), 8 << 20);
  EXPECT_EQ(first.memory_bytes(), i64{64} << 30);
  EXPECT_EQ(
      std::ranges::count_if(Device::list(), [](Device device) { return device.target().starts_with("hip"); }),
      2);
}

TEST_F(HipDriver, WorksOnItsOwnDeviceAndLeavesTheCallersCurrent) {
  for (const int callers : {0, 1}) {
    for (const Device device : {first, second}) {
      stand_in().current_device = callers;
      const Memory memory = device.backend().allocate(8);
      EXPECT_EQ(stand_in().device_of_last_call, device.index());
      EXPECT_EQ(stand_in().current_device, callers);
    }
  }
}

TEST_F(HipDriver, CopiesRowsAndMapsCoherentMemory) {
  const Memory memory = second.backend().allocate_mapped(8);
  EXPECT_EQ(stand_in().host_flags, 0x40000003U);
  second.backend().copy(memory.get(), "........", 8);
  second.backend().copy_rows(static_cast<char*>(memory.get()), 3, "abcdef", 2, 3);
  EXPECT_EQ(std::string_view(static_cast<char*>(memory.get()), 8), "ab.cd.ef");
}

TEST_F(HipDriver, SaysWhatWentWrong) {
  EXPECT_REFUSED(first.backend().allocate(1 << 30), "allocate 1073741824 bytes: out of memory (error 2)");
  EXPECT_REFUSED(Device("hip:gfx942"), "Card 0 is hip:gfx90a, not hip:gfx942");
  EXPECT_REFUSED(Device("hip", {.index = 2}), "this machine has 2");
}

}  // namespace
}  // namespace ricci::runtime
