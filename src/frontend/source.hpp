// Source text, places in it, and the messages that point at them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/fail.hpp"

namespace ricci::frontend {

/// The text of one file, with no byte-order mark and with '\n' as its only line ending.
class Source {
 public:
  Source(std::string name, std::string_view bytes);
  Source(const Source&) = delete;  // Spans point at it.
  Source& operator=(const Source&) = delete;

  const std::string& name() const { return name_; }
  std::string_view text() const { return text_; }

  struct Line {
    std::size_t number = 0;  ///< from 1
    std::size_t begin = 0;
    std::string_view text;
  };
  Line line_at(std::size_t offset) const;

 private:
  std::string name_;
  std::string text_;
  std::vector<std::size_t> line_starts_;
};

/// A stretch of a source's bytes.
struct Span {
  const Source* source = nullptr;
  std::size_t begin = 0;
  std::size_t end = 0;

  std::string_view text() const { return source->text().substr(begin, end - begin); }
  /// The text on one line, shortened if it is long, in quotes.
  std::string quoted() const;
  /// "file:line:column".
  std::string place() const;
  /// "place: severity: message", the source line, and a caret.
  std::string annotate(std::string_view severity, std::string_view message) const;
};

/// An Error whose message already shows its place.
class SourceError : public Error {
 public:
  using Error::Error;
};

template <class... Args>
[[noreturn]] void fail_at(const Span& span, fmt::format_string<Args...> format, Args&&... args) {
  throw SourceError(span.annotate("error", fmt::format(format, std::forward<Args>(args)...)));
}

constexpr bool is_utf8_continuation(char byte) { return (byte & 0xC0) == 0x80; }

/// "; did you mean 'x'?" if a candidate is close to the name, and otherwise nothing.
std::string did_you_mean(std::string_view name, std::vector<std::string_view> candidates);

/// "1 axis", "2 axes".
std::string counted(std::size_t count, std::string_view one, std::string_view many);

}  // namespace ricci::frontend
