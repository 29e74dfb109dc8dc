#include "ranks/notes.hpp"

#include "ricci/records.hpp"

namespace ricci::ranks {
namespace {

struct Header {
  Note::Kind kind;
  i64 epoch, number;
  std::uint64_t detail, text_bytes;
};

}  // namespace

Tree::Tree(int rank, int size) {
  if (rank > 0) parent = (rank - 1) / 2;
  for (const int child : {2 * rank + 1, 2 * rank + 2})
    if (child < size) children.push_back(child);
}

void Notes::send(int rank, const Note& note, i64 epoch) {
  const Header header{note.kind, epoch, note.number, note.detail, note.text.size()};
  const auto bytes =
      std::make_shared<std::string>(std::string(bytes_of<Header>({&header, 1})) + note.text + note.bytes);
  const Envelope envelope{rank, static_cast<int>(epoch % tags), static_cast<int>(bytes->size())};
  under_way_.emplace_back(transport_->sending(envelope, {bytes, bytes->data()}))->start();
}

std::optional<Note> Notes::receive(i64 epoch) {
  under_way_.remove_if([](const auto& request) { return request->is_done(); });
  while (const std::optional<Envelope> envelope = transport_->probe(static_cast<int>(epoch % tags))) {
    const auto bytes = std::make_shared<std::string>(envelope->bytes, '\0');
    const std::unique_ptr<Request> request = transport_->receiving(*envelope, {bytes, bytes->data()});
    for (request->start(); !request->is_done();) {
    }
    const Header header = records_in<Header>(bytes->substr(0, sizeof(Header)))[0];
    if (header.epoch == epoch)
      return Note{header.kind,
                  header.number,
                  header.detail,
                  bytes->substr(sizeof header, header.text_bytes),
                  bytes->substr(sizeof header + header.text_bytes),
                  envelope->peer};
  }
  return std::nullopt;
}

}  // namespace ricci::ranks
