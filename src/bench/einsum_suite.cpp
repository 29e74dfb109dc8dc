#include "bench/einsum_suite.hpp"

#include <map>
#include <random>
#include <regex>

#include "ricci/einsum.hpp"
#include "support/fail.hpp"

namespace ricci::bench {
namespace {

using Point = std::map<char, std::int64_t>;

std::vector<std::string> typical_cases(const timing::Harness& harness) {
  const int scale = harness.is_interpreted() ? 1 : harness.device().is_host() ? 6 : 16, n = 4 * scale;
  return {fmt::format("ab->ba | {0}x{0}", 32 * scale * scale), fmt::format("abcd->dacb | {0}x{0}x{0}x{0}", n),
          fmt::format("ac,cb->ab | {0}x{0};{0}x{0}", 16 * scale * scale),
          fmt::format("ebaf,fced->abcd | {0}x{0}x{0}x{0};{0}x{0}x{0}x{0}", n),
          fmt::format("dgbf,eagc->abcdef | {0}x32x{0}x{0};{0}x{0}x32x{0}", scale + 2)};
}

struct EinsumCase {
  std::string subscripts;
  std::vector<std::string> operands;  ///< the letters of each
  std::string output;
  Point extents;

  explicit EinsumCase(const std::string& text) {
    constexpr std::size_t longest_text = 400;
    const std::string letters = "([a-zA-Z]{1,12})", shape = R"(([1-9]\d{0,9}(?:x[1-9]\d{0,9})*))";
    const std::regex form(
        fmt::format(R"(\s*({0}(?:,{0})?->([a-zA-Z]*))\s*\|\s*{1}(?:;{1})?\s*)", letters, shape));
    std::smatch parts;
    if (text.size() > longest_text || !std::regex_match(text, parts, form) ||
        parts[3].matched != parts[6].matched)
      fail("'{}' is no case of one or two operands, as 'ab,bc->ac | 2x3;3x4' is",
           text.substr(0, longest_text));
    subscripts = parts[1];
    output = parts[4];
    add_operand(parts[2], parts[5]);
    if (parts[3].matched) add_operand(parts[3], parts[6]);
    [[maybe_unused]] const Einsum well_formed(subscripts);
  }

  Shape shape_of(const std::string& letters) const {
    Shape shape;
    for (const char letter : letters) shape.push_back(extents.at(letter));
    return shape;
  }

  std::int64_t place_of(const Point& point, const std::string& letters) const {
    std::int64_t place = 0;
    for (const char letter : letters) place = place * extents.at(letter) + point.at(letter);
    return place;
  }

  /// Steps to the next term of a sum; false after the last.
  bool advance(Point& point) const {
    for (auto& [letter, value] : point) {
      if (output.find(letter) != std::string::npos) continue;
      if (++value < extents.at(letter)) return true;
      value = 0;
    }
    return false;
  }

 private:
  void add_operand(const std::string& letters, const std::string& shape) {
    if (std::ranges::count(shape, 'x') + 1 != std::ssize(letters))
      fail("in {}, '{}' does not have the shape {}", subscripts, letters, shape);
    operands.push_back(letters);
    for (std::size_t start = 0; const char letter : letters) {
      const std::int64_t extent = std::stoll(shape.substr(start));
      if (extents.emplace(letter, extent).first->second != extent)
        fail("in {}, '{}' is both {} and {}", subscripts, letter, extents.at(letter), extent);
      start = shape.find('x', start) + 1;
    }
  }
};

/// A case with its arrays.
class Instance {
 public:
  Instance(const timing::Harness& harness, const EinsumCase& problem)
      : problem_(problem),

        output_(harness.device(), Type::F64, problem.shape_of(problem.output)) {
    for (const std::string& letters : problem.operands)
      operands_.push_back(arrays_.emplace_back(harness.random(problem.shape_of(letters))));
  }

  void call(const Einsum& einsum) const { einsum(operands_, output_); }
  const View& output() const { return output_; }

  Record record(double seconds) const {
    Record result{.name = "einsum/" + problem_.subscripts, .points = output_.size(), .seconds = seconds};
    result.cost.bytes = static_cast<double>(output_.bytes());
    for (const View& operand : operands_) result.cost.bytes += static_cast<double>(operand.bytes());
    result.cost.flops = operands_.size() == 2 ? 2 : 0;
    for (const auto& [letter, extent] : problem_.extents) result.cost.flops *= static_cast<double>(extent);
    result.error = error();
    return result;
  }

 private:
  static std::vector<double> entries_of(const View& array, std::int64_t first, std::int64_t count) {
    return array.reshape({array.size()})
        .slice(0, first, std::min(first + count, array.size()))
        .to_vector<double>();
  }

  // Compares the last entry and some random ones with plain sums.
  double error() const {
    constexpr int samples = 32;
    std::vector<std::vector<double>> patterns;
    for (const View& operand : operands_) patterns.push_back(entries_of(operand, 0, timing::Harness::period));
    std::mt19937_64 engine(1);
    std::vector<double> found, expected;
    for (int sample = 0; sample < samples; ++sample) {
      Point point;
      for (const auto& [letter, extent] : problem_.extents) point[letter] = 0;
      for (const char letter : problem_.output) {
        const std::int64_t last = problem_.extents.at(letter) - 1;
        point[letter] = sample == 0 ? last : std::uniform_int_distribution<std::int64_t>(0, last)(engine);
      }
      long double sum = 0;
      do {
        long double product = 1;
        for (std::size_t o = 0; o < patterns.size(); ++o)
          product *= patterns[o][problem_.place_of(point, problem_.operands[o]) % timing::Harness::period];
        sum += product;
      } while (problem_.advance(point));
      expected.push_back(static_cast<double>(sum));
      found.push_back(entries_of(output_, problem_.place_of(point, problem_.output), 1)[0]);
    }
    return relative_error(found, expected);
  }

  const EinsumCase& problem_;
  Array output_;
  std::vector<Array> arrays_;  ///< own what the operands borrow
  std::vector<View> operands_;
};

using Recipes = std::vector<std::optional<std::string>>;

Einsum einsum_for(const EinsumCase& problem, const std::optional<std::string>& recipe) {
  const Einsum plain(problem.subscripts);
  return recipe ? plain.with_recipe(*recipe) : plain;
}

std::vector<Record> measure(const timing::Harness& harness, const EinsumCase& problem,
                            const Recipes& recipes) {
  const Instance instance(harness, problem);
  std::vector<Record> records;
  for (const std::optional<std::string>& recipe : recipes) {
    const Einsum einsum = einsum_for(problem, recipe);
    harness.poison(instance.output());
    records.push_back(instance.record(harness.seconds([&] { instance.call(einsum); })));
    records.back().recipe = recipe;
  }
  return records;
}

}  // namespace

std::vector<Job> einsum_suite(const timing::Harness& harness, const Selection& selection) {
  if (!selection.orders.empty() || selection.tuning)
    fail("the suite einsum takes neither --order nor --tune");
  const std::vector<std::string> texts =
      selection.patterns.empty() ? typical_cases(harness) : selection.patterns;
  const std::vector<EinsumCase> cases(texts.begin(), texts.end());
  Recipes recipes(selection.recipes.begin(), selection.recipes.end());
  if (recipes.empty()) recipes.emplace_back();
  // A first call compiles, into the cache. On a CPU it would take as long as the timing.
  in_parallel(harness.device().is_host() ? 0 : cases.size() * recipes.size(), [&](std::size_t i) {
    const EinsumCase& problem = cases[i / recipes.size()];
    Instance(harness, problem).call(einsum_for(problem, recipes[i % recipes.size()]));
  });
  std::vector<Job> jobs;
  jobs.reserve(cases.size());
  for (const EinsumCase& problem : cases)
    jobs.emplace_back([&harness, problem, recipes] { return measure(harness, problem, recipes); });
  return jobs;
}

}  // namespace ricci::bench
