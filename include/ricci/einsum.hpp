// NumPy's einsum.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ricci/array.hpp"
#include "ricci/list.hpp"
#include "ricci/tuning.hpp"

namespace ricci {

inline constexpr std::size_t max_einsum_operands = 24;
/// Of a batch's operands and outputs together.
inline constexpr std::size_t max_einsum_batch_arrays = 64;

/// Borrowed arrays, in order.
using Views = ListOf<View>;

/// Several einsums over one list of operands, compiled as one kernel. The handle is immutable and cheap to
/// copy, and several threads may call it at once. Without a stream, a call runs where its arrays live.
class EinsumBatch {
 public:
  struct Member {
    std::string subscripts;
    std::vector<std::size_t> operands;  ///< positions in the batch's list
  };

  explicit EinsumBatch(const std::vector<Member>& members);

  /// The batch with a copy of this operand given for good; calls then pass only the others. Positions always
  /// count in the whole list. The zeros and symmetries of a small operand shape the code.
  EinsumBatch bind(std::size_t position, const View& operand) const;
  /// See Kernel::with_recipe.
  EinsumBatch with_recipe(std::string_view recipe) const;

  /// A new array for each member.
  std::vector<Array> operator()(Views operands, const std::optional<Stream>& stream = {}) const;
  /// Fills an array for each member. Repeated with the same shapes, this allocates nothing.
  void operator()(Views operands, Views outputs, const std::optional<Stream>& stream = {}) const;

  /// The type and shape of each member's result, as a view without memory, for callers that allocate their
  /// own.
  std::vector<View> outputs(Views operands) const;

  /// See Kernel::tune.
  TuneReport tune(Views operands, Device device, const TuneOptions& options = {}) const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

/// One einsum, for repeated calls: a batch of a single member.
class Einsum {
 public:
  explicit Einsum(std::string_view subscripts);

  Einsum bind(std::size_t position, const View& operand) const;
  Einsum with_recipe(std::string_view recipe) const;

  Array operator()(Views operands, const std::optional<Stream>& stream = {}) const;
  void operator()(Views operands, const View& output, const std::optional<Stream>& stream = {}) const;

  TuneReport tune(Views operands, Device device, const TuneOptions& options = {}) const {
    return batch_.tune(operands, device, options);
  }

 private:
  explicit Einsum(EinsumBatch batch) : batch_(std::move(batch)) {}

  EinsumBatch batch_;
};

/// Such as einsum("ij,ej->ei", {D, u}). Nothing is kept of the call but its compiled code.
Array einsum(std::string_view subscripts, Views operands, const std::optional<Stream>& stream = {});
void einsum(std::string_view subscripts, Views operands, const View& output,
            const std::optional<Stream>& stream = {});

}  // namespace ricci
