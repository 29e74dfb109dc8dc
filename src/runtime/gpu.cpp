#include "runtime/gpu.hpp"

#include <limits>

#include "runtime/pool.hpp"
#include "support/fail.hpp"

namespace ricci::runtime {
namespace {

using Context = GpuContext;
using Handle = Context::Handle;
using Owned = Context::Owned;

class GpuQueue final : public Queue {
 public:
  GpuQueue(Backend& backend, Context& context, Owned stream)
      : Queue(backend), context_(context), driver_(context.driver()), stream_(std::move(stream)) {}

  void* handle() const override { return stream_.get(); }

  // A fill carries its value with it, while a copy would need host memory to stay unchanged.
  void write_word(void* destination, std::uint64_t word) override {
    for (const int half : {0, 1})
      context_.call("store a number", driver_.fill_32_async, static_cast<unsigned*>(destination) + half,
                    static_cast<unsigned>(word >> (32 * half)), 1U, handle());
  }

  double time(const std::function<void()>& enqueue) override {
    const auto event = [&] {
      return context_.make("make an event", driver_.destroy_event, driver_.create_event, 0U);
    };
    const Owned start = event(), end = event();
    context_.call("record an event", driver_.record_event, start.get(), handle());
    enqueue();
    context_.call("record an event", driver_.record_event, end.get(), handle());
    context_.call("finish its work", driver_.synchronise_event, end.get());
    float milliseconds = 0;
    context_.call("read a time", driver_.elapsed_milliseconds, &milliseconds, start.get(), end.get());
    return milliseconds * 1e-3;
  }

  void copy(void* destination, const void* source, i64 bytes) override {
    context_.call("copy an array", driver_.copy_async, destination, source, static_cast<std::size_t>(bytes),
                  handle());
  }

  Mark mark() override {
    Mark event;
    move(event);
    return event;
  }
  void move(Mark& event) override {
    if (!event)
      event = context_.make("make an event", driver_.destroy_event, driver_.create_event, untimed_event);
    context_.call("record an event", driver_.record_event, event.get(), handle());
  }
  void follow(Queue& marked, const Mark& mark) override {
    if (marked.backend().target().kind != backend().target().kind) return marked.await(mark);
    context_.call("order two streams", driver_.wait_for_event, handle(), mark.get(), 0U);
  }
  void await(const Mark& mark) override {
    context_.call("finish its work", driver_.synchronise_event, mark.get());
  }

  bool is_capturing() override {
    int status = 0;
    // The default stream cannot be captured.
    if (handle() != nullptr) context_.call("describe a stream", driver_.capture_status, handle(), &status);
    return status != 0;
  }

  bool can_address(const void* address) override {
    bool can = true;
    if (driver_.can_address != nullptr)
      context_.call("describe an address",
                    [&] { return can = driver_.can_address(address, context_.device()), 0; });
    return can;
  }

 private:
  void synchronise() override { context_.call("finish its work", driver_.synchronise_stream, handle()); }

  Context& context_;
  const GpuDriver& driver_;
  Owned stream_;
};

class GpuCode final : public Code {
 public:
  GpuCode(Context& context, const std::string& image, const Plan& plan, int device) : context_(context) {
    constexpr int shared_bytes_without_asking = 48 << 10;
    const GpuDriver& driver = context.driver();
    module_ = context.outlasting_work(
        context.make("load a kernel", driver.unload_module, driver.load_module, image.data()));
    for (const Launch& launch : plan.launches) {
      Handle function = nullptr;
      context.call("find " + launch.function, driver.find_function, &function, module_.get(),
                   launch.function.c_str());
      if (launch.local_bytes > shared_bytes_without_asking)
        context.call("grant shared memory to " + launch.function, driver.set_function_attribute, function,
                     driver.dynamic_shared_bytes_attribute, launch.local_bytes);
      int resident = 0;
      if (launch.persists)
        context.call("size the grid of " + launch.function, driver.resident_blocks, &resident, function,
                     launch.threads, static_cast<std::size_t>(launch.local_bytes));
      functions_.push_back({function,
                            resident > 0
                                ? i64{resident} * driver.attribute(driver.processors_attribute, device)
                                : std::numeric_limits<i64>::max(),
                            static_cast<unsigned>(launch.threads), static_cast<unsigned>(launch.local_bytes),
                            "launch " + launch.function});
    }
  }

  void run(const Dispatch& dispatch, const Frame& /*frame*/, Queue& queue) const override {
    const Function& function = functions_[dispatch.launch];
    const i64 blocks = std::min(dispatch.blocks, function.most_blocks);
    if (blocks > std::numeric_limits<int>::max())
      fail("the GPU cannot {} over {} blocks: its limit is 2^31 - 1", function.action, blocks);
    context_.call(function.action, context_.driver().launch, function.handle, static_cast<unsigned>(blocks),
                  1U, 1U, function.threads, 1U, 1U, function.shared_bytes, queue.handle(),
                  const_cast<void**>(dispatch.operands.data()), nullptr);
  }

 private:
  struct Function {
    Handle handle;
    i64 most_blocks;
    unsigned threads;
    unsigned shared_bytes;
    std::string action;
  };

  Context& context_;
  Owned module_;
  std::vector<Function> functions_;
};

class GpuBackend final : public Backend {
 public:
  GpuBackend(const GpuDriver& driver, int device, int index)
      : Backend(driver.target_of(device), index), driver_(driver), device_(device), context_(driver, device) {
    std::array<char, 256> name{};
    driver.check(driver.device_name(name.data(), name.size() - 1, device), "give its name");
    name_ = name.data();
    queue_ = borrow_queue(nullptr);
  }

  const std::string& name() const override { return name_; }
  i64 cache_bytes() const override { return driver_.attribute(driver_.cache_bytes_attribute, device_); }
  i64 memory_bytes() const override {
    std::size_t bytes = 0;
    driver_.check(driver_.device_memory(&bytes, device_), "give its memory's size");
    return static_cast<i64>(bytes);
  }
  int threads() const override {
    return driver_.attribute(driver_.processors_attribute, device_) *
           driver_.attribute(driver_.processor_threads_attribute, device_);
  }

  Memory allocate(i64 bytes) override { return device_pool_.allocate(bytes); }
  // With unified addressing, the device sees pinned memory at the host's address.
  Memory allocate_mapped(i64 bytes) override { return pinned_pool_.allocate(bytes); }
  Memory allocate_pinned(i64 bytes) override { return allocate_mapped(bytes); }
  void release_unused_memory() override {
    device_pool_.empty();
    pinned_pool_.empty();
  }
  void attach_thread() override { context_.attach_thread(); }
  void copy(void* destination, const void* source, i64 bytes) override {
    if (bytes == 0) return;
    context_.call("copy an array", driver_.copy, destination, source, static_cast<std::size_t>(bytes));
    // The driver may return once the bytes are staged, and a non-blocking stream would not wait for the rest.
    context_.call("copy an array", driver_.synchronise_stream, nullptr);
  }

  void copy_rows(char* destination, i64 pitch, const char* source, i64 row_bytes, i64 rows) override {
    constexpr i64 widest_pitch = (i64{1} << 31) - 1;
    if (pitch < row_bytes || pitch > widest_pitch)
      return Backend::copy_rows(destination, pitch, source, row_bytes, rows);
    context_.call("copy an array", driver_.copy_rows, destination, pitch, source, row_bytes, rows);
    context_.call("copy an array", driver_.synchronise_stream, nullptr);
  }

  const std::shared_ptr<Queue>& default_queue() override { return queue_; }
  std::shared_ptr<Queue> create_queue() override { return create_queue(0); }
  std::shared_ptr<Queue> create_side_queue() override { return create_queue(non_blocking_stream); }
  std::shared_ptr<Queue> borrow_queue(void* handle) override {
    return std::make_shared<GpuQueue>(*this, context_, Owned(Owned(), handle));
  }

  std::unique_ptr<Code> load(const Plan& plan) override {
    return load(plan, driver_.image_of(plan.source, target()));
  }
  std::unique_ptr<Code> load(const Plan& plan, const std::string& image) {
    return std::make_unique<GpuCode>(context_, image, plan, device_);
  }

  void start_blas() override {
    call_blas([] { return 0; });
  }
  void multiply(const Gemm& gemm, void* workspace, Queue& queue) override {
    call_blas([&] { return driver_.multiply(blas_, queue.handle(), workspace, workspace_bytes(), &gemm); });
  }
  // What NVIDIA recommends for Hopper, and more than for the earlier GPUs.
  i64 workspace_bytes() const override { return 32 << 20; }

  Context& context() { return context_; }

 private:
  std::shared_ptr<Queue> create_queue(unsigned flags) {
    return std::make_shared<GpuQueue>(
        *this, context_,
        context_.make("make a stream", driver_.destroy_stream, driver_.create_stream, flags));
  }

  void call_blas(auto function) {
    const std::lock_guard lock(blas_mutex_);
    int status = 0;
    context_.call("multiply matrices", [&] {
      if (blas_ == nullptr) status = driver_.create_blas(&blas_);
      if (status == 0) status = function();
      return 0;
    });
    if (status != 0) fail("the GPU's BLAS failed with status {}; RICCI_BLAS=off does without it", status);
  }

  Pool make_pool(std::function<Memory(std::size_t)> allocate) {
    constexpr i64 share_of_memory = 32;
    return {std::move(allocate), [this] { return context_.try_call(driver_.synchronise_context) == 0; },
            memory_bytes() / share_of_memory};
  }

  const GpuDriver& driver_;
  int device_;
  Context context_;
  Pool device_pool_ = make_pool([this](std::size_t bytes) {
    return context_.make(fmt::format("allocate {} bytes", bytes), driver_.free, driver_.allocate, bytes);
  });
  Pool pinned_pool_ = make_pool([this](std::size_t bytes) {
    return context_.make(fmt::format("pin {} bytes of the host's memory", bytes), driver_.free_host,
                         driver_.allocate_host, bytes, driver_.mapped_host_flags);
  });
  std::string name_;
  std::shared_ptr<Queue> queue_;
  std::mutex blas_mutex_;
  Handle blas_ = nullptr;  ///< Ricci's own, so the host program's handles keep their streams and modes
};

}  // namespace

void GpuDriver::refuse(Result result, std::string_view action) const {
  const char* text = nullptr;
  error_text(result, &text);
  fail("the GPU failed to {}: {} (error {})", action, text != nullptr ? text : "no reason given", result);
}

int GpuDriver::attribute(int number, int device) const {
  int value = 0;
  check(device_attribute(&value, number, device), "describe itself");
  return value;
}

int count_gpus(const GpuDriver& driver) {
  int count = 0;
  driver.check(driver.device_count(&count), "count its devices");
  return count;
}

std::unique_ptr<Backend> open_gpu(const GpuDriver& driver, int index) {
  const int count = count_gpus(driver);
  if (index < 0 || index >= count) fail("there is no GPU number {}: this machine has {}", index, count);
  int device = 0;
  driver.check(driver.device_at(&device, index), "open");
  return std::make_unique<GpuBackend>(driver, device, index);
}

GpuContext* gpu_context_of(Backend& backend) {
  auto* gpu = dynamic_cast<GpuBackend*>(&backend);
  return gpu != nullptr ? &gpu->context() : nullptr;
}

std::unique_ptr<Code> load_gpu_image(Backend& gpu, const Plan& plan, const std::string& image) {
  return dynamic_cast<GpuBackend&>(gpu).load(plan, image);
}

}  // namespace ricci::runtime
