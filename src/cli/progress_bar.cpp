#include "cli/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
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

bool ProgressBar::update(double fraction, std::string_view status) const {
  constexpr int width = 30;
  const auto filled = static_cast<std::size_t>(std::fmin(std::fmax(fraction, 0), 1) * width);
  if (is_shown_)
    fmt::print(stderr, "{}[{:<{}}] {}{}", clear_line, std::string(filled, '#'), width, status,
               is_interrupted ? "; stopping" : "");
  return !is_interrupted;
}

}  // namespace ricci::cli
