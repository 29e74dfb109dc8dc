#include "forms/scatter.hpp"

#include <fmt/core.h>

#include "forms/vector_scatter.hpp"

namespace ricci::forms {
namespace {

class OrderedScatter final : public VectorScatter {
 public:
  OrderedScatter(const Array& dofs, std::int64_t size, LocalAxes axes, Device device)
      : VectorScatter(dofs, size, std::move(axes)) {
    if (shared_.size == 0) return;
    const std::span<const std::int32_t> all = all_dofs();
    const std::size_t nodes = shared_.places.size();
    std::vector<std::int32_t> names;
    names.reserve(all.size() / nodes * shared_.size);
    for (std::size_t first = 0; first < all.size(); first += nodes)
      for (std::size_t node = 0; node < nodes; ++node)
        if (shared_.places[node] >= 0) names.push_back(all[first + node]);
    copies_.emplace(names, head_, axes_.components, device);
    // Each of several threads would look through all the copies.
    if (device.target().starts_with("cpu") && device.threads() == 1)
      names_ = Array(Device::host(), View(names));
  }

  std::int64_t dofs_to_clear() const override { return covers_ && !names_ ? 0 : head_; }

  void write(Writer& out, const std::string& local, bool is_first, bool overwrites) const override {
    const Outgoing cell(out, local, axes_);
    if (copies_) store(out, cell, shared_, "copies", {.own = copies_->array()}, is_first);
    write_inner(out, cell, is_first && overwrites);
  }

  std::optional<Writer> finish(bool overwrites) const override {
    if (names_ && overwrites) return adding_in_turn();
    return copies_ ? std::optional(copies_->adding(overwrites)) : std::nullopt;
  }

 private:
  /// From 0, this rounds just as the sum of each dof's copies does.
  Writer adding_in_turn() const {
    Writer out("add_in_turn");
    const Axes copy = Axes{{"z", names_->size()}} + axes_.components;
    out.indices("names", *names_, "Z");
    out.parameter("in", "copies", type_with("Z", axes_.components),
                  {.shape = shape_of(copy), .own = copies_->array()});
    out.line(fmt::format("{} += {}", result_entry(out, head_, "names[z]", axes_.components),
                         entry("copies", copy)));
    return out;
  }

  std::optional<StoredCopies> copies_;
  std::optional<Array> names_;  ///< the dof of each copy, if a single thread adds them
};

class AtomicScatter final : public VectorScatter {
 public:
  using VectorScatter::VectorScatter;

  std::int64_t dofs_to_clear() const override { return head_; }

  // Two kinds of writes to one array would take two launches.
  void write(Writer& out, const std::string& local, bool is_first, bool overwrites) const override {
    const Outgoing cell(out, local, axes_);
    if (shared_.size > 0 || !has_tail_)
      out.line(fmt::format("atomic {} += {}{}", result_of(out, cell), cell.value,
                           has_tail_ ? shared_.spelt(out, cell).condition : ""));
    if (has_tail_) write_inner(out, cell, is_first && overwrites);
  }
};

class Total final : public Scatter {
 public:
  Total(std::int64_t count, LocalAxes axes, Device device)
      : parts_(device, Type::F64, {count}), axes_(std::move(axes)) {}

  std::int64_t dofs_to_clear() const override { return 0; }

  void write(Writer& out, const std::string& local, bool is_first, bool /*overwrites*/) const override {
    out.parameter(is_first ? "out" : "inout", "parts", "f64[E]", {.shape = parts_.shape(), .own = parts_});
    out.line(
        fmt::format("parts[e] {} {}", is_first ? "=" : "+=", entry(local, Words(axes_.nodes.size(), "0"))));
  }

  std::optional<Writer> finish(bool overwrites) const override {
    Writer out("add_parts");
    out.parameter("in", "parts", "f64[E]", {.shape = parts_.shape(), .own = parts_});
    out.line(fmt::format("{} {} sum(e, parts[e])", result_entry(out, 1, "0", {}), overwrites ? "=" : "+="));
    return out;
  }

 private:
  Array parts_;
  LocalAxes axes_;
};

}  // namespace

void Scatter::open(Writer& out) const { out.open("for e < E"); }

std::string Scatter::dof(Writer& out, const std::string& name, const Array& dofs, const Axes& node) const {
  return entry(out.indices(name, dofs, "E"), Axes{{"e"}} + node);
}

std::unique_ptr<Scatter> ordered_scatter(const Array& dofs, std::int64_t size, LocalAxes axes,
                                         Device device) {
  return std::make_unique<OrderedScatter>(dofs, size, std::move(axes), device);
}

std::unique_ptr<Scatter> atomic_scatter(const Array& dofs, std::int64_t size, LocalAxes axes) {
  return std::make_unique<AtomicScatter>(dofs, size, std::move(axes));
}

std::unique_ptr<Scatter> total_of(std::int64_t count, LocalAxes axes, Device device) {
  return std::make_unique<Total>(count, std::move(axes), device);
}

}  // namespace ricci::forms
