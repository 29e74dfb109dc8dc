#include "emulator.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "runtime/backend.hpp"
#include "runtime/compiler_process.hpp"
#include "runtime/cpu_code.hpp"
#include "runtime/host_queue.hpp"
#include "runtime/system.hpp"
#include "support/fail.hpp"

namespace ricci::test {
namespace {

using namespace runtime;
namespace fs = std::filesystem;

constexpr const char *cross_compiler = "aarch64-linux-gnu-g++", *emulator = "qemu-aarch64";

// Its arguments are the library, the function, the memory's file, the blocks, and then the scratch memory and
// the operands. An address is '@' and an offset in the file. Like two threads, it takes the blocks in two
// ranges.
constexpr const char* guest_source = R"(
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
int main(int count, char** words) {
  auto function = (void (*)(void* const*, long, long, char*))dlsym(dlopen(words[1], RTLD_NOW), words[2]);
  int file = open(words[3], O_RDWR);
  long memory = (long)mmap(0, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  long values[count], blocks = atol(words[4]);
  void* operands[count];
  for (int k = 5; k < count; ++k) {
    values[k] = words[k][0] == '@' ? memory + atol(words[k] + 1) : atol(words[k]);
    operands[k] = &values[k];
  }
  function(operands + 6, 0, blocks / 2, (char*)values[5]);
  function(operands + 6, blocks / 2, blocks, (char*)values[5]);
})";

/// The device's memory: a sparse file that the test and the guest both map. Nothing is used twice.
class SharedMemory {
 public:
  explicit SharedMemory(fs::path file) : file_(std::move(file)) {
    const int descriptor = open(file_.c_str(), O_RDWR | O_CREAT, 0600);
    fs::resize_file(file_, capacity);
    begin_ = static_cast<char*>(mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0));
    close(descriptor);
    ensure(begin_ != MAP_FAILED, "the emulator's memory was not mapped");
  }

  const fs::path& file() const { return file_; }
  void* take(i64 bytes) {
    const i64 offset = std::exchange(used_, used_ + round_up(bytes + 1, 64));
    ensure(used_ <= capacity, "the emulator's memory is full");
    return begin_ + offset;
  }
  i64 offset_of(const void* address) const { return static_cast<const char*>(address) - begin_; }
  bool holds(const void* address) const { return offset_of(address) >= 0 && offset_of(address) < capacity; }

 private:
  static constexpr i64 capacity = i64{1} << 30;
  fs::path file_;
  char* begin_;
  i64 used_ = 0;
};

class EmulatedCode final : public Code {
 public:
  EmulatedCode(const Plan& plan, fs::path library, SharedMemory& memory)
      : launches_(plan.launches), library_(std::move(library)), memory_(memory) {}

  void run(const Dispatch& dispatch, const Frame& frame, Queue& /*queue*/) const override {
    const Launch& launch = launches_[dispatch.launch];
    const fs::path folder = library_.parent_path(), log = library_.string() + ".log";
    std::vector<std::string> command{emulator,
                                     "-L",
                                     "/usr/aarch64-linux-gnu",
                                     folder / "guest",
                                     library_,
                                     launch.function,
                                     memory_.file(),
                                     std::to_string(dispatch.blocks),
                                     address_word(dispatch.scratch)};
    for (std::size_t k = 0; k < launch.operands.size(); ++k)
      command.push_back(word_for(launch.operands[k], dispatch.operands[k], frame));
    if (const int status = run_program(command, log, log))
      fail("{} ended with status {}: {}", launch.function, status, read_file(log));
  }

 private:
  std::string address_word(const void* address) const {
    return fmt::format("@{}", memory_.offset_of(address));
  }

  std::string word_for(const Operand& operand, const void* value, const Frame& frame) const {
    using Kind = Operand::Kind;
    if (operand.kind == Kind::TableValues) return "0";  // On a CPU only an empty table is passed by value.
    if (operand.kind != Kind::Parameter && operand.kind != Kind::Temporary && operand.kind != Kind::Table &&
        operand.kind != Kind::Status)
      return std::to_string(*static_cast<const i64*>(value));
    const void* address = *static_cast<void* const*>(value);
    if (memory_.holds(address)) return address_word(address);
    // What was bound is a packed copy in the host's own memory, and is only read.
    const i64 bytes = frame.arrays.at(operand.index)->bytes();
    return address_word(
        std::copy_n(static_cast<const char*>(address), bytes, static_cast<char*>(memory_.take(bytes))) -
        bytes);
  }

  std::vector<Launch> launches_;
  fs::path library_;
  SharedMemory& memory_;
};

class EmulatedBackend final : public Backend {
 public:
  EmulatedBackend() : Backend(Target::parse("cpu:neon"), 0) {
    fs::permissions(build("guest", guest_source, {"-O1"}), fs::perms::owner_all);
  }

  const std::string& name() const override { return host_.name(); }
  i64 cache_bytes() const override { return host_.cache_bytes(); }
  i64 memory_bytes() const override { return host_.memory_bytes(); }
  int threads() const override { return 1; }

  Memory allocate(i64 bytes) override { return {Memory(), memory_.take(bytes)}; }
  Memory allocate_mapped(i64 bytes) override { return allocate(bytes); }
  void copy(void* destination, const void* source, i64 bytes) override {
    host_.copy(destination, source, bytes);
  }

  const std::shared_ptr<Queue>& default_queue() override { return queue_; }
  std::shared_ptr<Queue> create_queue() override { return queue_; }
  std::shared_ptr<Queue> borrow_queue(void* /*handle*/) override { return queue_; }

  std::unique_ptr<Code> load(const Plan& plan) override {
    const std::string file = fmt::format("kernel{}.so", libraries_++);
    return std::make_unique<EmulatedCode>(plan, build(file, plan.source, cpu_compiler_options(target())),
                                          memory_);
  }
  void multiply(const Gemm& /*gemm*/, void* /*workspace*/, Queue& /*queue*/) override {
    bug("the emulator has no BLAS");
  }

 private:
  fs::path build(const std::string& name, const std::string& source, std::vector<std::string> command) {
    command.insert(command.begin(), cross_compiler);
    PendingFile(folder_.path() / name, {run_compiler(command, source, "PATH").image},
                PendingFile::Access::Private)
        .publish();
    return folder_.path() / name;
  }

  Backend& host_ = Device("reference").backend();
  TemporaryFolder folder_;
  SharedMemory memory_{folder_.path() / "memory"};
  std::shared_ptr<Queue> queue_ = std::make_shared<HostQueue>(*this);
  int libraries_ = 0;
};

}  // namespace

std::optional<Device> emulated_aarch64() {
  if (!succeeds({cross_compiler, "--version"}) || !succeeds({emulator, "--version"})) return std::nullopt;
  static EmulatedBackend backend;
  return Device(backend);
}

}  // namespace ricci::test
