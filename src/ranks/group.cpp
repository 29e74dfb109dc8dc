#include "ranks/group.hpp"

#include <charconv>
#include <thread>
#include <utility>

#include "ricci/records.hpp"
#include "runtime/system.hpp"
#include "support/fail.hpp"

namespace ricci::ranks {
namespace {

using namespace std::chrono_literals;

constexpr int remembered_calls = 4096;

std::chrono::seconds chosen_timeout() {
  const std::string text = runtime::environment("RICCI_MPI_TIMEOUT");
  int seconds = 1800;
  std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (!text.empty() && (seconds < 0 || std::to_string(seconds) != text))
    fail("RICCI_MPI_TIMEOUT must be a whole number of seconds, not '{}'", text);
  return std::chrono::seconds(seconds);
}

}  // namespace

Purpose::Purpose(std::string words)
    : text(std::make_shared<const std::string>(std::move(words))), hash(std::hash<std::string>()(*text)) {}

bool Transfer::is_done() const {
  return std::ranges::all_of(pieces, [](const auto& piece) { return piece->is_done(); });
}

Group::Group(Transport* its_transport)
    : transport(its_transport),
      rank(transport != nullptr ? transport->rank : 0),
      size(transport != nullptr ? transport->size : 1),
      timeout_(size > 1 ? chosen_timeout() : 0s),
      history_(size > 1 ? remembered_calls : 1) {}

i64 Group::begin(const Purpose& purpose) {
  const std::uint64_t before = calls_ > 0 ? call_numbered(calls_ - 1).digest : 0;
  call_numbered(calls_) = {purpose.text, before * 0x9e3779b97f4a7c15 + purpose.hash};
  return open_calls_.emplace_back(calls_++);
}

void Group::start(std::span<Transfer> transfers, const Purpose& purpose) {
  constexpr i64 longest_piece = 1 << 30;
  for (Transfer& transfer : transfers) {
    const bool is_out = transfer.way == Transfer::Way::Out;
    if (std::exchange(transfer.epoch, epoch_) != epoch_) {
      const auto tag = Notes::tags + (purpose.hash + epoch_) % (transport->last_tag - Notes::tags);
      transfer.pieces.clear();
      for (i64 at = 0; at < transfer.bytes; at += longest_piece)
        transfer.pieces.push_back((transport->*(is_out ? &Transport::sending : &Transport::receiving))(
            {transfer.peer, static_cast<int>(tag),
             static_cast<int>(std::min(longest_piece, transfer.bytes - at))},
            {transfer.memory, static_cast<char*>(transfer.memory.get()) + at}));
    }
    for (const auto& piece : transfer.pieces) piece->start();
    if (is_out) traffic = {traffic.messages + std::ssize(transfer.pieces), traffic.bytes + transfer.bytes};
  }
}

template <class Test>
void Group::poll(const Test& is_over) {
  for (const Clock::time_point start = Clock::now();;) {
    const Clock::duration waited = Clock::now() - start;
    if (is_over(waited)) return;
    if (waited > 100us) read_notes();
    if (waited > 50ms) std::this_thread::sleep_for(50us);
  }
}

void Group::wait(std::span<const Transfer> transfers, i64 call) {
  Clock::duration next_inquiry = 250ms;
  poll([&](Clock::duration waited) {
    while (!transfers.empty() && transfers.front().is_done()) transfers = transfers.subspan(1);
    if (transfers.empty()) return true;
    if (trouble_.first_doomed && call >= *trouble_.first_doomed) throw Error(settle(std::nullopt));
    if (waited < next_inquiry || call + std::ssize(history_) < calls_) return false;
    next_inquiry = waited + std::min<Clock::duration>(waited, 2s);
    const auto& [purpose, digest] = call_numbered(call);
    give_up_after(waited, fmt::format("rank {} in {}", transfers.front().peer, *purpose));
    for (const Transfer& transfer : transfers)
      if (!transfer.is_done()) send(transfer.peer, {Note::Kind::Inquiry, call, digest, *purpose});
    return false;
  });
}

void Group::give_up_after(Clock::duration waited, std::string_view awaited) const {
  if (timeout_ == 0s || waited < timeout_) return;
  fmt::print(stderr, "ricci: rank {} has waited {} s for {}, which is all that RICCI_MPI_TIMEOUT allows\n",
             rank, timeout_ / 1s, awaited);
  transport->abort();
}

void Group::read_notes() {
  // A verdict ends the epoch, and with it the notes that may be read.
  while (!trouble_.verdict) {
    const std::optional<Note> note = notes_.receive(epoch_);
    if (!note) return;
    switch (note->kind) {
      case Note::Kind::Inquiry: answer(*note); break;
      case Note::Kind::Notice: doom(note->number); break;
      case Note::Kind::Report:
        trouble_.reports.push_back({records_in<Summary>(note->bytes)[0], note->text});
        break;
      case Note::Kind::Verdict: trouble_.verdict = {records_in<Summary>(note->bytes)[0], note->text}; break;
      default: code_.read(*note);
    }
  }
}

void Group::answer(const Note& inquiry) {
  // Once calls are doomed, ranks leave them in disorder.
  if (trouble_.first_doomed && inquiry.number >= *trouble_.first_doomed) return;
  const bool is_ahead = inquiry.number >= calls_;
  if (is_ahead ? !has_ended_ : inquiry.number + std::ssize(history_) < calls_) return;
  const auto& [purpose, digest] = call_numbered(inquiry.number);
  if (!is_ahead && digest == inquiry.detail) return;
  trouble_.mismatch = fmt::format(
      "rank {} is in {}, but rank {} {}: all ranks must make the same collective calls, in the same order",
      inquiry.from, inquiry.text, rank,
      is_ahead                   ? "has ended"
      : *purpose == inquiry.text ? "came there by other calls"
                                 : "began " + *purpose + " instead");
  doom(inquiry.number);
}

void Group::doom(i64 call) {
  if (trouble_.first_doomed && *trouble_.first_doomed <= call) return;
  trouble_.first_doomed = call;
  if (tree.parent) send(*tree.parent, {Note::Kind::Notice, call});
  for (const int child : tree.children) send(child, {Note::Kind::Notice, call});
}

std::string Group::settle(const std::optional<std::string>& failure) {
  // The calls that this rank has completed can end everywhere, so all ranks fail in the same `together`.
  if (failure) doom(open_calls_.empty() ? calls_ : open_calls_.front());
  const auto await = [&](const auto& has_come) {
    poll([&](Clock::duration waited) {
      give_up_after(waited, "the others to hear of a failure: " + failure.value_or("that of another rank"));
      return has_come();
    });
  };
  await([&] { return trouble_.reports.size() == tree.children.size(); });
  const std::optional<std::string> own = failure ? failure : trouble_.mismatch;
  const i64 depth = 2 * std::ssize(levels_) + (levels_.empty() || !levels_.back().is_ending ? 1 : 0);
  Report all{{own ? rank : -1, own.has_value(), depth, depth}, own.value_or("")};
  for (const Report& report : trouble_.reports) {
    const bool is_earlier = report.rank >= 0 && (all.rank < 0 || report.rank < all.rank);
    all = {{is_earlier ? report.rank : all.rank, all.is_common && report.is_common && report.text == all.text,
            std::min(all.least_depth, report.least_depth), std::max(all.most_depth, report.most_depth)},
           is_earlier ? report.text : all.text};
  }
  if (tree.parent) {
    send(*tree.parent, Note::Kind::Report, all);
  } else {
    if (!all.is_common && !all.text.starts_with("rank "))
      all.text = fmt::format("rank {}: {}", all.rank, all.text);
    trouble_.verdict = all;
  }
  await([&] { return trouble_.verdict.has_value(); });
  const Report verdict = std::exchange(trouble_, {}).verdict.value();
  for (const int child : tree.children) send(child, Note::Kind::Verdict, verdict);

  // A `together` that some rank is not in is given up. Any other is over only once all are at its end.
  for (i64 level_depth = 0; Level & level : levels_)
    if (level_depth += 2; level_depth > verdict.least_depth || level_depth == verdict.most_depth)
      level.verdict = verdict.text;
  ++epoch_;
  calls_ = 0;
  open_calls_.clear();
  code_.forget();
  return verdict.text;
}

void Group::send(int to, Note::Kind kind, const Report& report) {
  const Summary& summary = report;
  send(to, {.kind = kind, .text = report.text, .bytes = std::string(bytes_of<Summary>({&summary, 1}))});
}

void Group::begin_together() {
  if (levels_.empty()) shares_code_ = true;
  levels_.push_back({runtime::supplier()});
  if (size > 1) runtime::supplier() = this;
}

void Group::end_together(std::optional<std::string> failure, void (*meet)(Group&)) {
  if (levels_.empty()) fail("the ranks have not begun to work together");
  Level& level = levels_.back();
  runtime::supplier() = level.outer_supplier;
  level.is_ending = true;
  try {
    if (!failure && !level.verdict) meet(*this);
  } catch (const Error& error) {
    failure = error.what();
  }
  while (size > 1 && failure && !level.verdict) failure = settle(failure);
  if (size == 1 && failure) break_off_calls();
  if (level.verdict) failure = level.verdict;
  levels_.pop_back();
  if (failure) throw Error(*failure);
}

void Group::break_off_calls() {
  // Threads that share a space on one rank come here too, and must then write nothing.
  if (open_calls_.empty()) return;
  ++epoch_;
  open_calls_.clear();
}

std::string Group::supply(const std::string& name, const std::function<std::string()>& make) {
  if (!shares_code_) return make();
  code_.want(name);
  poll([&](Clock::duration waited) {
    // A rank on the way may be in a call of the program's own to MPI, waiting for this one.
    shares_code_ = waited < 15s;
    return code_.outcome(name) || trouble_.first_doomed || !shares_code_;
  });
  std::string code = code_.outcome(name).value_or("");
  if (!code.empty()) return code;
  try {
    code = make();
  } catch (...) {
    code_.give(name, "");
    throw;
  }
  code_.give(name, code);
  return code;
}

void Group::close(std::span<Group* const> groups) {
  std::vector<std::unique_ptr<Request>> barriers;
  for (Group* group : groups) {
    group->has_ended_ = true;
    barriers.emplace_back(group->transport->barrier())->start();
  }
  for (; !std::ranges::all_of(barriers, &Request::is_done); std::this_thread::sleep_for(50us))
    for (Group* group : groups) {
      group->read_notes();
      if (group->trouble_.first_doomed) group->settle(std::nullopt);
    }
}

}  // namespace ricci::ranks
