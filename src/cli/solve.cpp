#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/mesh_source.hpp"
#include "cli/progress_bar.hpp"
#include "fem/components.hpp"
#include "ricci/fem/problem.hpp"
#include "ricci/fem/vtu.hpp"
#include "support/fail.hpp"
#include "support/pending_file.hpp"

namespace ricci::cli {
namespace {

using Json = nlohmann::ordered_json;
using Clock = std::chrono::steady_clock;

struct SolveSettings {
  std::string mesh, target;
  int order = 7, components = 0, gauss_points = 0;
  std::string h1 = "1", h2 = "0";
  std::optional<std::string> source, exact, out, trace;
  std::vector<std::string> dirichlet, neumann;
  double tolerance = 1e-12;
  int iterations = static_cast<int>(fem::SolveOptions().most_iterations);
  bool atomics = false, json = false;
};

/// Where BOUNDARY=VALUE parts: at the last '=' that is no part of a comparison.
std::size_t assignment_in(const std::string& word) {
  for (std::size_t at = word.size(); at-- > 1;)
    if (word[at] == '=' && word[at + 1] != '=' && std::string_view("<>=!").find(word[at - 1]) == word.npos)
      return at;
  return word.npos;
}

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(' ');
  return first == text.npos ? "" : text.substr(first, text.find_last_not_of(' ') + 1 - first);
}

std::vector<fem::Condition> conditions_of(const std::string& option, const std::vector<std::string>& words) {
  std::vector<fem::Condition> conditions;
  for (const std::string& word : words) {
    const std::size_t at = assignment_in(word);
    fem::Condition& condition = conditions.emplace_back();
    if (at != word.npos) condition.boundary = trimmed(word.substr(0, at));
    if (const std::string text = word.substr(at + 1); trimmed(text) != "exact")
      condition.value.emplace(text, trimmed(option + " " + condition.boundary));
  }
  return conditions;
}

fem::Equation equation_of(const SolveSettings& settings) {
  fem::Equation equation{.h1 = {settings.h1, "--h1"},
                         .h2 = {settings.h2, "--h2"},
                         .dirichlet = conditions_of("--dirichlet", settings.dirichlet),
                         .neumann = conditions_of("--neumann", settings.neumann),
                         .components = settings.components,
                         .gauss_points = settings.gauss_points,
                         .atomics = settings.atomics};
  if (settings.source) equation.source.emplace(*settings.source, "--source");
  if (settings.exact) equation.exact.emplace(*settings.exact, "--exact");
  return equation;
}

/// Finds now what would otherwise throw a long solve away.
void check_options(const SolveSettings& settings) {
  if (!(settings.tolerance >= 0 && settings.tolerance < 1))
    fail("--tolerance must be at least 0 and below 1, not {}", settings.tolerance);
  if (settings.iterations < 0) fail("--iterations must not be negative");
  if (settings.out && !settings.out->ends_with(".vtu") && !settings.out->ends_with(".pvtu"))
    fail("--out takes a name that ends in .vtu or .pvtu, not '{}'", *settings.out);
  for (const std::optional<std::string>& file : {settings.out, settings.trace}) {
    if (!file || Communicator::world().rank() > 0) continue;
    if (std::error_code unknown; std::filesystem::is_directory(*file, unknown))
      fail("cannot write {}: it is a folder", *file);
    const PendingFile trial(*file, {}, PendingFile::Access::Ordinary);
  }
}

void warn_of_imbalance(const fem::Problem& problem) {
  constexpr double negligible = 1e-6;
  if (!problem.is_manufactured() && problem.imbalance() > negligible)
    fmt::print(
        stderr,
        "ricci: warning: the data are incompatible, or too coarsely integrated. With no Dirichlet boundary "
        "and no h2, the source and the fluxes must add up to 0, but {:.3g}% of them is left over. A constant "
        "is taken from the source to make up for it.\n",
        100 * problem.imbalance());
}

std::string write_solution(const std::string& file, const fem::Space& space, int components, const Array& u) {
  const Device device = u.device();
  const Array field(device, Type::F64, fem::with_components(components, space.field_shape()));
  fem::GatherScatter(space, device).distribute(u, field);
  return fem::write_vtu(space.communicator(), file, fem::node_coordinates(space.mesh(), space.order()),
                        {{"u", field}});
}

void print_text(const Json& facts) {
  const auto number = [&](const char* key) { return facts.at(key).get<double>(); };
  const auto count = [&](const char* key) { return facts.at(key).get<std::int64_t>(); };
  const auto text = [&](const char* key) { return facts.at(key).get<std::string>(); };
  fmt::print("Device    {} ({}){}\n", text("device"), text("target"),
             count("ranks") == 1 ? "" : fmt::format(", on {} ranks", count("ranks")));
  fmt::print("Space     {} nodes in {} elements of order {}{}\n", count("nodes"), count("elements"),
             count("order"),
             count("components") == 1 ? "" : fmt::format(", with {} components", count("components")));
  if (facts.at("null_space"))
    fmt::print("Mean      0, as constants are in the null space: there is no Dirichlet boundary and no h2\n");
  fmt::print("Set-up    {:.3f} s\n", number("setup_seconds"));
  fmt::print("Solve     {:.3f} s, {} at iteration {} with a residual of {:.1e}\n", number("solve_seconds"),
             facts.at("converged") ? "converged" : "NOT converged", count("iterations"), number("residual"));
  if (!facts.at("error").is_null())
    fmt::print("Error     {:.2e} in L2 and {:.2e} at most, relative to the {} solution\n", number("error"),
               number("max_error"), facts.at("manufactured") ? "manufactured" : "exact");
  if (!facts.at("out").is_null()) fmt::print("Output    {}\n", text("out"));
}

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// The bar fills as the residual gains digits, or as the iterations run out.
bool show(const ProgressBar& bar, const SolveSettings& settings, const fem::Convergence& state) {
  const double gained = std::log(state.residual) / std::log(settings.tolerance),
               spent = static_cast<double>(state.iterations) / settings.iterations;
  return bar.update(std::fmax(gained, spent),
                    fmt::format("iteration {}, residual {:.1e}", state.iterations, state.residual));
}

void solve(const SolveSettings& settings) {
  check_options(settings);
  const fem::Equation equation = equation_of(settings);
  const Communicator world = Communicator::world();
  const Device device = world.device(settings.target);
  Clock::time_point start = Clock::now();
  fem::Mesh mesh = load_mesh(settings.mesh, world);
  const std::int64_t elements = world.reduced(mesh.size());
  const fem::PatchShape patch = fem::patch_for(
      mesh, settings.order, device, {.gauss_points = equation.gauss_points, .atomics = equation.atomics});
  const fem::Space space(std::move(mesh), settings.order, patch);
  const fem::Problem problem(space, device, equation);
  if (world.rank() == 0) warn_of_imbalance(problem);
  // One iteration compiles the solver's kernels, so that the solve's time is its own.
  problem.solve({.most_iterations = 1});
  const double setup_seconds = seconds_since(start);

  std::optional<ProgressBar> bar(std::in_place);
  bool goes_on = true;
  start = Clock::now();
  const auto [u, convergence] =
      problem.solve({settings.tolerance, settings.iterations,
                     [&](const fem::Convergence& state) { return goes_on = show(*bar, settings, state); }});
  goes_on = world.reduced(goes_on, Reduction::Min);
  const double solve_seconds = seconds_since(start);
  const std::optional<fem::Distance> error = goes_on ? problem.error(u) : std::nullopt;
  // While the bar lives, Ctrl-C cannot leave half a file.
  Json written;
  if (settings.out && convergence.converged)
    written = write_solution(*settings.out, space, problem.equation().components, u);
  if (settings.trace) {
    const Timeline timeline = problem.profile();
    if (world.rank() == 0)
      PendingFile(*settings.trace, {timeline.chrome_trace()}, PendingFile::Access::Ordinary).publish();
  }
  bar.reset();

  const std::optional<fem::Expression>& exact = problem.equation().exact;
  const Json facts{{"device", device.name()},
                   {"target", device.target()},
                   {"ranks", world.size()},
                   {"elements", elements},
                   {"order", space.order()},
                   {"nodes", space.global_size()},
                   {"components", problem.equation().components},
                   {"manufactured", problem.is_manufactured()},
                   {"exact", exact ? Json(exact->text()) : Json()},
                   {"null_space", problem.has_null_space()},
                   {"imbalance", problem.imbalance()},
                   {"iterations", convergence.iterations},
                   {"converged", convergence.converged},
                   {"residual", convergence.residual},
                   {"error", error ? Json(error->l2) : Json()},
                   {"max_error", error ? Json(error->maximum) : Json()},
                   {"setup_seconds", setup_seconds},
                   {"solve_seconds", solve_seconds},
                   {"out", written}};
  if (world.rank() == 0)
    settings.json ? fmt::print("{}\n", facts.dump(2, ' ', false, Json::error_handler_t::replace))
                  : print_text(facts);
  if (convergence.converged) return;
  std::fflush(stdout);
  fail("the solve {}: at iteration {} the residual is {:.1e}, and the tolerance {:g}{}",
       goes_on ? "did not converge" : "was interrupted", convergence.iterations, convergence.residual,
       settings.tolerance, settings.out ? "; " + *settings.out + " is not written" : "");
}

}  // namespace

Command solve_command() {
  const auto settings = std::make_shared<SolveSettings>();
  return {
      "solve",
      "Solve -div(h1 grad u) + h2 u = source on a mesh; with no data, for a manufactured solution",
      {{"MESH", mesh_help, &settings->mesh, true},
       {"--order", "The polynomial order; 7 unless given", &settings->order},
       {"--source", "An expression in x, y and z, such as 'sin(pi*x) * y' or '[y, -x, 0]'",
        &settings->source},
       {"--h1", "An expression; 1 unless given", &settings->h1},
       {"--h2", "An expression; 0 unless given", &settings->h2},
       {"--dirichlet", "BOUNDARY=EXPRESSION gives u there; an expression alone, on the rest of the boundary",
        &settings->dirichlet},
       {"--neumann",
        "The same for h1 du/dn, with the outward normal nx, ny and nz. The value 'exact' is the manufactured "
        "solution's",
        &settings->neumann},
       {"--exact", "The solution, for the error and for boundaries that have no condition", &settings->exact},
       {"--components", "How many u has; as many as the data, unless given", &settings->components},
       {"--gauss-points", "Integrate at so many along each axis, and not at the nodes",
        &settings->gauss_points},
       {"--tolerance", "For the relative residual; 1e-12 unless given", &settings->tolerance},
       {"--iterations", "The most; 100000 unless given", &settings->iterations},
       {"--atomics", "Let a GPU add in any order, so that the last bits differ from run to run",
        &settings->atomics},
       {"--out", "Write the solution to this .vtu file; on several ranks, to a .pvtu and its pieces",
        &settings->out},
       {"--trace", "Write the first rank's timeline of one iteration to this file, for Perfetto",
        &settings->trace},
       {"--json", "Print JSON", &settings->json},
       target_option(&settings->target)},
      [=] { solve(*settings); },
      {},
      true};
}

}  // namespace ricci::cli
