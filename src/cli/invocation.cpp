#include "cli/invocation.hpp"

#include <sstream>

#include "runtime/binding.hpp"
#include "runtime/system.hpp"
#include "schedule/text.hpp"
#include "support/fail.hpp"

namespace ricci::cli {
namespace {

namespace fs = std::filesystem;

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

/// Such as 2j or 1e-3-0.5j.
std::optional<Argument::Complex> parse_complex(std::string_view text) {
  if (!text.ends_with('j')) return std::nullopt;
  text.remove_suffix(1);
  if (const auto imag = parse_number<double>(text)) return Argument::Complex{0, *imag};
  for (std::size_t sign = 0; (sign = text.find_first_of("+-", sign + 1)) != text.npos;) {
    const auto real = parse_number<double>(text.substr(0, sign)),
               imag = parse_number<double>(text.substr(sign));
    if (real && imag) return Argument::Complex{*real, *imag};
  }
  return std::nullopt;
}

/// One file, or a list with commas whose files become the leading axis.
Array read_files(std::string_view text, Device device) {
  if (is_present(text) || text.find(',') == text.npos) return read_npy(text, device);
  std::vector<Array> slices;
  std::istringstream files{std::string(text)};
  for (std::string file; std::getline(files, file, ',');) slices.push_back(read_npy(file));
  return {device, View::stack({slices.begin(), slices.end()})};
}

}  // namespace

Module load_module(const std::string& file) {
  const bool is_bare_name = file.find_first_of("./") == std::string::npos;
  return is_bare_name && !is_present(file) ? standard(file) : load(file);
}

std::vector<Option> Invocation::options() {
  return {
      {"FILE", "A .ric file, or the name of a standard one such as helmholtz", &file_, true},
      {"VALUES", "NAME=VALUE: a .npy file, several with commas, a number, a size or a type", &assignments_},
      {"--kernel", "Which kernel, if the file has several", &kernel_},
      {"--one-based", "An index array that counts from 1", &one_based_},
      {"--dump", "A temporary to deliver as a further output", &dumps_},
      {"--recipe", "Knobs for the schedule of every launch, such as 'elements=4 registers=96'", &recipe_},
      {"--schedule", "A file of pinned schedules, as emit --stage schedule prints it", &schedule_},
      target_option(&target_)};
}

std::string Invocation::named_or_best_target() const {
  const std::string named = target_.empty() ? runtime::environment("RICCI_TARGET") : target_;
  return named.empty() ? Device::best().target() : named;
}

Kernel Invocation::kernel() const {
  const Kernel kernel = load_module(file_).kernel(kernel_).dump(dumps_);
  if (!schedule_.empty() && !recipe_.empty()) fail("give --recipe or --schedule, but not both");
  if (!schedule_.empty())
    return kernel.with_schedule(runtime::read_up_to(schedule_, schedule::longest_schedule), schedule_);
  return recipe_.empty() ? kernel : kernel.with_recipe(recipe_);
}

std::vector<Argument> Invocation::read_arguments(const Kernel& kernel, Device device) {
  const runtime::Signature& signature = kernel.binding().signature();
  std::vector<Argument> arguments;
  for (const std::string_view assignment : assignments_) {
    const std::size_t equals = assignment.find('=');
    if (equals == 0 || equals >= assignment.size() - 1 || assignment.empty())
      fail("'{}' does not have the form NAME=VALUE", assignment);
    const std::string_view name = assignment.substr(0, equals);
    const int parameter = parameter_named(signature, name);
    const bool is_copied = parameter >= 0 && runtime::is_copied(signature.parameters[parameter]);
    arguments.push_back(
        read_argument(name, assignment.substr(equals + 1), is_copied ? Device::host() : device));
  }
  for (const std::string& name : one_based_) {
    const auto found = std::ranges::find(arguments, name, &Argument::name);
    View* array = found == arguments.end() ? nullptr : std::get_if<View>(&found->value);
    if (array == nullptr) fail("--one-based names '{}', which is given no array", name);
    *array = array->one_based();
  }
  return arguments;
}

Argument Invocation::read_argument(std::string_view name, std::string_view value, Device device) {
  // Read as an integer, -0 would lose its sign.
  if (const auto whole = parse_number<i64>(value); whole && value != "-0") return {name, *whole};
  if (const auto large = parse_number<std::uint64_t>(value)) return {name, *large};
  if (const auto real = parse_number<double>(value)) return {name, *real};
  if (const auto both = parse_complex(value)) return {name, *both};
  if (value == "true" || value == "false") return {name, value == "true"};
  if (const auto type = type_named(value)) return {name, *type};
  if (!value.ends_with(".npy") && !is_present(value))
    fail("{}={}: the value is not a number, a type or a .npy file", name, value);
  return {name, arrays_.emplace_back(read_files(value, device))};
}

}  // namespace ricci::cli
