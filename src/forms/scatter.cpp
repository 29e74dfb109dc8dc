#include "forms/scatter.hpp"

#include <fmt/core.h>

#include <limits>

#include "fem/copy_table.hpp"
#include "support/fail.hpp"

namespace ricci::forms {
namespace {

const Axes element{{"e"}};

/// Such as "f64[E,4,3]".
std::string type_with(std::string count, const Axes& axes) {
  Words extents{std::move(count)};
  for (const Axis& axis : axes) extents.push_back(std::to_string(axis.extent));
  return entry("f64", extents);
}

/// What a cell gives, with its entries in the order of a vector's, so that lanes store them side by side.
struct Outgoing {
  Outgoing(Writer& out, const std::string& local, const LocalAxes& axes)
      : sides(axes.sides),
        nodes(axes.nodes),
        components(axes.components),
        own(nodes + components),
        value(entry(local, axes.rows() + nodes)) {
    if (nodes.size() > 1 || components.empty()) return;
    own = {{"j", nodes[0].extent * components[0].extent}};
    nodes[0].index = fmt::format("j / {}", components[0].extent);
    components[0].index = fmt::format("j % {}", components[0].extent);
    value = entry(out.define("flat", sides + own, entry(local, sides + components + nodes)), sides + own);
  }

  std::string result(Writer& out, const Array& dofs) const {
    return result_entry(out, entry(out.indices("w_dofs", dofs, "E"), element + sides + nodes), components);
  }

  Axes sides, nodes, components;
  Axes own;  ///< the axes for the nodes and components
  std::string value;
};

class OrderedScatter final : public Scatter {
 public:
  OrderedScatter(const Array& dofs, std::int64_t size, LocalAxes axes, Device device)
      : dofs_(dofs),
        axes_(std::move(axes)),
        slots_(View(nullptr, Type::I32, shape_of(axes_.nodes)).size(), -1) {
    const std::span<const std::int32_t> all(dofs.data<const std::int32_t>(), dofs.size());
    find_shared(all, size);
    if (shared_ == 0) return;
    std::vector<std::int32_t> names;
    names.reserve(all.size() / slots_.size() * shared_);
    for (std::size_t first = 0; first < all.size(); first += slots_.size())
      for (std::size_t node = 0; node < slots_.size(); ++node)
        if (slots_[node] >= 0) names.push_back(all[first + node]);
    if (names.size() >= std::numeric_limits<std::int32_t>::max())
      fail("the cells of an integral have {} shared nodes in all, but the limit is 2^31", names.size());

    fem::CopyTable table(names, size);
    named_ = std::ssize(table.name_in_slot);
    const std::int64_t blocks = std::ssize(table.starts) - 1;
    table.name_in_slot.resize(blocks * table.block_slots);
    names_ = Array(Device::host(),
                   View(table.name_in_slot, {blocks, table.block_rows, table.block_lines, table.line_slots}));
    starts_ = Array(Device::host(), View(table.starts));
    places_ = table.places;
    // The last copy stays 0.
    Shape shape{std::ssize(names) + 1};
    for (const Axis& axis : axes_.components) shape.push_back(axis.extent);
    copies_ = Array::zeros(device, Type::F64, shape);
  }

  bool can_overwrite() const override { return covers_; }

  void write(Writer& out, const std::string& local, bool is_first, bool overwrites) const override {
    const Outgoing cell(out, local, axes_);
    const bool has_inner = shared_ < std::ssize(slots_), is_mixed = has_inner && shared_ > 0;
    const bool needs_table =
        is_mixed && (axes_.nodes.size() > 1 ||
                     !std::ranges::is_partitioned(slots_, [](std::int32_t slot) { return slot >= 0; }));
    const std::string slot =
        needs_table ? entry(out.table("slot", View(slots_, shape_of(axes_.nodes))), cell.nodes) : "";
    Axes stored = needs_table ? Axes{{slot, shared_}} + cell.components : cell.own;
    if (is_mixed && !needs_table) stored[0].extent = stored[0].extent / std::ssize(slots_) * shared_;

    if (shared_ > 0) {
      const Axes all = Axes{{"e", dofs_.shape()[0]}} + cell.sides + stored;
      out.parameter(is_first && !needs_table ? "out" : "inout", "copies", type_with("E", cell.sides + stored),
                    {.own = {copies_.slice(0, 0, copies_.shape()[0] - 1).reshape(shape_of(all)), nullptr}});
      const std::string_view sign = is_first ? "=" : "+=";
      out.line(needs_table
                   ? fmt::format("unique {} {} {} if {} >= 0", entry("copies", all), sign, cell.value, slot)
                   : fmt::format("copies[e, {} {} {}", bounded("", cell.sides + stored).substr(1), sign,
                                 cell.value));
    }
    if (!has_inner) return;
    const std::string condition = !is_mixed ? ""
                                  : needs_table
                                      ? fmt::format(" if {} < 0", slot)
                                      : fmt::format(" if {} >= {}", stored[0].index, stored[0].extent);
    out.line(fmt::format("unique {} {} {}{}", cell.result(out, dofs_),
                         is_first && overwrites ? "=" : "+=", cell.value, condition));
  }

  std::optional<Writer> finish(bool overwrites) const override {
    if (shared_ == 0) return std::nullopt;
    Writer out("add_copies");
    const Shape& block = names_.shape();
    const Axes lanes{{"r", block[1]}, {"s", block[2]}, {"t", block[3]}};
    out.indices("starts", starts_, "B+1");
    out.indices("places", places_, "K");
    out.indices("names", names_, "B");
    out.parameter("in", "copies", type_with("Z", axes_.components), {.own = copies_});
    out.parameter("in", "named", "i64", {.kind = Supply::Kind::Count, .number = named_});
    out.open("for b < B");
    out.line(fmt::format("{} = sum(starts[b] <= k < starts[b+1], {})",
                         entry("total", lanes + axes_.components),
                         entry("copies", Axes{{"places[k,r,s,t]"}} + axes_.components)));
    out.line(fmt::format("unique {} {} {} if ((b * {} + r) * {} + s) * {} + t < named",
                         result_entry(out, "names[b,r,s,t]", axes_.components), overwrites ? "=" : "+=",
                         entry("total", lanes + axes_.components), block[1], block[2], block[3]));
    out.close();
    return out;
  }

 private:
  /// A node counts as shared if it is on any cell.
  void find_shared(std::span<const std::int32_t> dofs, std::int64_t size) {
    std::vector<std::uint8_t> copies(size);
    for (const std::int32_t dof : dofs) copies[dof] = copies[dof] == 0 ? 1 : 2;
    covers_ = std::ranges::count(copies, 0) == 0;
    for (std::size_t node = 0; node < slots_.size(); ++node)
      for (std::size_t place = node; place < dofs.size() && slots_[node] < 0; place += slots_.size())
        if (copies[dofs[place]] > 1) slots_[node] = shared_++;
  }

  Array dofs_;
  LocalAxes axes_;
  std::vector<std::int32_t> slots_;  ///< each node's place among the shared ones, or -1
  std::int32_t shared_ = 0;
  bool covers_ = false;

  std::int64_t named_ = 0;
  Array starts_, places_, names_, copies_;
};

class AtomicScatter final : public Scatter {
 public:
  AtomicScatter(Array dofs, LocalAxes axes) : dofs_(std::move(dofs)), axes_(std::move(axes)) {}

  void write(Writer& out, const std::string& local, bool /*is_first*/, bool /*overwrites*/) const override {
    const Outgoing cell(out, local, axes_);
    out.line(fmt::format("atomic {} += {}", cell.result(out, dofs_), cell.value));
  }

 private:
  Array dofs_;
  LocalAxes axes_;
};

class Total final : public Scatter {
 public:
  Total(std::int64_t count, LocalAxes axes, Device device)
      : parts_(device, Type::F64, {count}), axes_(std::move(axes)) {}

  bool can_overwrite() const override { return true; }

  void write(Writer& out, const std::string& local, bool is_first, bool /*overwrites*/) const override {
    out.parameter(is_first ? "out" : "inout", "parts", "f64[E]", {.own = parts_});
    out.line(
        fmt::format("parts[e] {} {}", is_first ? "=" : "+=", entry(local, Words(axes_.nodes.size(), "0"))));
  }

  std::optional<Writer> finish(bool overwrites) const override {
    Writer out("add_parts");
    out.parameter("in", "parts", "f64[E]", {.own = parts_});
    out.line(fmt::format("{} {} sum(e, parts[e])", result_entry(out, "0", {}), overwrites ? "=" : "+="));
    return out;
  }

 private:
  Array parts_;
  LocalAxes axes_;
};

}  // namespace

std::string result_entry(Writer& out, const std::string& dof, const Axes& components) {
  return entry(out.parameter("inout", "w", type_with("N", components), {.kind = Supply::Kind::Result}),
               Axes{{dof}} + components);
}

std::unique_ptr<Scatter> ordered_scatter(const Array& dofs, std::int64_t size, LocalAxes axes,
                                         Device device) {
  return std::make_unique<OrderedScatter>(dofs, size, std::move(axes), device);
}

std::unique_ptr<Scatter> atomic_scatter(const Array& dofs, LocalAxes axes) {
  return std::make_unique<AtomicScatter>(dofs, std::move(axes));
}

std::unique_ptr<Scatter> total_of(std::int64_t count, LocalAxes axes, Device device) {
  return std::make_unique<Total>(count, std::move(axes), device);
}

}  // namespace ricci::forms
