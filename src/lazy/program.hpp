// Lazy arrays, ready to be computed many times: as one kernel, or as several with steps between them.
#pragma once

#include <map>
#include <mutex>

#include "lazy/places.hpp"
#include "lazy/source.hpp"
#include "ricci/function.hpp"

namespace ricci::lazy {

/// To make one runs no step, so a rank may do so alone.
class Program {
 public:
  /// `steps` is what claim_steps() gives.
  Program(const std::vector<Lazy>& inputs, const std::vector<Lazy>& results, const Nodes& steps,
          Source::Numbers numbers);

  /// Without outputs it makes them.
  Arrays run(Inputs inputs, std::span<const View> outputs, const std::optional<Stream>& stream) const;
  /// They have no owner.
  std::vector<Function::Call> calls(Inputs inputs) const;

  bool has_steps() const { return actions_.size() > 1; }
  std::size_t result_count() const { return result_count_; }
  /// The arrays that it reads besides its inputs.
  const Nodes& borrowed() const { return borrowed_; }

 private:
  struct Action {
    Stage::Kind kind = Stage::Kind::Kernel;
    Places::Operands places;
    std::unique_ptr<const Source> source;
    Kernel kernel;
    std::shared_ptr<Step> step;
  };
  using Views = std::span<const View>;

  void share_constants();
  Device device_for(Inputs inputs, Views outputs) const;
  /// Under the lock.
  Views temporaries_on(Device device) const;
  Argument argument_at(Place place, Inputs inputs, Views temporaries) const;
  void add_arguments(auto& list, const Action& action, Inputs inputs, Views temporaries, Views outputs) const;
  Arrays call(const Action& action, Inputs inputs, Views temporaries, Views outputs,
              const std::optional<Stream>& stream) const;

  std::size_t result_count_;
  std::vector<Action> actions_;
  Nodes borrowed_;
  std::vector<Places::Temporary> temporaries_;

  struct Workspace {
    std::vector<Array> arrays;
    std::vector<View> views;
  };
  mutable std::mutex mutex_;
  mutable std::map<const runtime::Backend*, Workspace> workspaces_;
};

}  // namespace ricci::lazy
