#include "cli/terminal.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/text.h"

namespace varve::cli {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_terminal() { return isatty(STDERR_FILENO) != 0 && variable("TERM") != "dumb"; }

std::string coloured(std::string_view text, int colour) {
  if (!is_terminal() || !variable("NO_COLOR").empty()) return std::string(text);
  return fmt::format("\x1b[1;{}m{}\x1b[0m", colour, text);
}

void write_stderr(const std::string& text) {
  std::fflush(stdout);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void describe(std::string_view level, int colour, const Error& error) {
  std::string text =
      fmt::format("{} {}\n", coloured(fmt::format("{}[{}]:", level, error.code), colour),
                  printable(error.text()));
  if (!error.hint.empty())
    text += fmt::format("  {} {}\n", coloured("hint:", 36), printable(error.hint));
  write_stderr(text);
}

size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void print(std::string_view line) {
  std::fwrite(line.data(), 1, line.size(), stdout);
  std::fputc('\n', stdout);
}

void say(std::string_view line) { write_stderr(printable(line) + "\n"); }
void notice(std::string_view line) {
  write_stderr(fmt::format("{} {}\n", coloured("notice:", 34), printable(line)));
}
void warn(const Error& warning) { describe("warning", 33, warning); }
void report(const Error& error) { describe("error", 31, error); }

ProgressBar::ProgressBar(Unit unit) : unit_(unit), enabled_(is_terminal()) {}

void ProgressBar::show(std::string_view label, uint64_t done, uint64_t total) {
  if (!enabled_) return;
  const std::lock_guard lock(mutex_);
  const Duration now = steady_now();
  if (now - drawn_at_ < 100 * kMillisecond) return;
  drawn_at_ = now;
  drawn_ = true;

  const auto amount = unit_ == Unit::Bytes ? format_bytes : format_count;
  const double rate = static_cast<double>(done) * kSecond / static_cast<double>(now - started_);
  std::string figures = fmt::format("{}  {}/s", amount(done), amount(static_cast<uint64_t>(rate)));
  if (total >= done && done > 0) {
    constexpr size_t kCells = 20;
    const size_t full = done * kCells / total;
    const auto left = static_cast<Duration>(static_cast<double>(total - done) / rate * kSecond);
    figures = fmt::format("[{}{}] {:3}%  {}  {} left", std::string(full, '#'),
                          std::string(kCells - full, '-'), done * 100 / total, figures,
                          format_duration(left));
  }
  // fmt cuts by width on screen. A line that wraps could not be drawn again in place.
  const size_t width = terminal_width() - 1;
  const size_t room = width - std::min(width, figures.size() + 1);
  write_stderr(fmt::format("\r{:.{}} {:.{}}\x1b[K", printable(label), room, figures, width - 1));
}

void ProgressBar::clear() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(drawn_, false)) write_stderr("\r\x1b[K");
}

}  // namespace varve::cli
