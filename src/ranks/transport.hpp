// All that Ricci asks of MPI. libricci_mpi provides it, and is loaded when a program first has several ranks.
#pragma once

#include <memory>
#include <optional>

#include "target/target.hpp"

namespace ricci::ranks {

/// A message that can go again and again. One that is dropped midway keeps its memory alive.
class Request {
 public:
  virtual ~Request() = default;
  virtual void start() = 0;
  /// True too if it was not started.
  virtual bool is_done() = 0;
};

struct Envelope {
  int peer = 0, tag = 0, bytes = 0;
};

/// A private copy of an MPI communicator.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual std::unique_ptr<Request> sending(const Envelope& envelope, std::shared_ptr<void> memory) = 0;
  virtual std::unique_ptr<Request> receiving(const Envelope& envelope, std::shared_ptr<void> memory) = 0;
  /// A message from any rank that waits to be received.
  virtual std::optional<Envelope> probe(int tag) = 0;
  /// Is done when all ranks have started theirs.
  virtual std::unique_ptr<Request> barrier() = 0;
  /// Whether messages may lie in the memory of such a GPU.
  virtual bool can_address(Target::Kind gpu) = 0;
  /// Ends every process.
  virtual void abort() = 0;

  int rank = 0, size = 1, local_rank = 0, local_size = 1;
  int last_tag = 0;
};

class Mpi {
 public:
  /// Starts MPI unless the program has, and then also ends it at exit. Returns whether it did.
  virtual bool start() = 0;
  virtual int world_handle() = 0;
  /// The same for each call with one communicator. `at_end` is called as MPI_Finalize begins.
  virtual Transport& open(int fortran_handle, void (*at_end)()) = 0;

 protected:
  ~Mpi() = default;
};

}  // namespace ricci::ranks

extern "C" ricci::ranks::Mpi* ricci_mpi();
