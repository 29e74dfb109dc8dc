// The one file that calls MPI.
#include <dlfcn.h>
#include <mpi.h>

#include <cstdlib>
#include <vector>

#include "ranks/transport.hpp"
#include "support/fail.hpp"

namespace ricci::ranks {
namespace {

void check(int status) {
  if (status == MPI_SUCCESS) return;
  std::string text(MPI_MAX_ERROR_STRING, '\0');
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  fail("MPI failed: {}", text.substr(0, length));
}

bool holds(int (*question)(int*)) {
  int answer = 0;
  check(question(&answer));
  return answer != 0;
}

void require_running() {
  if (holds(MPI_Finalized)) fail("MPI has ended");
  if (!holds(MPI_Initialized)) fail("MPI has not been started");
}

class MpiRequest : public Request {
 public:
  bool is_done() override {
    int is_over = 1;
    if (is_active) check(MPI_Test(&request, &is_over, MPI_STATUS_IGNORE));
    is_active = is_over == 0;
    return !is_active;
  }

 protected:
  MPI_Request request = MPI_REQUEST_NULL;
  bool is_active = false;
};

class Message final : public MpiRequest {
 public:
  Message(MPI_Comm comm, bool is_sent, const Envelope& envelope, std::shared_ptr<void> memory)
      : is_sent_(is_sent), memory_(std::move(memory)) {
    require_running();
    const auto [peer, tag, bytes] = envelope;
    check(is_sent ? MPI_Send_init(memory_.get(), bytes, MPI_BYTE, peer, tag, comm, &request)
                  : MPI_Recv_init(memory_.get(), bytes, MPI_BYTE, peer, tag, comm, &request));
  }

  ~Message() override {
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    if (has_ended != 0) return;
    if (is_active && is_sent_) {
      // A send cannot be cancelled.
      static auto& abandoned = *new std::vector<std::shared_ptr<void>>;
      abandoned.push_back(std::move(memory_));
    } else if (is_active) {
      MPI_Cancel(&request);
      for (int is_over = 0; is_over == 0 && MPI_Test(&request, &is_over, MPI_STATUS_IGNORE) == MPI_SUCCESS;) {
      }
    }
    MPI_Request_free(&request);
  }

  void start() override {
    require_running();
    check(MPI_Start(&request));
    is_active = true;
  }

 private:
  bool is_sent_;
  std::shared_ptr<void> memory_;
};

class Barrier final : public MpiRequest {
 public:
  explicit Barrier(MPI_Comm comm) : comm_(comm) {}

  void start() override {
    check(MPI_Ibarrier(comm_, &request));
    is_active = true;
  }

 private:
  MPI_Comm comm_;
};

class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(MPI_Comm original) {
    check(MPI_Comm_dup(original, &comm_));
    check(MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN));
    check(MPI_Comm_rank(comm_, &rank));
    check(MPI_Comm_size(comm_, &size));
    MPI_Comm machine{};
    check(MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine));
    check(MPI_Comm_rank(machine, &local_rank));
    check(MPI_Comm_size(machine, &local_size));
    check(MPI_Comm_free(&machine));
    int *bound = nullptr, is_set = 0;
    check(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&bound), &is_set));
    last_tag = *bound;
  }

  std::unique_ptr<Request> sending(const Envelope& envelope, std::shared_ptr<void> memory) override {
    return std::make_unique<Message>(comm_, true, envelope, std::move(memory));
  }
  std::unique_ptr<Request> receiving(const Envelope& envelope, std::shared_ptr<void> memory) override {
    return std::make_unique<Message>(comm_, false, envelope, std::move(memory));
  }
  std::unique_ptr<Request> barrier() override { return std::make_unique<Barrier>(comm_); }

  std::optional<Envelope> probe(int tag) override {
    int has_come = 0, bytes = 0;
    MPI_Status status;
    check(MPI_Iprobe(MPI_ANY_SOURCE, tag, comm_, &has_come, &status));
    if (has_come == 0) return std::nullopt;
    check(MPI_Get_count(&status, MPI_BYTE, &bytes));
    return Envelope{status.MPI_SOURCE, tag, bytes};
  }

  // The standard has no such question, and Open MPI and MPICH name AMD's differently.
  bool can_address(Target::Kind gpu) override {
    const auto says_so = [](const char* question) {
      const auto ask = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, question));
      return ask != nullptr && ask() != 0;
    };
    return gpu == Target::Kind::Cuda
               ? says_so("MPIX_Query_cuda_support")
               : says_so("MPIX_Query_rocm_support") || says_so("MPIX_Query_hip_support");
  }

  void abort() override { MPI_Abort(comm_, 1); }

 private:
  MPI_Comm comm_{};
};

class Library final : public Mpi {
 public:
  bool start() override {
    if (holds(MPI_Initialized)) return false;
    int provided = 0;
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided));
    std::atexit([] {
      if (!holds(MPI_Finalized)) MPI_Finalize();
    });
    return true;
  }

  int world_handle() override { return MPI_Comm_c2f(MPI_COMM_WORLD); }

  Transport& open(int fortran_handle, void (*at_end)()) override {
    require_running();
    MPI_Comm comm = MPI_Comm_f2c(fortran_handle);
    if (comm == MPI_Comm{} || comm == MPI_COMM_NULL)
      fail("{} is no handle of an MPI communicator", fortran_handle);
    int is_between_groups = 0, is_known = 0;
    check(MPI_Comm_test_inter(comm, &is_between_groups));
    if (is_between_groups != 0) fail("an intercommunicator cannot be borrowed");

    static const int key = make_key(at_end);
    Transport* transport = nullptr;
    check(MPI_Comm_get_attr(comm, key, static_cast<void*>(&transport), &is_known));
    if (is_known == 0) check(MPI_Comm_set_attr(comm, key, transport = new MpiTransport(comm)));
    return *transport;
  }

 private:
  /// MPI_Finalize deletes the attributes of MPI_COMM_SELF before anything else.
  static int make_key(void (*at_end)()) {
    const auto call = [](MPI_Comm, int, void* function, void*) -> int {
      try {
        reinterpret_cast<void (*)()>(function)();
        return MPI_SUCCESS;
      } catch (const std::exception&) {
        return MPI_ERR_OTHER;
      }
    };
    int key = 0;
    check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, call, &key, nullptr));
    check(MPI_Comm_set_attr(MPI_COMM_SELF, key, reinterpret_cast<void*>(at_end)));
    check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, nullptr));
    return key;
  }
};

}  // namespace
}  // namespace ricci::ranks

ricci::ranks::Mpi* ricci_mpi() {
  static ricci::ranks::Library library;
  return &library;
}
