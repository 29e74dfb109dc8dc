#include "devices.hpp"
#include "fixture.hpp"

namespace ricci::test {
namespace {

class EinsumCommand : public CommandTest {
 protected:
  EinsumCommand() {
    write_npy("a.npy", View(Doubles{1, 2, 3, 4, 5, 6}, {2, 3}));
    write_npy("v.npy", View(std::vector{100, 10, 1}));
  }
};

TEST_F(EinsumCommand, WritesTheResultOnEveryTarget) {
  for (const Device& device : all_devices()) {
    const std::string out = device.target() + ".npy";
    const Outcome outcome =
        ricci({"einsum", "ij,j->i", "a.npy", "v.npy", "--out", out, "--target", device.target()});
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_EQ(load(out), (Doubles{123, 456}));
  }
}

TEST_F(EinsumCommand, BadInputNamesItsCauseAndLeavesNoFile) {
  fs::create_directory("out");
  for (const auto& [subscripts, second, cause] : {std::array{"ij,i", "v.npy", "of (f64[2,3], i32[3])"},
                                                  {"ij,j}", "v.npy", "expected a letter"},
                                                  {"ij,j", "absent.npy", "absent.npy"}}) {
    const Outcome outcome = ricci({"einsum", subscripts, "a.npy", second, "--out", "out/c.npy"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_TRUE(contains(outcome.errors, cause));
    EXPECT_EQ(count_files("out"), 0);
  }
}

}  // namespace
}  // namespace ricci::test
