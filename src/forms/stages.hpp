// The parts of a task's integrand, grouped by the points that they need.
#pragma once

#include "forms/points.hpp"

namespace ricci::forms {

/// A factor of a term, in one row of a cell's result.
struct Piece {
  const Output* output = nullptr;
  Term term;
  int direction = -1;  ///< for a diagonal, the symbol by which the output is differentiated
};

struct Stage {
  enum class Kind : std::uint8_t {
    Constant,  ///< its pieces do not vary within a cell
    Linear,    ///< they are linear in what varies
    General
  };
  Kind kind = Kind::General;
  std::vector<Piece> pieces;
  std::set<int> reads;       ///< the symbols whose values it needs
  std::set<int> directions;  ///< those of the unknown, whose directions it needs

  /// In order.
  std::vector<Term> terms() const;
};

/// At most one is General, and that is the last. Unless `separates`, it is the only one.
std::vector<Stage> stages_of(const Integrand& integrand, fem::FormTask task, bool separates);

}  // namespace ricci::forms
