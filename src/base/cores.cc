#include "base/cores.h"

#include <sched.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <thread>

#include "base/text.h"

namespace varve {
namespace {

// Cgroup version 2 has both numbers in one file. It writes "max" for no quota, and version 1 writes
// -1.
std::optional<size_t> quota_of(const std::filesystem::path& cgroup) {
  int64_t quota = 0, period = 0;
  if (!(std::ifstream(cgroup / "cpu.max") >> quota >> period)) {
    std::ifstream(cgroup / "cpu.cfs_quota_us") >> quota;
    std::ifstream(cgroup / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return {};
  return (quota + period - 1) / period;
}

}  // namespace

std::optional<size_t> cores_in_quota(const std::string& root) {
  std::optional<size_t> least;
  std::ifstream memberships(root + "/proc/self/cgroup");
  // Each line is "id:controllers:path", with no controllers in version 2.
  for (std::string line; std::getline(memberships, line);) {
    const auto fields = split(line, ':');
    if (fields.size() < 3) continue;
    if (!fields[1].empty() && !std::ranges::contains(split(fields[1], ','), "cpu")) continue;
    const std::string mount = root + "/sys/fs/cgroup/" + std::string(fields[1]);
    std::filesystem::path path = line.substr(fields[2].data() - line.data());
    for (bool above = true; above; path = path.parent_path()) {
      if (const auto quota = quota_of(mount + path.string()))
        least = std::min(*quota, least.value_or(*quota));
      above = path.has_relative_path();
    }
  }
  return least;
}

size_t usable_cores() {
  cpu_set_t allowed;
  const size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? CPU_COUNT(&allowed)
                           : std::max(1U, std::thread::hardware_concurrency());
  return std::min(cores, cores_in_quota("").value_or(cores));
}

}  // namespace varve
