#include "ranks/shared_code.hpp"

#include <utility>

namespace ricci::ranks {

std::optional<std::string> SharedCode::outcome(const std::string& name) const {
  const Kernel& kernel = kernels_.at(name);
  return kernel.code ? kernel.code : kernel.is_granted ? std::optional<std::string>("") : std::nullopt;
}

void SharedCode::read(const Note& note) {
  Kernel& kernel = kernels_[note.text];
  if (note.kind == Note::Kind::Grant) return grant(note.text, kernel);
  if (note.kind == Note::Kind::Want) {
    kernel.waiting.push_back(note.from);
    if (!kernel.code && kernel.waiting.size() == 1)
      tree_.parent ? send_(*tree_.parent, note) : grant(note.text, kernel);
  } else if (!kernel.code) {
    kernel.code = note.bytes;
    if (tree_.parent && note.from != tree_.parent) send_(*tree_.parent, note);
    std::erase(kernel.waiting, note.from);
  }
  if (!kernel.code) return;
  for (const int rank : std::exchange(kernel.waiting, {}))
    if (rank != rank_) send_(rank, {.kind = Note::Kind::Code, .text = note.text, .bytes = *kernel.code});
}

void SharedCode::grant(const std::string& name, Kernel& kernel) {
  if (kernel.waiting.empty()) return;
  kernel.is_granted = kernel.waiting[0] == rank_;
  if (!kernel.is_granted) send_(kernel.waiting[0], {.kind = Note::Kind::Grant, .text = name});
}

}  // namespace ricci::ranks
