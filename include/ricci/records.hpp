// Moves plain data between ranks while a program sets up. Everything here is collective.
#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "ricci/communicator.hpp"

namespace ricci {

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

template <Plain T>
using ByRank = std::map<int, std::vector<T>>;

namespace ranks {

template <Plain T>
std::string_view bytes_of(std::span<const T> records) {
  return {reinterpret_cast<const char*>(records.data()), records.size_bytes()};
}

template <Plain T>
std::vector<T> records_in(const std::string& bytes) {
  std::vector<T> records(bytes.size() / sizeof(T));
  std::ranges::copy(bytes, reinterpret_cast<char*>(records.data()));
  return records;
}

}  // namespace ranks

/// Takes records by the rank that they go to, and returns those for this rank by where they come from.
template <Plain T>
ByRank<T> deliver(const Communicator& communicator, ByRank<T> records) {
  Communicator::Letters letters;
  for (auto& [rank, some] : records) letters[rank] = ranks::bytes_of<T>(std::exchange(some, {}));
  records.clear();
  for (auto& [rank, bytes] : communicator.deliver(std::move(letters)))
    records[rank] = ranks::records_in<T>(std::exchange(bytes, {}));
  return records;
}

/// Those of all ranks, one after another.
template <Plain T>
std::vector<T> all_gather(const Communicator& communicator, const std::vector<T>& records) {
  return ranks::records_in<T>(communicator.all_gather(std::string(ranks::bytes_of<T>(records))));
}

/// What a rank files for others to look up.
template <class Key, Plain Value>
requires std::has_unique_object_representations_v<Key>
struct Filed {
  Key key;
  Value value;
};

/// Records in the order of their keys, and under one key in that of the ranks which filed them.
template <class Key, class Value>
class Findings {
 public:
  explicit Findings(std::vector<Filed<Key, Value>> records) : records_(std::move(records)) {
    std::ranges::stable_sort(records_, {}, &Filed<Key, Value>::key);
  }

  std::span<const Filed<Key, Value>> all() const { return records_; }
  std::span<const Filed<Key, Value>> operator[](const Key& key) const {
    const auto first = std::ranges::lower_bound(records_, key, {}, &Filed<Key, Value>::key);
    return {first, std::find_if(first, records_.end(), [&](const auto& next) { return next.key != key; })};
  }

 private:
  std::vector<Filed<Key, Value>> records_;
};

/// Finds all that any rank files under these keys. The keys are spread over the ranks, so none holds them
/// all.
template <class Key, class Value>
Findings<Key, Value> look_up(const Communicator& communicator, std::vector<Filed<Key, Value>> filed,
                             std::vector<Key> keys) {
  using Record = Filed<Key, Value>;
  const auto at_homes = [&]<class T>(std::vector<T> items, auto key_of) {
    ByRank<T> sent;
    for (const T& item : std::exchange(items, {})) {
      const std::size_t hash =
          std::hash<std::string_view>()(ranks::bytes_of<Key>({&std::invoke(key_of, item), 1}));
      sent[static_cast<int>(hash % communicator.size())].push_back(item);
    }
    return deliver(communicator, std::move(sent));
  };
  const auto joined = [](const ByRank<Record>& by_rank) {
    std::vector<Record> all;
    for (const auto& [rank, some] : by_rank) all.insert(all.end(), some.begin(), some.end());
    return Findings<Key, Value>(std::move(all));
  };
  std::sort(keys.begin(), keys.end());
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  ByRank<Record> answers;
  for (const Findings held = joined(at_homes(std::move(filed), &Record::key));
       const auto& [rank, asked] : at_homes(std::move(keys), std::identity()))
    for (std::vector<Record>& answer = answers[rank]; const Key& key : asked)
      std::ranges::copy(held[key], std::back_inserter(answer));
  return joined(deliver(communicator, std::move(answers)));
}

/// The same under the keys that this rank files itself.
template <class Key, class Value>
Findings<Key, Value> look_up(const Communicator& communicator, std::vector<Filed<Key, Value>> filed) {
  std::vector<Key> keys(filed.size());
  std::ranges::transform(filed, keys.begin(), &Filed<Key, Value>::key);
  return look_up(communicator, std::move(filed), std::move(keys));
}

}  // namespace ricci
