#include "tune/tune.hpp"

#include "runtime/binding.hpp"
#include "support/fail.hpp"
#include "tune/search.hpp"

namespace ricci::tune {
namespace {

using database::Database;

/// A view without memory gives only its type and shape.
runtime::Request request_for(const runtime::Binding& binding, Arguments arguments) {
  runtime::Request request = binding.request();
  runtime::Given all = request.given;
  std::vector<Argument> with_data;
  for (const Argument& argument : arguments) {
    all.add(binding.signature(), argument);
    const View* array = std::get_if<View>(&argument.value);
    if (array == nullptr || array->data() != nullptr) with_data.push_back(argument);
  }
  infer(binding.signature(), all);
  request.add(with_data);
  request.given.sizes = all.sizes;
  request.given.types = all.types;
  request.complete(runtime::Request::Purpose::Compile);
  return request;
}

std::string describe(const runtime::Request& request, const TuneReport& report) {
  std::string note = request.signature->name;
  for (const auto& [name, value] : report.sizes) note += fmt::format(" {}={}", name, value);
  const std::vector<Type> types = request.specialisation().types;
  for (std::size_t variable = 0; variable < types.size(); ++variable)
    note += fmt::format(" {}={}", request.signature->type_variables[variable], name_of(types[variable]));
  return note;
}

TuneReport search_and_store(const Subject& subject, const runtime::Request& request, Device device,
                            const TuneOptions& options) {
  Search search(subject, request, device, options);
  const graph::Program& program = search.program();
  const std::optional<database::ProgramKey> key = database::key_of(program, request.specialisation());
  if (!key) fail("kernel {} is too large to tune", request.signature->name);
  const Database entries = Database::from_environment();
  entries.require_writable();
  const auto incumbent =
      entries.find(program, request.specialisation(), device.target(), [&] { return device.name(); });

  TuneReport report{.key = key->text};
  const std::optional<Recipes> winners =
      search.run(incumbent ? incumbent->recipes_for(search.launches()) : Recipes{}, report);
  if (!winners) return report;

  const bool serves_others = winners->size() == 1 && database::is_einsum(program);
  database::Entry entry{.key = key->text,
                        .contractions = serves_others ? database::key_of_contractions(program) : "",
                        .target = device.target(),
                        .device = device.name(),
                        .seconds = report.seconds,
                        .untuned_seconds = report.untuned_seconds,
                        .date = database::current_date(),
                        .note = options.note.empty() ? describe(request, report) : options.note};
  for (const std::size_t launch : canonical_order(search.launches(), *key))
    entry.recipes.push_back((*winners)[launch]);
  entries.store(entry);
  report.is_stored = true;
  subject.kernel.binding().source()->renew();
  return report;
}

}  // namespace

TuneReport tune(const Subject& subject, Arguments arguments, Device device, const TuneOptions& options) {
  constexpr std::size_t longest_note = 4096;
  const runtime::Binding& binding = subject.kernel.binding();
  if (!(options.budget_seconds > 0)) fail("the budget must be a positive number of seconds");
  if (options.note.size() > longest_note) fail("a note may have at most {} bytes", longest_note);
  if (device.backend().target().kind == Target::Kind::Reference) fail("reference has no schedules to tune");
  if (!binding.request().dumps.empty()) fail("a kernel with dumps cannot be tuned");
  std::optional<runtime::Request> request;
  in_kernel(binding.signature(), [&] { request = request_for(binding, arguments); });
  return search_and_store(subject, *request, device, options);
}

}  // namespace ricci::tune
