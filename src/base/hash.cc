#include "base/hash.h"

#include <fmt/format.h>

#include <random>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace varve {

std::string Hash128::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

uint64_t hash64(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

Hash128 hash128(std::string_view bytes, uint64_t seed) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data(), bytes.size(), seed);
  return {hash.high64, hash.low64};
}

void Checksum::add(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, kBlock - partial_.size());
    bytes.remove_prefix(piece.size());
    if (piece.size() == kBlock) {
      add_block(hash128(piece));
    } else if (partial_.append(piece).size() == kBlock) {
      add_block(hash128(partial_));
      partial_.clear();
    }
  }
}

std::string Checksum::hex() const {
  std::vector<Hash128> all = blocks_;
  if (!partial_.empty()) all.push_back(hash128(partial_));
  return hash128({reinterpret_cast<const char*>(all.data()), all.size() * sizeof(Hash128)}).hex();
}

std::string random_uuid() {
  std::random_device random;
  const uint32_t a = random(), b = random(), c = random(), d = random();
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:04x}{:08x}", a, b >> 16, b & 0xFFF,
                     (c >> 18) | 0x8000, c & 0xFFFF, d);
}

}  // namespace varve
