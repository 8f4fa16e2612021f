#include "cli/terminal.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <utility>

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

using Clock = std::chrono::steady_clock;

// The process has one stderr.
struct Screen {
  std::mutex mutex;
  std::optional<Project> project;
  Clock::time_point drawn_at;
  Clock::time_point pass_began;  // The rate is that of the pass in hand.
  Clock::time_point reported_at;
  uint64_t pass_total = 0;
  bool has_bar = false;
};

Screen& screen() {
  static Screen only;
  return only;
}

// Takes the progress bar away, and writes `text` in its place.
void write_stderr(std::string text, bool is_bar = false) {
  const std::lock_guard lock(screen().mutex);
  if (std::exchange(screen().has_bar, is_bar) && !is_bar) text.insert(0, "\r\x1b[K");
  if (text.empty()) return;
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

// Notes a report. If it is time to draw the bar again, it returns when the report's pass began.
std::optional<Clock::time_point> note_report(const Progress& progress, Clock::time_point now) {
  Screen& state = screen();
  const std::lock_guard lock(state.mutex);
  if (std::exchange(state.pass_total, progress.total) != progress.total)
    state.pass_began = state.reported_at;
  state.reported_at = now;
  if (now - state.drawn_at < std::chrono::milliseconds(100)) return std::nullopt;
  state.drawn_at = now;
  return state.pass_began;
}

// Shows the share that is done, the rate and the time that is left.
void draw_bar(const Progress& progress) {
  const Clock::time_point now = Clock::now();
  const std::optional<Clock::time_point> started = note_report(progress, now);
  if (!started) return;
  const auto& [label, unit, done, total] = progress;
  const auto amount = unit == Progress::Unit::Bytes ? format_bytes : format_count;
  const double rate = static_cast<double>(done) /
                      std::max(1e-3, std::chrono::duration<double>(now - *started).count());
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
  write_stderr(fmt::format("\r{:.{}} {:.{}}\x1b[K", printable(label), room, figures, width - 1),
               true);
}

}  // namespace

void print(std::string_view line) {
  clear_progress_bar();
  std::fwrite(line.data(), 1, line.size(), stdout);
  std::fputc('\n', stdout);
}

void say(std::string_view line) {
  const std::optional<Project>& project = screen().project;
  write_stderr(printable(project ? project->conceal(line) : std::string(line)) + "\n");
}

void notice(std::string_view line) {
  write_stderr(fmt::format("{} {}\n", coloured("notice:", 34), printable(line)));
}

void warn(const Error& warning) { describe("warning", 33, warning); }
void report(const Error& error) { describe("error", 31, error); }

void conceal_variables_of(const Project& project) { screen().project = project; }

Control with_progress_bar(std::stop_token stop) {
  Control control{.stop = std::move(stop)};
  if (is_terminal()) control.progress = draw_bar;
  screen().pass_began = screen().reported_at = Clock::now();
  return control;
}

void clear_progress_bar() { write_stderr(""); }

std::string joined(std::span<const std::string> items, std::string_view separator) {
  return fmt::to_string(fmt::join(items, separator));
}

}  // namespace varve::cli
