#pragma once

#include "devices.hpp"
#include "naive.hpp"
#include "ricci/ricci.hpp"
#include "support.hpp"

namespace ricci::test {

inline void expect_equal(const View& actual, const Dense& expected) {
  EXPECT_EQ(to_string(actual.shape()), to_string(expected.shape));
  EXPECT_EQ(actual.to_vector<double>(), expected.entries);
}

class EinsumTest : public DeviceTest {
 protected:
  Array on_device(const Dense& dense) const { return {device, dense.view()}; }

  /// `spelled_out` is the same einsum as the naive loops take it, if they cannot take `subscripts`.
  void check(const std::string& subscripts, const std::vector<Shape>& shapes,
             const std::string& spelled_out = "") const {
    SCOPED_TRACE(subscripts);
    std::vector<Dense> operands;
    std::vector<Array> arrays;
    for (const Shape& shape : shapes)
      arrays.push_back(on_device(operands.emplace_back(small_integers(shape, operands.size()))));
    expect_equal(einsum(subscripts, std::vector<View>(arrays.begin(), arrays.end())),
                 naive_einsum(spelled_out.empty() ? subscripts : spelled_out, operands));
  }
};

}  // namespace ricci::test
