#pragma once

#include <vector>

#include "loops/ir.hpp"

namespace ricci::emit {

/// Whether a computation is a call of C's math library, which takes a vector one lane at a time.
bool calls_library(const loops::Instruction& compute);

/// How often the printed code uses each value, which decides whether it is named, inlined or left out.
class Uses {
 public:
  explicit Uses(const loops::Function& function);

  int count(loops::Value value) const { return counts_[value]; }
  bool is_dead(const loops::Instruction& instruction) const;

 private:
  void add(const loops::Function& function, const loops::Body& body);

  std::vector<int> counts_;
};

}  // namespace ricci::emit
