// Elaborates a kernel and evaluates its graph, with arrays of every type given as doubles.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "frontend/frontend.hpp"

namespace ricci::frontend {

using Numbers = std::vector<double>;
using Sizes = std::map<std::string, i64>;
using Arrays = std::map<std::string, Numbers>;

/// A kernel at given sizes. Tests may adjust the specialisation before they use it.
class Trial {
 public:
  Trial(Module module, const std::string& kernel, const Sizes& sizes);
  /// The first kernel of a source.
  explicit Trial(const std::string& source, const Sizes& sizes = {});

  graph::Program program() const { return module_.elaborate(kernel_, specialisation); }
  /// The outputs and dumps. Throws an Error with the message of a condition or check that fails.
  Arrays run(const Arrays& inputs = {}) const;

  runtime::Specialisation specialisation;

 private:
  Module module_;
  int kernel_ = 0;
  std::vector<i64> sizes_;
};

/// Small whole numbers without pattern, so that sums of products are exact.
Numbers sample(std::size_t count, unsigned seed);

/// The message of the Error that `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

testing::AssertionResult contains(const std::string& text, const std::string& part);

std::string repeated(const std::string& text, int times);

}  // namespace ricci::frontend
