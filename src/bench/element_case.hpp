// Cases whose kernel treats every element alike, and apart from the others.
#pragma once

#include "bench/suite.hpp"
#include "ricci/ricci.hpp"
#include "timing/harness.hpp"

namespace ricci::bench {

/// An array parameter of the shape [components..., E, entries...].
struct Field {
  std::string name;
  Shape components;
  Shape entries;
  std::vector<double> centres;  ///< as for Harness::random
  double spread = 1;
  bool uniform = false;   ///< one number, broadcast
  bool separate = false;  ///< the first axis is a list of arrays

  Shape shape(std::int64_t elements) const;
};

/// An einsum whose operands are a matrix and then a case's inputs.
struct PlainEinsum {
  std::string subscripts;
  Array matrix;
};

struct ElementCase {
  std::string name;
  int order = 0;
  std::int64_t points = 0;  ///< of one element
  Kernel kernel;            ///< with its sizes, type and tables bound
  std::vector<Field> inputs;
  Field output;
  Cost cost;  ///< of one element
  std::optional<Cost> stored_cost;
  std::int64_t elements = 0;          ///< 0 for enough to be out of cache
  std::optional<PlainEinsum> einsum;  ///< is timed instead of the kernel, which remains the reference
};

/// Compiles the cases, several at a time. A job times its case on random data, and checks a sample of the
/// elements against `reference`.
std::vector<Job> element_jobs(const timing::Harness& harness, std::span<const ElementCase> cases,
                              const Selection& selection);

/// The same for calls on a single element, by the host's clock: the cost of a call itself.
Record measure_call(const timing::Harness& harness, const ElementCase& problem);

}  // namespace ricci::bench
