// usage: varve-worker MEMORY THREADS SPILL_FOLDER
//
// Runs one user's SQL for the process at the other end of its standard input.
#include <malloc.h>
#include <unistd.h>

#include <cstdio>

#include "base/text.h"
#include "worker/confinement.h"
#include "worker/executor.h"

namespace varve::worker {
namespace {

Status serve(const duck::Database::Options& options) {
  TRY(duck::load_library());
  confine(*options.spill_folder);
  watch_over(options.memory, *options.spill_folder);
  const auto executor = TRY(Executor::open(options));
  // The watching thread has the standard input, and ends the process when that is closed.
  Channel channel(Descriptor(dup(STDIN_FILENO)), ~uint64_t{0});
  while (true) {
    const Status handled = channel.receive({}).and_then(
        [&](const Frame& frame) { return executor->handle(frame, channel); });
    if (!handled && handled.error().code != kLost) return handled;
    if (!handled) pause();
  }
}

}  // namespace
}  // namespace varve::worker

int main(int count, char** words) {
  using namespace varve;
  if (count != 4) return std::fputs("varve starts this program itself\n", stderr), 2;
  std::set_new_handler([] { _exit(worker::kExitOutOfMemory); });
  // Each query would otherwise have the system clear the same pages again.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
  std::ignore = worker::serve({.memory = static_cast<uint64_t>(parse_integer(words[1]).value_or(0)),
                               .threads = static_cast<size_t>(parse_integer(words[2]).value_or(1)),
                               .spill_folder = words[3]});
  _exit(3);
}
