#include <numeric>
#include <sstream>

#include "cli/invocation.hpp"
#include "cli/progress_bar.hpp"
#include "cli/tune_report.hpp"
#include "support/fail.hpp"
#include "tune/made_up.hpp"

namespace ricci::cli {
namespace {

struct Settings {
  Invocation invocation;
  TuneOptions options;
  bool is_einsum = false;
  std::vector<int> bound;
  std::vector<std::string> members;
  bool json = false;
};

/// Such as "20x4x10"; nothing if a part is no whole number.
std::optional<std::vector<std::int64_t>> parse_list(const std::string& text, char separator) {
  std::vector<std::int64_t> numbers;
  std::istringstream parts(text);
  for (std::string part; std::getline(parts, part, separator);) {
    numbers.push_back(parse_number<std::int64_t>(part).value_or(-1));
    if (numbers.back() < 0) return std::nullopt;
  }
  return numbers;
}

/// Such as "4x1000" or "f32:4x1000", as a view without memory.
View parse_shape(const std::string& text) {
  const std::size_t colon = text.find(':');
  const std::optional<Type> type = colon == text.npos ? Type::F64 : type_named(text.substr(0, colon));
  const auto extents = parse_list(text.substr(colon + 1), 'x');
  if (!type || !extents) fail("'{}' is neither a .npy file nor a shape such as 4x1000 or f32:4x1000", text);
  return {nullptr, *type, Shape(*extents)};
}

EinsumBatch batch_of(const Settings& settings) {
  const std::string& subscripts = settings.invocation.file();
  std::vector<EinsumBatch::Member> members;
  for (const std::string& text : settings.members) {
    const auto positions = parse_list(text, ',');
    if (!positions) fail("--member takes positions of operands, such as 0,2, and not '{}'", text);
    members.push_back({subscripts, {positions->begin(), positions->end()}});
  }
  if (members.empty()) {
    members.push_back({subscripts, std::vector<std::size_t>(settings.invocation.values().size())});
    std::iota(members[0].operands.begin(), members[0].operands.end(), 0);
  }
  return EinsumBatch(members);
}

TuneReport tune_einsum(const Settings& settings, Device device) {
  const std::vector<std::string>& words = settings.invocation.values();
  EinsumBatch batch = batch_of(settings);
  for (const int position : settings.bound)
    if (position < 0 || position >= std::ssize(words)) fail("there is no operand {} to bind", position);
  std::vector<Array> arrays;
  std::vector<View> operands;
  for (int position = 0; position < std::ssize(words); ++position) {
    const std::string& word = words[position];
    View operand = word.ends_with(".npy") ? arrays.emplace_back(read_npy(word, device)) : parse_shape(word);
    if (std::ranges::count(settings.bound, position) == 0) {
      operands.push_back(operand);
      continue;
    }
    if (operand.data() == nullptr) {
      operand = arrays.emplace_back(Device::host(), operand.type(), operand.shape());
      tune::fill_at_random(operand.reshape({operand.size()}), position);
    }
    batch = batch.bind(position, operand);
  }
  return batch.tune(operands, device, settings.options);
}

TuneReport tune_kernel(Settings& settings, Device device) {
  if (!settings.bound.empty() || !settings.members.empty()) fail("--bind and --member need --einsum");
  const Kernel kernel = settings.invocation.kernel();
  return kernel.tune(settings.invocation.read_arguments(kernel, device), device, settings.options);
}

void warn_of_faults(const TuneReport& report) {
  using Outcome = TuneReport::Candidate::Outcome;
  if (!report.unchecked.empty())
    fmt::print(
        stderr,
        "ricci: warning: candidates were compared with the untuned code alone, not with reference: {}\n",
        report.unchecked);
  for (const TuneReport::Launch& launch : report.launches)
    for (const TuneReport::Candidate& candidate : launch.candidates)
      if (candidate.outcome == Outcome::Wrong || candidate.outcome == Outcome::Failed)
        fmt::print(stderr, "ricci: warning: '{}' was left out for {}: {}\n", candidate.recipe, launch.name,
                   candidate.detail);
}

void run(Settings& settings) {
  const Device device = open_target(settings.invocation.target());
  const TuneReport report = [&] {
    const ProgressBar bar;
    settings.options.progress = [&](const TuneProgress& progress) {
      return bar.update(progress.fraction,
                        fmt::format("{} timed, best {:.2f}x", progress.timed, progress.speedup));
    };
    return settings.is_einsum ? tune_einsum(settings, device) : tune_kernel(settings, device);
  }();
  warn_of_faults(report);
  (settings.json ? print_json : print_summary)(report, device);
}

}  // namespace

Command tune_command() {
  const auto settings = std::make_shared<Settings>();
  std::vector<Option> options = settings->invocation.options();
  std::erase_if(options, [](const Option& option) {
    return option.name == "--dump" || option.name == "--recipe" || option.name == "--schedule";
  });
  options.insert(
      options.end(),
      {{"--budget", "The seconds within which to end; 20 by default", &settings->options.budget_seconds},
       {"--note", "What to say of the entry in the database", &settings->options.note},
       {"--json", "Print every candidate as JSON", &settings->json},
       {"--einsum",
        "FILE is an einsum's subscripts, and VALUES are .npy files or shapes such as 4x1000 or f32:20x20",
        &settings->is_einsum},
       {"--bind", "The position of an einsum's operand that will be bound", &settings->bound},
       {"--member", "The positions of the operands of one einsum of a batch, such as 0,2",
        &settings->members}});
  return {"tune", "Find and store the fastest schedule of a kernel or an einsum", options,
          [=] { run(*settings); }};
}

}  // namespace ricci::cli
