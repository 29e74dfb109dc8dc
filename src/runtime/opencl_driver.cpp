#include "runtime/opencl_driver.hpp"

#include <algorithm>

#include "runtime/system.hpp"
#include "support/fail.hpp"

namespace ricci::runtime {
namespace {

using Handle = OpenClDriver::Handle;

OpenClDriver load() {
  SharedLibrary library("libOpenCL.so.1");
  library.pin();
  OpenClDriver driver{};
  library.find("clGetPlatformIDs", driver.platforms);
  library.find("clGetDeviceIDs", driver.devices);
  library.find("clGetDeviceInfo", driver.device_fact);
  library.find("clCreateContext", driver.create_context);
  library.find("clReleaseContext", driver.release_context);
  library.find("clCreateCommandQueue", driver.create_queue);
  library.find("clReleaseCommandQueue", driver.release_queue);
  library.find("clFlush", driver.flush);
  library.find("clFinish", driver.finish);
  library.find("clEnqueueMarkerWithWaitList", driver.mark);
  library.find("clGetEventProfilingInfo", driver.event_fact);
  library.find("clReleaseEvent", driver.release_event);
  library.find("clCreateBuffer", driver.create_buffer);
  library.find("clReleaseMemObject", driver.release_buffer);
  library.find("clEnqueueReadBuffer", driver.read);
  library.find("clEnqueueWriteBuffer", driver.write);
  library.find("clEnqueueWriteBufferRect", driver.write_rows);
  library.find("clEnqueueCopyBuffer", driver.copy);
  library.find("clEnqueueFillBuffer", driver.fill);
  library.find("clCreateProgramWithSource", driver.program_of_source);
  library.find("clCreateProgramWithBinary", driver.program_of_binary);
  library.find("clBuildProgram", driver.build);
  library.find("clGetProgramInfo", driver.program_fact);
  library.find("clGetProgramBuildInfo", driver.build_fact);
  library.find("clReleaseProgram", driver.release_program);
  library.find("clCreateKernel", driver.create_kernel);
  library.find("clGetKernelWorkGroupInfo", driver.kernel_fact);
  library.find("clSetKernelArg", driver.set_argument);
  library.find("clEnqueueNDRangeKernel", driver.launch);
  library.find("clReleaseKernel", driver.release_kernel);
  return driver;
}

/// OpenCL reports an empty list as an error.
std::vector<Handle> listed_by(auto list, auto... subject) {
  unsigned count = 0;
  if (list(subject..., 0, nullptr, &count) != 0 || count == 0) return {};
  std::vector<Handle> handles(count);
  OpenClDriver::check(list(subject..., count, handles.data(), nullptr), "list its devices");
  return handles;
}

std::string_view reason_for(OpenClDriver::Result result) {
  switch (result) {
    case -2: return "the device is not available";
    case -3: return "the driver has no compiler";
    case -4: return "the device is out of memory";
    case -5: return "the device is out of resources";
    case -6: return "the host is out of memory";
    case -42: return "the cached binary is unusable, and `ricci cache clear` removes it";
    case -54: return "the work-group is too large for this kernel";
    default: return "see CL/cl.h";
  }
}

}  // namespace

void OpenClDriver::check(Result result, std::string_view action) {
  if (result != 0) fail("OpenCL failed to {}: {} (error {})", action, reason_for(result), result);
}

std::vector<Handle> OpenClDriver::all_devices() const {
  constexpr Flags any_type = 0xFFFFFFFF, gpu = 1 << 2;
  std::vector<Handle> all;
  for (Handle platform : listed_by(platforms))
    for (Handle device : listed_by(devices, platform, any_type)) all.push_back(device);
  std::stable_partition(all.begin(), all.end(), [&](Handle device) {
    return (ask<Flags>(device_fact, device, DeviceType) & gpu) != 0;
  });
  return all;
}

const OpenClDriver& opencl_driver() try {
  static const OpenClDriver driver = load();
  return driver;
} catch (const Error& error) {
  fail("OpenCL is not available: {}", error.what());
}

}  // namespace ricci::runtime
