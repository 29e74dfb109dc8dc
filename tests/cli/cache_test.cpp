// The cache as separate processes see it.
#include <thread>

#include "fixture.hpp"

namespace ricci::test {
namespace {

class SharedCache : public CommandTest {
 protected:
  void expect_right_run(int n = 2, int c = 3, const std::string& out = "out") {
    const Outcome outcome =
        ricci({"run", "scale.ric", "n=" + std::to_string(n), "c=" + std::to_string(c), "x=5", "--out", out});
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_EQ(load(out + "/y.npy"), Doubles(n, 5 * c));
    fs::remove_all(out);
  }
  Outcome run() { return ricci({"run", "scale.ric", "n=2", "c=3", "x=5", "--out", "out"}); }
};

TEST_F(SharedCache, ManyProcessesOnAColdCacheEachGetTheirOwnKernel) {
  {
    std::vector<std::jthread> ranks;
    for (int rank = 0; rank < 32; ++rank)
      ranks.emplace_back(
          [this, rank] { expect_right_run(2 + rank % 2, rank / 8, "out" + std::to_string(rank)); });
  }
  EXPECT_GE(count_files("cache"), 2);
  for (const fs::path& file : fs::directory_iterator("cache")) EXPECT_EQ(file.extension(), ".so");
}

TEST_F(SharedCache, ATruncatedEntryIsRebuilt) {
  expect_right_run();
  const fs::path entry = *fs::directory_iterator("cache");
  const std::uintmax_t whole = fs::file_size(entry);
  fs::resize_file(entry, whole / 2);
  expect_right_run();
  EXPECT_EQ(fs::file_size(entry), whole);
}

TEST_F(SharedCache, AKilledCompilerLeavesNothingBehind) {
  write_file("dying", "#!/bin/sh\necho half > \"$3\"\nkill -9 $$\n");
  fs::permissions("dying", fs::perms::owner_all);
  fs::create_directory("tmp");
  {
    const ScopedVariable compiler("RICCI_CXX", "./dying"), temporaries("TMPDIR", "tmp");
    EXPECT_TRUE(contains(run().errors, "./dying did not build the kernel"));
  }
  EXPECT_EQ(count_files("cache") + count_files("tmp") + count_files("out"), 0);
  expect_right_run();
}

TEST_F(SharedCache, AWarmCacheNeedsNoCompiler) {
  write_npy("c.npy", View(Doubles{3, 3}));
  const auto run_without_path = [&] {
    const ScopedVariable path("PATH", ""), compiler("RICCI_CXX", "");
    return ricci({"run", "scale.ric", "c=c.npy", "x=c.npy", "--out", "out"});
  };
  EXPECT_TRUE(contains(run_without_path().errors, "needs a C++ compiler"));
  EXPECT_TRUE(contains(ricci({"cache", "warm", "scale.ric", "c=c.npy"}).output, "1 entry"));
  ASSERT_EQ(run_without_path().status, 0);
  EXPECT_EQ(load("out/y.npy"), (Doubles{9, 9}));
}

TEST_F(SharedCache, OddFoldersWork) {
  for (const char* folder : {"a \"b\" 'c' $HOME;/-é", "$ORIGIN"}) {
    const ScopedVariable cache("RICCI_CACHE_DIR", folder);
    expect_right_run();
    EXPECT_EQ(count_files(folder), 1);
  }
}

TEST_F(SharedCache, RunsGoOnWithoutAUsableFolderAndWarmSaysWhy) {
  // Not even root can write in /proc.
  for (const char* folder : {"/proc", "scale.ric/cache", ""}) {
    const ScopedVariable cache("RICCI_CACHE_DIR", folder), home("HOME", ""), xdg("XDG_CACHE_HOME", "");
    expect_right_run();
    const Outcome warm = ricci({"cache", "warm", "scale.ric", "n=2"});
    EXPECT_EQ(warm.status, 1);
    EXPECT_TRUE(contains(warm.errors, *folder != '\0' ? folder : "set RICCI_CACHE_DIR"));
  }
}

TEST_F(SharedCache, RunsGoOnWhenThereIsNoRoom) {
  const ScopedVariable limit("RICCI_CACHE_MIB", "0");
  expect_right_run();
  EXPECT_EQ(count_files("cache"), 0);
}

TEST_F(SharedCache, ClearRemovesOnlyRiccisOwnFiles) {
  expect_right_run();
  write_file("cache/ricci-thesis.tex", "precious");
  EXPECT_TRUE(contains(ricci({"cache", "list"}).output, "1 entry"));
  EXPECT_TRUE(contains(ricci({"cache", "clear"}).output, "removed 1 file"));
  EXPECT_EQ(runtime::read_file("cache/ricci-thesis.tex"), "precious");
  EXPECT_TRUE(contains(ricci({"cache"}).output, "0 entries"));
}

}  // namespace
}  // namespace ricci::test
