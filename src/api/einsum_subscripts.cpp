#include "api/einsum_subscripts.hpp"

#include <set>

#include "ricci/einsum.hpp"
#include "support/fail.hpp"

namespace ricci::api {
namespace {

constexpr std::string_view dots = "...", arrow = "->";

bool is_letter(char c) { return ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z'); }

Term parse_term(std::string_view text) {
  Term term;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with(dots)) {
      if (term.ellipsis) fail("'{}' has more than one '...'", text);
      term.ellipsis = term.letters.size();
      at += dots.size() - 1;
    } else if (is_letter(text[at])) {
      term.letters += text[at];
    } else if (text[at] != ' ') {
      fail("expected a letter or '...' at '{}'", text.substr(at));
    }
  }
  return term;
}

/// The broadcast axes, and then the letters that occur once, capitals first.
Term implicit_output(const std::string& operand_letters) {
  Term output{.ellipsis = 0};
  for (const char letter : std::set(operand_letters.begin(), operand_letters.end()))
    if (std::ranges::count(operand_letters, letter) == 1) output.letters += letter;
  return output;
}

/// A letter, or for an axis of "..." its negative distance from their end, where broadcasting aligns them.
using Label = int;

std::string describe(Label label) {
  return label < 0 ? fmt::format("axis {} of '...'", label) : fmt::format("'{}'", static_cast<char>(label));
}

std::vector<Label> labels_of(const Term& term, std::size_t broadcast_rank) {
  std::vector<Label> labels(term.letters.begin(), term.letters.end());
  for (Label label = -1; label >= -static_cast<Label>(broadcast_rank); --label)
    labels.insert(labels.begin() + static_cast<std::ptrdiff_t>(term.ellipsis.value()), label);
  return labels;
}

/// Numbers the labels, and finds their extents.
class Resolver {
 public:
  void add_operand(const Term& term, const Shape& shape) {
    const std::size_t operand = result_.operands.size();
    if (term.ellipsis ? shape.size() < term.letters.size() : shape.size() != term.letters.size())
      fail("operand {} has rank {}, which does not suit its letters '{}'", operand, shape.size(),
           term.letters);
    const std::size_t broadcast_rank = shape.size() - term.letters.size();
    broadcast_rank_ = std::max(broadcast_rank_, broadcast_rank);

    const std::vector<Label> labels = labels_of(term, broadcast_rank);
    Contraction::Indices indices;
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      const std::size_t first = std::ranges::find(labels, labels[axis]) - labels.begin();
      if (shape[first] != shape[axis])
        fail("operand {} has no diagonal along {}, whose extents are {} and {}", operand,
             describe(labels[axis]), shape[first], shape[axis]);
      indices.push_back(add_axis(labels[axis], shape[axis]));
    }
    result_.operands.push_back(std::move(indices));
  }

  Contraction finish(const Term& output) {
    if (broadcast_rank_ > 0 && !output.ellipsis) fail("the output needs a '...' for the broadcast axes");
    for (const Label label : labels_of(output, broadcast_rank_)) result_.output.push_back(index_of(label));
    return result_;
  }

 private:
  std::size_t index_of(Label label) const { return std::ranges::find(labels_, label) - labels_.begin(); }

  std::size_t add_axis(Label label, std::int64_t extent) {
    const std::size_t index = index_of(label);
    if (index == labels_.size()) {
      labels_.push_back(label);
      result_.extents.push_back(1);
    }
    std::int64_t& known = result_.extents[index];
    if (known == 1) known = extent;
    if (extent != 1 && extent != known)
      fail("{} has extent {} in operand {}, but {} before it", describe(label), extent,
           result_.operands.size(), known);
    return index;
  }

  std::vector<Label> labels_;
  std::size_t broadcast_rank_ = 0;
  Contraction result_;
};

}  // namespace

Subscripts parse_subscripts(std::string_view text) {
  const std::size_t arrow_at = text.find(arrow);
  const std::string_view inputs = text.substr(0, arrow_at);
  Subscripts subscripts;
  std::string letters;
  for (std::size_t begin = 0, end = 0; begin <= inputs.size(); begin = end + 1) {
    end = std::min(inputs.find(',', begin), inputs.size());
    letters += subscripts.operands.emplace_back(parse_term(inputs.substr(begin, end - begin))).letters;
  }
  if (subscripts.operands.size() > max_einsum_operands)
    fail("there are {} operands, and the limit is {}", subscripts.operands.size(), max_einsum_operands);

  subscripts.output =
      arrow_at == text.npos ? implicit_output(letters) : parse_term(text.substr(arrow_at + arrow.size()));
  for (const char letter : subscripts.output.letters) {
    if (letters.find(letter) == letters.npos) fail("the output has '{}', which no operand has", letter);
    if (std::ranges::count(subscripts.output.letters, letter) > 1) fail("the output repeats '{}'", letter);
  }
  return subscripts;
}

Shape Contraction::output_shape() const {
  Shape shape;
  for (const std::size_t index : output) shape.push_back(extents[index]);
  return shape;
}

Contraction resolve(const Subscripts& subscripts, const std::vector<Shape>& shapes) {
  Resolver resolver;
  for (std::size_t operand = 0; operand < shapes.size(); ++operand)
    resolver.add_operand(subscripts.operands.at(operand), shapes[operand]);
  return resolver.finish(subscripts.output);
}

}  // namespace ricci::api
