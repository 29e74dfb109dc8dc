#include "runtime/npy.hpp"

#include <cstring>

#include "support.hpp"

namespace ricci {
namespace {

using namespace std::string_literals;

class Npy : public testing::Test {
 protected:
  static std::string contents(const std::string& header, const std::string& entries, char version = 1) {
    std::string length(version == 1 ? 2 : 4, '\0');
    length[0] = static_cast<char>(header.size());
    return "\x93NUMPY"s + version + '\0' + length + header + entries;
  }
  Array read(const std::string& bytes) const {
    test::write_file(file, bytes);
    return read_npy(file);
  }
  Array read(const std::string& type, const std::string& shape, const std::string& entries) const {
    return read(contents("{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + "}", entries));
  }

  runtime::TemporaryFolder folder;
  std::filesystem::path file = folder.path() / "a.npy";
};

TEST_F(Npy, WritesTheBytesThatNumPyDoes) {
  write_npy(file, View(std::vector{1, 2}));
  std::string header = "{'descr': '<i4', 'fortran_order': False, 'shape': (2,), }";
  header.resize(117, ' ');
  EXPECT_EQ(runtime::read_file(file), contents(header + '\n', "\1\0\0\0\2\0\0\0"s));
  EXPECT_EQ(test::count_files(folder.path()), 1);
}

TEST_F(Npy, KeepsEveryTypeAndRank) {
  for (const Type type : {Type::Bool, Type::I32, Type::I64, Type::U32, Type::U64, Type::F32, Type::F64}) {
    for (const Shape& shape : {Shape{}, Shape{0, 3}, Shape{2, 1, 3}}) {
      const Array written = Array::full(Device::host(), type, shape, 7);
      write_npy(file, written);
      const Array array = read_npy(file);
      EXPECT_EQ(array.type(), type);
      ASSERT_EQ(array.shape(), shape);
      EXPECT_EQ(std::memcmp(array.data(), written.data(), array.bytes()), 0);
    }
  }
}

TEST_F(Npy, ReadsEveryVersionOrderAndSpelling) {
  std::string entries;
  for (const char value : {1, 4, 2, 5, 3, 6}) entries += "\0\0\0"s + value;
  for (const char version : {1, 2, 3}) {
    const Array array =
        read(contents(R"({"shape":(2L,3L),"fortran_order":True,"descr":">i4"})", entries, version));
    EXPECT_EQ(array.shape(), (Shape{2, 3}));
    EXPECT_EQ(array.to_vector<int>(), (std::vector{1, 2, 3, 4, 5, 6}));
  }
}

TEST_F(Npy, NamesWhatIsWrong) {
  EXPECT_REFUSED(read_npy(folder.path() / "absent.npy"), "absent.npy: No such file");
  EXPECT_REFUSED(read_npy(folder.path()), "directory");
  EXPECT_REFUSED(read("1,2,3\n4,5,6\n"), "not a .npy file");
  EXPECT_REFUSED(read("PK\3\4"), "zip archive");
  EXPECT_REFUSED(read(contents("{}", "", 9)), "version 9");
  EXPECT_REFUSED(read(contents("{'shape': ()}", "")), "must have the keys");
  EXPECT_REFUSED(read("\x93NUMPY\2\0\xff\xff\xff\xff"s), "claims 4294967295 bytes");
  EXPECT_REFUSED(read("'<f2'", "()", "ab"), "its type is '<f2'");
  EXPECT_REFUSED(read("''", "()", ""), "its type is ''");
  EXPECT_REFUSED(read("[('x', '<f8')]", "()", ""), "records");
  EXPECT_REFUSED(read("'<f8'", "(-1,)", ""), "negative extent");
  EXPECT_REFUSED(read("'<f8'", "(1000000000000,)", "ab"), "takes 8000000000000 bytes, but 2 follow");
  EXPECT_REFUSED(read("'<f8'", "(4294967296, 4294967296)", ""), "too large");
  EXPECT_REFUSED(read("'<f8'", "(99999999999999999999,)", ""), "not a 64-bit number");
  EXPECT_REFUSED(read("'<i4'", "()", "abcde"), "takes 4 bytes, but 5 follow");
  EXPECT_REFUSED(write_npy(folder.path() / "absent" / "a.npy", View()), "cannot write");
}

TEST_F(Npy, RefusesEveryTruncation) {
  write_npy(file, View(std::vector{1.0, 2.0}));
  const std::string whole = runtime::read_file(file);
  for (std::size_t length = 0; length < whole.size(); ++length)
    EXPECT_REFUSED(read(whole.substr(0, length)), "a.npy");
}

}  // namespace
}  // namespace ricci
