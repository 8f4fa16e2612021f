#include "tasks/worker.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "base/descriptor.h"
#include "base/hash.h"
#include "base/text.h"

namespace varve::tasks {
namespace {

constexpr Duration kLongestSilence = 4 * kHeartbeat;

// Containers can share a host's name, and still number their processes apart.
std::string host() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  struct stat numbering{};
  stat("/proc/self/ns/pid", &numbering);
  return fmt::format("{}.{:x}", name.data(), numbering.st_ino);
}

bool is_running(std::string_view process) {
  const Descriptor file(open(fmt::format("/proc/{}/stat", process).c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 128> status{};
  if (!file || file.read_at(0, std::span(status).first(status.size() - 1)) <= 0) return false;
  return !std::string_view(status.data()).contains(") Z ");
}

}  // namespace

std::string new_worker_name() {
  return fmt::format("{}/{}/{}", host(), getpid(), random_uuid().substr(0, 8));
}

std::string heartbeat_note(std::string_view worker) { return fmt::format("worker/{}", worker); }

bool is_gone(std::string_view worker, const Ledger& ledger, Instant now) {
  const auto parts = split(worker, '/');
  if (parts.size() == 3 && parts[0] == host() && is_running("self") && !is_running(parts[1]))
    return true;
  const auto seen = parse_instant(ledger.note(heartbeat_note(worker)));
  return !seen || now - *seen > kLongestSilence;
}

}  // namespace varve::tasks
