#include "runtime/cache.hpp"

#include "runtime/nvrtc.hpp"
#include "runtime/system.hpp"
#include "support.hpp"

namespace ricci::runtime {
namespace {

namespace fs = std::filesystem;

class Caches : public testing::Test {
 protected:
  static std::string name(const std::string& source) { return Cache::name_for(source, {}, "any", "bin"); }
  void age(const std::string& file, int days) const {
    fs::last_write_time(cache.folder() / file, fs::file_time_type::clock::now() - std::chrono::days(days));
  }

  TemporaryFolder folder;
  Cache cache{folder.path() / "new" / "cache", 1000};
};

TEST_F(Caches, KeysDependOnAllThatShapesTheCode) {
  const std::vector<std::string> options{"-O2"};
  const std::string key = Cache::name_for("a", options, "avx2", "so");
  EXPECT_EQ(key, Cache::name_for("a", options, "avx2", "so"));
  EXPECT_NE(key, Cache::name_for("b", options, "avx2", "so"));
  EXPECT_NE(key, Cache::name_for("a", {}, "avx2", "so"));
  EXPECT_NE(key, Cache::name_for("a", options, "sse2", "so"));
}

TEST_F(Caches, EntriesArePrivate) {
  cache.store(name("a"), "code");
  EXPECT_EQ(cache.find(name("a")), "code");
  EXPECT_EQ(fs::status(cache.folder()).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(cache.folder() / name("a")).permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Caches, DamagedAndMisnamedEntriesAreMisses) {
  cache.store(name("a"), "code");
  const std::string whole = read_file(cache.folder() / name("a"));
  for (const std::string& damaged :
       {std::string(), whole.substr(0, whole.size() - 1), "C" + whole.substr(1)}) {
    test::write_file(cache.folder() / name("a"), damaged);
    EXPECT_EQ(cache.find(name("a")), std::nullopt);
  }
  test::write_file(cache.folder() / name("b"), whole);
  EXPECT_EQ(cache.find(name("b")), std::nullopt);
}

TEST_F(Caches, TheLeastRecentlyUsedEntryGoesFirst) {
  const std::string code(400, 'x');
  cache.store(name("used"), code);
  cache.store(name("unused"), code);
  age(name("used"), 9);
  age(name("unused"), 5);
  EXPECT_TRUE(cache.find(name("used")));
  cache.store(name("new"), code);
  EXPECT_TRUE(cache.find(name("used")));
  EXPECT_TRUE(cache.find(name("new")));
  EXPECT_FALSE(cache.find(name("unused")));
}

TEST_F(Caches, OnlyAbandonedPendingFilesAreSwept) {
  cache.require_writable();
  const std::string abandoned = name("a") + ".pending-1", active = name("a") + ".pending-2";
  for (const std::string& file : {abandoned, active}) test::write_file(cache.folder() / file, "half");
  age(abandoned, 1);
  cache.store(name("b"), "code");
  EXPECT_FALSE(exists(cache.folder() / abandoned));
  EXPECT_TRUE(exists(cache.folder() / active));
  EXPECT_EQ(cache.entries().size(), 1U);
}

TEST_F(Caches, AnUnusableFolderCostsOnlyTime) {
  test::write_file(folder.path() / "new", "a file where the folder should be");
  EXPECT_EQ(cache.find_or_make(name("a"), [] { return "code"; }), "code");
  EXPECT_REFUSED(cache.require_writable(), "cannot make the cache folder");
}

TEST_F(Caches, NvrtcBuildsAndReportsWithoutAGpu) {
  if (!has_nvrtc()) GTEST_SKIP() << "NVRTC is not installed";
  const test::ScopedVariable place("RICCI_CACHE_DIR", cache.folder());
  const Target target = Target::parse("cuda:sm_90");
  const std::string source = R"(extern "C" __global__ void twice(double* x) { x[threadIdx.x] *= 2; })";
  const Binary cubin = compile_cubin(source, target);
  EXPECT_TRUE(cubin.image.starts_with("\177ELF"));
  EXPECT_TRUE(test::contains(cubin.log, "0 bytes spill stores"));
  EXPECT_EQ(cached_cubin(source, target), cubin.image);
  EXPECT_EQ(cache.entries().size(), 1U);
  EXPECT_REFUSED(compile_cubin("nonsense", target), "kernel.cu(1): error");
}

}  // namespace
}  // namespace ricci::runtime
