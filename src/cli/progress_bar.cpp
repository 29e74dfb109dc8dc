#include "cli/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

namespace ricci::cli {
namespace {

constexpr const char* clear_line = "\r\033[K";

std::atomic<bool> is_interrupted = false;

void handle_interruptions(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, handler);
}

void interrupt(int /*signal*/) {
  is_interrupted = true;
  handle_interruptions(SIG_DFL);
}

}  // namespace

ProgressBar::ProgressBar() : is_shown_(isatty(STDERR_FILENO) != 0) { handle_interruptions(interrupt); }

ProgressBar::~ProgressBar() {
  handle_interruptions(SIG_DFL);
  if (is_shown_) std::fputs(clear_line, stderr);
}

bool ProgressBar::update(const TuneProgress& progress) const {
  constexpr int width = 30;
  if (is_shown_)
    fmt::print(stderr, "{}[{:<{}}] {} timed, best {:.2f}x{}", clear_line,
               std::string(static_cast<std::size_t>(progress.fraction * width), '#'), width, progress.timed,
               progress.speedup, is_interrupted ? "; stopping" : "");
  return !is_interrupted;
}

}  // namespace ricci::cli
