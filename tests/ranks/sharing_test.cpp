// Each rank has folders of its own here, as on machines that share no disk.
#include "ranks/world.hpp"
#include "ricci/choice.hpp"
#include "ricci/ricci.hpp"
#include "runtime/system.hpp"

namespace ricci::test {
namespace {

TEST(Sharing, OneRankCompilesAKernelForAll) {
  const runtime::TemporaryFolder folder;
  const auto compiler = folder.path() / "compiler";
  write_file(compiler, "#!/bin/sh\ntouch \"$0.ran\"\nexec c++ \"$@\"\n");
  permissions(compiler, std::filesystem::perms::owner_all);
  const ScopedVariable cache("RICCI_CACHE_DIR", folder.path() / "cache"), chosen("RICCI_CXX", compiler);
  world().together([] {
    // With several ranks, rank 0 only passes the code on.
    if (world().rank() == 0 && !is_last()) return;
    const Array result = compile("kernel k(in x: f64, out y: f64) { y = 3 * x }")
                             .kernel()({{"x", 2.0}}, Device("cpu").stream());
    EXPECT_EQ(result.to_vector<double>()[0], 6);
  });
  EXPECT_EQ(world().reduced(exists(folder.path() / "compiler.ran") ? 1 : 0), 1);
}

TEST(Sharing, OneRankTunesForAll) {
  const runtime::TemporaryFolder folder;
  const ScopedVariable database("RICCI_TUNING_DIR", folder.path()), used("RICCI_TUNING", "on");
  int calls = 0;
  world().tune_once([&] {
    ++calls;
    store_choice("which way", Device("cpu"), "this way");
  });
  EXPECT_EQ(world().reduced(calls), 1);
  EXPECT_EQ(stored_choice("which way", Device("cpu")), "this way");
}

}  // namespace
}  // namespace ricci::test
