#include <limits>

#include "ricci/exchange.hpp"
#include "ricci/module.hpp"
#include "ricci/records.hpp"
#include "support/fail.hpp"

namespace ricci {

Halo::Halo(const Communicator& communicator, Device device, Type type, std::int64_t fields, std::int64_t size,
           const std::vector<Ghost>& ghosts)
    : fields_(fields), sizes_{0, size + 1} {
  communicator.together([&] {
    constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
    if (fields < 1 || size < 0 || std::max(size, std::ssize(ghosts)) > most)
      fail("a halo takes 1 field or more, of up to 2^31 - 1 entries and ghosts, but not {} of {}", fields,
           size);
    if (const auto largest = communicator.reduced(fields, Reduction::Max); largest != fields)
      fail("a halo has {} fields here, but {} on another rank", fields, largest);
    ByRank<std::int64_t> asked;
    std::vector<std::int32_t> places;
    for (const Ghost& ghost : ghosts) {
      places.push_back(static_cast<std::int32_t>(asked[ghost.rank].size()));
      asked[ghost.rank].push_back(ghost.index);
    }
    std::map<int, std::int32_t> starts;
    for (std::int32_t total = 0; const auto& [rank, indices] : asked)
      starts[rank] = std::exchange(total, total + indices.size());
    for (std::size_t g = 0; g < ghosts.size(); ++g) places[g] += starts[ghosts[g].rank];

    Exchange::Counts sent;
    for (const auto& [rank, indices] : deliver(communicator, std::move(asked))) {
      sent[rank] = fields * std::ssize(indices);
      for (const std::int64_t index : indices) {
        if (index < 0 || index >= size)
          fail("entry {} is a ghost of rank {}, but there are {}", index, rank, size);
        wanted_.push_back(static_cast<std::int32_t>(index));
        sizes_.first = std::max(sizes_.first, index + 1);
      }
    }
    exchange_.emplace(communicator, device, type, sent, "halo");
    const Module module = standard("halo");
    pack_ = module.kernel("pack").bind({{"index", View(wanted_)}});
    unpack_ = module.kernel("unpack").bind({{"place", View(places)}});
    std::ranges::sort(wanted_);
    wanted_.erase(std::unique(wanted_.begin(), wanted_.end()), wanted_.end());
  });
}

Halo Halo::on(Device device) const {
  Halo moved = *this;
  moved.exchange_ = exchange_->on(device);
  return moved;
}

View Halo::by_field(std::string_view name, const View& array, Stretch lengths) const {
  const View rows = array.rank() == 1 ? array.broadcast({1, array.size()}) : array;
  const Type type = exchange_->outgoing().type();
  if (rows.type() != type || rows.rank() != 2 || rows.shape()[0] != fields_ ||
      rows.shape()[1] < lengths.first || rows.shape()[1] >= lengths.end)
    fail("the halo's {} must be {}[{},{}], not {}{}", name, name_of(type), fields_, lengths.end - 1,
         name_of(array.type()), to_string(array.shape()));
  return rows;
}

void Halo::start(const View& values, const Stream& stream) const {
  const View& buffer = exchange_->outgoing();
  pack_({{"values", by_field("values", values, sizes_)},
         {"buffer", buffer.reshape({buffer.size() / fields_, fields_})}},
        stream);
  exchange_->start(stream);
}

void Halo::finish(const View& ghosts, const Stream& stream) const {
  const View& buffer = exchange_->incoming();
  const std::int64_t count = buffer.size() / fields_;
  const View rows = by_field("ghosts", ghosts, {count, count + 1});
  exchange_->finish(stream);
  unpack_({{"buffer", buffer.reshape({count, fields_})}, {"ghosts", rows}}, stream);
}

}  // namespace ricci
