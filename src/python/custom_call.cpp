#include "python/custom_call.hpp"

#include <nanobind/stl/shared_ptr.h>

#include <sys/mman.h>

#include <bit>
#include <cfenv>
#include <map>

#include "python/xla_api.hpp"
#include "runtime/backend.hpp"
#include "support/fail.hpp"

namespace ricci::python {
namespace {

struct Platform {
  const char* name;  ///< JAX's
  const char* gpu;   ///< Ricci's, or null
  /// Each platform may have a copy of XLA, which numbers its own types.
  std::int64_t state_type = 0;
};

constinit Platform cpu{"cpu", nullptr}, cuda{"CUDA", "cuda"}, rocm{"ROCM", "hip"};

struct Registry {
  std::mutex mutex;
  std::int64_t count = 0;
  std::map<std::string, std::weak_ptr<CustomCall>, std::less<>> calls;
  /// Prepared calls and unreported errors belong to these.
  std::map<std::tuple<const Platform*, int, void*>, Stream> streams;
};

/// XLA's threads may outlive static objects.
Registry& registry() {
  static auto& only = *new Registry;
  return only;
}

/// What one of XLA's functions returned, for the handler to hand back.
struct Refusal {
  xla::Failure* failure;
};

void require(xla::Failure* failure) {
  if (failure != nullptr) throw Refusal{failure};
}

std::shared_ptr<CustomCall> call_of(const xla::Frame& frame) {
  if (frame.attributes.count != 1 || frame.attributes.kinds[0] != xla::text_attribute)
    fail("a custom call of Ricci's takes one attribute, its key");
  const auto& text = *static_cast<const xla::Text*>(frame.attributes.items[0]);
  const std::string_view key(text.data, text.size);
  const std::lock_guard lock(registry().mutex);
  if (const auto found = registry().calls.find(key); found != registry().calls.end())
    if (std::shared_ptr<CustomCall> call = found->second.lock()) return call;
  fail("there is no call '{}': a program that calls Ricci runs only in the process that traced it", key);
}

Stream stream_of(const xla::Frame& frame, const Platform& platform) {
  xla::GetStream stream{.context = frame.context};
  xla::GetDevice device{.context = frame.context};
  require(frame.api->get_stream(&stream));
  require(frame.api->get_device(&device));
  const std::tuple key(&platform, device.index, stream.stream);
  const std::lock_guard lock(registry().mutex);
  auto& streams = registry().streams;
  if (const auto found = streams.find(key); found != streams.end()) return found->second;
  // XLA works in the device's primary context, as Ricci does.
  const Device gpu(platform.gpu, {.index = device.index});
  return streams.emplace(key, Stream::borrow(gpu, stream.stream)).first->second;
}

Type type_of(xla::Entry entry) {
  switch (entry) {
    case xla::Entry::Bool: return Type::Bool;
    case xla::Entry::I32: return Type::I32;
    case xla::Entry::I64: return Type::I64;
    case xla::Entry::U32: return Type::U32;
    case xla::Entry::U64: return Type::U64;
    case xla::Entry::F32: return Type::F32;
    case xla::Entry::F64: return Type::F64;
    case xla::Entry::C64: return Type::C64;
    case xla::Entry::C128: return Type::C128;
  }
  fail("XLA's type {} is none of Ricci's", static_cast<int>(entry));
}

/// XLA flushes subnormal numbers on its threads, and the threads that a kernel starts would inherit that.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    fegetmode(&before_);
    fesetmode(FE_DFL_MODE);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() { fesetmode(&before_); }

 private:
  femode_t before_{};
};

/// XLA's large results are fresh from the system, and faults on small pages would take longer than a kernel.
void ask_for_huge_pages(const View& result) {
  constexpr std::uintptr_t huge_page = 2 << 20;
  const auto begin = std::bit_cast<std::uintptr_t>(result.data());
  const std::uintptr_t first = (begin + huge_page - 1) & -huge_page,
                       last = (begin + result.bytes()) & -huge_page;
  if (first < last) madvise(std::bit_cast<void*>(first), last - first, MADV_HUGEPAGE);
}

void execute(const xla::Frame& frame, const Platform& platform) {
  const auto stream = platform.gpu != nullptr ? std::optional(stream_of(frame, platform)) : std::nullopt;
  std::vector<View> views;
  views.reserve(frame.operands.count + frame.results.count);
  for (const xla::Buffers* buffers : {&frame.operands, &frame.results})
    for (const xla::Buffer* buffer : std::span(buffers->items, buffers->count)) {
      views.emplace_back(buffer->data, type_of(buffer->entry),
                         Shape(std::span(buffer->extents, buffer->rank)));
      if (stream) views.back() = views.back().on(stream->device());
    }
  const auto operands = std::span<const View>(views).first(frame.operands.count);
  const auto results = std::span<const View>(views).last(frame.results.count);
  if (!stream) std::ranges::for_each(results, ask_for_huge_pages);
  const DefaultArithmetic arithmetic;
  call_of(frame)->work(operands, results, stream);
}

using Share = std::shared_ptr<CustomCall>;

void instantiate(const xla::Frame& frame, const Platform& platform) {
  auto share = std::make_unique<Share>(call_of(frame));
  xla::SetState state{
      .context = frame.context, .stage = frame.stage, .type = &platform.state_type, .state = share.get()};
  require(frame.api->set_state(&state));
  std::ignore = share.release();
}

/// XLA asks when the handler is registered.
void describe(const xla::Api& api, Platform& platform, xla::Metadata& metadata) {
  if (platform.state_type == 0) {
    static constexpr xla::StateType type{.destroy = [](void* state) { delete static_cast<Share*>(state); }};
    const std::string name = fmt::format("ricci.{}", platform.name);
    xla::RegisterType request{
        .name = {name.data(), name.size()}, .number = &platform.state_type, .type = &type};
    require(api.register_type(&request));
  }
  metadata.version = {.major = xla::major_version, .minor = xla::minor_version};
  // It is not fit for XLA's command buffers: a first call compiles and allocates, which no graph can capture.
  metadata.traits = 0;
  metadata.state_type = platform.state_type;
}

xla::Failure* failure_of(const xla::Frame& frame, xla::Code code, const char* message) {
  xla::MakeFailure request{.message = message, .code = code};
  return frame.api->make_failure(&request);
}

template <Platform& platform>
xla::Failure* handle(const xla::Frame* frame) noexcept try {
  const xla::Extension* extension = frame->head.extension;
  if (extension != nullptr && extension->kind == xla::metadata_extension)
    describe(*frame->api, platform, *extension->metadata);
  else if (frame->stage == xla::Stage::Instantiate)
    instantiate(*frame, platform);
  else if (frame->stage == xla::Stage::Execute)
    execute(*frame, platform);
  return nullptr;
} catch (const Refusal& refusal) {
  return refusal.failure;
} catch (const Error& error) {
  return failure_of(*frame, xla::Code::InvalidArgument, error.what());
} catch (const std::exception& error) {
  return failure_of(*frame, xla::Code::Internal, error.what());
}

template <Platform&... platforms>
nb::typed<nb::dict, std::string, nb::any> handlers() {
  nb::typed<nb::dict, std::string, nb::any> all;
  ((all[platforms.name] = nb::capsule(reinterpret_cast<void*>(&handle<platforms>))), ...);
  return all;
}

}  // namespace

std::shared_ptr<CustomCall> CustomCall::make(std::string_view name, Work work) {
  auto call = std::make_shared<CustomCall>();
  call->work = std::move(work);
  const std::lock_guard lock(registry().mutex);
  // A script gets the same keys each time, so JAX's cache on disk still serves it.
  call->key = fmt::format("{}#{}", name, registry().count++);
  registry().calls.emplace(call->key, call);
  return call;
}

CustomCall::~CustomCall() {
  const std::lock_guard lock(registry().mutex);
  registry().calls.erase(key);
}

void report_checks_of_xla(Device device) {
  // XLA may have destroyed its streams, so another one does the waiting.
  const Stream witness = Stream::borrow(device, nullptr);
  {
    const std::lock_guard lock(registry().mutex);
    for (const auto& [key, stream] : registry().streams)
      if (stream.device() == device) witness.queue()->watch_as(*stream.queue());
  }
  witness.wait();
}

void define_custom_calls(nb::module_& module) {
  nb::class_<CustomCall>(module, "CustomCall", "Work that XLA's programs may call while it lives.")
      .def_ro("key", &CustomCall::key);
  module.def("xla_handlers", handlers<cpu, cuda, rocm>, "A capsule for each of JAX's platforms.");
}

}  // namespace ricci::python
