#pragma once

#include <cstdint>
#include <vector>

#include "frontend/source.hpp"

namespace ricci::frontend {

struct Token {
  enum class Kind : std::uint8_t {
    Name,
    Symbol,  ///< punctuation, an operator or a reserved word
    Number,
    String,
    Newline,
    End,
  };
  Kind kind = Kind::End;
  Span span;

  std::string_view text() const { return span.text(); }
};

/// The tokens, the last being End. A line break gives a Newline only where it can end a statement: outside
/// round and square brackets, and not after an operator or a comma.
std::vector<Token> tokenise(const Source& source);

}  // namespace ricci::frontend
