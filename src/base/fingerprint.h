// 128-bit fingerprints of raw records, of which a load takes one for every record of every file.
// They differ from one kind of processor to another, so only caches may hold them.
#pragma once

#include <cstdint>
#include <span>

#include "base/hash.h"

namespace varve {

// The position of a run of bytes within a larger buffer.
struct Extent {
  uint32_t begin;
  uint32_t size;
};

// Writes one fingerprint for each of the `records` in `bytes`. Fingerprints made with different
// salts are unrelated.
void fingerprint_each(const char* bytes, std::span<const Extent> records, Hash128 salt,
                      Hash128* fingerprints);

}  // namespace varve
