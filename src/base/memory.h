// The process's limit on the memory that its large Buffers take.
//
// Past a share of the limit, a new block is a mapping of a temporary file instead. Whenever the
// process nears the limit it lets go of those blocks' pages, which the system then writes out or
// keeps as it has room. Code that works through its arrays mostly in order needs no spill logic.
#pragma once

#include <cstddef>

#include "base/error.h"

namespace varve {

// Has the allocator keep what is freed for the next use. By default it hands it back at once, and
// a load then spends a tenth of its time having the same pages zeroed again.
void reuse_freed_memory();

// The opposite, for a process with a thread for each client. By default those get up to eight heaps
// for each core, and every heap comes to keep the largest blocks that it was ever asked for.
void return_freed_memory();

// Call once, before the work starts. Fails if $TMPDIR cannot take files.
Status limit_memory(size_t bytes);

// The limit is watched from a thread, which a loop that only skims large arrays can outrun. Such a
// loop calls this every few megabytes.
void keep_to_memory_limit();

}  // namespace varve
