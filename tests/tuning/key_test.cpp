// Copies of a program in another order share a key, and programs that differ do not.
#include <fmt/ranges.h>

#include <map>

#include "database/coloured_graph.hpp"
#include "fixture.hpp"
#include "random.hpp"

namespace ricci::test {
namespace {

using Words = std::vector<std::string>;

/// Writes a random program. One seed decides its mathematics, and another its names and every order that does
/// not matter. Choice number `changed`, if there is one, goes the other way and so makes another program.
class Writer {
 public:
  Writer(std::uint64_t meaning, std::uint64_t spelling, int changed = -1)
      : meaning_(meaning), spelling_(spelling), changed_(changed), names_(spelling_.permutation(1000)) {}

  std::string kernel() {
    size_ = name();
    type_ = choose("f64", "f32");
    extent_ = choose("5", "6");
    for (int i = 0; i < 3; ++i) fields_.push_back(declare("in", field_type()));
    Words statements;
    for (i64 count = meaning_.between(1, 4); count > 0; --count) statements.push_back(part());
    return fmt::format("kernel {}({}) {{\n{}\n}}", name(), shuffled(parameters_, ", "),
                       shuffled(statements, "\n"));
  }

  int choices() const { return choices_; }

 private:
  std::string name() { return fmt::format("n{}", names_.at(named_++)); }
  std::string choose(const std::string& usual, const std::string& other) {
    return choices_++ == changed_ ? other : usual;
  }
  std::string field_type() const { return fmt::format("{0}[{1},{2},{2}]", type_, size_, extent_); }

  std::string shuffled(const Words& words, std::string_view separator) {
    Words result;
    for (const i64 place : spelling_.permutation(std::ssize(words))) result.push_back(words[place]);
    return fmt::format("{}", fmt::join(result, separator));
  }

  std::string declare(const std::string& role, const std::string& type) {
    const std::string parameter = name();
    parameters_.push_back(fmt::format("{} {}: {}", role, parameter, type));
    return parameter;
  }

  /// A temporary, and an output that reads it.
  std::string part() {
    const std::string temporary = name(), output = declare("out", field_type()), e = name(), i = name(),
                      j = name();
    const std::string value = formula(e, i, j, 2), last = formula(e, i, j, 2);
    const std::string point = fmt::format("[{},{},{}]", e, i, j);
    return fmt::format("{0}{1} = {2}\n{3}{1} = {0}{1} / {4}", temporary, point,
                       shuffled({value, declare("in", field_type()) + point}, " + "), output,
                       "(" + shuffled({last, fields_[0] + point}, " + ") + ")");
  }

  std::string formula(const std::string& e, const std::string& i, const std::string& j, int depth) {
    const auto operand = [&] { return formula(e, i, j, depth - 1); };
    // An array of its own gives each change a lasting effect.
    const auto own = [&] { return fmt::format("{}[{},{},{}]", declare("in", field_type()), e, i, j); };
    switch (depth == 0 ? 0 : meaning_.below(7)) {
      case 0: return fmt::format("{}[{},{}]", meaning_.pick(fields_), e, choose(i + "," + j, j + "," + i));
      case 1: return "(" + shuffled({operand(), operand(), own()}, choose(" + ", " * ")) + ")";
      case 2: return "(" + shuffled({operand(), operand(), own(), choose("0.5", "0.25"), "-3"}, " * ") + ")";
      case 3: {
        const std::string a = operand(), b = fmt::format("sqrt({})", own());
        return "(" + choose(a + " - " + b, b + " - " + a) + ")";
      }
      case 4: return choose("min", "max") + "(" + shuffled({operand(), own()}, ", ") + ")";
      case 5: {
        const std::string at = declare(choose("in", "fixed"), fmt::format("i32[{}]", size_));
        return formula(fmt::format("{}[{}]", at, e), i, j, 0);
      }
      default: {
        const std::string p = name(), q = name();
        const std::string matrix =
            declare(choose("const", "in"), fmt::format("{0}[{1},{1}]", type_, extent_));
        const Words factors{fmt::format("{}[{}]", matrix, choose(i + "," + p, p + "," + i)),
                            fmt::format("{}[{},{}]", matrix, j, q), formula(e, p, q, depth - 1)};
        return fmt::format("sum({}, {})", shuffled({p, q}, ", "), shuffled(factors, " * "));
      }
    }
  }

  Random meaning_;
  Random spelling_;
  int changed_;
  std::vector<i64> names_;
  int named_ = 0;
  int choices_ = 0;
  std::string size_, type_, extent_;
  Words fields_, parameters_;
};

TEST(Keys, AreSharedByScrambledCopies) {
  for (const std::uint64_t seed : seeds(150)) {
    const std::string text = Writer(seed, 0).kernel();
    const Elaborated original(text);
    for (const std::uint64_t spelling : {seed, seed + 1000}) {
      const std::string scrambled = Writer(seed, spelling).kernel();
      const Elaborated copy(scrambled);
      ASSERT_EQ(copy.key(), original.key()) << text << "\n" << scrambled;
      ASSERT_EQ(copy.contractions(), original.contractions()) << text << "\n" << scrambled;
    }
  }
}

TEST(Keys, DifferAfterAnyOneChange) {
  for (const std::uint64_t seed : seeds(40)) {
    Writer writer(seed, 0);
    const std::string text = writer.kernel(), key = Elaborated(text).key();
    for (int choice = 0; choice < writer.choices(); ++choice) {
      const std::string changed = Writer(seed, 0, choice).kernel();
      ASSERT_NE(Elaborated(changed).key(), key) << text << "\n" << changed;
    }
  }
}

TEST(Keys, TellApartWhatOnlySharingTellsApart) {
  const auto key = [](const std::string& body) {
    return Elaborated(
               "kernel k(in a: f64[N], in b: f64[N], in c: f64[N], in d: f64[N], in e: f64[N], in f: f64[N],"
               " out y: f64[N]) { y = " +
               body + " }")
        .key();
  };
  // No refinement of colours can tell a hexagon from two triangles.
  const std::string hexagon = key("a*b + b*c + c*d + d*e + e*f + f*a");
  EXPECT_EQ(hexagon, key("c*a + e*b + f*d + a*e + d*b + c*f"));
  EXPECT_NE(hexagon, key("a*b + b*c + c*a + d*e + e*f + f*d"));
  EXPECT_NE(key("a*a + b"), key("a*b + b"));
  EXPECT_NE(key("a*b + a*b"), key("a*b"));
  EXPECT_EQ(key("a*b + a*b"), key("a*b + b*a"));
  EXPECT_EQ(key("a - b*c + d"), key("d + a + -1*c*b"));
}

TEST(Keys, CoverTheLayoutOfArguments) {
  Elaborated strided(lift_of("a[f,e,j]"));
  const std::string packed = strided.key();
  using Stride = runtime::ArgumentForm::Stride;
  strided.specialisation.forms[2].strides = {Stride::Packed, Stride::Packed, Stride::Any};
  EXPECT_NE(strided.key(), packed);
}

// Users' entries and the shipped ones are found by these very values.
TEST(Keys, NeverChange) {
  const Elaborated lift(lift_of("a[f,e,j]"));
  EXPECT_EQ(lift.key(), "v1-b8f4d7d016774069");
  EXPECT_EQ(lift.contractions(), "v1-d33de60193ffc7a7");

  EXPECT_EQ(
      Elaborated(
          "kernel k(in a: f64[E,3], in b: f64[E,3], in c: f64[E,3], fixed at: i32[E], inout y: f64[N]) {"
          "y[at[e]] += sum(i, a[e,i] * b[e,i] + b[e,i] * c[e,i] + c[e,i] * a[e,i]) }")
          .key(),
      "v1-33842e9f2535a011");
}

TEST(Keys, OfContractionsIgnorePointwiseWork) {
  const Elaborated bare(lift_of("a[f,e,j]"));
  EXPECT_TRUE(database::is_einsum(bare.program));
  for (const std::string& text :
       {lift_of("0.5 * (a[f,e,j] + b[f,e,j])"), lift_of("flux[f,e,j]", "flux = 0.5 * (a + b)"),
        lift_of("a[f,e,j] * exp(b[f,e,j])"), lift_of("a[f,e,j] + L[i,f,j] * b[f,e,j]")}) {
    const Elaborated expression(text);
    EXPECT_EQ(expression.contractions(), bare.contractions()) << text;
    EXPECT_NE(expression.key(), bare.key()) << text;
    EXPECT_FALSE(database::is_einsum(expression.program)) << text;
  }
}

TEST(Keys, OfContractionsCoverExtentsTypesAndLayouts) {
  std::map<std::string, std::string> seen;
  for (const char* text :
       {"in M: f64[8,9], in u: f64[E,9], out w: f64[E,8]) { w[e,i] = sum(j, M[i,j] * u[e,j]) }",
        "in M: f32[8,9], in u: f32[E,9], out w: f32[E,8]) { w[e,i] = sum(j, M[i,j] * u[e,j]) }",
        "in M: f64[9,8], in u: f64[E,8], out w: f64[E,9]) { w[e,i] = sum(j, M[i,j] * u[e,j]) }",
        "in M: f64[8,9], in u: f64[9,E], out w: f64[E,8]) { w[e,i] = sum(j, M[i,j] * u[j,e]) }",
        "in M: f64[8,9], in u: f64[E,9], out w: f64[8,E]) { w[i,e] = sum(j, M[i,j] * u[e,j]) }",
        "in M: f64[E,8,9], in u: f64[E,9], out w: f64[E,8]) { w[e,i] = sum(j, M[e,i,j] * u[e,j]) }"}) {
    const auto [other, is_new] =
        seen.emplace(Elaborated(std::string("kernel k(") + text).contractions(), text);
    EXPECT_TRUE(is_new) << text << "\n" << other->second;
  }
}

TEST(Keys, AreFoundForHighlySymmetricGraphs) {
  const auto rings = [](int count, int length, std::uint64_t seed) {
    database::ColouredGraph graph;
    for (int i = 0; i < count * length; ++i) graph.fresh_vertex("point");
    const std::vector<i64> places = Random(seed).permutation(count * length);
    const auto point = [&](int i) { return database::ColouredGraph::Edge{0, static_cast<int>(places[i])}; };
    for (int i = 0; i < count * length; ++i)
      graph.vertex("link", {point(i), point(i - i % length + (i + 1) % length)});
    return graph.canonical_form().hash;
  };
  for (const int count : {4, 2000}) {
    EXPECT_EQ(rings(count, 3, 1), rings(count, 3, 2));
    EXPECT_NE(rings(count, 3, 1), rings(count + 1, 3, 1));
  }
  // A search that was stopped does not stop the next.
  EXPECT_NE(rings(4, 3, 1), rings(3, 4, 1));
}

TEST(Keys, AreBoundedWhereSharingMakesAChainExponential) {
  std::string text = "fn twice(x) = x + x\nkernel k(in a: f64[N], out y: f64[N]) { y[i] = ";
  for (int i = 0; i < 28; ++i) text += "twice(";
  EXPECT_TRUE(
      Elaborated(text + "a[i]" + std::string(28, ')') + " }").key().starts_with(database::key_version));
}

}  // namespace
}  // namespace ricci::test
