// The GPU backend on a stand-in driver, which insists on its context and defers work until a wait.
#include "runtime/gpu.hpp"

#include <cstring>
#include <utility>

#include "handwritten.hpp"
#include "support.hpp"

namespace ricci::runtime {
namespace {

using Handle = GpuDriver::Handle;
using Doubles = std::vector<double>;

struct FakeGpu {
  std::vector<Handle> contexts{nullptr};
  std::vector<std::function<void()>> pending;
  int objects = 0;
  int granted_shared_bytes = 0;
  Handle last_stream = nullptr;
  bool is_shut_down = false;
  bool is_capturing = false;
  const void* unreachable = nullptr;
} gpu;

constexpr int out_of_memory = 2, shut_down = 4;

int in_context() {
  EXPECT_EQ(gpu.contexts.back(), &gpu);
  return 0;
}

int finish() {
  for (const auto& work : std::exchange(gpu.pending, {})) work();
  return in_context();
}

int create(void** object, std::size_t bytes) {
  if (bytes > 1 << 20) return out_of_memory;
  *object = std::malloc(bytes);
  ++gpu.objects;
  return in_context();
}

int destroy(void* object) {
  std::free(object);
  --gpu.objects;
  return in_context();
}

/// y = a x with one block an entry, failing the first check at subscript -5 if a is negative.
int launch(Handle, unsigned blocks, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle stream,
           void** operands, void**) {
  const auto pointer = [&](int k) { return *static_cast<double**>(operands[k]); };
  gpu.pending.emplace_back([blocks, x = pointer(0), a = *static_cast<double*>(operands[1]), y = pointer(2),
                            status = *static_cast<i64**>(operands[3])] {
    for (unsigned i = 0; i < blocks; ++i) y[i] = a * x[i];
    if (a < 0) *status = (i64{2} << failure_bits) - 5;
  });
  gpu.last_stream = stream;
  return in_context();
}

const GpuDriver fake_driver{
    .error_text = [](int, const char** text) { return *text = "out of memory", 0; },
    .device_count = [](int* count) { return *count = 1, 0; },
    .device_at = [](int* device, int index) { return *device = index, 0; },
    .device_name = [](char* name, int, int) { return *name = 'G', 0; },
    .device_memory = [](std::size_t* bytes, int) { return *bytes = std::size_t{1} << 30, 0; },
    .retain_primary_context = [](Handle* context, int) { return *context = &gpu, 0; },
    .current_context =
        [](Handle* context) { return *context = gpu.contexts.back(), gpu.is_shut_down ? shut_down : 0; },
    .push_context = [](Handle context) { return gpu.contexts.push_back(context), 0; },
    .pop_context = [](Handle*) { return gpu.contexts.pop_back(), 0; },
    .synchronise_context = finish,
    .allocate = create,
    .free = destroy,
    .allocate_host = [](void** memory, std::size_t bytes, unsigned) { return create(memory, bytes); },
    .free_host = destroy,
    .copy = [](void* to, const void* from,
               std::size_t bytes) { return finish(), std::memcpy(to, from, bytes), 0; },
    .copy_rows =
        [](void* to, std::size_t pitch, const void* from, std::size_t bytes, std::size_t rows) {
          finish();
          for (std::size_t row = 0; row < rows; ++row)
            std::memcpy(static_cast<char*>(to) + row * pitch, static_cast<const char*>(from) + row * bytes,
                        bytes);
          return 0;
        },
    .can_address = [](const void* address, int) { return address != gpu.unreachable; },
    .fill_32_async =
        [](void* to, unsigned value, std::size_t, Handle) {
          gpu.pending.emplace_back([=] { std::memcpy(to, &value, sizeof value); });
          return in_context();
        },
    .create_stream = [](Handle* stream, unsigned) { return create(stream, 1); },
    .destroy_stream = destroy,
    .synchronise_stream = [](Handle) { return finish(); },
    .capture_status = [](Handle, int* status) { return *status = gpu.is_capturing, in_context(); },
    .load_module = [](Handle* module, const void*) { return create(module, 1); },
    .unload_module = [](Handle module) { return gpu.pending.empty() ? destroy(module) : 1; },
    .find_function = [](Handle* function, Handle module,
                        const char*) { return *function = module, in_context(); },
    .set_function_attribute = [](Handle, int,
                                 int bytes) { return gpu.granted_shared_bytes = bytes, in_context(); },
    .launch = launch,
    .target_of = [](int) { return Target::parse("cuda"); },
    .image_of = [](const std::string& source, const Target&) { return source; }};

class Gpu : public testing::Test {
 protected:
  ~Gpu() override {
    EXPECT_EQ(gpu.objects, 0);
    EXPECT_EQ(gpu.contexts, std::vector<Handle>{nullptr});
  }

  static Kernel scaling() {
    std::vector<Operand> operands = x_a_y;
    operands.push_back({Operand::Kind::Status});
    return handwritten(
        {.contract = {.checks = {"x[i] is out of range: it is"}},
         .launches = {{.function = "scale", .operands = operands, .blocks = size_n, .local_bytes = 50'000}}});
  }
  Array upload(const Doubles& values) const { return {device, View(values)}; }
  void TearDown() override {
    device.wait();
    backend->release_unused_memory();
  }

  std::unique_ptr<Backend> backend = open_gpu(fake_driver, 0);
  Device device{*backend};
};

TEST_F(Gpu, CallsWaitForNothingAndUseTheirStream) {
  const Kernel kernel = scaling();
  const Array x = upload({1, 2}), y = upload({0, 0});
  int borrowed = 0;
  for (const Stream& stream : {device.stream(), Stream(device), Stream::borrow(device, &borrowed)}) {
    kernel({{"x", x}, {"a", 2.0}, {"y", y}}, stream);
    kernel({{"x", y}, {"a", 3.0}, {"y", x}}, stream);
    EXPECT_EQ(gpu.pending.size(), 2U);
    EXPECT_EQ(gpu.last_stream, stream.handle());
    stream.wait();
  }
  EXPECT_EQ(x.to_vector<double>(), (Doubles{216, 432}));
  EXPECT_EQ(gpu.granted_shared_bytes, 50'000);
}

TEST_F(Gpu, UniformNumbersChangeInTheOrderOfTheStream) {
  const Kernel kernel = scaling();
  const Array y = upload({0, 0});
  kernel({{"x", 0.1}, {"a", 1.0}, {"y", y.slice(0, 0, 1)}});
  kernel({{"x", 0.7}, {"a", 1.0}, {"y", y.slice(0, 1, 2)}});
  EXPECT_EQ(y.to_vector<double>(), (Doubles{0.1, 0.7}));
}

TEST_F(Gpu, TheNextWaitReportsAFailureEvenIfTheKernelIsGone) {
  const Array x = upload({1, 2});
  scaling()({{"x", x}, {"a", -1.0}, {"y", x}});
  EXPECT_REFUSED(device.wait(), "kernel k: x[i] is out of range: it is -5");
  EXPECT_NO_THROW(device.wait());
}

TEST_F(Gpu, StridedViewsAreCopiedBothWays) {
  const Array x = upload({1, 2, 3, 4, 5});
  View(Doubles{7, 8}).copy_to(x.slice(0, 3, 0, -2));
  EXPECT_EQ(x.slice(0, 4, -1, -1).to_vector<double>(), (Doubles{5, 7, 3, 8, 1}));
}

TEST_F(Gpu, RefusesHostArraysAndImpossibleRequests) {
  const Array x = upload({1});
  Doubles y(1);
  EXPECT_REFUSED(scaling()({{"x", x}, {"a", 1}, {"y", View(y)}}),
                 "'y' is in host memory, but 'x' is on cuda:sm_90");
  EXPECT_REFUSED(scaling()({{"x", x}, {"a", 1}}, Device("cpu").stream()), "but the stream is on cpu");
  const View huge = View(x.data(), Type::F64, {i64{1} << 31}).on(device);
  EXPECT_REFUSED(scaling()({{"x", huge}, {"a", 1}, {"y", huge}}), "over 2147483648 blocks");
  EXPECT_REFUSED(Array(device, Type::F64, {1 << 20}), "allocate 8388608 bytes: out of memory");
  EXPECT_REFUSED(open_gpu(fake_driver, 1), "no GPU number 1");
}

TEST_F(Gpu, RefusesMemoryThatItCannotReachAtAnyCall) {
  const Kernel kernel = scaling();
  Doubles managed{1}, pageable{1};
  gpu.unreachable = pageable.data();
  const Array y = upload({0});
  kernel({{"x", View(managed).on(device)}, {"a", 2}, {"y", y}});
  EXPECT_REFUSED(kernel({{"x", View(pageable).on(device)}, {"a", 3}, {"y", y}}), "cannot reach its memory");
  gpu.unreachable = nullptr;
  EXPECT_EQ(y.to_vector<double>(), Doubles{2});
}

TEST_F(Gpu, ACapturedCallOutlastsLaterCalls) {
  const Kernel kernel = scaling();
  const Stream stream(device);
  const Array y = upload({0, 0});
  const auto store = [&](int entry, double x, const Stream& on) {
    kernel({{"x", x}, {"a", 1}, {"y", y.slice(0, entry, entry + 1)}}, on);
  };
  store(0, 5, stream);
  kernel({{"x", y}, {"a", 1}}, stream);

  gpu.is_capturing = true;
  const int objects = gpu.objects;
  store(0, 5, stream);
  EXPECT_REFUSED(kernel({{"x", y}, {"a", 1}, {"y", y}}, stream), "has been made before");
  EXPECT_REFUSED(kernel({{"x", y}, {"a", 1}}, stream), "needs an array for 'y'");
  EXPECT_EQ(gpu.objects, objects);
  const auto graph = std::exchange(gpu.pending, {});
  gpu.is_capturing = false;

  store(1, 7, stream);
  // These are more calls than a kernel keeps prepared.
  for (int other = 0; other < 50; ++other) store(0, 6, Stream::borrow(device, &other));
  stream.wait();
  gpu.pending = graph;
  store(1, 7, stream);
  EXPECT_EQ(y.to_vector<double>(), (Doubles{5, 7}));
}

TEST_F(Gpu, AttachesOnlyAThreadThatHasNoContext) {
  backend->attach_thread();
  backend->attach_thread();
  EXPECT_EQ(gpu.contexts, (std::vector<Handle>{nullptr, &gpu}));
  gpu.contexts = {this};
  backend->attach_thread();
  EXPECT_EQ(std::exchange(gpu.contexts, {nullptr}), std::vector<Handle>{this});
}

TEST_F(Gpu, AnArrayMayOutliveTheDriver) {
  Array x = upload({1});
  void* memory = x.data();
  gpu.is_shut_down = true;
  x = {};
  backend->release_unused_memory();
  gpu.is_shut_down = false;
  EXPECT_EQ(std::exchange(gpu.objects, 0), 1);
  std::free(memory);
}

}  // namespace
}  // namespace ricci::runtime
