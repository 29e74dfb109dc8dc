// The conformance cases of opt_einsum and TCCG, from a file that is no part of this project.
// Each line is like "ab,bc,->ac | 2x3;3x4;scalar".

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

/// Gives each letter of a large case a small extent of its own.
Case shrunk(Case example) {
  const auto is_large = [](const Shape& shape) { return !shape.empty() && std::ranges::max(shape) > 8; };
  if (std::ranges::none_of(example.shapes, is_large)) return example;
  const std::vector<std::string> terms = split(example.subscripts, ',');
  for (std::size_t k = 0; k < terms.size(); ++k)
    for (std::size_t axis = 0; axis < example.shapes[k].size(); ++axis)
      example.shapes[k][axis] = 2 + terms[k][axis] - 'a';
  return example;
}

std::vector<Case> read_cases() {
  std::ifstream file(RICCI_SHARED_FOLDER "/einsum-cases.txt");
  if (!file) file.open("../shared/einsum-cases.txt");
  std::vector<Case> cases;
  for (std::string line; std::getline(file, line);)
    if (!line.empty() && line[0] != '#') cases.push_back(shrunk(parse_case(line)));
  return cases;
}

using CaseList = EinsumTest;
RICCI_TEST_ON(CaseList, all_devices());

TEST_P(CaseList, MatchesNaiveLoops) {
  const std::vector<Case> cases = read_cases();
  if (cases.empty()) GTEST_SKIP() << "einsum-cases.txt is in neither " RICCI_SHARED_FOLDER " nor ../shared";
  const bool takes_all = is_soak_run() || device == Device("sim");
  int count = 0;
  for (std::size_t i = 0; i < cases.size(); i += takes_all ? 1 : 12, ++count)
    check(cases[i].subscripts, cases[i].shapes);
  std::cout << "Ran " << count << " of " << cases.size() << " cases\n";
}

}  // namespace
}  // namespace ricci::test
