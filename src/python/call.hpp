// The arrays of one call into Ricci: their loans, the stream that orders them, and results of their kind.
#pragma once

#include <list>

#include "python/interpreter.hpp"
#include "python/loan.hpp"

namespace ricci::python {

class Call {
 public:
  enum class Use {
    Read,
    Write,
    Copy,  ///< on the host, before anything runs, so the array has no say in where the call does
  };

  /// Without a device, the call runs where its arrays live.
  explicit Call(std::optional<Device> device = {}) : device_(device) {}

  /// Takes an array, one that is one_based, or a list of them as a stack. The view lasts as long as the call.
  View borrow(nb::handle object, std::string_view name, Use use = Use::Read);

  /// Whether results come from the allocator of the caller's library: on a GPU, where Ricci's would wait.
  bool allocates() const;
  nb::object allocate(Type type, const Shape& shape) const;
  /// The array as one of the caller's kind, without a copy.
  nb::object deliver(const Array& result) const;

  /// Nothing if neither the constructor nor any array decides it.
  std::optional<Device> device() const;

  /// Has `work` enqueue on the stream that it is given, if any, without the GIL. It returns before a GPU has
  /// finished only if the libraries of all arrays follow that stream.
  void run(const std::function<void(const std::optional<Stream>&)>& work) const;
  /// Runs `work`, which writes the array `output`, or if that is None a new one. Returns that array.
  nb::any fill(Device device, nb::object output, std::string_view name, const Shape& shape,
               const std::function<void(const View&, const Stream&)>& work, Type type = Type::F64);
  /// For work that uses the arrays in no stream's order: calls it without the GIL, once they are complete.
  auto when_complete(const auto& work) const {
    return without_gil([&] {
      for (const Stream& stream : streams_) stream.wait();
      return work();
    });
  }

 private:
  View borrow_one(nb::handle array, std::string_view name, Use use);

  Visit visit_;
  std::optional<Device> device_;
  std::list<Loan> loans_;
  const Loan* leader_ = nullptr;   ///< the array that results are like
  bool leader_is_copied_ = false;  ///< so the call may run elsewhere
  std::vector<Stream> streams_;    ///< that arrays on a GPU follow
  std::optional<Stream> own_;      ///< the first of those that the kernel's own arrays follow
  bool waits_before_ = false;
  bool waits_after_ = false;
};

}  // namespace ricci::python
