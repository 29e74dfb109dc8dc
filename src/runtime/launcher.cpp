#include "runtime/launcher.hpp"

#include <cstring>

#include "support/fail.hpp"

namespace ricci::runtime {
namespace {

/// Waking a thread costs about as much as this many operations.
constexpr i64 work_per_thread = 50'000;
/// Keeps the threads' scratch memory apart by more than the hardware prefetches.
constexpr i64 scratch_gap = 256;

}  // namespace

Launcher::Launcher(const Executable& executable, const Request& request, std::shared_ptr<Queue> queue)
    : queue_(std::move(queue)) {
  const Plan& plan = executable.plan();
  Backend& backend = queue_->backend();
  if (!plan.launches.empty()) code_ = &executable.code_on(backend);
  if (backend.target().kind == Target::Kind::Cpu) cpu_threads_ = backend.threads();

  frame_.sizes = size_values(request.given);
  frame_.arrays.resize(request.snapshots.size() + plan.contract.dumps.size());
  addresses_.resize(frame_.arrays.size());
  for (const Formula& bytes : plan.temporary_bytes)
    temporaries_.push_back(allocate(std::max<i64>(bytes.evaluate(frame_.sizes), 0)));

  std::vector<const void*> constants(request.snapshots.size());
  for (std::size_t index = 0; index < constants.size(); ++index)
    if (request.signature->parameters[index].role == Role::Const)
      constants[index] = request.snapshots[index]->on_host().data();
  table_values_ = executable.evaluate_tables(constants);
  tables_.resize(table_values_.size());

  if (!plan.contract.checks.empty()) {
    status_ = std::make_shared<Status>(backend, request.signature->name, plan.contract.checks);
    frame_.status = status_->word();
    frame_.workspace.push_back({frame_.status, sizeof(i64)});
    if (!backend.is_host()) queue_->watch(status_);
  }
  add_steps(plan);
}

void Launcher::add_steps(const Plan& plan) {
  i64 scratch_bytes = 0;
  for (std::size_t index = 0; index <= plan.launches.size(); ++index) {
    for (const LibraryCall& call : plan.library_calls)
      if (call.launches_before == index) add_step(call);
    if (index == plan.launches.size()) break;
    const Launch& launch = plan.launches[index];
    Step step{.dispatch = {.launch = index, .blocks = launch.blocks.evaluate(frame_.sizes)},
              .once = launch.once};
    Dispatch& dispatch = step.dispatch;
    if (dispatch.blocks <= 0) continue;
    if (!launch.sort_count.terms.empty()) step.sort_count = launch.sort_count.evaluate(frame_.sizes);
    for (const Operand& operand : launch.operands) dispatch.operands.push_back(address_of(operand));
    if (cpu_threads_ > 0) {
      const i64 worthwhile = std::min(launch.work.evaluate(frame_.sizes) / work_per_thread, dispatch.blocks);
      dispatch.workers = static_cast<int>(std::clamp<i64>(worthwhile, 1, cpu_threads_));
      dispatch.scratch_stride = round_up(launch.local_bytes, 64) + scratch_gap;
      scratch_bytes = std::max(scratch_bytes, dispatch.workers * dispatch.scratch_stride);
    }
    steps_.push_back(std::move(step));
  }
  void* scratch = scratch_bytes > 0 ? allocate(scratch_bytes) : nullptr;
  for (Step& step : steps_) step.dispatch.scratch = scratch;
}

void Launcher::add_step(const LibraryCall& call) {
  Gemm gemm = call.product.converted([&](const Formula& number) { return number.evaluate(frame_.sizes); },
                                     [&](const Operand& array) { return address_of(array); });
  if (gemm.m <= 0 || gemm.n <= 0 || gemm.batch <= 0) return;
  // An empty sum gives zeros, but libraries check the strides of its empty operands all the same.
  if (gemm.k == 0) gemm.a.line_stride = gemm.b.line_stride = std::max(gemm.m, gemm.n);
  if (blas_workspace_ == nullptr) {
    blas_workspace_ = allocate(queue_->backend().workspace_bytes());
    queue_->backend().start_blas();
  }
  steps_.push_back({.gemm = gemm});
}

void* Launcher::address_of(const Operand& operand) {
  switch (operand.kind) {
    case Operand::Kind::Parameter: return &addresses_.at(operand.index);
    case Operand::Kind::Temporary: return &temporaries_.at(operand.index);
    case Operand::Kind::TableValues: return table_values_.at(operand.index).data();
    case Operand::Kind::Status: return &frame_.status;
    case Operand::Kind::Size: return &frame_.sizes.at(operand.index);
    case Operand::Kind::RunLength: return &run_length_;
    case Operand::Kind::Value:
    case Operand::Kind::Stride:
    case Operand::Kind::SliceOffset: return &derived_.emplace_back(Derived{operand}).value;
    case Operand::Kind::Table: {
      void*& table = tables_.at(operand.index);
      if (table == nullptr) {
        const std::vector<std::byte>& values = table_values_[operand.index];
        table = allocate(std::ssize(values));
        if (!values.empty()) queue_->backend().copy(table, values.data(), std::ssize(values));
      }
      return &table;
    }
  }
  bug("an operand of no known kind");
}

void* Launcher::allocate(i64 bytes) {
  void* begin = memory_.emplace_back(queue_->backend().allocate(bytes)).get();
  frame_.workspace.push_back({begin, static_cast<std::size_t>(bytes)});
  return begin;
}

void Launcher::refresh(Derived& derived) const {
  const Operand& operand = derived.operand;
  const View& view = array(operand.index);
  if (operand.kind == Operand::Kind::Stride)
    derived.value = view.strides()[operand.detail];
  else if (operand.kind == Operand::Kind::SliceOffset)
    derived.value = view.slice_offsets()[operand.detail];
  else  // An Encoded has room for a whole word from either part.
    std::memcpy(&derived.value,
                (ricci::Part(operand.detail) == ricci::Part::Imaginary ? view.imag() : view).data(),
                sizeof derived.value);
}

void Launcher::run(Queue& queue, Part part) {
  for (Derived& derived : derived_) refresh(derived);
  const int failures = status_ ? status_->failures() : 0;
  for (Step& step : steps_) {
    if (step.once ? once_at_failures_ == failures : part == Part::Once) continue;
    if (step.gemm)
      queue_->backend().multiply(
          step.gemm->converted([](i64 number) { return number; },
                               [](void* pointer) { return *static_cast<void**>(pointer); }),
          blas_workspace_, queue);
    else if (step.sort_count)
      run_sort(step, queue);
    else
      code_->run(step.dispatch, frame_, queue);
  }
  once_at_failures_ = failures;
  if (status_ && queue_->backend().is_host() && status_->has_failed()) throw Error(status_->take_failure());
}

void Launcher::run_sort(Step& step, Queue& queue) {
  std::vector<void*>& operands = step.dispatch.operands;
  for (run_length_ = 1; run_length_ < *step.sort_count;) {
    for (int pass = 0; pass < 2; ++pass, run_length_ *= 2) {
      code_->run(step.dispatch, frame_, queue);
      std::swap(operands[0], operands[1]);
    }
  }
}

}  // namespace ricci::runtime
