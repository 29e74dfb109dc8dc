#include <fmt/core.h>

#include <limits>

#include "fem/copy_table.hpp"
#include "forms/vector_scatter.hpp"
#include "support/fail.hpp"

namespace ricci::forms {

StoredCopies::StoredCopies(std::span<const std::int32_t> names, std::int64_t dofs, Axes components,
                           Device device)
    : dofs_(dofs), components_(std::move(components)) {
  if (names.size() >= std::numeric_limits<std::int32_t>::max())
    fail("the cells of an integral have {} shared nodes in all, but the limit is 2^31", names.size());

  fem::CopyTable table(names, dofs_);
  named_ = std::ssize(table.name_in_slot);
  Shape blocks = table.places.shape();
  blocks[0] = std::ssize(table.starts) - 1;
  table.name_in_slot.resize(blocks[0] * fem::CopyTable::block_slots);
  names_ = Array(Device::host(), View(table.name_in_slot, blocks));
  starts_ = Array(Device::host(), View(table.starts));
  places_ = table.places;
  // The last copy stays 0.
  copies_ = Array::zeros(device, Type::F64, shape_of(Axes{{"", std::ssize(names) + 1}} + components_));
}

Writer StoredCopies::adding(bool overwrites) const {
  Writer out("add_copies");
  const Shape& block = names_.shape();
  out.indices("starts", starts_, "B+1");
  out.indices("places", places_, "K");
  out.indices("names", names_, "B");
  out.parameter("in", "copies", type_with("Z", components_), {.shape = copies_.shape(), .own = copies_});
  out.parameter("in", "named", "i64", {.kind = Supply::Kind::Count, .number = named_});
  out.open("for b < B");
  for (const Axis& axis : components_) out.open(fmt::format("for c < {}", axis.extent));
  out.line(fmt::format("total[r,s,t] = sum(starts[b] <= k < starts[b+1], {})",
                       entry("copies", Axes{{"places[k,r,s,t]"}} + components_)));
  out.line(fmt::format("unique {} {} total[r,s,t] if ((b * {} + r) * {} + s) * {} + t < named",
                       result_entry(out, dofs_, "names[b,r,s,t]", components_),
                       overwrites ? "=" : "+=", block[1], block[2], block[3]));
  if (!components_.empty()) out.close();
  out.close();
  return out;
}

}  // namespace ricci::forms
