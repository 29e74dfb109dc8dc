// Lazy arrays as a kernel in Ricci's language.
#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "lazy/element_axis.hpp"
#include "ricci/kernel.hpp"

namespace ricci::lazy {

using Names = std::unordered_map<const Node*, std::string>;

/// All that the arrays need, each once and after its operands. It does not look behind steps, or what is
/// given.
Nodes nodes_of(const std::vector<Lazy>& arrays, const std::function<bool(const Node&)>& is_given);
[[noreturn]] void refuse_foreign_input();

std::string statements_of(const Node& node, const Names& names, const ElementAxis& elements);
std::string text_of(const Node& number);

/// It cannot move, since its arguments borrow their names from it.
struct Source {
  /// A number is a parameter if the results are computed just once, so that its next value compiles nothing.
  enum class Numbers { Literals, Parameters };

  /// Any array may be an input, and is then not computed.
  Source(const std::vector<Lazy>& inputs, const std::vector<Lazy>& results, Numbers numbers);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  /// With the constants bound. Its other parameters are the inputs, what was captured, and the results.
  Kernel kernel() const;

  std::string text;
  Words input_names;
  Words result_names;
  std::vector<Argument> constants;
  std::vector<Argument> captured;
  Nodes captured_leaves;

 private:
  std::string declare(const std::shared_ptr<const Node>& leaf, Numbers numbers);
  void declare(std::string_view role, const std::string& name, const Node& node);

  ElementAxis elements_;
  Words parameters_;
  std::deque<std::string> names_;
  Nodes constant_leaves_;
  std::size_t number_count_ = 0;
};

}  // namespace ricci::lazy
