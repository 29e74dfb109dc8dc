// Schedules that users print, edit and pin.
#include <fmt/ranges.h>

#include <sstream>

#include "api/options.hpp"
#include "devices.hpp"
#include "random_program.hpp"
#include "schedule/text.hpp"
#include "support.hpp"

namespace ricci::test {
namespace {

using Words = std::vector<std::string>;

Example pinned(Example example, const std::string& text) {
  example.module = api::with_options(example.module, {.pinned = schedule::parse_schedules(text, "file")});
  return example;
}

Example with_any_recipe(Example example, Random& random) {
  schedule::Recipe recipe;
  for (const schedule::Knob& knob : schedule::knobs())
    if (random.one_in(2)) recipe.*knob.field = static_cast<int>(random.below(std::min(knob.most, 4) + 1));
  example.module = api::with_options(example.module, {.recipe = recipe});
  return example;
}

Example laplacian(i64 n) {
  Example example = example_of(standard("helmholtz"), "laplace_stored", {{"n", n}, {"E", 3}});
  example["D"] = mirrored(example["D"], -1);
  return example;
}

/// Random programs seldom have the contractions that tensor cores and even-odd need.
RandomProgram program_for(std::uint64_t seed) {
  Random random(seed);
  if (seed % 3 != 0) return random_program(seed, 1);
  const std::string name = random.pick({"laplacian", "grad", "div", "lift", "grad_fields"});
  if (name == "laplacian") return {name, laplacian(random.between(2, 5))};
  return {name,
          example_of(standard("dg"), name, {{"n", random.between(3, 10)}, {"m", 3}, {"b", 2}, {"E", 11}})};
}

/// Makes the changes that a user might, with no thought for what is legal.
class Editor {
 public:
  Editor(const std::string& text, Random& random) : random_(random) {
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) {
      std::istringstream words(line.substr(0, line.find('#')));
      lines_.emplace_back(std::istream_iterator<std::string>(words), std::istream_iterator<std::string>());
    }
  }

  std::string edited() {
    for (i64 count = random_.between(1, 3); count > 0; --count) {
      Words& line = lines_[random_.below(std::ssize(lines_))];
      if (line.empty() || line[0] == "ricci" || line[0] == "launch") continue;
      if (random_.one_in(10))
        line.clear();
      else if (line[0] == "block")
        edit_block(line);
      else if (line[0] != "recipe")
        edit_stage(line);
    }
    std::string text;
    for (const Words& line : lines_) text += fmt::format("{}\n", fmt::join(line, " "));
    return text;
  }

 private:
  void edit_block(Words& line) {
    std::string& word = line[random_.between(1, std::ssize(line) - 1)];
    word.resize(word.find('=') + 1);
    word += word == "depth-first="
                ? "yes"
                : random_.pick({"0", "1", "2", "3", "4", "8", "16", "32", "33", "64", "2000"});
  }

  std::string place() { return random_.pick({"lane", "serial", "register"}); }

  void edit_stage(Words& line) {
    const auto anywhere = [&] { return line.begin() + random_.between(1, std::ssize(line)); };
    const auto word = anywhere();
    const bool is_digit = word != line.end() && word->find('=') != word->npos;
    switch (random_.below(is_digit ? 7 : 3)) {
      case 0:
        line.emplace_back(random_.pick(
            {"unroll", "even-odd", "defer-stores", "mma", "load-operands", "ahead", "loop-rounds"}));
        break;
      case 1:
        line.insert(word, fmt::format("{}:{}={}", random_.pick({"e", "e", "i0", "i1", "i2", "i3"}),
                                      random_.between(1, 4), place()));
        break;
      case 2:
        if (word != line.end()) line.erase(word);
        break;
      case 3: std::swap(*word, line[random_.between(1, std::ssize(line) - 1)]); break;
      case 4:
        *word = fmt::format("{}:{}={}", word->substr(0, word->find(':')), random_.between(1, 12), place());
        break;
      default: *word = word->substr(0, word->find('=') + 1) + place();
    }
  }

  Random& random_;
  std::vector<Words> lines_;
};

TEST(PinnedSchedules, GiveTheSourceThatTheyWerePrintedFor) {
  for (const std::uint64_t seed : seeds(60)) {
    Random random(seed);
    const RandomProgram program = program_for(seed);
    const Example example = with_any_recipe(program.example, random);
    const char* target = random.pick({"cuda:sm_90", "cuda:sm_90", "cuda:sm_70", "cpu:avx512", "cpu:neon"});
    const std::string text = emit(example, target, Stage::Schedule);
    std::string source;
    EXPECT_NO_THROW(source = emit(pinned(example, text), target)) << seed << program.text << text;
    EXPECT_TRUE(source == emit(example, target)) << seed << program.text << text;
  }
}

using EditedSchedules = DeviceTest;
RICCI_TEST_ON(EditedSchedules, compiled_devices());

TEST_P(EditedSchedules, AreRefusedOrGiveRightResults) {
  const bool is_simulated = device.target().starts_with("sim");
  int accepted = 0, refused = 0;
  for (const std::uint64_t seed : seeds(is_simulated ? 60 : 4)) {
    Random random(seed);
    const RandomProgram program = program_for(seed);
    const std::vector<Array> expected = run(program.example, Device("reference"));
    std::string text = emit(with_any_recipe(program.example, random), device.target(), Stage::Schedule);
    // Legal edits add up, and so lead far from the compiler's own choices.
    for (int turn = 0; turn < 12; ++turn) {
      const std::string edited = Editor(text, random).edited();
      SCOPED_TRACE(fmt::format("RICCI_TEST_SEED={}\n{}\n{}", seed, program.text, edited));
      try {
        emit(pinned(program.example, edited), device.target(), Stage::Schedule);
        text = edited;
        ++accepted;
      } catch (const Error& error) {
        EXPECT_TRUE(std::string_view(error.what()).starts_with("file:")) << error.what();
        ++refused;
      } catch (const std::logic_error& error) {
        ADD_FAILURE() << error.what();
      }
      if (turn == 11 || (is_simulated && turn % 4 == 3)) {
        EXPECT_TRUE(gives(expected, pinned(program.example, text), device)) << text;
      }
    }
  }
  EXPECT_GT(accepted, 0);
  EXPECT_GT(refused, 0);
}

TEST_P(EditedSchedules, MayLeaveIdleLanesBetweenRows) {
  const Example example = laplacian(2);
  EXPECT_TRUE(gives(
      run(example, Device("reference")),
      pinned(example, "recipe style=lines\nblock elements=1\nw.5: i1:2=lane i2:2=lane i3:3=lane"), device));
}

TEST(PinnedSchedules, WaitToOverwriteAnElementThatAnotherLaneReads) {
  const Example example =
      example_of("kernel k(inout x: f64[N], out y: f64[N]) { y = 2 * x; x = x + 1 }", {{"N", 9}});
  EXPECT_TRUE(gives(run(example, Device("reference")),
                    pinned(example, "block lanes=4 elements=4\ny: e:4=serial"), Device("sim")));
}

TEST(PinnedSchedules, OverrideOnlyWhatTheyState) {
  const Example example = laplacian(8);
  EXPECT_EQ(emit(pinned(example, "# nothing"), "cuda"), emit(example, "cuda"));
  const std::string text =
      emit(pinned(example, "recipe style=lines\nblock resident=3\nut: i1:8=serial i2:8=lane i3:8=lane"),
           "cuda", Stage::Schedule);
  EXPECT_TRUE(contains(text, "resident=3"));
  EXPECT_TRUE(contains(text, "ut: i1:8=serial i2:8=lane i3:8=lane  #"));
  EXPECT_TRUE(contains(text, "us: i1:8=lane i2:8=register i3:8=lane unroll even-odd"));
}

TEST(PinnedSchedules, AreRefusedWithTheLineAndTheReason) {
  const std::string whole = " i1:8=lane i2:8=lane i3:8=register";
  const std::vector<std::array<std::string, 3>> cases{
      {"cuda", "ricci schedule 2", "reads only 'ricci schedule 1'"},
      {"cuda", "launch 1", "there is no launch 1"},
      {"cuda", "launch 0", "given twice"},
      {"cuda", "recipe untuned", "has a line 'recipe' already"},
      {"cuda", "lanes=3", "a line begins with"},
      {"cuda", "block threads=3", "no setting 'threads'"},
      {"cuda", "block lanes=0", "from 1 to"},
      {"cuda", "block lanes=1025", "at most 1024 threads"},
      {"cuda", "block lanes=1024 resident=3", "holds at most 2"},
      {"cuda", "block prefetch=64", "for CPUs"},
      {"cuda", "nothing:", "there is no stage 'nothing'"},
      {"cuda", "us: i1:8=warp", "neither a digit"},
      {"cuda", "us: i1:8=lane i2:7=lane i3:8=register", "digits of i2 cover 7 of its 8"},
      {"cuda", "us: i0:2=lane" + whole, "i0 is a batch axis"},
      {"cuda", "us: i4:2=lane" + whole, "no axis i4"},
      {"cuda", "us: e:7=serial" + whole, "does not divide"},
      {"cuda", "us: i1:60000=serial i2:60000=serial" + whole, "make more than"},
      {"cuda", "us: i1:4000=register" + whole, "code is too large"},
      {"cuda", "w: even-odd" + whole, "mirror symmetry"},
      {"cuda", "us: mma" + whole, "cannot use mma"},
      {"cuda", "us: ahead" + whole, "cannot fetch ahead"},
      {"cpu:avx2", "block lanes=8", "up to 4"},
      {"cpu:avx2", "block buffers=2", "for GPUs"}};
  for (const auto& [target, line, reason] : cases) {
    const std::string error = error_of([&, target = target, line = line] {
      emit(pinned(laplacian(8), "recipe style=lines\n\n" + line), target);
    });
    EXPECT_TRUE(error.starts_with("file:3: error: ")) << error;
    EXPECT_TRUE(contains(error, reason));
  }
  EXPECT_REFUSED(
      emit(pinned(laplacian(8), "recipe style=lines\nblock lanes=1024 elements=64 resident=0"), "cuda"),
      "bytes of shared memory");
  const Example ragged =
      example_of("kernel k(in x: f64[E,8], out y: f64[E,8]) { y[e,i] = maximum(j < i, x[e,j]) }", {{"E", 1}});
  EXPECT_REFUSED(emit(pinned(ragged, "block elements=1\ny: i1:8=lane"), "cpu"),
                 "file:2: error: stage y: a CPU cannot put i1 in lanes");
}

}  // namespace
}  // namespace ricci::test
