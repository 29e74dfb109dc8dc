#include "bench/self_test.hpp"

#include <fmt/core.h>

#include "bench/ax_suite.hpp"
#include "bench/dg_suite.hpp"
#include "bench/table.hpp"
#include "ricci/error.hpp"
#include "timing/limits.hpp"

namespace ricci::bench {

int self_test(const timing::Harness& harness, std::FILE* out) {
  constexpr std::string_view row_format = "{:<6} {:<20} {:>5} {:>9} {:>8}\n";
  const Limits limits = timing::measure_limits(harness);
  Table::describe(out, harness.device(), limits);
  fmt::print(out, row_format, "result", "case", "order", "of bound", "error");

  int failures = 0;
  // A kernel that does not build ends its suite, and one that does not run ends its case.
  const auto attempt = [&](const std::function<void()>& step) {
    try {
      step();
    } catch (const Error& error) {
      fmt::print(out, "FAIL   {}\n", error.what());
      ++failures;
    }
    std::fflush(out);
  };
  const auto judge = [&](const std::vector<Job>& jobs) {
    for (const Job& job : jobs)
      attempt([&] {
        for (const Record& record : job()) {
          fmt::print(out, row_format, record.is_correct() ? "pass" : "FAIL", record.name, record.order,
                     fmt::format("{:.0f}%", 100 * record.cost.seconds(limits) / record.seconds),
                     fmt::format("{:.0e}", record.error));
          if (!record.is_correct()) ++failures;
        }
      });
  };
  attempt([&] { judge(ax_suite(harness, {.quick = true, .orders = {7}}, std::nullopt)); });
  attempt([&] { judge(dg_suite(harness, {.quick = true, .orders = {3}})); });
  return failures;
}

}  // namespace ricci::bench
