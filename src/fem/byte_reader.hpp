// Reads a mesh file in order, and says where a bad value lies.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "support/fail.hpp"

namespace ricci::fem {

static_assert(std::endian::native == std::endian::little);

/// A stretch of a file, in pieces of one size.
struct Records {
  std::size_t first_byte = 0;
  std::int64_t count = 0;
  int bytes_each = 0;
};

class ByteReader {
 public:
  /// `name` stands for the file in messages.
  ByteReader(std::string_view bytes, std::string name) : bytes_(bytes), name_(std::move(name)) {}

  std::string_view rest() const { return bytes_.substr(end_); }

  std::string_view take(std::size_t count, std::string_view what) {
    start_ = end_;
    if (count > bytes_.size() - end_) refuse("the file ends before {}", what);
    end_ += count;
    return {bytes_.data() + start_, count};
  }

  /// Moves past bytes that are known to be there, and that no message should blame.
  void pass(std::size_t count) { end_ += count; }

  /// A number, or an array of numbers.
  template <class T>
  T next(std::string_view what) {
    std::array<char, sizeof(T)> raw{};
    std::memcpy(raw.data(), take(sizeof(T), what).data(), sizeof(T));
    if constexpr (std::is_arithmetic_v<T>)
      if (is_big_endian) std::reverse(raw.begin(), raw.end());
    return std::bit_cast<T>(raw);
  }

  /// Passes a value on, if it is in range.
  template <class T>
  std::int64_t in_range(T value, std::string_view what, std::int64_t least, std::int64_t most) const {
    if (!(value >= least && value <= most))
      refuse("{} is {}, but must be {} to {}", what, value, least, most);
    return static_cast<std::int64_t>(value);
  }

  /// Comes before anything is allocated for the records, so a false count costs nothing.
  void require_records(std::string_view what, std::int64_t count, int bytes_each) const {
    if (count < 0) refuse("the count of {} is {}", what, count);
    if (count > std::ssize(rest()) / bytes_each)
      fail("{}: from {}, {} {} need {}{:.0f} bytes, but the file ends at {}", name_, place(end_), count, what,
           counts_lines ? "at least " : "", static_cast<double>(count) * bytes_each, place(bytes_.size()));
  }

  /// Checks that they are there, and moves past them.
  Records pass_records(std::string_view what, std::int64_t count, int bytes_each) {
    require_records(what, count, bytes_each);
    return {std::exchange(end_, end_ + count * bytes_each), count, bytes_each};
  }
  void go_to(const Records& records, std::int64_t record) {
    end_ = records.first_byte + record * records.bytes_each;
  }

  /// Blames the value that was read last.
  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) const {
    throw Error(blame(fmt::format(format, std::forward<Args>(args)...)));
  }
  std::string blame(std::string_view fault) const {
    return fmt::format("{}: at {}, {}", name_, place(start_), fault);
  }

  const std::string& name() const { return name_; }

  bool is_big_endian = false;
  bool counts_lines = false;

 private:
  std::string place(std::size_t byte) const {
    if (!counts_lines) return fmt::format("byte {}", byte);
    return fmt::format("line {}", 1 + std::count(bytes_.begin(), bytes_.begin() + byte, '\n'));
  }

  std::string_view bytes_;
  std::string name_;
  std::size_t start_ = 0, end_ = 0;
};

/// Some of a file's text, fit to quote in a message.
inline std::string printable(std::string_view text) {
  std::string shown(text.substr(0, 40));
  std::replace_if(
      shown.begin(), shown.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return shown;
}

}  // namespace ricci::fem
