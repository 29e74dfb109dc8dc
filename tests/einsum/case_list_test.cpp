// The conformance cases of opt_einsum and TCCG, from a file that is no part of this project.
// Each line is like "ab,bc,->ac | 2x3;3x4;scalar".

#include <cmath>

#include "fixture.hpp"
#include "random.hpp"

namespace ricci::test {
namespace {

struct Case {
  std::string subscripts;
  std::vector<Shape> shapes;
};

Case parse_case(const std::string& line) {
  const std::size_t bar = line.find(" | ");
  Case result{line.substr(0, bar)};
  for (const std::string& text : split(line.substr(bar + 3), ';')) {
    Shape& shape = result.shapes.emplace_back();
    if (text == "scalar") continue;
    for (const std::string& extent : split(text, 'x')) shape.push_back(std::stoll(extent));
  }
  return result;
}

bool is_large(const Case& example) {
  return std::ranges::any_of(
      example.shapes, [](const Shape& shape) { return !shape.empty() && std::ranges::max(shape) > 8; });
}

/// Gives each letter of a large case the extent `least` plus its place in the alphabet, modulo `spread`.
Case shrunk(Case example, int least, int spread) {
  if (!is_large(example)) return example;
  const std::vector<std::string> terms = split(example.subscripts, ',');
  for (std::size_t k = 0; k < terms.size(); ++k)
    for (std::size_t axis = 0; axis < example.shapes[k].size(); ++axis)
      example.shapes[k][axis] = least + (terms[k][axis] - 'a') % spread;
  return example;
}

std::vector<Case> read_cases() {
  std::ifstream file(RICCI_SHARED_FOLDER "/einsum-cases.txt");
  if (!file) file.open("../shared/einsum-cases.txt");
  std::vector<Case> cases;
  for (std::string line; std::getline(file, line);)
    if (!line.empty() && line[0] != '#') cases.push_back(parse_case(line));
  return cases;
}

class CaseList : public EinsumTest {
 protected:
  void SetUp() override {
    if (cases.empty()) GTEST_SKIP() << "einsum-cases.txt is in neither " RICCI_SHARED_FOLDER " nor ../shared";
  }

  std::vector<Case> cases = read_cases();
  const bool takes_all = is_soak_run() || device == Device("sim");
};
RICCI_TEST_ON(CaseList, all_devices());

TEST_P(CaseList, MatchesNaiveLoops) {
  int count = 0;
  for (std::size_t i = 0; i < cases.size(); i += takes_all ? 1 : 12, ++count)
    check(cases[i].subscripts, shrunk(cases[i], 2, 26).shapes);
  std::cout << "Ran " << count << " of " << cases.size() << " cases\n";
}

TEST_P(CaseList, MatchesNaiveLoopsAtSizesThatAreTiled) {
  constexpr double products = 1 << 18;
  std::erase_if(cases, std::not_fn(is_large));
  for (std::size_t i = 0; i < cases.size(); i += takes_all ? 1 : 16) {
    const Case& example = cases[i];
    const int letters = std::ranges::max(example.subscripts) - 'a' + 1;
    check(example.subscripts,
          shrunk(example, static_cast<int>(std::pow(products, 1.0 / letters)) + 1, 3).shapes);
  }
}

}  // namespace
}  // namespace ricci::test
