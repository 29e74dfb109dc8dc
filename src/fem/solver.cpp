#include "ricci/fem/solver.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <map>

#include "fem/assembly.hpp"
#include "fem/collective.hpp"
#include "fem/numbering.hpp"
#include "ricci/graph.hpp"
#include "ricci/memory.hpp"
#include "support/fail.hpp"

namespace ricci::fem {

class Solver::Iteration {
 public:
  Iteration(Operator matrix, std::span<const std::int32_t> held_nodes)
      : ranks(matrix.space().communicator()),
        is_singular(ranks.reduced(held_nodes.empty(), Reduction::Min) && !matrix.assembly().has_mass),
        matrix_(std::move(matrix)) {
    for (const std::int32_t node : held_nodes)
      if (node < 0 || node >= size_) fail("node {} cannot be held: the space has {}", node, size_);
    const Numbering& numbering = matrix_.space().numbering();
    if (ranks.size() > 1) {
      const auto missing =
          numbering.seam.missing_from(distinct(std::vector(held_nodes.begin(), held_nodes.end())));
      if (!missing.empty()) fail("node {} is free here, but held on another rank that shares it", missing[0]);
      exchange_.emplace(numbering.seam, device_, assembly_.components);
    }
    const View diagonal = unpadded(w_)[0];
    assembly_.diagonal(diagonal);
    const Results range = cg_.kernel("invert")({{"diagonal", diagonal},
                                                {"held", Array(device_, View(held_nodes))},
                                                {"inverse", inverse_.slice(0, 0, size_)}});
    const double least = ranks.reduced(number(range["least"]), Reduction::Min),
                 most = largest_of(range["most"]);
    if (!(least >= DBL_MIN && most <= DBL_MAX))
      fail(
          "conjugate gradients need a positive definite operator, but this one's diagonal is not positive "
          "and finite, or is below 1e-308");
    diagonal_exponent_ = (std::logb(least) + std::logb(most)) / 2;

    // With atomics no block has anything left to gather.
    std::vector<std::int32_t> starts = assembly_.atomics ? std::vector{0} : numbering.copies.starts;
    starts.resize(blocks_ + 1, starts.back());
    descend_ = cg_.kernel("descend").bind(
        {{"starts", View(starts)}, {"copies", numbering.copies.places.slice(0, 0, starts.back())}});
  }

  Convergence solve(const View& b, const View& u, const SolveOptions& options) {
    if (!(options.tolerance >= 0) || options.most_iterations < 0)
      fail("the tolerance and the number of iterations must not be negative");
    const View given = assembly_.checked("b", b), solution = assembly_.checked("u", u);
    if (u.is_read_only()) fail("u is read-only");
    const double root = root_of_factor(given, solution);
    // p is free until the first iteration.
    for (const auto& [from, to] : {std::pair{&given, &p_}, {&solution, &u_}}) {
      cg_.kernel("rescale")({{"root", root}, {"given", *from}, {"scaled", unpadded(*to)}});
      if (exchange_) (*exchange_)(*to, SeamExchange::from_owner, device_.stream());
    }
    const double scale = start(p_), goal = scale * options.tolerance * options.tolerance;

    // Below this the sums would soon underflow, and their quotients ruin u.
    const double last = std::max(goal, scale * 1e-240);

    double rz = number(rz_);
    const auto state_after = [&](std::int64_t iterations) {
      return Convergence{iterations, rz == 0 ? 0 : std::sqrt(rz / scale), rz <= goal && std::isfinite(rz)};
    };
    constexpr std::int64_t entries_between_reports = 1 << 27;
    const std::int64_t stretch =
        std::clamp<std::int64_t>(entries_between_reports / ranks.reduced(u_.size(), Reduction::Max), 16, 512);
    Convergence state = state_after(0);
    while (rz > last && state.iterations < options.most_iterations &&
           ranks.reduced(!options.progress || options.progress(state), Reduction::Min)) {
      // Rounding adds a constant to the residual, which no iteration removes. It must stay small beside the
      // rest, even at first: the rounding of b's mean may be much of what that mean leaves.
      constexpr double largest_fall = 1e-20;
      if (is_singular) project();
      fill(goal_, std::max(last, is_singular ? rz * largest_fall : 0));
      const std::int64_t done = run(std::min(stretch, options.most_iterations - state.iterations));
      rz = number(rz_);
      state = state_after(state.iterations + done);
    }
    cg_.kernel("settle")({{"unit", unit_}, {"owed", owed_}, {"p", flat(p_)}, {"u", flat(u_)}});
    const double largest = largest_of(cg_.kernel("deliver")({{"root", root},
                                                             {"inverse", inverse_.slice(0, 0, size_)},
                                                             {"mean", null_part_of(u_)},
                                                             {"scaled", unpadded(u_)},
                                                             {"u", solution}}));
    // The iteration has not seen what the solution loses at either end of the range of doubles.
    if (!std::isfinite(largest)) return {state.iterations, largest, false};
    if (scale > 0 && largest < DBL_MIN) {
      state.residual = std::max(state.residual, DBL_TRUE_MIN / std::max(largest, DBL_TRUE_MIN));
      state.converged &= state.residual <= options.tolerance;
    }
    return state;
  }

  Timeline profile() const {
    const TaskGraph graph;
    record(graph.stream(device_));
    graph.run();
    return graph.profile();
  }

  const Communicator ranks;
  const bool is_singular;

 private:
  struct Loop {
    TaskGraph graph;
    Array turns;
  };

  static double number(const Array& scalar) { return scalar.to_vector<double>()[0]; }
  double largest_of(const Array& scalar) const { return ranks.reduced(number(scalar), Reduction::Max); }
  Array summed(Array shares) const {
    ranks.all_reduce(shares);
    return shares;
  }
  static View flat(const View& array) { return array.reshape({array.size()}); }
  Array scalar() const { return Array::zeros(device_, Type::F64, {}); }
  Array vectors(int count) const {
    return padded_with_zeros(device_, count, size_, blocks_ * CopyTable::block_slots - size_);
  }
  Array vector() const { return vectors(assembly_.components); }
  View unpadded(const View& padded) const { return padded.slice(1, 0, size_); }
  View owned(const View& padded) const { return padded.slice(padded.rank() - 1, first_owned_, size_); }
  /// The constant that the operator takes to 0, for each component.
  Array null_part_of(const View& padded) const {
    if (is_singular) return summed(cg_.kernel("means")({{"u", owned(padded)}, {"count", count_}}));
    return Array::zeros(device_, Type::F64, {assembly_.components});
  }
  View in_blocks(const View& padded) const {
    constexpr std::int64_t R = CopyTable::block_rows, S = CopyTable::block_lines, T = CopyTable::line_slots;
    return padded.reshape(padded.rank() == 1 ? Shape{blocks_, R, S, T}
                                             : Shape{assembly_.components, blocks_, R, S, T});
  }

  void project() const {
    const Array mean = summed(
        cg_.kernel("residual_means")({{"inverse", owned(inverse_)}, {"z", owned(z_)}, {"count", count_}}));
    cg_.kernel("project")({{"inverse", inverse_.slice(0, 0, size_)}, {"mean", mean}, {"z", unpadded(z_)}});
  }

  void fill(const View& array, double value) const {
    deep_copy(array, Array::full(device_, Type::F64, {}, value).broadcast(array.shape()), device_.stream());
  }

  /// The square root of a power of 2 that takes b to about the square root of the diagonal, and u to 1 over
  /// that.
  /// No sum or product of theirs then leaves the range of doubles.
  double root_of_factor(const View& b, const View& u) const {
    const Results largest =
        cg_.kernel("extremes")({{"inverse", inverse_.slice(0, 0, size_)}, {"b", b}, {"u", u}});
    const double load = largest_of(largest["load"]), held = largest_of(largest["held"]);
    const double exponent =
        std::max(std::logb(load) - diagonal_exponent_ / 2, std::logb(held) + diagonal_exponent_ / 2);
    return std::isfinite(exponent) ? std::exp2(std::floor(-exponent / 2)) : 1;
  }

  /// Takes the residual of `u_`, and returns the rz that the nodes which are held would have by themselves.
  double start(const View& load) const {
    cg_.kernel("keep_held")({{"inverse", inverse_}, {"u", u_}, {"held", z_}});
    assembly_.apply(z_, w_, device_.stream());
    const Array mean = null_part_of(load);
    std::vector<Argument> residual{
        {"inverse", in_blocks(inverse_)}, {"b", in_blocks(load)}, {"w", in_blocks(w_)}, {"mean", mean}};
    const double largest = largest_of(cg_.kernel("magnitude")(residual));
    fill(unit_,
         largest > 0 && std::isfinite(largest) ? std::exp2(std::ilogb(std::max(largest, DBL_MIN))) : 1);
    residual.insert(residual.end(),
                    {{"unit", unit_}, {"G", first_owned_}, {"z", in_blocks(z_)}, {"rz", rz_}});
    cg_.kernel("start")(residual);
    const double scale = number(summed(rz_));
    // Then the nodes that are held make a solution, and no other guess could come close enough.
    if (scale == 0) cg_.kernel("keep_held")({{"inverse", inverse_}, {"u", u_}, {"held", u_}});
    assembly_.apply(u_, w_, device_.stream());
    cg_.kernel("start")(residual);
    ranks.all_reduce(rz_);
    for (const Array* state : {&p_, &beta_, &owed_}) fill(*state, 0);
    return scale;
  }

  /// Returns how many iterations there were.
  std::int64_t run(std::int64_t most_iterations) {
    if (!loops_.contains(most_iterations)) {
      constexpr std::size_t most_kept = 4;
      if (loops_.size() == most_kept) loops_.erase(loops_.begin());
      const TaskGraph graph;
      const Array turns =
          graph.repeat_while(goes_on_, most_iterations, [&] { record(graph.stream(device_)); });
      loops_.emplace(most_iterations, Loop{graph, turns});
    }
    const Loop& loop = loops_.at(most_iterations);
    const bool yes = true;
    View(&yes, {}).copy_to(goes_on_);
    loop.graph.run();
    return loop.turns.to_vector<std::int64_t>()[0];
  }

  void record(const Stream& stream) const {
    assembly_.iterate(z_, w_, {beta_, p_, energies_}, stream);
    if (exchange_) {
      cg_.kernel("total")({{"terms", flat(energies_)}, {"all", all_energy_}}, stream);
      ranks.all_reduce(all_energy_, Reduction::Sum, stream);
    }
    cg_.kernel("step_length")({{"energies", flat(exchange_ ? all_energy_ : energies_)},
                               {"rz", rz_},
                               {"energy", energy_},
                               {"alpha", alpha_}},
                              stream);
    descend_({{"M", assembly_.atomics ? 0 : matrix_.space().numbering().surface_nodes},
              {"G", first_owned_},
              {"surfaces", assembly_.surfaces},
              {"w", in_blocks(w_)},
              {"inverse", in_blocks(inverse_)},
              {"alpha", alpha_},
              {"energy", energy_},
              {"goal", goal_},
              {"p", in_blocks(p_)},
              {"u", in_blocks(u_)},
              {"unit", unit_},
              {"beta", beta_},
              {"owed", owed_},
              {"z", in_blocks(z_)},
              {"rz", rz_},
              {"goes_on", goes_on_}},
             stream);
    if (!exchange_) return;
    ranks.all_reduce(rz_, Reduction::Sum, stream);
    cg_.kernel("conclude")({{"rz", rz_},
                            {"alpha", alpha_},
                            {"energy", energy_},
                            {"goal", goal_},
                            {"beta", beta_},
                            {"goes_on", goes_on_}},
                           stream);
  }

  Operator matrix_;
  const Assembly& assembly_ = matrix_.assembly();
  Device device_ = matrix_.device();
  std::int64_t size_ = matrix_.space().size(),
               blocks_ = (size_ + CopyTable::block_slots - 1) / CopyTable::block_slots;
  std::int64_t first_owned_ = matrix_.space().first_owned();
  double count_ = static_cast<double>(matrix_.space().global_size());
  std::optional<SeamExchange> exchange_;  ///< on several ranks
  double diagonal_exponent_ = 0;
  Module cg_ = standard("cg");
  Kernel descend_;
  Array inverse_ = vectors(1).reshape({blocks_ * CopyTable::block_slots});
  Array u_ = vector(), z_ = vector(), p_ = vector(), w_ = vector();
  Array energies_ = assembly_.make_energies(), all_energy_{device_, Type::F64, {1}};
  Array rz_ = scalar(), energy_ = scalar(), alpha_ = scalar(), goal_ = scalar(), beta_ = scalar(),
        owed_ = scalar(), unit_ = scalar();
  Array goes_on_ = Array::zeros(device_, Type::Bool, {});
  std::map<std::int64_t, Loop> loops_;  ///< by their most turns
};

Solver::Solver(const Operator& matrix, std::span<const std::int32_t> held_nodes)
    : iteration_(collectively(matrix.space().communicator(),
                              [&] { return std::make_shared<Iteration>(matrix, held_nodes); })) {}

Convergence Solver::solve(const View& b, const View& u, const SolveOptions& options) const {
  return collectively(iteration_->ranks, [&] { return iteration_->solve(b, u, options); });
}

Timeline Solver::profile() const {
  return collectively(iteration_->ranks, [&] { return iteration_->profile(); });
}

bool Solver::has_null_space() const { return iteration_->is_singular; }

}  // namespace ricci::fem
