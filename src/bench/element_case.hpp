// Cases whose kernel treats every element alike, and apart from the others.
#pragma once

#include "bench/harness.hpp"
#include "bench/record.hpp"

namespace ricci::bench {

/// An array parameter of the shape [components..., E, entries...].
struct Field {
  std::string name;
  Shape components;
  Shape entries;
  std::vector<double> centres;  ///< as for Harness::random
  double spread = 1;
  bool uniform = false;  ///< one number, broadcast

  Shape shape(std::int64_t elements) const;
};

struct ElementCase {
  std::string name;
  int n = 0;
  Kernel kernel;  ///< with its sizes, type and tables bound
  std::vector<Field> inputs;
  Field output;
  Cost cost;  ///< of one element
  std::optional<Cost> stored_cost;
};

/// Compiles the kernels, several at a time.
void prepare(const Harness& harness, std::span<const ElementCase> cases);

/// Times a case on random data, and checks a sample of its elements against `reference`.
Record measure(const Harness& harness, const ElementCase& problem);

/// The same for calls on a single element, by the host's clock: the cost of a call itself.
Record measure_call(const Harness& harness, const ElementCase& problem);

}  // namespace ricci::bench
