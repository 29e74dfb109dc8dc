#include "ricci/exchange.hpp"

#include "ranks/host_task.hpp"
#include "ricci/memory.hpp"
#include "ricci/records.hpp"
#include "runtime/system.hpp"
#include "support/fail.hpp"

namespace ricci {
namespace {

using ranks::Transfer;

bool is_addressable(Device device, ranks::Transport* transport) {
  const Target::Kind kind = device.backend().target().kind;
  if (device.is_host() || transport == nullptr) return true;
  constexpr const char* choice = "RICCI_MPI_GPU_BUFFERS";
  if (kind == Target::Kind::OpenCl || runtime::is_switched_off(choice)) return false;
  return !runtime::environment(choice).empty() || transport->can_address(kind);
}

/// The messages that go one way.
struct Side {
  Side(Exchange::Counts its_counts, const ranks::Group& group, Device device, Type type)
      : counts(std::move(its_counts)) {
    std::erase_if(counts, [](const auto& count) { return count.second == 0; });
    i64 total = 0;
    for (const auto& [rank, count] : counts) {
      if (rank == group.rank) own = {total, total + count};
      total += count;
    }
    buffer = Array(device, type, {total});
    for_mpi = is_addressable(device, group.transport) ? buffer : mirror(buffer);
  }

  void add_transfers(Transfer::Way way, int own_rank, std::vector<Transfer>& transfers) const {
    for (i64 first = 0; const auto& [rank, count] : counts) {
      if (rank != own_rank)
        transfers.push_back({way, rank, ranks::memory_of(for_mpi, first), count * size_of(buffer.type())});
      first += count;
    }
  }

  /// All but what stays on this rank. It does nothing if the two are one.
  void copy(const View& destination, const View& source, const Stream& stream) const {
    for (const auto [first, end] : {Stretch{0, own.first}, Stretch{own.end, buffer.size()}})
      deep_copy(destination.slice(0, first, end), source.slice(0, first, end), stream);
  }

  Exchange::Counts counts;
  Stretch own;
  Array buffer, for_mpi;
};

Exchange::Counts counts_received(const Communicator& communicator, const Exchange::Counts& sent) {
  ByRank<i64> counts;
  for (const auto& [rank, count] : sent) {
    if (count < 0) fail("rank {} cannot be sent {} entries", rank, count);
    counts[rank] = {count};
  }
  Exchange::Counts received;
  for (const auto& [rank, count] : deliver(communicator, std::move(counts))) received[rank] = count[0];
  return received;
}

}  // namespace

class Exchange::Plan {
 public:
  Plan(const Communicator& communicator, Device device, Type type, const Counts& sent, std::string its_name)
      : group(communicator.group()),
        name(std::move(its_name)),
        in(counts_received(communicator, sent), group, device, type),
        out(sent, group, device, type),
        communicator_(communicator),
        // After a failure, some ranks may have made more plans than others.
        purpose_(fmt::format("exchange {} ({}, of {})",
                             group.plans = communicator.reduced(group.plans + 1, Reduction::Max), name,
                             name_of(type))) {}
  Plan(const Plan& original, Device device)
      : group(original.group),
        name(original.name),
        in(original.in.counts, group, device, original.in.buffer.type()),
        out(original.out.counts, group, device, original.in.buffer.type()),
        communicator_(original.communicator_),
        purpose_(original.purpose_) {}

  void start() {
    if (is_open()) fail("{} is started again before it has finished", *purpose_.text);
    in.for_mpi.device().backend().attach_thread();
    started_ = {group.epoch(), group.begin(purpose_)};
    group.start(transfers_, purpose_);
  }

  void finish() {
    if (!is_open()) fail("{} has not been started", *purpose_.text);
    group.wait(transfers_, started_.call);
    group.end(std::exchange(started_, {}).call);
  }

  void require_device_of(const Stream& stream) const {
    const Device device = in.buffer.device();
    if (stream.device() != device)
      fail("{} is on {}, but the stream is on {}", *purpose_.text, device.target(), stream.device().target());
  }
  tasks::Accesses accesses() const { return {{out.for_mpi}, {in.for_mpi}}; }

  ranks::Group& group;
  const std::string name;
  const Side in, out;

 private:
  struct Start {
    i64 epoch = -1, call = 0;
  };

  std::vector<Transfer> both_ways() const {
    std::vector<Transfer> transfers;
    in.add_transfers(Transfer::Way::In, group.rank, transfers);
    out.add_transfers(Transfer::Way::Out, group.rank, transfers);
    return transfers;
  }
  bool is_open() const { return started_.epoch == group.epoch(); }

  Communicator communicator_;
  ranks::Purpose purpose_;
  std::vector<Transfer> transfers_ = both_ways();
  Start started_;
};

Exchange::Exchange(const Communicator& communicator, Device device, Type type, const Counts& sent,
                   std::string name) {
  communicator.together(
      [&] { plan_ = std::make_shared<Plan>(communicator, device, type, sent, std::move(name)); });
}

Exchange Exchange::on(Device device) const {
  Exchange moved = *this;
  moved.plan_ = std::make_shared<Plan>(*plan_, device);
  return moved;
}

const Exchange::Counts& Exchange::received() const { return plan_->in.counts; }
const Array& Exchange::outgoing() const { return plan_->out.buffer; }
const Array& Exchange::incoming() const { return plan_->in.buffer; }

void Exchange::start(const Stream& stream) const {
  const Side &in = plan_->in, &out = plan_->out;
  plan_->require_device_of(stream);
  out.copy(out.for_mpi, out.buffer, stream);
  deep_copy(in.buffer.slice(0, in.own.first, in.own.end), out.buffer.slice(0, out.own.first, out.own.end),
            stream);
  if (ranks::records(stream))
    return ranks::record(stream, plan_->group, "start " + plan_->name, plan_->accesses(),
                         [plan = plan_] { plan->start(); });
  stream.wait();
  plan_->start();
}

void Exchange::finish(const Stream& stream) const {
  plan_->require_device_of(stream);
  if (ranks::records(stream))
    ranks::record(stream, plan_->group, "finish " + plan_->name, plan_->accesses(),
                  [plan = plan_] { plan->finish(); });
  else
    plan_->finish();
  plan_->in.copy(plan_->in.buffer, plan_->in.for_mpi, stream);
}

}  // namespace ricci
