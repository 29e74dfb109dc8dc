// What the ways of adding cells' results into a vector share.
#pragma once

#include "forms/scatter.hpp"

namespace ricci::forms {

/// Such as "f64[E,4,3]".
std::string type_with(std::string count, const Axes& axes);

inline std::int64_t count_of(const Axes& axes) { return View(nullptr, Type::F64, shape_of(axes)).size(); }

/// The first so many dofs of the result, as a parameter. Returns its entry at one of them.
std::string result_entry(Writer& out, std::int64_t size, const std::string& dof, const Axes& components);

/// What a cell gives, with its entries in the order of a vector's, so that lanes store them side by side.
struct Outgoing {
  Outgoing(Writer& out, const std::string& local, const LocalAxes& axes);

  Axes sides, nodes, components;
  Axes own;  ///< the axes for the nodes and components
  std::string value;
};

/// Some of a cell's nodes, each with a place of its own among them.
struct Part {
  std::vector<std::int32_t> places;  ///< -1 for the other nodes
  std::int32_t size = 0;

  /// How a kernel spells a place, and a statement's condition for being one of them.
  struct Text {
    Axes place;
    std::string condition;
    bool is_box = false;  ///< they come first, so that the place's bounds can stand for the condition
  };

  Text spelt(Writer& out, const Outgoing& cell) const;
};

/// Sends the dofs that one cell alone has straight to the result.
class VectorScatter : public Scatter {
 public:
  VectorScatter(const Array& dofs, std::int64_t size, LocalAxes axes);

 protected:
  std::span<const std::int32_t> all_dofs() const {
    return {dofs_.data<const std::int32_t>(), std::size_t(dofs_.size())};
  }

  std::string result_of(Writer& out, const Outgoing& cell) const;

  /// Into an array [E, sides, the part's entries], whose shape completes `supply`.
  void store(Writer& out, const Outgoing& cell, const Part& part, const std::string& name, Supply supply,
             bool overwrites) const;

  void write_inner(Writer& out, const Outgoing& cell, bool overwrites) const;

  Array dofs_;
  LocalAxes axes_;
  Part shared_, inner_;
  bool covers_ = false;
  /// The inner dofs end the vector, cell by cell, so they need no indices. The others are its head.
  bool has_tail_ = false;
  std::int64_t head_ = 0;

 private:
  void find_tail(std::int64_t size);
};

/// Copies of dofs that are stored side by side, and the kernel that adds each dof's in a fixed order.
class StoredCopies {
 public:
  /// `names` has the dof of each copy, below `dofs`.
  StoredCopies(std::span<const std::int32_t> names, std::int64_t dofs, Axes components, Device device);

  const Array& array() const { return copies_; }
  Writer adding(bool overwrites) const;

 private:
  std::int64_t dofs_, named_ = 0;
  Axes components_;
  Array starts_, places_, names_, copies_;
};

}  // namespace ricci::forms
