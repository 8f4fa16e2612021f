// Parquet's encodings of integers. Each function appends to `out`.
#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"

namespace varve::delta {

// Packs flags that are 0 or 1 into a bit each, as PLAIN does with booleans.
void pack_flags(std::span<const uint8_t> flags, Buffer<char>& out);

// These write the hybrid of runs and packed bits that holds levels and dictionary indices. Every
// number must fit in `width` bits, which is at least 1.
void pack_runs(std::span<const uint8_t> flags, Buffer<char>& out);
void pack_runs(std::span<const uint16_t> numbers, int width, Buffer<char>& out);

// These write DELTA_BINARY_PACKED.
void pack_deltas(std::span<const int32_t> numbers, Buffer<char>& out);
void pack_deltas(std::span<const int64_t> numbers, Buffer<char>& out);

}  // namespace varve::delta
