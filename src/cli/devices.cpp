#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "bench/self_test.hpp"
#include "cli/command.hpp"
#include "support/fail.hpp"

namespace ricci::cli {
namespace {

void print_json(const std::vector<Device>& devices) {
  auto records = nlohmann::ordered_json::array();
  for (const Device& device : devices)
    records.push_back({{"target", device.target()},
                       {"index", device.index()},
                       {"name", device.name()},
                       {"threads", device.threads()},
                       {"cache_bytes", device.cache_bytes()},
                       {"memory_bytes", device.memory_bytes()}});
  fmt::print("{}\n", records.dump(2));
}

void print_table(const std::vector<Device>& devices) {
  constexpr double mib = 1 << 20, gib = 1 << 30;
  fmt::print("{:<12} {:>8} {:>10} {:>11}  {}\n", "target", "threads", "cache MiB", "memory GiB", "name");
  for (const Device& device : devices)
    fmt::print("{:<12} {:>8} {:>10.1f} {:>11.1f}  {}\n", device.target(), device.threads(),
               static_cast<double>(device.cache_bytes()) / mib,
               static_cast<double>(device.memory_bytes()) / gib, device.name());
  if (!devices.front().is_host()) return;
  for (const char* kind : {"cuda", "hip"}) try {
      Device{kind};
    } catch (const Error& absence) {
      fmt::print(stderr, "{}\n", absence.what());
    }
}

struct DevicesSettings {
  bool json = false;
  bool check = false;
  std::string target;
};

void run_devices(const DevicesSettings& settings) {
  if (settings.check && settings.json) fail("--check prints no JSON; `ricci bench --json` does");
  if (!settings.check && !settings.target.empty()) fail("--target needs --check");
  if (!settings.check) return (settings.json ? print_json : print_table)(Device::list());
  const Device device = open_target(settings.target);
  if (const int failures = bench::self_test(timing::Harness(device, true), stdout))
    fail("{} failed {} of its checks", device.target(), failures);
  fmt::print("{} passed all checks\n", device.target());
}

}  // namespace

Command devices_command() {
  const auto settings = std::make_shared<DevicesSettings>();
  return {"devices",
          "List the devices of this machine, the best first, or test one",
          {{"--json", "Print JSON", &settings->json},
           {"--check", "Check and time the standard operators on the best device, or on --target",
            &settings->check},
           target_option(&settings->target)},
          [=] { run_devices(*settings); }};
}

}  // namespace ricci::cli
