#include "ricci/communicator.hpp"

#include <dlfcn.h>
#include <omp.h>

#include <mutex>
#include <thread>

#include "database/database.hpp"
#include "ranks/group.hpp"
#include "ranks/reduction.hpp"
#include "ricci/tuning.hpp"
#include "runtime/system.hpp"
#include "support/fail.hpp"

namespace ricci {
namespace {

using ranks::Group;

ranks::Mpi& mpi() {
  static ranks::Mpi* const loaded = [] {
    Dl_info own{};
    dladdr(reinterpret_cast<void*>(&share_of), &own);
    const auto file = std::filesystem::path(own.dli_fname).replace_filename("libricci_mpi.so");
    if (!exists(file)) fail("this Ricci was built without MPI: there is no {}", file.string());
    runtime::SharedLibrary library(file);
    library.pin();
    decltype(&ricci_mpi) entry = nullptr;
    library.find("ricci_mpi", entry);
    return entry();
  }();
  return *loaded;
}

/// Never destroyed, since MPI may end after any static.
auto& open_groups() {
  static auto& groups = *new std::vector<std::shared_ptr<Group>>;
  return groups;
}

void close_groups() {
  std::vector<Group*> groups;
  for (const auto& group : open_groups()) groups.push_back(group.get());
  Group::close(groups);
}

/// Open MPI, the MPICH family and Slurm each say so in their own way.
bool is_one_of_several() {
  return std::ranges::any_of(
      std::array{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", "PALS_RANKID"},
      [](std::string_view name) {
        const std::string value = runtime::environment(name.data());
        return !value.empty() && (value != "1" || name.ends_with("ID"));
      });
}

}  // namespace

Stretch share_of(std::int64_t count, int part, int parts) {
  if (count < 0 || part < 0 || part >= parts)
    fail("there is no share {} of {} things in {} parts", part, count, parts);
  const auto start = [&](i64 k) { return count / parts * k + std::min(k, count % parts); };
  return {start(part), start(part + 1)};
}

Communicator::Communicator() : group_(std::make_shared<Group>(nullptr)) {}

Communicator Communicator::world() {
  static const Communicator& all = *new Communicator([] {
    if (!is_one_of_several()) return Communicator();
    const bool is_ours = mpi().start();
    Communicator world = borrow(mpi().world_handle());
    if (world.size() == 1)
      fail("the launcher started several ranks, but not for the MPI that Ricci was built with");
    // Ranks that are not bound to cores would each start a thread for every core.
    const int fair =
        static_cast<int>(std::thread::hardware_concurrency()) / world.group().transport->local_size;
    if (is_ours && runtime::environment("OMP_NUM_THREADS").empty())
      omp_set_num_threads(std::clamp(fair, 1, omp_get_max_threads()));
    return world;
  }());
  return all;
}

Communicator Communicator::borrow(int fortran_handle) {
  ranks::Transport& transport = mpi().open(fortran_handle, close_groups);
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  for (const auto& group : open_groups())
    if (group->transport == &transport) return Communicator(group);
  return Communicator(open_groups().emplace_back(std::make_shared<Group>(&transport)));
}

int Communicator::rank() const { return group_->rank; }
int Communicator::size() const { return group_->size; }
int Communicator::local_rank() const {
  return group_->transport != nullptr ? group_->transport->local_rank : 0;
}
Device Communicator::device(std::string_view target) const { return Device::dealt(target, local_rank()); }
Communicator::Traffic Communicator::traffic() const { return group_->traffic; }

void Communicator::together(const std::function<void()>& work) const {
  if (size() == 1) {
    try {
      return work();
    } catch (...) {
      group_->break_off_calls();
      throw;
    }
  }
  std::optional<std::string> failure;
  begin_together();
  try {
    work();
  } catch (const std::bad_alloc&) {
    failure = "out of memory";
  } catch (const std::exception& error) {
    failure = error.what();
  } catch (...) {
    failure = "an exception that is no std::exception";
  }
  end_together(failure);
}

void Communicator::begin_together() const { group_->begin_together(); }

void Communicator::end_together(const std::optional<std::string>& failure) const {
  group_->end_together(failure, ranks::meet);
}

void Communicator::tune_once(const std::function<void()>& tune) const {
  if (size() == 1) return tune();
  together([&] {
    const auto database = database::Database::from_environment();
    std::string news;
    if (rank() == 0) {
      const std::vector<database::Entry> known = database.own_entries();
      tune();
      for (const database::Entry& entry : database.own_entries())
        if (std::ranges::count(known, entry) == 0) news += to_string(entry) + "\n";
    }
    news = broadcast(std::move(news));
    if (rank() > 0) database.import_text(news, "the entries of rank 0");
  });
}

}  // namespace ricci
