// Messages whose lengths the receivers do not know. No rank talks to more than twice the logarithm of their
// number.
#include <numeric>

#include "ranks/group.hpp"
#include "ricci/records.hpp"
#include "support/fail.hpp"

namespace ricci {
namespace {

using ranks::Transfer;

/// One collective call.
class Post {
 public:
  Post(ranks::Group& group, std::string purpose)
      : group_(group), purpose_(std::move(purpose)), call_(group.begin(purpose_)) {}

  /// Sends the same bytes to some ranks, and returns those of the sources one after another.
  std::string swap(std::string bytes, const std::vector<int>& destinations, const std::vector<int>& sources) {
    // The first is this rank's own.
    const auto lengths = std::make_shared<std::vector<i64>>(1 + sources.size(), std::ssize(bytes));
    std::vector<Transfer> transfers;
    for (std::size_t k = 0; k < sources.size(); ++k)
      transfers.push_back({Transfer::Way::In, sources[k], {lengths, &(*lengths)[k + 1]}, sizeof(i64)});
    for (const int rank : destinations)
      transfers.push_back({Transfer::Way::Out, rank, {lengths, lengths->data()}, sizeof(i64)});
    carry(std::exchange(transfers, {}));

    const auto sent = std::make_shared<std::string>(std::move(bytes)),
               received = std::make_shared<std::string>();
    received->resize(std::accumulate(lengths->begin() + 1, lengths->end(), i64{0}));
    for (i64 k = 0, at = 0; k < std::ssize(sources); at += (*lengths)[++k])
      transfers.push_back(
          {Transfer::Way::In, sources[k], {received, received->data() + at}, (*lengths)[k + 1]});
    for (const int rank : destinations)
      transfers.push_back({Transfer::Way::Out, rank, {sent, sent->data()}, std::ssize(*sent)});
    carry(std::move(transfers));
    return std::move(*received);
  }

  std::string spread(std::string bytes) {
    if (group_.tree.parent) bytes = swap({}, {}, {*group_.tree.parent});
    swap(bytes, group_.tree.children, {});
    return bytes;
  }

  void end() { group_.end(call_); }

 private:
  void carry(std::vector<Transfer> transfers) {
    group_.start(transfers, purpose_);
    group_.wait(transfers, call_);
  }

  ranks::Group& group_;
  ranks::Purpose purpose_;
  i64 call_;
};

struct Address {
  i64 from, to, bytes;
};

void add_letter(std::string& bag, const Address& address, std::string_view bytes) {
  bag.append(ranks::bytes_of<Address>({&address, 1})).append(bytes);
}

void for_each_letter(std::string_view bag,
                     const std::function<void(const Address&, std::string_view)>& visit) {
  for (Address address{}; !bag.empty(); bag.remove_prefix(sizeof address + address.bytes)) {
    std::memcpy(&address, bag.data(), sizeof address);
    visit(address, bag.substr(sizeof address, address.bytes));
  }
}

Communicator::Letters opened(std::string_view bag) {
  Communicator::Letters letters;
  for_each_letter(bag, [&](const Address& address, std::string_view bytes) {
    letters[static_cast<int>(address.from)] = bytes;
  });
  return letters;
}

}  // namespace

// Fox's crystal router: each half of the ranks hands the other all that is meant for it, and so on within
// each.
Communicator::Letters Communicator::deliver(Letters letters) const {
  for (const auto& [to, bytes] : letters)
    if (to < 0 || to >= size()) fail("there is no rank {} among {}", to, size());
  if (size() == 1) return letters;
  std::string bag;
  for (auto& [to, bytes] : letters) {
    const Address address{rank(), to, std::ssize(bytes)};
    add_letter(bag, address, std::exchange(bytes, {}));
  }
  Post post(*group_, "a delivery of records");
  for (int first = 0, end = size(); end - first > 1;) {
    const int half = (end - first) / 2, middle = first + half;
    const bool is_low = rank() < middle, is_odd_one = rank() == middle + half;
    std::string leaving;
    for_each_letter(std::exchange(bag, {}), [&](const Address& address, std::string_view bytes) {
      add_letter((address.to < middle) == is_low ? bag : leaving, address, bytes);
    });
    const int partner = is_low ? rank() + half : is_odd_one ? middle - 1 : rank() - half;
    std::vector<int> sources;
    if (!is_odd_one) sources.push_back(partner);
    if (rank() == middle - 1 && middle + half < end) sources.push_back(end - 1);
    bag += post.swap(std::move(leaving), {partner}, sources);
    (is_low ? end : first) = middle;
  }
  post.end();
  return opened(bag);
}

std::string Communicator::broadcast(std::string bytes) const {
  if (size() == 1) return bytes;
  Post post(*group_, "a broadcast");
  bytes = post.spread(std::move(bytes));
  post.end();
  return bytes;
}

std::string Communicator::all_gather(std::string bytes) const {
  if (size() == 1) return bytes;
  Post post(*group_, "an all-gather");
  std::string bag = post.swap({}, {}, group_->tree.children);
  add_letter(bag, {rank(), 0, std::ssize(bytes)}, bytes);
  bytes.clear();
  if (group_->tree.parent)
    post.swap(std::move(bag), {*group_->tree.parent}, {});
  else
    for (const auto& [from, some] : opened(bag)) bytes += some;
  bytes = post.spread(std::move(bytes));
  post.end();
  return bytes;
}

}  // namespace ricci
