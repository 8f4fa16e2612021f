// A program that this one runs, with no shell between.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/time.h"

namespace varve::tasks {

// The path of a program: by PATH for a bare name, and otherwise from `folder`.
std::optional<std::string> find_program(const std::string& name, const std::string& folder);

// It has its own process group, so Ctrl-C reaches only its parent, and it ends with the thread
// that started it, however that ends.
class Process {
 public:
  struct Options {
    std::vector<std::string> command;  // The first is a path.
    std::string folder;
    int input = -1;  // Descriptors for its standard streams; -1 leaves this process's own.
    int output = -1;
    int errors = -1;
  };

  static Result<Process> start(const Options& options);

  Process(Process&& other) noexcept : id_(std::exchange(other.id_, 0)) {}

  // Kills it and its children, if they still run.
  ~Process();

  // Waits up to `span` for its end, and says how it went: empty for success, or such as
  // "exited with status 3". Nothing if it still runs.
  [[nodiscard]] std::optional<std::string> ending(Duration span = 0) const;

  // Asks it to end, and waits up to `grace` for that.
  void terminate(Duration grace) const;

 private:
  explicit Process(pid_t id) : id_(id) {}

  pid_t id_;
};

struct Pipe {
  Descriptor read;
  Descriptor write;

  static Result<Pipe> open();
};

}  // namespace varve::tasks
