#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/invocation.hpp"
#include "ricci/error.hpp"
#include "runtime/system.hpp"

namespace ricci::cli {
namespace {

using Json = nlohmann::ordered_json;

struct ExplainSettings {
  Invocation invocation;
  std::string html;
  bool json = false;
  bool no_timing = false;
};

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json work_of(const Cost& cost, std::optional<double> seconds, const std::optional<Limits>& limits) {
  return {{"bytes", cost.bytes},
          {"flops", cost.flops},
          {"intensity", cost.intensity()},
          {"bound_seconds", limits ? Json(cost.seconds(*limits)) : Json()},
          {"bound_by", limits ? Json(cost.is_bound_by_memory(*limits) ? "memory" : "arithmetic") : Json()},
          {"seconds", or_null(seconds)}};
}

Json to_json(const std::vector<Explanation::Transfer>& transfers) {
  Json bytes = Json::object();
  for (const auto& transfer : transfers) bytes[transfer.array] = transfer.bytes;
  return bytes;
}

Json to_json(const Explanation::Launch& launch, const std::optional<Limits>& limits) {
  Json fields{{"name", launch.name}, {"library_call", launch.is_library_call}, {"once", launch.runs_once}};
  fields.update(work_of(launch.cost, launch.seconds, limits));
  fields.update({{"reads", to_json(launch.reads)}, {"writes", to_json(launch.writes)}});
  if (launch.is_library_call) return fields;
  fields.update({{"blocks", launch.blocks},
                 {"persists", launch.persists},
                 {"threads", launch.threads},
                 {"local_bytes", launch.local_bytes},
                 {"recipe", launch.recipe},
                 {"schedule", launch.schedule}});
  if (const auto& resources = launch.resources)
    fields.update({{"registers", resources->registers},
                   {"spill_bytes", resources->spill_bytes},
                   {"stack_bytes", resources->stack_bytes},
                   {"resident_blocks", resources->resident_blocks},
                   {"occupancy", resources->occupancy},
                   {"occupancy_limited_by", resources->limiter}});
  return fields;
}

Json to_json(const Explanation& explanation) {
  const bool has_device = !explanation.device.empty();
  Json fields{{"kernel", explanation.kernel},
              {"target", explanation.target},
              {"device", has_device ? Json(explanation.device) : Json()},
              {"sizes", Json::object()},
              {"assumed_sizes", Json::array()},
              {"limits", nullptr}};
  for (const auto& [name, value, is_assumed] : explanation.sizes) {
    fields["sizes"][name] = value;
    if (is_assumed) fields["assumed_sizes"].push_back(name);
  }
  if (const auto& limits = explanation.limits)
    fields["limits"] = {{"bytes_per_second", limits->bytes_per_second},
                        {"flops_per_second", limits->flops_per_second},
                        {"measured", has_device}};
  fields.update(work_of(explanation.cost, explanation.seconds, explanation.limits));
  fields.update({{"temporary_bytes", explanation.temporary_bytes},
                 {"schedule_origin", explanation.schedule_origin},
                 {"launches", Json::array()},
                 {"notes", explanation.notes}});
  for (const auto& launch : explanation.launches)
    fields["launches"].push_back(to_json(launch, explanation.limits));
  return fields;
}

bool is_present(const std::string& name) try {
  const Device device(name);
  return true;
} catch (const Error&) {
  return false;
}

void explain_kernel(ExplainSettings& settings) {
  Invocation& invocation = settings.invocation;
  const Kernel kernel = invocation.kernel();
  const std::vector<Argument> arguments = invocation.read_arguments(kernel, Device::host());
  const std::string target = invocation.named_or_best_target();
  const Explanation explanation = !is_present(target)  ? explain(kernel, arguments, target)
                                  : settings.no_timing ? explain(kernel, arguments, Device(target).target())
                                                       : explain(kernel, arguments, Device(target));
  if (!settings.html.empty())
    PendingFile(settings.html, {explanation.html()}, PendingFile::Access::Ordinary).publish();
  fmt::print("{}", settings.json ? to_json(explanation).dump(2) + "\n" : explanation.text());
}

}  // namespace

Command explain_command() {
  const auto settings = std::make_shared<ExplainSettings>();
  std::vector<Option> options = settings->invocation.options();
  options.insert(
      options.end(),
      {{"--html", "Also write a page with the dataflow, the roofline and the source", &settings->html},
       {"--json", "Print JSON", &settings->json},
       {"--no-timing", "Run nothing, even if the device is present", &settings->no_timing}});
  return {"explain", "Say why a kernel is as fast as it is; needs no GPU", options,
          [=] { explain_kernel(*settings); }};
}

}  // namespace ricci::cli
