// Text out. Data goes to stdout; progress, warnings and errors go to stderr.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/time.h"

namespace varve::cli {

// A line on stdout, as it is: pass users' text through printable() first.
void print(std::string_view line);

// These write a line or two on stderr, with control characters escaped.
void say(std::string_view line);
void notice(std::string_view line);
void warn(const Error& warning);
void report(const Error& error);

// One line on stderr that is drawn again in place. Draws nothing unless stderr is a terminal.
// Safe to use from several threads.
class ProgressBar {
 public:
  enum class Unit { Bytes, Items };

  explicit ProgressBar(Unit unit);
  ~ProgressBar() { clear(); }

  // Shows the share done, the rate and the time left. `total` is 0 when it is not known.
  void show(std::string_view label, uint64_t done, uint64_t total);

  // Call before printing anything else.
  void clear();

 private:
  Unit unit_;
  bool enabled_;
  std::mutex mutex_;
  Duration started_ = steady_now();
  Duration drawn_at_ = 0;
  bool drawn_ = false;
};

}  // namespace varve::cli
