#include "lazy/places.hpp"

#include <algorithm>
#include <map>

#include "lazy/source.hpp"
#include "lazy/step.hpp"

namespace ricci::lazy {
namespace {

/// The operand with which a step's result begins, or else null.
const Node* extended_by(const Node* node) {
  return node->step && node->step->extends() ? node->operands[0].get() : nullptr;
}

class Planner {
 public:
  Planner(const std::vector<Lazy>& inputs, const std::vector<Stage>& stages) {
    for (const Lazy& input : inputs)
      known_.emplace(input.node().get(), Place{Place::Kind::Input, known_.size()});
    for (const Stage& stage : stages) {
      for (const auto* arrays : {&stage.reads, &stage.writes})
        for (const Lazy& array : *arrays) last_uses_[array.node().get()] = &stage;
      if (stage.kind == Stage::Kind::Kernel) last_kernel_ = &stage;
      if (stage.kind == Stage::Kind::Start && extended_by(stage.writes[0].node().get()) != nullptr)
        extensions_.emplace(stage.reads[0].node().get(), stage.writes[0].node().get());
    }
  }

  void add(const Stage& stage) {
    Places::Operands operands;
    for (const Lazy& array : stage.reads) operands.reads.push_back(read(array.node(), stage));
    if (&stage != last_kernel_)
      for (const Lazy& array : stage.writes) operands.writes.push_back(write(array.node().get(), stage));
    places.of_stages.push_back(std::move(operands));
  }

  Places places;

 private:
  Place read(const std::shared_ptr<const Node>& node, const Stage& stage) {
    // A kernel that has the extension anyway need not fetch the original from memory too.
    for (const Lazy& other : stage.reads)
      if (extended_by(other.node().get()) == node.get())
        return front(known_.at(other.node().get()), node.get());
    if (const auto known = known_.find(node.get()); known != known_.end()) return known->second;
    if (node->kind != Node::Kind::Borrowed) refuse_foreign_input();
    places.borrowed.push_back(node);
    return {Place::Kind::Borrowed, places.borrowed.size() - 1};
  }

  Place write(const Node* node, const Stage& stage) {
    if (const auto known = known_.find(node); known != known_.end()) return known->second;
    const auto extension = node->step ? extensions_.end() : extensions_.find(node);
    if (extension == extensions_.end()) return known_[node] = vacant(node, stage, last_uses_.at(node));
    const Node* whole = extension->second;
    const Place place = known_[whole] =
        vacant(whole, stage, std::max(last_uses_.at(node), last_uses_.at(whole)));
    return known_[node] = front(place, node);
  }

  Place vacant(const Node* node, const Stage& from, const Stage* until) {
    const auto serves = [&](const auto& taken) {
      const Places::Temporary& temporary = places.temporaries[taken.first];
      return taken.second < &from && temporary.type == node->type && temporary.shape == node->shape;
    };
    const auto found = std::ranges::find_if(busy_until_, serves);
    const std::size_t position = found != busy_until_.end() ? found->first : places.temporaries.size();
    if (found == busy_until_.end()) places.temporaries.push_back({node->type, node->shape});
    busy_until_[position] = until;
    return {Place::Kind::Temporary, position};
  }

  Place front(Place whole, const Node* node) {
    places.temporaries.push_back({node->type, node->shape, whole.position});
    return {Place::Kind::Temporary, places.temporaries.size() - 1};
  }

  std::unordered_map<const Node*, Place> known_;
  std::unordered_map<const Node*, const Stage*> last_uses_;
  std::unordered_map<const Node*, const Node*> extensions_;  ///< the first step that extends each
  std::map<std::size_t, const Stage*> busy_until_;
  const Stage* last_kernel_ = nullptr;
};

}  // namespace

Places places_for(const std::vector<Lazy>& inputs, const std::vector<Stage>& stages) {
  Planner planner(inputs, stages);
  for (const Stage& stage : stages) planner.add(stage);
  return std::move(planner.places);
}

}  // namespace ricci::lazy
