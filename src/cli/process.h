// What belongs to the process as a whole, and so is the program's to set and not the library's.
#pragma once

#include <stop_token>
#include <thread>

namespace varve::cli {

// Has the allocator keep what is freed for the next use. By default it hands it back at once, and
// a load then spends a tenth of its time having the same pages zeroed again.
void reuse_freed_memory();

// Does the opposite, for a process with a thread for each client. By default those get up to eight
// heaps for each core, and every heap comes to keep the largest blocks that it was ever asked for.
void return_freed_memory();

// While it lives, the first SIGINT or SIGTERM requests a stop, and a second ends the process. There
// may be only one at a time.
class StopOnSignal {
 public:
  StopOnSignal();
  StopOnSignal(const StopOnSignal&) = delete;
  ~StopOnSignal();

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::thread watcher_;
};

}  // namespace varve::cli
