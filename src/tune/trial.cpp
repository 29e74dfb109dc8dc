#include "tune/trial.hpp"

#include "graph/reference.hpp"

namespace ricci::tune {

using namespace runtime;

/// The trial's executable, with a stopwatch round each launch.
class Trial::Timed final : public Executable {
 public:
  explicit Timed(const Trial& trial) : trial_(trial) {}

  const Plan& plan() const override { return trial_.executable_->plan(); }
  std::vector<graph::Bytes> evaluate_tables(std::span<const void* const> parameters) const override {
    return trial_.executable_->evaluate_tables(parameters);
  }

 private:
  struct TimedCode final : Code {
    TimedCode(const Trial& owner, const Code& own) : trial(owner), code(own) {}

    void run(const Dispatch& dispatch, const Frame& frame, Queue& queue) const override {
      const auto launch = [&] { code.run(dispatch, frame, queue); };
      if (trial.repeats_.empty()) return launch();
      // This keeps a GPU busy while the host enqueues the rest.
      if (!queue.backend().is_host()) launch();
      const int repeats = trial.repeats_[dispatch.launch];
      const auto batch = [&] {
        for (int turn = 0; turn < repeats; ++turn) launch();
      };
      trial.seconds_[dispatch.launch] += queue.time(batch) / repeats;
    }

    const Trial& trial;
    const Code& code;
  };

  std::unique_ptr<Code> load(Backend& backend) const override {
    return std::make_unique<TimedCode>(trial_, trial_.executable_->code_on(backend));
  }

  const Trial& trial_;
};

void Trial::load_on(Device device) const {
  if (!executable_->plan().launches.empty()) executable_->code_on(device.backend());
}

Seconds Trial::time(const Problem& problem, PreparedCall& call, const std::vector<int>& repeats) {
  repeats_ = repeats;
  seconds_.assign(repeats.size(), 0);
  problem.run(call);
  repeats_.clear();
  return seconds_;
}

std::unique_ptr<Executable> Trial::build(const Specialisation& /*specialisation*/,
                                         const Backend& /*backend*/) const {
  return std::make_unique<Timed>(*this);
}

}  // namespace ricci::tune
