// A kernel whose element is a patch of cells. Only what lies on the patch's surface needs a second pass.
#include <fmt/ranges.h>

#include "forms/patch_plan.hpp"
#include "forms/vector_scatter.hpp"

namespace ricci::forms {
namespace {

constexpr int line = PatchPlan::line;

std::string listed(std::string_view name, const std::string& place) {
  return fmt::format("{0}[e, ({1}) / {2}, ({1}) % {2}]", name, place, line);
}

class PatchScatter final : public VectorScatter {
 public:
  PatchScatter(const Array& dofs, std::int64_t size, LocalAxes axes, int cells, Device device)
      : VectorScatter(dofs, size, std::move(axes)), cells_(cells), components_(count_of(axes_.components)) {
    std::vector<int> nodes;
    for (int node = 0; node < std::ssize(inner_.places); ++node)
      if (!has_tail_ || inner_.places[node] < 0) nodes.push_back(node);
    if (nodes.empty()) return;
    plan_.emplace(dofs, head_, nodes, cells);
    if (!plan_->shared.empty())
      copies_.emplace(std::exchange(plan_->shared, {}), head_, axes_.components, device);
  }

  std::int64_t dofs_to_clear() const override { return covers_ ? 0 : head_; }

  void open(Writer& out) const override {
    out.open("for e < E");
    out.line(fmt::format("let each: {}", type_with(std::to_string(cells_), axes_.components + axes_.nodes)));
    out.open(fmt::format("for cell < {}", cells_));
  }

  /// The last patch is filled up with its last cell, whose further results go nowhere.
  std::string dof(Writer& out, const std::string& name, const Array& dofs, const Axes& node) const override {
    auto [grouped, is_new] = grouped_.try_emplace(dofs.data());
    if (is_new) {
      const std::int64_t count = dofs.shape()[0], each = dofs.shape()[1],
                         patches = (count + cells_ - 1) / cells_;
      grouped->second = Array(Device::host(), Type::I32, {patches, cells_, each});
      const auto* const from = dofs.data<const std::int32_t>();
      auto* to = std::copy_n(from, dofs.size(), grouped->second.data<std::int32_t>());
      for (std::int64_t cell = count; cell < patches * cells_; ++cell)
        to = std::copy_n(from + (count - 1) * each, each, to);
    }
    return entry(out.indices(name, grouped->second, "E"), Axes{{"e"}, {"cell"}} + node);
  }

  void write(Writer& out, const std::string& local, bool is_first, bool overwrites) const override {
    out.line("each[cell] = " + local);
    out.close();
    if (plan_) write_slots(out, *plan_, is_first, overwrites);
    if (has_tail_) write_tail(out, is_first && overwrites);
  }

  std::optional<Writer> finish(bool overwrites) const override {
    return copies_ ? std::optional(copies_->adding(overwrites)) : std::nullopt;
  }

 private:
  Axes component(const std::string& index) const {
    return axis_unless_single(fmt::format("({}) % {}", index, components_), components_);
  }

  void write_slots(Writer& out, const PatchPlan& plan, bool is_first, bool overwrites) const {
    const std::string index = fmt::format("r * {} + t", line),
                      slot = fmt::format("({}) / {}", index, components_);
    const Axes lines{{"r", plan.targets.shape()[1] * components_}, {"t", line}};
    out.indices("pairs", plan.pairs, "E");
    out.indices("targets", plan.targets, "E");
    out.line(fmt::format("fn copy(code, r, t) = where(code < {}, {}, 0)", cells_ * axes_.nodes[0].extent,
                         entry("each", Axes{{fmt::format("code % {}", cells_)}} + component(index) +
                                           Axes{{fmt::format("code / {}", cells_)}})));
    out.line("fn both(pair, r, t) = copy(pair % 65536, r, t) + copy(quotient(pair, 65536), r, t)");
    Words terms;
    for (std::int64_t first = 0; const std::int64_t length : plan.rows)
      terms.push_back(
          fmt::format("where({} < {}, both({}, r, t), 0)", index, length * components_,
                      listed("pairs", fmt::format("{} + {}", std::exchange(first, first + length), slot))));
    out.line(fmt::format("{} = {}", bounded("total", lines), fmt::join(terms, " +\n      ")));
    const std::string target = listed("targets", slot);
    out.parameter("inout", "w", type_with("N", axes_.components),
                  {.kind = Supply::Kind::Result, .shape = shape_of(Axes{{"", head_}} + axes_.components)});
    out.line(fmt::format("unique {} {} total[r,t] if {} >= 0", entry("w", Axes{{target}} + component(index)),
                         is_first && overwrites ? "=" : "+=", target));
    if (!copies_) return;
    out.parameter("inout", "copies", type_with("Z", axes_.components),
                  {.shape = copies_->array().shape(), .own = copies_->array()});
    out.line(fmt::format("unique {} {} total[r,t] if {} < -1",
                         entry("copies", Axes{{"-2 - " + target}} + component(index)),
                         is_first ? "=" : "+=", target));
  }

  void write_tail(Writer& out, bool overwrites) const {
    std::vector<std::int32_t> nodes(inner_.size);
    for (int node = 0; node < std::ssize(inner_.places); ++node)
      if (inner_.places[node] >= 0) nodes[inner_.places[node]] = node;
    Words names;
    for (const std::int32_t node : nodes) names.push_back(std::to_string(node));
    const bool is_run = std::ranges::is_sorted(nodes) && nodes.back() - nodes.front() == inner_.size - 1;
    const std::string place = fmt::format("j / {}", components_),
                      node = is_run ? fmt::format("{} + {}", nodes.front(), place)
                                    : fmt::format("{}[{}]", nested({inner_.size}, names), place);
    const std::int64_t entries = inner_.size * components_;
    out.parameter(
        "inout", "inner", fmt::format("f64[C,{}]", entries),
        {.kind = Supply::Kind::Result, .first = head_ * components_, .shape = {dofs_.shape()[0], entries}});
    out.line(
        fmt::format("unique inner[e * {0} + m, j] {1} {2} if e * {0} + m < C", cells_,
                    overwrites ? "=" : "+=", entry("each", Axes{{"m"}} + component("j") + Axes{{node}})));
  }

  int cells_;
  std::int64_t components_;
  std::optional<PatchPlan> plan_;
  std::optional<StoredCopies> copies_;
  mutable std::map<const void*, Array> grouped_;
};

}  // namespace

std::unique_ptr<Scatter> patch_scatter(const Array& dofs, std::int64_t size, LocalAxes axes, int cells,
                                       Device device) {
  return std::make_unique<PatchScatter>(dofs, size, std::move(axes), cells, device);
}

}  // namespace ricci::forms
