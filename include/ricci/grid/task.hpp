// Work on patches, which declares what it needs and what it computes.
#pragma once

#include "ricci/grid/level.hpp"

namespace ricci::grid {

/// Names a quantity in the cells of a level. Its values belong to a Schedule.
class Variable {
 public:
  struct Options {
    Type type = Type::F64;
    /// The axes before z, y and x.
    Shape components;
    /// The value of ghosts beyond a side that is not periodic, and in the gaps between a level's boxes.
    double outside = 0;
  };

  Variable(const Level& level, std::string name) : Variable(level, std::move(name), Options()) {}
  Variable(const Level& level, std::string name, const Options& options)
      : data_(std::make_shared<const Data>(Data{level, std::move(name), options})) {}

  const Level& level() const { return data_->level; }
  const std::string& name() const { return data_->name; }
  const Options& options() const { return data_->options; }
  auto operator<=>(const Variable&) const = default;

 private:
  struct Data {
    Level level;
    std::string name;
    Options options;
  };
  std::shared_ptr<const Data> data_;
};

/// The cells of a variable that meet a patch, on whatever level it lies.
struct Need {
  Variable variable;
  /// So many more of its cells on each side, with the corners.
  Triple ghosts;
  /// Its whole domain in place of what meets the patch.
  bool whole = false;
  /// Cells that its level's boxes do not cover are otherwise an error.
  bool allows_gaps = false;
};

/// What a task's function is given.
class Patch {
 public:
  struct Part {
    Variable variable;
    Box box;
    View values;
  };

  Patch(const Box& cells, Stream its_stream, std::vector<Part> parts)
      : box(cells), stream(std::move(its_stream)), parts_(std::move(parts)) {}

  /// [components...,z,y,x], and read-only if it is a need.
  const View& operator[](const Variable& variable) const { return part_of(variable).values; }
  /// The cells of that view, in the variable's level.
  const Box& box_of(const Variable& variable) const { return part_of(variable).box; }

  Box box;
  /// All work must go on it. It may be a graph's.
  Stream stream;

 private:
  const Part& part_of(const Variable& variable) const;

  std::vector<Part> parts_;
};

/// An array that starts as the reduction's identity. The task's function accumulates into it, and it is then
/// combined over the ranks.
struct Total {
  Array values;
  Reduction reduction = Reduction::Sum;
};

struct Task {
  std::string name;
  Level level;
  std::vector<Need> needs;
  /// Variables of the task's level. The function writes all the patch's cells of the first, and may read and
  /// write those of the second.
  std::vector<Variable> computes, modifies;
  std::vector<Total> reduces;
  /// The function may be given boxes of many patches, which saves launches and makes rows longer.
  bool joins_patches = false;
  /// Is called for each of this rank's patches.
  std::function<void(const Patch&)> function;
};

}  // namespace ricci::grid
