// A kernel whose plan is written out by the test, so that the runtime is tested apart from the compiler.
#pragma once

#include "runtime/binding.hpp"

namespace ricci::runtime {

inline const Formula size_n{{{Op::Size, 0}}};

/// The signature of `kernel k(in x: f64[N], in a: f64, out y: f64[N])`.
inline Signature scaling_signature() {
  return {.name = "k",
          .sizes = {{"N"}},
          .parameters = {{.name = "x", .shape = {size_n}},
                         {.name = "a"},
                         {.name = "y", .role = Role::Out, .shape = {size_n}}}};
}

class Handwritten final : public KernelSource {
 public:
  explicit Handwritten(Plan plan) : plan_(std::move(plan)) {}

  const Signature& signature() const override { return signature_; }
  std::string emit(const Specialisation&, const Target&, Stage) const override { return plan_.source; }

 private:
  struct Built final : Executable {
    explicit Built(const Plan& plan) : written(plan) {}
    const Plan& plan() const override { return written; }
    std::vector<std::vector<std::byte>> evaluate_tables(std::span<const void* const>) const override {
      return {};
    }
    const Plan& written;
  };
  std::unique_ptr<Executable> build(const Specialisation&, const Backend&) const override {
    return std::make_unique<Built>(plan_);
  }

  Signature signature_ = scaling_signature();
  Plan plan_;
};

inline Kernel handwritten(Plan plan) { return make_kernel(std::make_shared<Handwritten>(std::move(plan))); }

inline const std::vector<Operand> x_a_y{
    {Operand::Kind::Parameter, 0}, {Operand::Kind::Value, 1}, {Operand::Kind::Parameter, 2}};

}  // namespace ricci::runtime
