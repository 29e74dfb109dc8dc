#include "grid/fetch.hpp"

#include <set>

#include "ricci/module.hpp"
#include "ricci/records.hpp"

namespace ricci::grid {
namespace {

using Places = std::vector<std::int32_t>;

struct Piece {
  const Store::Room* room = nullptr;
  Tiling::Overlap source;

  void list_destinations(Places& places) const {
    Store::list(*room, shifted(source.cells, source.shift), places);
  }
};

/// What is not in its place already.
std::vector<Piece> missing_pieces(const Store& store, const std::vector<Box>& cores, const Triple& ghosts) {
  std::vector<Piece> pieces;
  std::set<const Store::Room*> filled;
  for (const Box& core : cores) {
    const Store::Room& room = store.room_for(core, ghosts);
    if (room.core != core || !filled.insert(&room).second) continue;
    for (const Tiling::Overlap& source : store.variable().level().tiling().overlaps(core.grown(ghosts)))
      if (!room.is_own || source.shift != Triple() || !core.contains(source.cells))
        pieces.push_back({&room, source});
  }
  return pieces;
}

/// Collective.
std::map<int, std::vector<Piece>> by_owner(const Tiling& tiling, const std::vector<Piece>& pieces) {
  std::vector<Filed<std::int64_t, std::int64_t>> own;
  own.reserve(tiling.numbers.size());
  for (const std::int64_t patch : tiling.numbers) own.push_back({patch, tiling.communicator.rank()});
  std::vector<std::int64_t> wanted(pieces.size());
  std::ranges::transform(pieces, wanted.begin(), [](const Piece& piece) { return piece.source.patch; });
  const Findings owners = look_up(tiling.communicator, std::move(own), std::move(wanted));
  std::map<int, std::vector<Piece>> sorted;
  for (const Piece& piece : pieces)
    sorted[static_cast<int>(owners[piece.source.patch][0].value)].push_back(piece);
  return sorted;
}

}  // namespace

Fetch::Fetch(const Store& store, const std::vector<Box>& cores, const Triple& ghosts) : pool_(store.pool()) {
  const Tiling& tiling = store.variable().level().tiling();
  const Communicator& communicator = tiling.communicator;
  const std::int64_t components = pool_.shape()[0];
  Places sent, received, gathered, scattered;
  ByRank<Box> asked;
  for (const auto& [rank, pieces] : by_owner(tiling, missing_pieces(store, cores, ghosts)))
    for (const Piece& piece : pieces)
      if (const Box& cells = piece.source.cells; rank == communicator.rank()) {
        Store::list(store.home_of(cells), cells, gathered);
        piece.list_destinations(scattered);
      } else {
        asked[rank].push_back(cells);
        piece.list_destinations(received);
      }
  Exchange::Counts counts;
  for (const auto& [rank, boxes] : deliver(communicator, std::move(asked)))
    for (const Box& cells : boxes) {
      Store::list(store.home_of(cells), cells, sent);
      counts[rank] += components * cells.size();
    }

  static const Kernel pack = standard("halo").kernel("pack"), unpack = standard("grid").kernel("scatter");
  // One statement would need a buffer too, since its reads come before its writes.
  const Array between(pool_.device(), pool_.type(), {components * std::ssize(gathered)});
  gather_ = copy_by(pack, gathered, between);
  scatter_ = copy_by(unpack, scattered, between);
  // With no host task, a graph on a GPU stays one launch.
  if (!communicator.reduced(!sent.empty(), Reduction::Max)) return;
  exchange_.emplace(communicator, pool_.device(), pool_.type(), counts, store.variable().name());
  send_ = copy_by(pack, sent, exchange_->outgoing());
  receive_ = copy_by(unpack, received, exchange_->incoming());
}

Fetch::Copy Fetch::copy_by(const Kernel& kernel, const Places& places, const Array& buffer) const {
  if (places.empty()) return {};
  return {kernel.bind({{"index", View(places)}}), buffer.reshape({std::ssize(places), pool_.shape()[0]})};
}

void Fetch::run(const Copy& copy, const Stream& stream) const {
  if (copy.buffer.size() > 0) copy.kernel({{"values", pool_}, {"buffer", copy.buffer}}, stream);
}

void Fetch::start(const Stream& stream) const {
  run(send_, stream);
  if (exchange_) exchange_->start(stream);
  run(gather_, stream);
  run(scatter_, stream);
}

void Fetch::finish(const Stream& stream) const {
  if (exchange_) exchange_->finish(stream);
  run(receive_, stream);
}

}  // namespace ricci::grid
