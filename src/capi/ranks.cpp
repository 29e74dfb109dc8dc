#include "capi_runtime/views.hpp"
#include "ricci/exchange.hpp"

using namespace ricci;
using namespace ricci::capi;

struct ricci_communicator {
  Communicator communicator;
};

struct ricci_halo {
  Halo plan;
  Device device;
};

struct ricci_transpose {
  Transpose plan;
  Device device;
};

namespace {

const Communicator& communicator_of(const ricci_communicator* communicator) {
  return non_null(communicator, "the communicator")->communicator;
}

/// Then a bad argument on one rank is an error on all.
template <class Handle>
ricci_status deliver_together(const ricci_communicator* communicator, Handle** result, auto make) {
  return deliver(result, [&] {
    std::unique_ptr<Handle> made;
    const Communicator& ranks = communicator_of(communicator);
    ranks.together([&] { made = std::make_unique<Handle>(make(ranks)); });
    return made.release();
  });
}

/// `step` is the start or the finish of a plan.
ricci_status take_step(const auto* handle, auto step, const ricci_view* view, std::string_view name,
                       const ricci_stream* stream) {
  return guarded([&] {
    const auto& [plan, device] = *non_null(handle, "the plan");
    (plan.*step)(view_from(view, name), stream != nullptr ? stream->stream : device.stream());
    wait_if_blocking(stream);
  });
}

}  // namespace

ricci_status ricci_communicator_world(ricci_communicator** communicator) {
  return deliver(communicator, [] { return new ricci_communicator{Communicator::world()}; });
}

ricci_status ricci_communicator_borrow(int fortran_handle, ricci_communicator** communicator) {
  return deliver(communicator, [&] { return new ricci_communicator{Communicator::borrow(fortran_handle)}; });
}

int ricci_communicator_rank(const ricci_communicator* communicator) {
  return communicator != nullptr ? communicator->communicator.rank() : -1;
}

int ricci_communicator_size(const ricci_communicator* communicator) {
  return communicator != nullptr ? communicator->communicator.size() : -1;
}

int ricci_communicator_local_rank(const ricci_communicator* communicator) {
  return communicator != nullptr ? communicator->communicator.local_rank() : -1;
}

ricci_status ricci_communicator_device(const ricci_communicator* communicator, const char* target,
                                       ricci_device** device) {
  return deliver(device, [&] {
    return handle_of(communicator_of(communicator).device(target != nullptr ? target : ""));
  });
}

void ricci_communicator_destroy(ricci_communicator* communicator) { delete communicator; }

ricci_status ricci_begin_together(const ricci_communicator* communicator) {
  return guarded([&] { communicator_of(communicator).begin_together(); });
}

ricci_status ricci_end_together(const ricci_communicator* communicator, const char* failure) {
  return guarded([&] {
    communicator_of(communicator)
        .end_together(failure != nullptr ? std::optional<std::string>(failure) : std::nullopt);
  });
}

ricci_status ricci_all_reduce(const ricci_communicator* communicator, const ricci_view* values,
                              ricci_reduction reduction, const ricci_stream* stream) {
  static_assert(RICCI_MAX == static_cast<int>(Reduction::Max));
  const auto number = static_cast<int>(reduction);
  return guarded([&] {
    if (number < RICCI_SUM || number > RICCI_MAX) fail("{} is no ricci_reduction", number);
    const View view = view_from(values, "values");
    communicator_of(communicator)
        .all_reduce(view, static_cast<Reduction>(number),
                    stream != nullptr ? stream->stream : view.device().stream());
    wait_if_blocking(stream);
  });
}

ricci_status ricci_halo_create(const ricci_communicator* communicator, ricci_device* device, ricci_type type,
                               int64_t fields, int64_t size, const ricci_ghost* ghosts, size_t count,
                               ricci_halo** halo) {
  return deliver_together(communicator, halo, [&](const Communicator& ranks) {
    if (count > INT32_MAX) fail("a halo takes up to 2^31 - 1 ghosts, not {}", count);
    if (count > 0) non_null(ghosts, "the list of ghosts");
    std::vector<Halo::Ghost> list;
    list.reserve(count);
    for (const auto& [rank, index] : std::span(ghosts, count)) list.push_back({rank, index});
    return ricci_halo{{ranks, device_of(device), type_from(type), fields, size, list}, device_of(device)};
  });
}

ricci_status ricci_halo_start(const ricci_halo* halo, const ricci_view* values, const ricci_stream* stream) {
  return take_step(halo, &Halo::start, values, "values", stream);
}

ricci_status ricci_halo_finish(const ricci_halo* halo, const ricci_view* ghosts, const ricci_stream* stream) {
  return take_step(halo, &Halo::finish, ghosts, "ghosts", stream);
}

void ricci_halo_destroy(ricci_halo* halo) { delete halo; }

ricci_status ricci_share_of(int64_t count, int part, int parts, int64_t* first, int64_t* end) {
  return guarded([&] {
    const Stretch share = share_of(count, part, parts);
    *non_null(first, "the place for the first") = share.first;
    *non_null(end, "the place for the end") = share.end;
  });
}

ricci_status ricci_transpose_create(const ricci_communicator* communicator, ricci_device* device,
                                    ricci_type type, int rank, const int64_t* shape, int from_axis,
                                    int to_axis, ricci_transpose** transpose) {
  return deliver_together(communicator, transpose, [&](const Communicator& ranks) {
    return ricci_transpose{
        {ranks, device_of(device), type_from(type), shape_from(rank, shape), from_axis, to_axis},
        device_of(device)};
  });
}

ricci_status ricci_transpose_start(const ricci_transpose* transpose, const ricci_view* before,
                                   const ricci_stream* stream) {
  return take_step(transpose, &Transpose::start, before, "before", stream);
}

ricci_status ricci_transpose_finish(const ricci_transpose* transpose, const ricci_view* after,
                                    const ricci_stream* stream) {
  return take_step(transpose, &Transpose::finish, after, "after", stream);
}

void ricci_transpose_destroy(ricci_transpose* transpose) { delete transpose; }
