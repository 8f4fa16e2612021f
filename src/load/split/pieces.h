// The driver's side of the first stage: cutting files into pieces, and joining what their tasks
// say.
#pragma once

#include <map>
#include <span>

#include "load/load.h"
#include "load/split/messages.h"

namespace varve::load {

struct Routed {
  std::map<std::string, RoutedFile> files;  // A file that could not be opened is not among them.
  std::vector<uint64_t> frames;             // It counts those that each range was sent.
  uint64_t bytes_read = 0;
};

// Sends the records of these parts into the shuffle.
Result<Routed> route_parts(std::span<const Part> parts, const formats::ReadOptions& options,
                           const Split& split, Instant last_load);

}  // namespace varve::load
