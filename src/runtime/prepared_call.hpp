#pragma once

#include "runtime/launcher.hpp"

namespace ricci::runtime {

/// A call that can be repeated at almost no cost with other pointers and numbers, so long as the names,
/// shapes, strides and places stay the same. One thread may use it at a time, but any may ask matches().
class PreparedCall {
 public:
  /// `request` holds the arguments, and is complete. `stream` is null unless the call names one.
  PreparedCall(const KernelSource& source, const Request& request, Arguments arguments, const Stream* stream);

  bool matches(Arguments arguments, const Stream* stream) const;
  /// The arguments must match. It allocates nothing but the arrays that it returns.
  Results run(Arguments arguments);

  /// An array that the call returns, and for an `inout` another with the entries that it starts from.
  struct Output {
    Results::Item item;
    std::optional<Array> initial;
  };
  /// Checks the arguments, makes the outputs, and does the work that no later run_into() then repeats.
  std::vector<Output> rehearse(Arguments arguments);
  void run_into(Arguments arguments, std::span<const Output> outputs, Queue& queue);
  /// Whether a run would store no number in the device's memory. The arguments must match.
  bool holds_numbers_of(Arguments arguments) const;

  /// Gives the call over to a graph, which uses its memory at times of its own.
  void dedicate_to_graph();
  bool serves_graph() const { return serves_graph_; }

 private:
  /// What the argument at one position must look like.
  struct Expected {
    std::string name;
    Argument::Value value;
    int parameter = -1;
    /// An array's bytes, relative to its first entry; the slices of a stack may lie anywhere.
    i64 low = 0;
    i64 high = 0;
    /// For each slice, the last address that the device was found to reach. Empty on the host.
    std::vector<i64> reached;
  };
  /// Two array arguments, by position, of which the first is written.
  struct Pair {
    std::size_t written = 0;
    std::size_t other = 0;
    bool is_same = false;
  };
  /// A number given for an `in`, as an array whose entries are all the same.
  struct Uniform {
    Encoded entry;
    std::size_t position = 0;
    void* cell = nullptr;  ///< on the device; null if the number travels by value
    bool is_stored = false;
    View view;
  };
  /// An array that each run makes and returns.
  struct Made {
    std::string name;
    int parameter = 0;
    Type type = Type::F64;
    Shape shape;
    std::optional<std::size_t> initial;  ///< the position of the number given for an `inout`
  };

  void expect(const Request& request, Arguments arguments);
  void place_parameters(const Request& request, const Plan& plan);
  void take(Arguments arguments, std::span<const Output> outputs);
  void take_arrays(Arguments arguments);
  void require_reachable(Expected& expected, const View& array);
  void take_numbers(Arguments arguments);
  std::vector<Results::Item> make_arrays(Arguments arguments);

  const KernelSource& source_;
  int generation_;
  const Signature& signature_;
  std::vector<std::shared_ptr<const Snapshot>> snapshots_;
  std::shared_ptr<Queue> queue_;
  bool names_stream_;
  bool serves_graph_ = false;
  std::vector<Expected> expected_;
  std::vector<Pair> pairs_;
  std::vector<Uniform> uniforms_;
  std::vector<Made> made_;
  std::optional<Launcher> launcher_;
};

}  // namespace ricci::runtime
