// What a public call lends to all the work that is done for it.
//
// A call enters a CallScope, and loops carry that scope to the threads that help them. So code far
// below a project needs no parameter for these, and two projects in one process share none of them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string_view>

#include "base/error.h"
#include "base/time.h"
#include "varve/control.h"

namespace varve {

class Memory;
class ThreadPool;

struct Call {
  ThreadPool* pool = nullptr;      // Without one, a loop that needs threads has its own.
  std::shared_ptr<Memory> memory;  // Without one, each large block has a Memory of its own.
  std::stop_token stop;
  std::string_view subject;  // Progress is reported under this name.
  const std::function<void(const Progress&)>* progress = nullptr;
  const std::function<void(const Error&)>* warnings = nullptr;
  Duration deadline = kForever;  // At this steady time the call counts as asked to stop.
  // A service that gives no good answer for this long is down, whatever retries are left.
  Duration patience = kForever;

  // Returns the innermost scope's call, or an empty one outside any scope.
  static const Call& current();

  // Returns only what the project owns, for work that must not be cut short or outlasts the call.
  [[nodiscard]] Call resources() const { return {pool, memory, {}, {}, nullptr, warnings}; }

  // Returns the same call, for work that reports no progress.
  [[nodiscard]] Call quiet() const {
    return {pool, memory, stop, {}, nullptr, warnings, deadline, patience};
  }

  [[nodiscard]] bool is_stopped() const {
    return stop.stop_requested() || (deadline != kForever && steady_now() >= deadline);
  }

  void warn(const Error& warning) const {
    if (warnings != nullptr) (*warnings)(warning);
  }

  void report(Progress::Unit unit, uint64_t done, uint64_t total) const {
    if (progress != nullptr && *progress) (*progress)({subject, unit, done, total});
  }
};

// Makes a call the current one of this thread, for as long as it lives.
class CallScope {
 public:
  explicit CallScope(Call call);
  CallScope(const CallScope&) = delete;
  ~CallScope();

 private:
  const Call call_;
  const Call* outer_;
};

// Finds where this thread keeps its current call. varve-arrow.so has its own copy of this variable,
// which the engine sets to its own when it loads the module.
using CallOfThread = const Call*& (*)();
extern CallOfThread call_of_thread;

// Fails with ErrorKind::Stopped if the current call has been asked to stop. Parallel loops check
// this before each step, so only a step that is itself long needs to.
Status check_not_stopped();

}  // namespace varve
