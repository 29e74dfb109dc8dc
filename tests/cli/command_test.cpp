#include <sys/resource.h>

#include <nlohmann/json.hpp>

#include "devices.hpp"
#include "fixture.hpp"
#include "ricci/version.hpp"

namespace ricci::test {
namespace {

class Command : public CommandTest {
 protected:
  Command() {
    write_file("assemble.ric", R"(
      kernel assemble(in local: f64[2,P], in node: i32[P], in scale: f64, inout total: f64[N], out sum_of_all: f64) {
        scaled = scale * (local[0] + local[1])
        total[node[p]] += scaled[p]
        sum_of_all = sum(i, total[i])
      })");
    write_npy("a.npy", View(Doubles{1, 2, 3}));
    write_npy("b.npy", View(Doubles{10, 20, 30}));
    write_npy("node.npy", View(std::vector{3, 1, 3}));
  }

  void expect_refusal(const Words& words, int status, std::string_view cause) {
    const Outcome outcome = ricci(words);
    EXPECT_EQ(outcome.status, status);
    EXPECT_TRUE(contains(outcome.errors, cause));
    EXPECT_EQ(outcome.output, "");
    EXPECT_EQ(count_files("out"), 0);
  }
};

TEST_F(Command, RunWritesEveryOutputOnEveryTarget) {
  for (const Device& device : all_devices()) {
    const fs::path out = device.target();
    const Outcome outcome =
        ricci({"run", "assemble.ric", "--one-based", "node", "local=a.npy,b.npy", "node=node.npy", "--dump",
               "scaled", "scale=0.5", "total=a.npy", "--out", out, "--target", device.target()});
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_EQ(load(out / "total.npy"), (Doubles{12, 2, 25}));
    EXPECT_EQ(load(out / "sum_of_all.npy"), Doubles{39});
    EXPECT_EQ(load(out / "scaled.npy"), (Doubles{5.5, 11, 16.5}));
    EXPECT_EQ(count_files(out), 3);
    EXPECT_EQ(load("a.npy"), (Doubles{1, 2, 3}));
  }
}

TEST_F(Command, ANumberFillsAnArrayOfKnownShape) {
  ASSERT_EQ(
      ricci({"run", "assemble.ric", "local=1", "node=node.npy", "scale=-2", "total=0", "N=4", "--out", "out"})
          .status,
      0);
  EXPECT_EQ(load("out/total.npy"), (Doubles{0, -4, 0, -8}));
}

TEST_F(Command, BadInputNamesItsCauseAndLeavesNoFile) {
  write_file("cut.npy", runtime::read_file("a.npy").substr(0, 140));
  const auto run = [](Words words) {
    words.insert(words.end(), {"--out", "out"});
    words.insert(words.begin(), "run");
    return words;
  };
  expect_refusal(run({"absent.ric"}), 1, "absent.ric");
  expect_refusal(run({"scale.ric", "c=2", "x=cut.npy"}), 1, "cut.npy: f64[3] takes 24 bytes, but 12 follow");
  expect_refusal(run({"scale.ric", "c=2", "x=node.npy"}), 1, "'x' is i32[3], but is declared f64[n]");
  expect_refusal(run({"scale.ric", "c=2", "x=1,5"}), 1, "x=1,5: the value is not a number");
  expect_refusal(run({"scale.ric", "c=2", "x=+-1"}), 1, "x=+-1: the value is not a number");
  expect_refusal(run({"scale.ric", "c=2", "x"}), 1, "NAME=VALUE");
  expect_refusal(run({"scale.ric", "c=2", "x=1"}), 1, "the size 'n'");
  expect_refusal(run({"scale.ric", "--kernel", "other"}), 1, "the source has scale");
  expect_refusal(run({"scale.ric", "--target", "abacus"}), 1, "unknown target 'abacus'");
  expect_refusal(run({"scale.ric", "c=2", "x=a.npy", "--dump", "absent"}), 1, "absent");
  expect_refusal(run({"assemble.ric", "local=1", "node=node.npy", "scale=1", "total=a.npy"}), 1, "node[p]");
  expect_refusal({"run", "scale.ric", "c=2", "x=a.npy", "--out", "a.npy"}, 1, "cannot make the folder a.npy");
  expect_refusal({"run", "scale.ric"}, 2, "--out");
  expect_refusal({"fly"}, 2, "fly");
  expect_refusal({}, 2, "[SUBCOMMAND]");
}

TEST_F(Command, NoOutputAppearsUnlessAllCan) {
  fs::create_directories("out/sum_of_all.npy");
  const Outcome outcome =
      ricci({"run", "assemble.ric", "local=1", "node=0", "P=1", "scale=1", "total=a.npy", "--out", "out"});
  EXPECT_TRUE(contains(outcome.errors, "sum_of_all.npy: it is a folder"));
  EXPECT_EQ(count_files("out"), 1);
}

TEST_F(Command, ALimitOnFileSizeLeavesNoPartOfAFile) {
  rlimit original{};
  getrlimit(RLIMIT_FSIZE, &original);
  const rlimit small{1000, original.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  const Outcome outcome =
      ricci({"run", "scale.ric", "c=2", "x=1", "n=500", "--target", "reference", "--out", "out"});
  setrlimit(RLIMIT_FSIZE, &original);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(contains(outcome.errors, "cannot write out/y.npy"));
  EXPECT_EQ(count_files("out"), 0);
}

TEST_F(Command, CheckPointsAtTheMistake) {
  EXPECT_EQ(ricci({"check", "scale.ric"}).status, 0);
  write_file("bad.ric", "kernel k(in x: f64[N], out y: f64[N]) {\n  y[i] = z[i]\n}\n");
  expect_refusal({"check", "bad.ric"}, 1, "bad.ric:2:10");
  expect_refusal({"check", "bad.ric"}, 1, "^");
}

TEST_F(Command, EmitPrintsEachStageTheSameEveryTime) {
  const ScopedVariable target("RICCI_TARGET", "cuda:sm_80");
  const auto emit = [&](const char* stage) {
    return ricci({"emit", "helmholtz", "--kernel", "laplace_stored", "n=4", "--stage", stage}).output;
  };
  EXPECT_TRUE(contains(emit("source"), "__global__"));
  for (const char* stage : {"source", "schedule", "graph"}) {
    EXPECT_NE(emit(stage), "");
    EXPECT_EQ(emit(stage), emit(stage));
  }
  expect_refusal({"emit", "scale.ric", "n=2", "--stage", "poem"}, 1, "unknown stage 'poem'");
}

TEST_F(Command, DevicesAndVersion) {
  const ScopedVariable threads("OMP_NUM_THREADS", "3");
  const auto devices = nlohmann::json::parse(ricci({"devices", "--json"}).output);
  const auto cpu = *std::find_if(devices.begin(), devices.end(), [](const auto& device) {
    return device.at("target").template get<std::string>().starts_with("cpu");
  });
  EXPECT_EQ(cpu.at("target"), Device("cpu").target());
  EXPECT_EQ(cpu.at("threads"), 3);
  EXPECT_TRUE(contains(ricci({"devices"}).output, "reference"));
  EXPECT_TRUE(contains(ricci({"--version"}).output, version()));
}

TEST_F(Command, ChecksADevice) {
  const Outcome outcome = ricci({"devices", "--check", "--target", "reference"});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  for (const char* line :
       {"pass   stored", "pass   mesh", "pass   basic/grad", "reference passed all checks"})
    EXPECT_TRUE(contains(outcome.output, line));
  EXPECT_FALSE(contains(outcome.output, "FAIL"));
  EXPECT_TRUE(contains(ricci({"devices", "--target", "cpu"}).errors, "--target needs --check"));
}

}  // namespace
}  // namespace ricci::test
