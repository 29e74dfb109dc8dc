#include <algorithm>

#include "loops/ir.hpp"
#include "support/fail.hpp"

namespace ricci::loops {
namespace {

using Kind = Instruction::Kind;

class Verifier {
 public:
  explicit Verifier(const Function& function) : function_(function), visible_(function.values.size()) {}

  void check(const Body& body) {
    for (const Instruction& instruction : body) {
      for (const Value argument : instruction.arguments)
        ensure(argument == none || visible_.at(argument), "a value is used outside its scope");
      ensure(has_right_types(instruction), "an instruction has operands of the wrong type");
      if (instruction.result != none) visible_.at(instruction.result) = true;
      check(instruction.body);
      if (instruction.kind == Kind::For) visible_[instruction.result] = false;
    }
    for (const Instruction& instruction : body)
      if (instruction.result != none) visible_[instruction.result] = false;
  }

 private:
  bool has_right_types(const Instruction& instruction) const {
    const auto type = [&](std::size_t i) { return function_.values.at(instruction.arguments.at(i)); };
    const auto alike = [&](std::size_t first) {
      for (std::size_t i = first + 1; i < instruction.arguments.size(); ++i)
        if (type(i).type != type(first).type || type(i).lanes != type(first).lanes) return false;
      return true;
    };
    switch (instruction.kind) {
      case Kind::Compute:
        return std::ssize(instruction.arguments) == arity(instruction.op) &&
               alike(instruction.op == Op::Select ? 1 : 0);
      case Kind::Assign: return alike(0);
      case Kind::For: return alike(0) && type(0).lanes == 1;
      case Kind::While:
      case Kind::If: return type(0).type == Type::Bool && type(0).lanes == 1;
      case Kind::Load: return is_integer(type(0).type);
      case Kind::AtomicAdd:
      case Kind::Store:
        return is_integer(type(0).type) && type(2).type == function_.buffers.at(instruction.buffer).type;
      case Kind::Fetch:
        return is_integer(type(0).type) && is_integer(type(2).type) &&
               function_.buffers.at(instruction.buffer).type == function_.buffers.at(instruction.source).type;
      case Kind::Mma: return alike(0) && type(0).type == Type::F64;
      default: return true;
    }
  }

  const Function& function_;
  std::vector<bool> visible_;
};

}  // namespace

void verify(const Function& function) { Verifier(function).check(function.body); }

}  // namespace ricci::loops
