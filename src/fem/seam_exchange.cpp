#include "fem/seam_exchange.hpp"

#include "ricci/module.hpp"

namespace ricci::fem {
namespace {

using Numbers = std::vector<std::int32_t>;

/// Lists of numbers, one after another.
struct Lists {
  void add(const Numbers& list) {
    entries.insert(entries.end(), list.begin(), list.end());
    starts.push_back(static_cast<std::int32_t>(entries.size()));
  }

  Numbers starts{0}, entries;
};

std::vector<Numbers> one_place_each(const Seam& seam) {
  std::vector<Numbers> places;
  places.reserve(seam.size());
  for (const std::int32_t node : seam.nodes) places.push_back({node});
  return places;
}

}  // namespace

SeamExchange::SeamExchange(const Seam& seam, Device device, std::int64_t components)
    : SeamExchange(seam, device, components, one_place_each(seam)) {}

// A rank sends to itself too. It gets from each what it sends there, so one layout serves both buffers.
SeamExchange::SeamExchange(const Seam& seam, Device device, std::int64_t components,
                           const std::vector<Numbers>& places)
    : buffer_shape_{std::ssize(seam.ranks), components} {
  std::map<int, Numbers> shared_with;
  for (std::int32_t k = 0; k < seam.size(); ++k)
    for (const int rank : seam.ranks_at(k)) shared_with[rank].push_back(k);
  Exchange::Counts counts;
  Lists packed, unpacked;
  std::vector<Numbers> in_buffer(seam.size());
  for (std::int32_t entry = 0; const auto& [rank, shared] : shared_with) {
    counts[rank] = components * std::ssize(shared);
    for (const std::int32_t k : shared) {
      packed.add(places[k]);
      in_buffer[k].push_back(entry++);
    }
  }
  Numbers destinations;
  for (std::int32_t k = 0; k < seam.size(); ++k)
    for (const std::int32_t place : places[k]) {
      destinations.push_back(place);
      unpacked.add(std::exchange(in_buffer[k], {}));
    }

  exchange_.emplace(seam.communicator, device, Type::F64, counts, "shared nodes");
  const Module module = standard("gather_scatter");
  pack_ =
      module.kernel("pack_shared").bind({{"starts", View(packed.starts)}, {"places", View(packed.entries)}});
  const Kernel unpack = module.kernel("unpack_shared")
                            .bind({{"starts", View(unpacked.starts)},
                                   {"sources", View(unpacked.entries)},
                                   {"places", View(destinations)}});
  for (int combine = 0; combine < std::ssize(unpack_); ++combine)
    unpack_[combine] = unpack.bind({{"combine", combine}});
}

void SeamExchange::start(const View& values, const Stream& stream) const {
  pack_({{"values", values}, {"buffer", exchange_->outgoing().View::reshape(buffer_shape_)}}, stream);
  exchange_->start(stream);
}

void SeamExchange::finish(const View& values, Reduction reduction, const Stream& stream) const {
  exchange_->finish(stream);
  unpack_.at(static_cast<std::size_t>(reduction))(
      {{"buffer", exchange_->incoming().View::reshape(buffer_shape_)}, {"values", values}}, stream);
}

}  // namespace ricci::fem
