// How many cores a process can keep busy.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace varve {

// Counts the cores that this process may run on, but no more than its cgroups' quotas pay for. In a
// container, more threads than that only take turns at being throttled.
size_t usable_cores();

// Returns the lowest CPU quota of this process's cgroup and of those above it, rounded up to whole
// cores, or nothing if there is none. `root` stands for "/", so that a test can lay out the files.
std::optional<size_t> cores_in_quota(const std::string& root);

}  // namespace varve
