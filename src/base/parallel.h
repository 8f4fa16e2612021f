// Running work on every core.
#pragma once

#include <cstddef>
#include <functional>

#include "base/error.h"

namespace varve {

// The cores that this process may use.
size_t core_count();

// Calls work(i) for each i below `count`, on up to `threads` threads, the caller's among them.
// Starts nothing new after a failure, and returns the failure with the lowest i.
Status parallel_for(size_t count, const std::function<Status(size_t)>& work,
                    size_t threads = core_count());

}  // namespace varve
