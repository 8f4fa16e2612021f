// A limit on the memory that large Buffers take.
//
// Past a share of the limit, a new block is a mapping of a temporary file instead. Whenever the
// process nears the limit it lets go of those blocks' pages, which the system then writes out or
// keeps as it has room. Code that works through its arrays mostly in order needs no spill logic.
#pragma once

#include <cstddef>
#include <memory>
#include <thread>

#include "base/error.h"

namespace varve {

// Holds the process near a size while it lives. Memory belongs to the process as a whole, so of
// several limits at one time, the lowest holds.
class MemoryLimit {
 public:
  // Fails if $TMPDIR cannot take files. It returns null for 0 bytes, which means no limit.
  static Result<std::unique_ptr<MemoryLimit>> impose(size_t bytes);

  MemoryLimit(const MemoryLimit&) = delete;
  ~MemoryLimit();

 private:
  explicit MemoryLimit(size_t bytes);

  size_t bytes_;
  std::jthread watcher_;
};

// The limit is watched from a thread, which a loop that only skims large arrays can outrun. Such a
// loop calls this every few megabytes.
void keep_to_memory_limit();

}  // namespace varve
