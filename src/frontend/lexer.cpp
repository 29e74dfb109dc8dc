#include "frontend/lexer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace ricci::frontend {
namespace {

constexpr auto reserved_words = std::to_array<std::string_view>(
    {"and", "fn", "for", "import", "kernel", "let", "not", "or", "return", "while"});

/// A symbol comes before any that is its prefix.
constexpr auto symbols =
    std::to_array<std::string_view>({"...", "<=", ">=", "==", "!=", "+=", "-=", "*=", "+", "-", "*", "/", "%",
                                     "<",   ">",  "=",  "(",  ")",  "[",  "]",  "{",  "}", ",", ":", ";"});

/// Habits from other languages.
struct Foreign {
  std::string_view symbol;
  std::string_view advice;
};
constexpr auto foreign_symbols =
    std::to_array<Foreign>({{"**", "write pow(x, y)"},
                            {"^", "write pow(x, y)"},
                            {"&&", "write 'and'"},
                            {"||", "write 'or'"},
                            {"//", "comments start with '#', and '/' floors in subscripts"},
                            {"/=", "write 'x = x / y', or '!=' to compare"}});

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_word(char c) { return is_letter(c) || is_digit(c); }

class Lexer {
 public:
  explicit Lexer(const Source& source) : source_(source), text_(source.text()) {}

  std::vector<Token> run() {
    while (at_ < text_.size()) {
      start_ = at_;
      scan();
    }
    if (!open_.empty()) fail_at(open_.back(), "this {} is never closed", open_.back().quoted());
    start_ = at_ = tokens_.empty() ? 0 : tokens_.back().span.end;
    emit(Token::Kind::End);
    return std::move(tokens_);
  }

 private:
  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  Span span() const { return {&source_, start_, at_}; }
  void emit(Token::Kind kind) { tokens_.push_back({kind, span()}); }

  template <class Predicate>
  void skip(Predicate wanted) {
    while (at_ < text_.size() && wanted(text_[at_])) ++at_;
  }

  bool accept(std::string_view symbol) {
    if (!text_.substr(at_).starts_with(symbol)) return false;
    at_ += symbol.size();
    return true;
  }

  void scan() {
    const char first = peek();
    if (first == ' ' || first == '\t' || first == '\f') {
      ++at_;
    } else if (first == '#') {
      skip([](char c) { return c != '\n'; });
    } else if (first == '\n') {
      if (can_end_statement()) emit(Token::Kind::Newline);
      ++at_;
    } else if (is_letter(first)) {
      skip(is_word);
      emit(std::ranges::count(reserved_words, span().text()) > 0 ? Token::Kind::Symbol : Token::Kind::Name);
    } else if (is_digit(first) || (first == '.' && is_digit(peek(1)))) {
      number();
    } else if (accept("\"")) {
      skip([](char c) { return c != '"' && c != '\n'; });
      if (!accept("\"")) fail_at(span(), "this string is never closed");
      emit(Token::Kind::String);
    } else {
      symbol();
    }
  }

  bool can_end_statement() const {
    if (tokens_.empty() || (!open_.empty() && open_.back().text() != "{")) return false;
    const Token& last = tokens_.back();
    if (last.kind != Token::Kind::Symbol) return last.kind != Token::Kind::Newline;
    return last.text() == ")" || last.text() == "]" || last.text() == "}";
  }

  /// Takes in whatever clings to the digits, so that the parser refuses "2x" or "1.0d0" as a whole.
  void number() {
    const auto is_part = [](char c) { return is_word(c) || c == '.'; };
    skip(is_part);
    const char last = text_[at_ - 1];
    if ((last == 'e' || last == 'E') && (accept("+") || accept("-"))) skip(is_part);
    emit(Token::Kind::Number);
  }

  void symbol() {
    for (const auto& [foreign, advice] : foreign_symbols)
      if (accept(foreign)) fail_at(span(), "there is no operator '{}'; {}", foreign, advice);
    if (std::ranges::none_of(symbols, [&](std::string_view known) { return accept(known); })) stray();
    emit(Token::Kind::Symbol);
    match_bracket();
  }

  [[noreturn]] void stray() {
    const auto byte = static_cast<unsigned char>(text_[at_++]);
    if (byte < 0x20 || byte == 0x7F) fail_at(span(), "unexpected control character 0x{:02X}", byte);
    if (byte < 0x80) fail_at(span(), "unexpected character {}", span().quoted());
    skip(is_utf8_continuation);
    if (span().text() == "\xC2\xA0") fail_at(span(), "unexpected no-break space; type a plain space instead");
    // The character may be invisible, or look like an ASCII one.
    const std::string_view character = span().text().substr(0, 4);
    const std::vector<unsigned char> bytes(character.begin(), character.end());
    fail_at(span(), "unexpected character {} (bytes {:02X}); outside comments, a source is ASCII",
            span().quoted(), fmt::join(bytes, " "));
  }

  void match_bracket() {
    constexpr std::string_view opening = "([{", closing = ")]}";
    const char symbol = text_[start_];
    if (opening.find(symbol) != opening.npos) open_.push_back(span());
    const std::size_t kind = closing.find(symbol);
    if (kind == closing.npos) return;
    if (open_.empty()) fail_at(span(), "this '{}' closes nothing", symbol);
    if (open_.back().text().front() != opening[kind])
      fail_at(open_.back(), "this {} is not closed before the '{}' at {}", open_.back().quoted(), symbol,
              span().place());
    open_.pop_back();
  }

  const Source& source_;
  std::string_view text_;
  std::size_t start_ = 0;  ///< of the token being read
  std::size_t at_ = 0;
  std::vector<Span> open_;  ///< the brackets not yet closed
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> tokenise(const Source& source) { return Lexer(source).run(); }

}  // namespace ricci::frontend
