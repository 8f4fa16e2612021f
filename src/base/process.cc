#include "base/process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "base/text.h"

namespace varve {
namespace {

Error cannot_start(std::string_view what, int number) {
  return storage_error(
      "cannot-start",
      fmt::format("cannot start {}: {}", what, std::generic_category().message(number)),
      "check that it runs from a shell");
}

bool is_program(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         access(path.c_str(), X_OK) == 0;
}

// This runs between fork and exec, where no memory may be allocated. It sends errno to `report` if
// it fails.
[[noreturn]] void become(const Process::Options& options, char* const* arguments, int report) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  signal(SIGPIPE, SIG_DFL);
  signal(SIGTTOU, SIG_IGN);
  int stream = 0;
  for (const int given : {options.input, options.output, options.errors}) {
    if (given >= 0) dup2(given, stream);
    ++stream;
  }
  if (chdir(options.folder.c_str()) == 0)
    execve(
        arguments[0], arguments,
        options.environment != nullptr ? const_cast<char* const*>(options.environment) : environ);
  const int number = errno;
  _exit(write(report, &number, sizeof number) > 0 ? 127 : 126);
}

}  // namespace

std::optional<std::string> find_program(const std::string& name, const std::string& folder) {
  if (name.contains('/')) {
    const std::string path = name.starts_with('/') ? name : folder + "/" + name;
    return is_program(path) ? std::optional(path) : std::nullopt;
  }
  const char* search = std::getenv("PATH");
  for (const std::string_view place : split(search != nullptr ? search : "/usr/bin:/bin", ':')) {
    std::string path = fmt::format("{}/{}", place, name);
    if (place.starts_with('/') && is_program(path)) return path;
  }
  return {};
}

std::string own_program(std::string_view name) {
  namespace fs = std::filesystem;
  Dl_info code{};
  dladdr(reinterpret_cast<void*>(&own_program), &code);
  const bool is_library =
      code.dli_fname != nullptr && std::string_view(code.dli_fname).contains("libvarve.so");
  std::error_code unreadable;
  const fs::path folder = (is_library ? fs::canonical(code.dli_fname, unreadable)
                                      : fs::read_symlink("/proc/self/exe", unreadable))
                              .parent_path();
  return fs::exists(folder / name, unreadable) ? folder / name
                                               : folder.parent_path() / "libexec" / name;
}

Result<Pipe> Pipe::open() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return fail(cannot_start("a pipe", errno));
  return Pipe{Descriptor(ends[0]), Descriptor(ends[1])};
}

Result<Process> Process::start(const Options& options) {
  std::vector<char*> arguments(options.command.size() + 1);
  std::ranges::transform(options.command, arguments.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  Pipe report = TRY(Pipe::open());
  const pid_t id = fork();
  if (id == 0) become(options, arguments.data(), report.write.get());
  if (id < 0) return fail(cannot_start(in_quotes(options.command.front()), errno));

  Process process(id);
  report.write = Descriptor();
  int number = 0;
  if (read(report.read.get(), &number, sizeof number) <= 0) return process;
  return fail(cannot_start(in_quotes(options.command.front()), number));
}

Process::~Process() {
  if (id_ == 0) return;
  kill(-id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

std::optional<std::string> Process::ending(Duration span) const {
  const Duration deadline = steady_now() + span;
  for (Duration pause = kMillisecond;; pause = std::min(2 * pause, 50 * kMillisecond)) {
    // The process is left to be reaped by the destructor, so that its id cannot pass to another
    // process.
    siginfo_t end{};
    if (waitid(P_PID, id_, &end, WEXITED | WNOHANG | WNOWAIT) != 0) return "was lost";
    if (end.si_pid != 0 && end.si_code != CLD_EXITED)
      return fmt::format("was killed by signal {}", end.si_status);
    if (end.si_pid != 0)
      return end.si_status == 0 ? "" : fmt::format("exited with status {}", end.si_status);
    if (steady_now() >= deadline) return {};
    sleep_for(pause);
  }
}

void Process::terminate(Duration grace) const {
  kill(id_, SIGTERM);
  std::ignore = ending(grace);
}

}  // namespace varve
