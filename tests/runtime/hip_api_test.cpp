// Ricci's idea of HIP against ROCm's own headers and libraries, as far as they go with no card.
#include "runtime/hip_api.hpp"

#include "ricci/device.hpp"
#include "runtime/hip_compiler.hpp"
#include "runtime/toolkit.hpp"
#include "signatures.hpp"
#include "support.hpp"

#ifdef RICCI_HAS_HIP_HEADERS
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#endif

namespace ricci::runtime {
namespace {

#if HIP_VERSION_MAJOR >= 6

using test::are_alike;

// These two have templates for C++ besides.
constexpr decltype(static_cast<hipError_t (*)(void**, std::size_t)>(::hipMalloc)) hipMalloc{};
constexpr decltype(static_cast<hipError_t (*)(void**, std::size_t, unsigned)>(
    ::hipHostMalloc)) hipHostMalloc{};

TEST(HipHeaders, AgreeWithTheSignatures) {
#define ASSERT_IN_RUNTIME(member, symbol) static_assert(are_alike(hip::Api{}.member, symbol));
  RICCI_HIP_FUNCTIONS(ASSERT_IN_RUNTIME)
  static_assert(are_alike(Rtc{}.error_text, hiprtcGetErrorString));
  static_assert(are_alike(Rtc{}.create, hiprtcCreateProgram));
  static_assert(are_alike(Rtc{}.destroy, hiprtcDestroyProgram));
  static_assert(are_alike(Rtc{}.compile, hiprtcCompileProgram));
  static_assert(are_alike(Rtc{}.log_size, hiprtcGetProgramLogSize));
  static_assert(are_alike(Rtc{}.log, hiprtcGetProgramLog));
  static_assert(are_alike(Rtc{}.image_size, hiprtcGetCodeSize));
  static_assert(are_alike(Rtc{}.image, hiprtcGetCode));
  static_assert(!are_alike(hip::Api{}.device_memory, hipDeviceGet));
}

TEST(HipHeaders, AgreeWithTheNumbersAndTheLayout) {
  static_assert(hipSuccess == 0 && HIPRTC_SUCCESS == 0 && hipStreamDefault == 0 && hipEventDefault == 0);
  static_assert(hip::cache_bytes_attribute == hipDeviceAttributeL2CacheSize);
  static_assert(hip::block_threads_attribute == hipDeviceAttributeMaxThreadsPerBlock);
  static_assert(hip::processor_threads_attribute == hipDeviceAttributeMaxThreadsPerMultiProcessor);
  static_assert(hip::processors_attribute == hipDeviceAttributeMultiprocessorCount);
  static_assert(hip::block_shared_bytes_attribute == hipDeviceAttributeMaxSharedMemoryPerBlock);
  static_assert(hip::wave_lanes_attribute == hipDeviceAttributeWarpSize);
  static_assert(hip::host_portable == hipHostMallocPortable && hip::host_mapped == hipHostMallocMapped);
  static_assert(non_blocking_stream == hipStreamNonBlocking && untimed_event == hipEventDisableTiming);
  static_assert(hip::host_coherent == hipHostMallocCoherent);
  static_assert(hip::copy_to_device == hipMemcpyHostToDevice && hip::copy_by_address == hipMemcpyDefault);
  static_assert(sizeof(hip::Properties) == sizeof(hipDeviceProp_t));
  static_assert(offsetof(hip::Properties, architecture) == offsetof(hipDeviceProp_t, gcnArchName));
  static_assert(sizeof(hip::Properties::architecture) == sizeof(hipDeviceProp_t::gcnArchName));
}

#else

TEST(HipHeaders, Agree) { GTEST_SKIP() << "needs the headers of ROCm 6 or 7"; }

#endif

TEST(HipLibrary, HasEverySymbolAndSaysThatThereIsNoCard) {
  if (!rocm.open("libamdhip64")) {
    EXPECT_REFUSED(Device("hip"), "HIP is not available: libamdhip64.so");
    GTEST_SKIP() << "needs libamdhip64.so";
  }
  if (std::filesystem::exists("/dev/kfd")) GTEST_SKIP() << "needs a machine with no AMD GPU";
  // The driver starts only once all its symbols are found.
  // ROCm 6.1 gives the second answer.
  const std::string error = test::error_of([] { Device("hip"); });
  EXPECT_TRUE(error.ends_with("failed to start: no ROCm-capable device is detected (error 100)") ||
              error.ends_with("failed to start: invalid device ordinal (error 101)"))
      << error;
  EXPECT_FALSE(Device::list().front().target().starts_with("hip"));
}

TEST(Hiprtc, BuildsACodeObjectIntoTheCache) {
  if (!has_hiprtc()) GTEST_SKIP() << "needs libhiprtc.so";
  const TemporaryFolder folder;
  const test::ScopedVariable cache("RICCI_CACHE_DIR", folder.path());
  const std::string source = R"(extern "C" __global__ void twice(double* x) { x[threadIdx.x] *= 2; })";
  for (const std::string architecture : {"gfx90a", "gfx942"}) {
    const std::string image = cached_code_object(source, Target::parse("hip:" + architecture));
    EXPECT_TRUE(image.starts_with("\177ELF"));
    EXPECT_NE(image.find("amdgcn-amd-amdhsa--" + architecture), image.npos);
  }
  EXPECT_EQ(test::count_files(folder.path()), 2);
  EXPECT_REFUSED(cached_code_object("nonsense", Target::parse("hip")), "kernel.hip:1:1: error");
  EXPECT_REFUSED(cached_code_object(source, Target::parse("hip:gfx999")), "does not know gfx999");
}

}  // namespace
}  // namespace ricci::runtime
