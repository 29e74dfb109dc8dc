// What the call path needs from a device: memory, ordered queues, and code that it can run.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "ricci/view.hpp"
#include "runtime/blas.hpp"
#include "runtime/plan.hpp"
#include "target/target.hpp"

namespace ricci::runtime {

class Recorder;

using Memory = std::shared_ptr<void>;
/// A point in a queue's work.
using Mark = std::shared_ptr<void>;

struct Region {
  const void* begin = nullptr;
  std::size_t bytes = 0;
};

/// The word in which a kernel's checks report, as `failure_bits` describes.
class Status {
 public:
  Status(Backend& backend, std::string kernel, std::vector<std::string> checks);

  i64* word() const { return static_cast<i64*>(memory_.get()); }
  bool has_failed() const { return std::atomic_ref(*word()).load(std::memory_order_relaxed) != 0; }
  /// Describes the failure, and clears it.
  std::string take_failure();
  /// How many failures have been taken.
  int failures() const { return failures_; }

 private:
  Memory memory_;
  std::string kernel_;
  std::vector<std::string> checks_;
  std::atomic<int> failures_ = 0;
};

/// What lies behind a Stream.
class Queue {
 public:
  explicit Queue(Backend& backend) : backend_(backend) {}
  virtual ~Queue() = default;

  Backend& backend() const { return backend_; }
  virtual void* handle() const = 0;
  /// Stores eight bytes in the device's memory, in the queue's order.
  virtual void write_word(void* destination, std::uint64_t word) = 0;
  virtual double time(const std::function<void()>& enqueue) = 0;

  /// Between any of the host's and this device's memory. Host memory that is not pinned is free on return.
  virtual void copy(void* destination, const void* source, i64 bytes);

  /// The end of the work so far. A queue that has no events finishes that work instead.
  virtual Mark mark() { return synchronise(), nullptr; }
  /// Moves one of its own marks there, or else makes one.
  virtual void move(Mark& old) { old = mark(); }
  /// Has later work wait for a mark of any device's queue.
  virtual void follow(Queue& marked, const Mark& mark) { marked.await(mark); }
  /// Has the host wait for one of its own.
  virtual void await(const Mark& /*mark*/) {}

  /// Null unless this queue records its calls in a TaskGraph.
  virtual Recorder* recorder() { return nullptr; }
  /// Whether work is being captured in a graph of the caller's, and not run.
  virtual bool is_capturing() { return false; }
  /// False only where the device is known to fault on this address.
  virtual bool can_address(const void* /*address*/) { return true; }

  /// From now on, wait() throws what `status` reports.
  void watch(std::shared_ptr<Status> status);
  /// The same for all that `other` watches.
  void watch_as(Queue& other);
  void wait();

 private:
  virtual void synchronise() = 0;
  void forget_orphans();

  Backend& backend_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Status>> watched_;
};

/// All that a call works on. Generated code sees only its operands; interpreters need the rest.
struct Frame {
  std::vector<i64> sizes;
  std::vector<const View*> arrays;  ///< the parameters, and then the dumps
  std::vector<Region> workspace;    ///< temporaries, tables, uniform numbers and the status
  i64* status = nullptr;            ///< null if the plan has no checks
};

/// One run of one of a plan's launches.
struct Dispatch {
  std::size_t launch = 0;
  std::vector<void*> operands;  ///< the address of each one's value
  i64 blocks = 0;
  int workers = 1;          ///< CPU threads
  void* scratch = nullptr;  ///< `scratch_stride` bytes for each worker
  i64 scratch_stride = 0;
};

/// A plan's functions, ready to run on one device.
class Code {
 public:
  virtual ~Code() = default;
  virtual void run(const Dispatch& dispatch, const Frame& frame, Queue& queue) const = 0;
};

/// What lies behind a Device. Backends are never destroyed, so that handles may die in any order.
class Backend {
 public:
  Backend(Target target, int index) : target_(std::move(target)), index_(index) {}
  virtual ~Backend() = default;

  const Target& target() const { return target_; }
  int index() const { return index_; }
  bool is_host() const { return !target_.is_accelerator(); }

  virtual const std::string& name() const = 0;
  virtual i64 cache_bytes() const = 0;
  virtual i64 memory_bytes() const = 0;
  virtual int threads() const = 0;

  /// Aligned to 64 bytes, and never null. Once released, it stays as it is for the work that is queued.
  virtual Memory allocate(i64 bytes) = 0;
  /// Memory that both the host and the device can address.
  virtual Memory allocate_mapped(i64 bytes) = 0;
  /// Host memory that queues copy without the host's help; null if the device has no such kind.
  virtual Memory allocate_pinned(i64 /*bytes*/) { return nullptr; }
  virtual void release_unused_memory() {}
  /// Lets libraries that work in this thread's context, as MPI does, use the device's memory.
  virtual void attach_thread() {}
  /// Between any of the host's and this device's memory. It is complete on return.
  virtual void copy(void* destination, const void* source, i64 bytes) = 0;
  /// The same from packed rows in the host's memory to rows that begin `pitch` bytes apart in this device's.
  virtual void copy_rows(char* destination, i64 pitch, const char* source, i64 row_bytes, i64 rows) {
    for (i64 row = 0; row < rows; ++row) copy(destination + row * pitch, source + row * row_bytes, row_bytes);
  }

  virtual const std::shared_ptr<Queue>& default_queue() = 0;
  virtual std::shared_ptr<Queue> create_queue() = 0;
  /// One that has no order with the default queue.
  virtual std::shared_ptr<Queue> create_side_queue() { return create_queue(); }
  virtual std::shared_ptr<Queue> borrow_queue(void* handle) = 0;

  /// Compiles Plan::source, or finds it in the cache.
  virtual std::unique_ptr<Code> load(const Plan& plan) = 0;

  /// Does what the first multiply() otherwise would, and could not while it is captured.
  virtual void start_blas() {}
  /// Needs Target::has_blas, and device memory of workspace_bytes() that no other queue uses.
  virtual void multiply(const Gemm& gemm, void* workspace, Queue& queue) = 0;
  virtual i64 workspace_bytes() const { return 0; }

 private:
  Target target_;
  int index_;
};

}  // namespace ricci::runtime
