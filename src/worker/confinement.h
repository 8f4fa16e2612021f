// What a worker does to itself before it runs a user's SQL.
#pragma once

#include <cstdint>
#include <string>

namespace varve::worker {

// A worker exits with this status when it holds more memory than it may.
inline constexpr int kExitOutOfMemory = 12;

// Closes all but the standard streams, and leaves no core file. Where the kernel has Landlock, it
// also takes away TCP, signals to other processes, and all files but those in `spill_folder`. Call
// it before any thread is started.
void confine(const std::string& spill_folder);

// Starts a thread that ends the process once the other end of its standard input has gone, or once
// it holds well over `memory` bytes of its own. 0 means any amount.
void watch_over(uint64_t memory, std::string spill_folder);

}  // namespace varve::worker
