#include "forms/stages.hpp"

namespace ricci::forms {
namespace {

using Kind = Stage::Kind;

std::vector<Piece> diagonal_pieces(const Integrand& integrand, const Output& output) {
  std::vector<Piece> pieces;
  for (const int number : integrand.node_of(output.value).dependence.moves) {
    const Symbol& symbol = integrand.symbols()[number];
    if (symbol.component != output.component) continue;
    const auto [low, high] = std::minmax(output.derivative, symbol.derivative);
    pieces.push_back({&output, {low, high, symbol.side != output.side}, number});
  }
  return pieces;
}

Stage stage_of(const Integrand& integrand, const Output& output, fem::FormTask task) {
  const Dependence& dependence = integrand.node_of(output.value).dependence;
  Stage stage{.pieces = {{&output, {output.derivative}}}, .reads = dependence.slope_reads};
  bool is_linear = false;
  if (task == fem::FormTask::Residual) {
    stage.reads = dependence.reads;
    is_linear = dependence.is_linear;
  } else if (task == fem::FormTask::Action) {
    if (dependence.moves.empty()) return {};
    stage.directions = dependence.moves;
    is_linear = !integrand.varies(stage.reads) &&
                std::ranges::all_of(stage.directions, [&](int number) { return integrand.varies({number}); });
  } else {
    stage.pieces = diagonal_pieces(integrand, output);
  }
  const bool varies = integrand.varies(stage.reads) || integrand.varies(stage.directions);
  stage.kind = !varies ? Kind::Constant : is_linear ? Kind::Linear : Kind::General;
  return stage;
}

}  // namespace

std::vector<Term> Stage::terms() const {
  std::set<Term> all;
  for (const Piece& piece : pieces) all.insert(piece.term);
  return {all.begin(), all.end()};
}

// Slopes need fewer made-up points than values do, so the two go apart. But where the rule's own points must
// serve one slope, they serve all for nothing.
std::vector<Stage> stages_of(const Integrand& integrand, fem::FormTask task, bool separates) {
  std::vector<Stage> singles;
  std::array<bool, 2> is_general{!separates, !separates};
  const auto has_slope = [](const Stage& single) { return single.pieces.front().output->derivative > 0; };
  for (const Output& output : integrand.outputs())
    if (Stage single = stage_of(integrand, output, task); !single.pieces.empty()) {
      is_general[has_slope(single)] |= single.kind == Kind::General;
      singles.push_back(std::move(single));
    }

  std::map<std::pair<Kind, bool>, Stage> groups;
  for (const Stage& single : singles) {
    const Kind kind = is_general[has_slope(single)] ? Kind::General : single.kind;
    Stage& stage = groups[{kind, kind != Kind::General && has_slope(single)}];
    stage.kind = kind;
    stage.pieces.insert(stage.pieces.end(), single.pieces.begin(), single.pieces.end());
    stage.reads.insert(single.reads.begin(), single.reads.end());
    stage.directions.insert(single.directions.begin(), single.directions.end());
  }
  std::vector<Stage> stages;
  for (auto& [key, stage] : groups) stages.push_back(std::move(stage));
  return stages;
}

}  // namespace ricci::forms
