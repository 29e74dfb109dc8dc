#include "runtime/npy.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <fstream>

#include "support/fail.hpp"
#include "support/scalar.hpp"

namespace ricci {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";
/// In the order of Type.
constexpr auto type_codes =
    std::to_array<std::string_view>({"b1", "i4", "i8", "u4", "u8", "f4", "f8", "c8", "c16"});
constexpr i64 longest_header = 1 << 20;

struct Header {
  Type type = Type::F64;
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape;
};

/// Reads the Python dictionary that describes the array.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() {
    Header header;
    std::vector<std::string_view> keys;
    expect("{");
    read_items("}", [&] {
      const std::string_view key = keys.emplace_back(read_string());
      expect(":");
      if (key == "descr") {
        read_type(header);
      } else if (key == "fortran_order") {
        header.fortran_order = accept("True");
        if (!header.fortran_order) expect("False");
      } else {
        expect("(");
        read_items(")", [&] { header.shape.push_back(read_extent()); });
      }
    });
    std::ranges::sort(keys);
    if (keys != std::vector<std::string_view>{"descr", "fortran_order", "shape"})
      fail("its header must have the keys descr, fortran_order and shape, once each");
    return header;
  }

 private:
  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view word) {
    skip_space();
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void expect(std::string_view word) {
    if (!accept(word)) fail("its header is damaged: '{}' is missing", word);
  }

  void read_items(std::string_view closer, auto read_item) {
    while (!accept(closer)) {
      read_item();
      if (!accept(",")) return expect(closer);
    }
  }

  std::string_view read_string() {
    const std::string_view quote = accept("\"") ? "\"" : (expect("'"), "'");
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  i64 read_extent() {
    skip_space();
    i64 extent = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
    if (error != std::errc{}) fail("its header is damaged: an extent is not a 64-bit number");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2 marked long integers so.
    return extent;
  }

  void read_type(Header& header) {
    if (accept("[")) fail("it holds records, not numbers");
    const std::string_view description = read_string();
    const auto found =
        std::ranges::find(type_codes, description.substr(description.find_first_of("<>|=") == 0 ? 1 : 0));
    if (found == type_codes.end())
      fail(
          "its type is '{}', but only bool, int32, int64, uint32, uint64, float32, float64, "
          "complex64 and complex128 are supported",
          description.substr(0, 16));
    header.type = static_cast<Type>(found - type_codes.begin());
    header.big_endian = description.starts_with('>');
  }

  std::string_view rest_;
};

/// Knows how many bytes are left, so that no count in the file is trusted before it is checked.
class Reader {
 public:
  explicit Reader(const fs::path& file) {
    std::error_code error;
    left_ = static_cast<i64>(fs::file_size(file, error));
    if (error) fail("{}", error.message());
    stream_.open(file, std::ios::binary);
    if (!stream_) fail("{}", std::generic_category().message(errno));
  }

  i64 left() const { return left_; }

  void read(void* destination, i64 bytes) {
    if (!stream_.read(static_cast<char*>(destination), bytes)) fail("it is cut short");
    left_ -= bytes;
  }

  std::string read_text(i64 bytes) {
    std::string text(bytes, '\0');
    read(text.data(), bytes);
    return text;
  }

 private:
  std::ifstream stream_;
  i64 left_ = 0;
};

Header read_header(Reader& reader) {
  const std::string start = reader.read_text(std::min<i64>(reader.left(), magic.size()));
  if (start.starts_with("PK")) fail("it is a zip archive, such as numpy.savez writes: use numpy.save");
  if (start != magic) fail("it is not a .npy file");
  const int major = static_cast<unsigned char>(reader.read_text(2)[0]);
  if (major < 1 || major > 3) fail("its format has version {}, but only 1 to 3 are known", major);
  std::uint32_t length = 0;
  reader.read(&length, major == 1 ? 2 : 4);
  if (length > std::min(reader.left(), longest_header))
    fail("it is cut short or damaged: its header claims {} bytes", length);
  return HeaderParser(reader.read_text(length)).parse();
}

Shape reversed(const Shape& shape) {
  Shape result;
  for (std::size_t axis = shape.size(); axis-- > 0;) result.push_back(shape[axis]);
  return result;
}

Array read_array(const fs::path& file, Device device) {
  Reader reader(file);
  const Header header = read_header(reader);
  const i64 bytes = View(nullptr, header.type, header.shape).bytes();
  if (bytes != reader.left())
    fail("{}{} takes {} bytes, but {} follow the header", name_of(header.type), to_string(header.shape),
         bytes, reader.left());

  const Array stored(device.is_host() ? device : Device::host(), header.type,
                     header.fortran_order ? reversed(header.shape) : header.shape);
  char* const data = static_cast<char*>(stored.data());
  reader.read(data, bytes);
  if (header.big_endian)
    for (i64 at = 0, step = size_of(part_type(header.type)); at < bytes; at += step)
      std::reverse(data + at, data + at + step);
  if (header.type == Type::Bool)
    std::transform(data, data + bytes, data, [](char byte) { return byte != 0; });
  if (!header.fortran_order) return stored.to(device);
  return {device, View(data, header.type, header.shape, reversed(stored.strides()))};
}

/// Version 1.0, padded so that the entries begin at a multiple of 64 bytes.
std::string header_for(const View& array) {
  constexpr i64 preamble = magic.size() + 4;
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 array.type() == Type::Bool ? '|' : '<',
                                 type_codes.at(static_cast<std::size_t>(array.type())),
                                 fmt::join(array.shape(), ", "), array.rank() == 1 ? "," : "");
  text.resize(round_up(preamble + std::ssize(text) + 1, 64) - preamble, ' ');
  text.back() = '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size()),
                                       static_cast<char>(text.size() >> 8)};
  return std::string(magic) + version_and_length + text;
}

}  // namespace

Array read_npy(const fs::path& file, Device device) try {
  return read_array(file, device);
} catch (const Error& error) {
  fail("cannot read {}: {}", file.string(), error.what());
}

PendingFile runtime::stage_npy(const fs::path& file, const View& array) {
  if (!array.device().is_host() || !array.is_packed()) return stage_npy(file, Array(Device::host(), array));
  const std::string_view entries(static_cast<const char*>(array.data()), array.bytes());
  return {file, {header_for(array), entries}, PendingFile::Access::Ordinary};
}

void write_npy(const fs::path& file, const View& array) { runtime::stage_npy(file, array).publish(); }

}  // namespace ricci
