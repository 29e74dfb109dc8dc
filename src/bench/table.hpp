#pragma once

#include <cstdio>
#include <vector>

#include "bench/record.hpp"
#include "ricci/device.hpp"

namespace ricci::bench {

/// Prints records as they come.
class Table {
 public:
  /// Prints a line on the device and its limits.
  static void describe(std::FILE* out, Device device, const Limits& limits);

  /// Prints the heading.
  Table(std::FILE* out, Device device, const Limits& limits, int name_width = 18);

  void add(const Record& record);
  /// Prints the geometric mean of the share of the bound, for each family and recipe that has several
  /// records. A case's family is its name up to any slash.
  void summarise() const;

 private:
  struct Family {
    std::string name;
    std::string recipe;
    std::vector<double> shares;
  };

  std::string padded(std::string_view name) const;

  std::FILE* out_;
  Limits limits_;
  int name_width_;
  std::vector<Family> families_;
};

}  // namespace ricci::bench
