#include "lazy/element_axis.hpp"

#include <fmt/core.h>

#include "passes/locality.hpp"

namespace ricci::lazy {
namespace {

/// Fewer are as likely to be the fields of a system.
constexpr i64 fewest_elements = 9;
/// A function whose arrays are all smaller does best in one block.
constexpr i64 fewest_entries = 1024;

bool is_long(i64 extent) { return extent > passes::longest_local_axis; }

/// The longest axis, but for the last, of the largest argument. 0 if an argument has a long axis.
i64 likely_count(const Nodes& nodes, std::size_t inputs) {
  Shape largest;
  for (std::size_t position = 0; const auto& node : nodes) {
    // What a step gives, such as ghosts, says nothing about the elements.
    if (position++ < inputs ? node->kind == Node::Kind::Step : node->kind != Node::Kind::Borrowed) continue;
    if (std::ranges::any_of(node->shape, is_long)) return 0;
    if (entries_of(node->shape) > entries_of(largest)) largest = node->shape;
  }
  return largest.size() < 2 ? 0 : *std::max_element(largest.begin(), largest.end() - 1);
}

}  // namespace

ElementAxis::ElementAxis(const Nodes& nodes, std::size_t inputs) {
  const i64 count = likely_count(nodes, inputs);
  if (count < fewest_elements) return;
  i64 most_entries = 0;
  for (const auto& node : nodes) {
    const Shape& shape = node->shape;
    const auto axis = std::ranges::find(shape, count);
    if (axis == shape.end()) continue;
    local_.insert(shape.begin(), axis);
    local_.insert(axis + 1, shape.end());
    most_entries = std::max(most_entries, entries_of(shape));
  }
  if (most_entries >= fewest_entries && !local_.contains(count) && std::ranges::none_of(local_, is_long))
    count_ = count;
}

bool ElementAxis::spans(i64 extent) const {
  return count_ > 0 && extent > 0 && extent % count_ == 0 && !local_.contains(extent);
}

std::string ElementAxis::spell(i64 extent) const {
  if (!spans(extent)) return std::to_string(extent);
  return extent == count_ ? "E" : fmt::format("{} * E", extent / count_);
}

}  // namespace ricci::lazy
