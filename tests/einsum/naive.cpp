#include "naive.hpp"

#include <array>
#include <sstream>

#include "random.hpp"

namespace ricci::test {
namespace {

std::int64_t count_entries(const Shape& shape) { return View(nullptr, Type::F64, shape).size(); }

/// An array, and the entry that the loops have reached.
struct Cursor {
  std::array<std::int64_t, 128> steps{};  ///< for each letter
  std::int64_t offset = 0;

  Cursor(const std::string& letters, const Shape& shape) {
    std::int64_t stride = 1;
    for (std::size_t axis = letters.size(); axis-- > 0; stride *= shape[axis])
      if (shape[axis] != 1) steps.at(letters[axis]) += stride;
  }
};

struct Loops {
  const std::vector<Dense>& operands;
  std::array<std::int64_t, 128> extents{};
  std::string letters;
  std::vector<Cursor> cursors;  ///< the output's is last
  Dense output;

  void run(std::size_t depth) {
    if (depth == letters.size()) {
      double product = 1;
      for (std::size_t k = 0; k < operands.size(); ++k) product *= operands[k].entries[cursors[k].offset];
      output.entries[cursors.back().offset] += product;
      return;
    }
    const auto letter = static_cast<unsigned char>(letters[depth]);
    for (std::int64_t i = 0; i < extents[letter]; ++i) {
      run(depth + 1);
      for (Cursor& cursor : cursors) cursor.offset += cursor.steps[letter];
    }
    for (Cursor& cursor : cursors) cursor.offset -= extents[letter] * cursor.steps[letter];
  }
};

std::string letters_used_once(const std::string& text) {
  std::string letters;
  for (char letter = 'A'; letter <= 'z'; ++letter)
    if (std::ranges::count(text, letter) == 1) letters += letter;
  return letters;
}

}  // namespace

Dense small_integers(const Shape& shape, std::uint64_t seed) {
  Random random(seed);
  Dense dense{shape, Doubles(count_entries(shape))};
  for (double& entry : dense.entries) entry = random.pick({-2, -1, 1, 2, 3});
  return dense;
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text + separator);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

Dense naive_einsum(const std::string& subscripts, const std::vector<Dense>& operands) {
  const std::size_t arrow = subscripts.find("->");
  const std::vector<std::string> terms = split(subscripts.substr(0, arrow), ',');
  Loops loops{operands};
  loops.extents.fill(1);
  for (std::size_t k = 0; k < terms.size(); ++k) {
    loops.cursors.emplace_back(terms[k], operands[k].shape);
    for (std::size_t axis = 0; axis < terms[k].size(); ++axis) {
      const char letter = terms[k][axis];
      if (loops.letters.find(letter) == std::string::npos) loops.letters += letter;
      if (operands[k].shape[axis] != 1) loops.extents.at(letter) = operands[k].shape[axis];
    }
  }
  const std::string kept =
      arrow == std::string::npos ? letters_used_once(subscripts) : subscripts.substr(arrow + 2);
  for (const char letter : kept) loops.output.shape.push_back(loops.extents.at(letter));
  loops.output.entries.resize(count_entries(loops.output.shape));
  loops.cursors.emplace_back(kept, loops.output.shape);
  loops.run(0);
  return loops.output;
}

}  // namespace ricci::test
