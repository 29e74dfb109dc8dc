#include "runtime/opencl.hpp"

#include <array>
#include <set>
#include <utility>

#include "runtime/opencl_calls.hpp"
#include "runtime/opencl_context.hpp"
#include "support/fail.hpp"

namespace ricci::runtime {
namespace {

using Driver = OpenClDriver;
using Owned = OpenClContext::Owned;
using Place = OpenClContext::Place;
using Size = Driver::Size;
constexpr unsigned blocking = 1;

Target target_of(const OpenClContext& context) {
  // Schedules are made for no more than these, and compilers may add a few bytes of local memory.
  constexpr Size most_threads = 1024, most_parameter_bytes = 4096, most_local_bytes = 256 << 10, spare = 64;
  Target target = Target::parse("opencl");
  target.max_block_threads =
      static_cast<int>(std::min({context.ask<Size>(Driver::GroupItems),
                                 context.ask<std::vector<Size>>(Driver::ItemsByAxis).at(0), most_threads}));
  target.parameter_bytes =
      static_cast<int>(std::min(context.ask<Size>(Driver::ParameterBytes), most_parameter_bytes));
  target.local_bytes =
      static_cast<int>(std::min(context.ask<Size>(Driver::LocalBytes) - spare, most_local_bytes));
  // Before OpenCL 3.0, only a kernel can be asked for this.
  const Owned probe =
      context.kernel(context.program("kernel void probe(global int* p) { *p = 0; }"), "probe");
  target.warp_lanes = static_cast<int>(
      Driver::ask<Size>(context.driver().kernel_fact, probe.get(), context.device(), Driver::GroupMultiple));
  return target;
}

/// All streams of a device share one OpenCL queue, which gives the order between them that copies rely on.
class OpenClQueue final : public Queue {
 public:
  OpenClQueue(Backend& backend, OpenClContext& context) : Queue(backend), context_(context) {}

  void* handle() const override { return context_.queue(); }
  void write_word(void* destination, std::uint64_t word) override { context_.write_word(destination, word); }

  double time(const std::function<void()>& enqueue) override {
    const Driver& driver = context_.driver();
    const auto mark = [&] {
      Driver::Handle event = nullptr;
      Driver::check(driver.mark(handle(), 0, nullptr, &event), "record an event");
      return Owned(event, driver.release_event);
    };
    const auto nanoseconds = [&](const Owned& event) {
      return Driver::ask<i64>(driver.event_fact, event.get(), Driver::EndTime);
    };
    const Owned start = mark();
    enqueue();
    const Owned end = mark();
    context_.finish();
    return static_cast<double>(nanoseconds(end) - nanoseconds(start)) * 1e-9;
  }

  /// `status` is where the kernel's checks report, or null.
  void launch(const std::string& action, Driver::Handle kernel, Size blocks, Size threads, i64* status) {
    const Size items = blocks * threads;
    const std::lock_guard lock(mutex_);
    context_.enqueue(action, context_.driver().launch, kernel, 1U, nullptr, &items, &threads);
    Driver::check(context_.driver().flush(handle()), action);
    if (status != nullptr) unread_statuses_.insert(status);
  }

 private:
  // The host cannot see what a kernel writes, so reports are moved to the host's copy of each status.
  void synchronise() override {
    context_.finish();
    const std::lock_guard lock(mutex_);
    for (i64* status : std::exchange(unread_statuses_, {})) {
      i64 report = 0;
      backend().copy(&report, status, sizeof report);
      if (report == 0) continue;
      std::atomic_ref(*status).store(report);
      write_word(status, 0);
    }
  }

  OpenClContext& context_;
  std::mutex mutex_;
  std::set<i64*> unread_statuses_;
};

class OpenClCode final : public Code {
 public:
  OpenClCode(const OpenClContext& context, const Plan& plan, const Backend& backend)
      : context_(context), tables_(plan.tables), program_(context.program(plan.source, plan.launches)) {
    for (const Launch& launch : plan.launches) {
      // OpenCL cannot say how many blocks are resident, so persistent ones take the device's threads.
      const i64 most_blocks = launch.persists ? std::max(backend.threads() / launch.threads, 1) : 0;
      functions_.push_back({context.kernel(program_, launch.function), launch.operands, most_blocks,
                            launch.threads, "launch " + launch.function});
    }
  }

  void run(const Dispatch& dispatch, const Frame& frame, Queue& queue) const override {
    const Function& function = functions_[dispatch.launch];
    const i64 blocks =
        function.most_blocks > 0 ? std::min(dispatch.blocks, function.most_blocks) : dispatch.blocks;
    if (blocks >> 31 != 0) fail("Ricci cannot {} over 2^31 work-groups or more", function.action);
    // A kernel object holds its arguments until it is enqueued.
    const std::lock_guard lock(mutex_);
    set_arguments(function, dispatch, frame);
    static_cast<OpenClQueue&>(queue).launch(function.action, function.kernel.get(), blocks, function.threads,
                                            frame.status);
  }

 private:
  struct Function {
    Owned kernel;
    std::vector<Operand> operands;
    i64 most_blocks;  ///< 0 unless they persist
    int threads;
    std::string action;
  };

  void set_arguments(const Function& function, const Dispatch& dispatch, const Frame& frame) const {
    unsigned count = 0;
    const auto pass = [&](const void* value, Size bytes) {
      Driver::check(context_.driver().set_argument(function.kernel.get(), count++, bytes, value),
                    function.action);
    };
    for (std::size_t number = 0; number < function.operands.size(); ++number) {
      const Operand operand = function.operands[number];
      void* value = dispatch.operands[number];
      const auto pass_array = [&](const void* address, bool is_empty) {
        const Place place = is_empty ? Place{} : context_.place_of(address);
        pass(&place.buffer, sizeof place.buffer);
        if (has_start_in_buffer(operand)) return pass(&place.start, sizeof place.start);
        ensure(place.start == 0, "an array of Ricci's own starts inside a buffer");
      };
      const auto view = [&]() -> const View& { return *frame.arrays[operand.index]; };
      using enum Operand::Kind;
      switch (operand.kind) {
        case Parameter: pass_array(*static_cast<void**>(value), view().size() == 0); break;
        case SliceOffset: pass_array(view()[operand.detail].data(), view().size() == 0); break;
        case Temporary:
        case Table:
        case Status: pass_array(*static_cast<void**>(value), false); break;
        case TableValues:
          pass(value, tables_[operand.index].count * size_of(tables_[operand.index].type));
          break;
        case Value: pass(value, size_of(part_type(view().type()))); break;
        default: pass(value, sizeof(i64));
      }
    }
  }

  const OpenClContext& context_;
  std::vector<Plan::Table> tables_;
  Owned program_;
  std::vector<Function> functions_;
  mutable std::mutex mutex_;
};

class OpenClBackend final : public Backend {
 public:
  OpenClBackend(std::unique_ptr<OpenClContext> context, int index)
      : Backend(target_of(*context), index), context_(std::move(context)), driver_(context_->driver()) {}

  const std::string& name() const override { return context_->name(); }
  i64 cache_bytes() const override { return context_->ask<i64>(Driver::CacheBytes); }
  i64 memory_bytes() const override { return context_->ask<i64>(Driver::MemoryBytes); }
  int threads() const override {
    return context_->ask<int>(Driver::ComputeUnits) * target().max_block_threads;
  }

  Memory allocate(i64 bytes) override { return context_->allocate(bytes, false); }
  Memory allocate_mapped(i64 bytes) override {
    ensure(bytes == sizeof(i64), "OpenCL maps only a status");
    Memory word = context_->allocate(bytes, true);
    context_->write_word(word.get(), 0);
    return word;
  }

  void copy(void* destination, const void* source, i64 bytes) override {
    if (bytes == 0) return;
    constexpr std::string_view action = "copy an array";
    const Place to = context_->find(destination);
    const Place from = to.buffer == nullptr ? context_->place_of(source) : context_->find(source);
    if (to.buffer == nullptr)
      context_->enqueue(action, driver_.read, from.buffer, blocking, from.start, bytes, destination);
    else if (from.buffer == nullptr)
      context_->enqueue(action, driver_.write, to.buffer, blocking, to.start, bytes, source);
    else
      context_->enqueue(action, driver_.copy, from.buffer, to.buffer, from.start, to.start, bytes);
    context_->finish();
  }

  void copy_rows(char* destination, i64 pitch, const char* source, i64 row_bytes, i64 rows) override {
    if (rows == 1 || pitch < row_bytes)
      return Backend::copy_rows(destination, pitch, source, row_bytes, rows);
    const Place to = context_->place_of(destination);
    const std::array<Size, 3> start{to.start, 0, 0}, host_start{},
        extents{static_cast<Size>(row_bytes), static_cast<Size>(rows - 1), 1};
    context_->enqueue("copy an array", driver_.write_rows, to.buffer, blocking, start.data(),
                      host_start.data(), extents.data(), pitch, 0, row_bytes, 0, source);
    // NVIDIA's driver wants room in the buffer for a whole pitch after each row.
    copy(destination + (rows - 1) * pitch, source + (rows - 1) * row_bytes, row_bytes);
  }

  const std::shared_ptr<Queue>& default_queue() override { return queue_; }
  std::shared_ptr<Queue> create_queue() override { return std::make_shared<OpenClQueue>(*this, *context_); }
  std::shared_ptr<Queue> borrow_queue(void* handle) override {
    if (handle != nullptr && handle != context_->queue())
      fail("opencl works in a context of its own, and so cannot borrow a queue");
    return create_queue();
  }

  std::unique_ptr<Code> load(const Plan& plan) override {
    if (plan.source.starts_with(opencl_f64_prelude) &&
        context_->ask<Driver::Flags>(Driver::F64Abilities) == 0)
      fail("{} has no double precision, and this kernel computes in f64: use f32, or another device", name());
    return std::make_unique<OpenClCode>(*context_, plan, *this);
  }

  void multiply(const Gemm& /*gemm*/, void* /*workspace*/, Queue& /*queue*/) override {
    bug("OpenCL has no BLAS");
  }

 private:
  std::unique_ptr<OpenClContext> context_;
  const Driver& driver_;
  std::shared_ptr<Queue> queue_ = std::make_shared<OpenClQueue>(*this, *context_);
};

}  // namespace

std::unique_ptr<Backend> open_opencl(const OpenClDriver& driver, int index) {
  const std::vector<Driver::Handle> devices = driver.all_devices();
  if (devices.empty()) fail("OpenCL is not available: no installed driver has a device");
  if (index < 0 || index >= std::ssize(devices))
    fail("there is no OpenCL device number {}: this machine has {}", index, devices.size());
  return std::make_unique<OpenClBackend>(std::make_unique<OpenClContext>(driver, devices[index]), index);
}

}  // namespace ricci::runtime
