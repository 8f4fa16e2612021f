// A program that this one runs, with no shell between.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/time.h"

namespace varve {

// Returns the path of a program. A bare name is looked up in PATH, and any other starts from
// `folder`.
std::optional<std::string> find_program(const std::string& name, const std::string& folder);

// Returns the path of one of Varve's own programs. It is beside the running code in a build tree,
// and in ../libexec once that is installed.
std::string own_program(std::string_view name);

// A child has its own process group, so Ctrl-C reaches only its parent. It ends with the thread
// that started it, however that ends.
class Process {
 public:
  struct Options {
    std::vector<std::string> command;  // The first word is the program's path.
    std::string folder;
    // These are the descriptors for its standard streams. With -1 it shares this process's.
    int input = -1;
    int output = -1;
    int errors = -1;
    // If it is set, the child has only these variables. The last is null.
    const char* const* environment = nullptr;
  };

  static Result<Process> start(const Options& options);

  Process(Process&& other) noexcept : id_(std::exchange(other.id_, 0)) {}

  // Kills the process and its children, if they still run.
  ~Process();

  // Waits up to `span` for the process to end. It returns an empty string for success, a phrase
  // such as "exited with status 3" for failure, and nothing if the process still runs.
  [[nodiscard]] std::optional<std::string> ending(Duration span = 0) const;

  // Asks the process to end, and waits up to `grace` for that.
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

}  // namespace varve
