#include "worker/confinement.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <thread>

#include "base/descriptor.h"
#include "base/text.h"

namespace varve::worker {
namespace {

// The build's kernel headers are older than these calls, which have one number on every processor.
constexpr long kCloseRange = 436, kCreateRuleset = 444, kAddRule = 445, kRestrictSelf = 446;

struct Ruleset {
  uint64_t files;
  uint64_t network;
  uint64_t scopes;
};

struct [[gnu::packed]] PathRule {
  uint64_t allowed;
  int32_t folder;
};

constexpr uint64_t kExecute = 1, kRead = 4 | 8, kRemoveFolder = 16;

void enter_landlock(const std::string& spill_folder) {
  const long version = syscall(kCreateRuleset, nullptr, 0, 1);
  if (version < 1) return;
  const int file_rights = version >= 5 ? 16 : version >= 3 ? 15 : version == 2 ? 14 : 13;
  const Ruleset denied{(uint64_t{1} << file_rights) - 1, version >= 4 ? 3U : 0U,
                       version >= 6 ? 3U : 0U};
  const Descriptor rules(static_cast<int>(syscall(kCreateRuleset, &denied, sizeof denied, 0)));
  const auto allow = [&](const std::filesystem::path& path, uint64_t rights) {
    const Descriptor folder(open(path.c_str(), O_PATH | O_CLOEXEC));
    const PathRule rule{rights, folder.get()};
    if (folder) syscall(kAddRule, rules.get(), 1, &rule, 0);
  };
  // DuckDB asks these how much memory the machine has.
  for (const char* path : {"/proc/self", "/sys"}) allow(path, kRead);
  allow(spill_folder, denied.files & ~kExecute);
  allow(std::filesystem::path(spill_folder).parent_path(), kRemoveFolder);
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  syscall(kRestrictSelf, rules.get(), 0);
}

// Rows that are shared with other workers do not count.
uint64_t own_bytes(const Descriptor& statm) {
  std::array<char, 128> text{};
  if (statm.read_at(0, text) <= 0) return 0;
  const auto pages = split({text.data(), text.size()}, ' ');
  return (parse_integer(pages[1]).value_or(0) - parse_integer(pages[2]).value_or(0)) *
         getpagesize();
}

}  // namespace

void confine(const std::string& spill_folder) {
  syscall(kCloseRange, STDERR_FILENO + 1, ~0U, 0);
  // The thread that started this process may end long before the server does.
  prctl(PR_SET_PDEATHSIG, 0);
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  // If the machine runs out of memory, the system should end a worker and not the server.
  std::ignore = Descriptor(open("/proc/self/oom_score_adj", O_WRONLY)).write_all("1000");
  enter_landlock(spill_folder);
}

void watch_over(uint64_t memory, std::string spill_folder) {
  constexpr int kMilliseconds = 20;
  // DuckDB's own limit leaves out its code, its plans and many of its texts and lists.
  const uint64_t most = memory + memory / 2 + (uint64_t{128} << 20);
  std::thread([=, folder = std::move(spill_folder)] {
    const Descriptor statm(open("/proc/self/statm", O_RDONLY));
    pollfd parent{STDIN_FILENO, POLLRDHUP};
    while (poll(&parent, 1, memory == 0 ? -1 : kMilliseconds) <= 0) {
      if (memory != 0 && own_bytes(statm) > most) _exit(kExitOutOfMemory);
    }
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
    _exit(0);
  }).detach();
}

}  // namespace varve::worker
