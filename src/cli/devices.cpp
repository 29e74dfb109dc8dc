#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "ricci/error.hpp"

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

}  // namespace

Command devices_command() {
  const auto json = std::make_shared<bool>();
  return {"devices",
          "List the devices of this machine, the best first",
          {{"--json", "Print JSON", json.get()}},
          [=] { (*json ? print_json : print_table)(Device::list()); }};
}

}  // namespace ricci::cli
