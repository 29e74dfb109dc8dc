#include "frontend/source.hpp"

#include <algorithm>
#include <cctype>

#include "frontend/limits.hpp"

namespace ricci::frontend {
namespace {

std::size_t count_characters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, is_utf8_continuation);
}

/// The start of the character that holds the byte at `offset`, or the end of the text.
std::size_t character_start(std::string_view text, std::size_t offset) {
  if (offset >= text.size()) return text.size();
  while (offset > 0 && is_utf8_continuation(text[offset])) --offset;
  return offset;
}

bool same_letter(unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); }

/// The fewest insertions, deletions, replacements and swaps of neighbours, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector distance(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& best = distance[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      best = std::min({distance[i - 1][j] + 1, distance[i][j - 1] + 1,
                       distance[i - 1][j - 1] + (same_letter(a[i - 1], b[j - 1]) ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        best = std::min(best, distance[i - 2][j - 2] + 1);
    }
  }
  return distance.back().back();
}

}  // namespace

Source::Source(std::string name, std::string_view bytes) : name_(std::move(name)), line_starts_{0} {
  if (bytes.size() > max_source_bytes)
    fail("{}: error: a source file may hold at most {} MiB", name_, max_source_bytes >> 20);
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") || bytes.find('\0') != bytes.npos)
    fail("{}: error: this is UTF-16 or binary data; save the source as UTF-8", name_);
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);

  text_.reserve(bytes.size());
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (bytes.substr(i, 2) == "\r\n") continue;
    text_ += bytes[i] == '\r' ? '\n' : bytes[i];
    if (text_.back() == '\n') line_starts_.push_back(text_.size());
  }
}

Source::Line Source::line_at(std::size_t offset) const {
  const auto next = std::ranges::upper_bound(line_starts_, offset);
  const std::size_t begin = *(next - 1), end = next == line_starts_.end() ? text_.size() : *next - 1;
  return {static_cast<std::size_t>(next - line_starts_.begin()), begin, text().substr(begin, end - begin)};
}

std::string Span::quoted() const {
  constexpr std::size_t longest = 60;
  const std::string_view start = text().substr(0, character_start(text(), longest));
  const std::string_view shown = start.substr(0, start.find('\n'));
  return fmt::format("'{}{}'", shown, shown.size() < text().size() ? "..." : "");
}

std::string Span::place() const {
  const Source::Line line = source->line_at(begin);
  return fmt::format("{}:{}:{}", source->name(), line.number,
                     count_characters(line.text.substr(0, begin - line.begin)) + 1);
}

std::string Span::annotate(std::string_view severity, std::string_view message) const {
  constexpr std::size_t reach = 120;  // A generated line can be endless: show this much on either side.
  const Source::Line line = source->line_at(begin);
  const std::size_t at = begin - line.begin;
  const std::size_t first = character_start(line.text, at > reach ? at - reach : 0);
  const std::size_t last = std::max(at, character_start(line.text, at + reach));

  std::string marker;
  for (const char byte : line.text.substr(first, at - first))
    if (!is_utf8_continuation(byte)) marker += byte == '\t' ? '\t' : ' ';
  const std::size_t width = count_characters(line.text.substr(at, std::min(end - begin, last - at)));
  marker += '^' + std::string(std::max<std::size_t>(width, 1) - 1, '~');
  return fmt::format("{}: {}: {}\n{}\n{}", place(), severity, message, line.text.substr(first, last - first),
                     marker);
}

std::string did_you_mean(std::string_view name, std::vector<std::string_view> candidates) {
  constexpr std::size_t longest = 64;
  if (name.size() > longest) return {};
  std::ranges::sort(candidates);
  std::string_view best;
  std::size_t least = name.size() / 3 + 1;
  for (const std::string_view candidate : candidates) {
    if (candidate == name || candidate.size() > longest) continue;
    const std::size_t distance = edit_distance(name, candidate);
    if (distance >= least) continue;
    best = candidate;
    least = distance;
  }
  return best.empty() ? "" : fmt::format("; did you mean '{}'?", best);
}

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

}  // namespace ricci::frontend
