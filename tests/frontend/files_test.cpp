// Encodings and imports.
#include <unistd.h>

#include <fstream>

#include "frontend/harness.hpp"

namespace ricci::frontend {
namespace {

namespace fs = std::filesystem;

class Files : public testing::Test {
 protected:
  ~Files() override { fs::remove_all(folder_); }

  fs::path write(const std::string& name, const std::string& text) const {
    const fs::path path = folder_ / name;
    fs::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << text;
    return path;
  }

  Numbers y_of(const std::string& text) const {
    return Trial(Module::load(write("main.ric", text)), "", {}).run().at("y");
  }
  std::string error_in(const std::string& text) const {
    return error_of([&] { y_of(text); });
  }

  const fs::path folder_ = fs::temp_directory_path() / ("ricci front end " + std::to_string(getpid()));
};

TEST_F(Files, MayComeFromAnyEditor) {
  for (const std::string ending : {"\n", "\r\n", "\r"})
    EXPECT_EQ(
        y_of("\xEF\xBB\xBF# \xCF\x81 = caf\xE9" + ending + "kernel k(out y: f64)" + ending + "{" + ending +
             "\ty = 1 +  # \xE2\x88\x87" + ending + ending + "\t\t2" + ending + "\ty *= 2" + ending + "}"),
        Numbers{6});
  EXPECT_TRUE(Module::load(write("empty.ric", "")).kernels().empty());
}

TEST_F(Files, UnreadableOnesSayWhy) {
  EXPECT_TRUE(contains(error_in(std::string("\xFF\xFEk\0e\0", 6)), "UTF-16"));
  EXPECT_TRUE(contains(error_of([&] { Module::load(folder_); }), "Is a directory"));
  EXPECT_TRUE(contains(error_of([] { Module::standard("nothing"); }), "no file 'nothing'"));
}

TEST_F(Files, ImportsAreRelativeToTheImporter) {
  write("parts/base.ric", "fn one() = 1");
  write("parts/left.ric", "import \"base.ric\"\nfn left() = 10 * one()");
  const std::string imports = "import \"parts/left.ric\"\n";
  EXPECT_EQ(y_of(imports + "import \"parts/../parts/base.ric\"; import \"parts/base.ric\"\n"
                           "kernel k(out y: f64) { y = left() + one() }"),
            Numbers{11});
  EXPECT_TRUE(contains(error_in(imports + "kernel k(out y: f64) { y = one() }"), "unknown name 'one'"));
}

TEST_F(Files, OwnDefinitionsShadowImportsOnlyInTheirFile) {
  EXPECT_EQ(y_of("import linalg\nfn dot(a, b) = 100\n"
                 "kernel k(out y: f64) { y = dot(1, 1) + det([[2, 0, 0], [0, 3, 0], [0, 0, 1]]) }"),
            Numbers{106});
}

TEST_F(Files, ClashesAndCyclesAreErrors) {
  write("other.ric", "fn dot(a, b) = 0");
  EXPECT_TRUE(contains(error_in("import linalg\nimport \"other.ric\""), "two imports define 'dot'"));
  write("back.ric", "import \"main.ric\"");
  const std::string error = error_in("import \"back.ric\"");
  EXPECT_TRUE(contains(error, "back.ric:1:8: error: the imports form a cycle"));
  EXPECT_TRUE(contains(error, "main.ric:1:8: note: imported here"));
}

}  // namespace
}  // namespace ricci::frontend
