// A kernel with its arguments, to be run on any device and compared with `reference`.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "random.hpp"
#include "ricci/ricci.hpp"
#include "support/scalar.hpp"

namespace ricci::test {

using Doubles = std::vector<double>;

/// How an argument lies in its storage.
enum class Layout { Packed, Spaced, Reversed, Fortran, Stacked, Repeated, Number };

struct Data {
  std::string name;
  Type type = Type::F64;
  std::vector<i64> shape;
  Doubles entries;  ///< converted to `type`; with none, the array holds what no kernel should leave there
  Layout layout = Layout::Packed;
  bool one_based = false;
  std::string same_as;  ///< an earlier argument that is the very same array
};

using Sizes = std::map<std::string, i64>;

struct Example {
  Module module;
  std::string kernel;
  std::vector<Data> arguments;
  Sizes sizes;

  Data& operator[](std::string_view name);
};

/// With small integers in every array that is not `out`. Type variables are f64.
Example example_of(const Module& module, const std::string& kernel, const Sizes& sizes);
inline Example example_of(const std::string& text, const Sizes& sizes) {
  return example_of(compile(text), "", sizes);
}

/// Those of the standard kernel `helmholtz_class`, which depend on each other.
inline Sizes sizes_of_trilinear_class(i64 n) {
  return {{"kind", 2}, {"m", n}, {"n", n}, {"F", 1}, {"P", 1}, {"Q", 1}, {"R", 3}, {"S", 8}};
}

i64 count_of(const std::vector<i64>& shape);
/// Whole numbers from -3 to 3, whose sums of products are exact in any order.
Data small_integers(Random& random, std::string name, std::vector<i64> shape, Type type = Type::F64);
/// Replaces the entries by indices below `end`.
void fill_with_indices(Data& data, i64 end);
/// Makes the entries equal to `sign` times their mirror images.
Data mirrored(Data table, int sign);

/// The storage of each argument after the call, gaps included. Unless `scramble` is 0, it seeds the schedule.
std::vector<Array> run(const Example& example, Device device, std::uint64_t scramble = 0);
/// The same, with another kernel of the same signature. Each of the calls starts from the example's data.
std::vector<Array> run(const Kernel& kernel, const Example& example, Device device, int calls = 1);
/// Calls `use` with the example's kernel, and its arguments on the device.
void with_call(const Example& example, Device device,
               const std::function<void(const Kernel&, Arguments)>& use);
std::string emit(const Example& example, std::string_view target, Stage stage = Stage::Source,
                 std::uint64_t scramble = 0);

/// Tunes with the example's arguments, which must stay as they were.
TuneReport tune_example(const Example& example, Device host, const TuneOptions& options);

/// Whether the call leaves equal numbers, or NaN for NaN, in all of the storage.
testing::AssertionResult gives(const std::vector<Array>& expected, const Example& example, Device device,
                               std::uint64_t scramble = 0);
testing::AssertionResult matches_reference(const Example& example, Device device, std::uint64_t scramble = 0);

}  // namespace ricci::test
