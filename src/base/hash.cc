#include "base/hash.h"

#include <fmt/format.h>

#include <random>

#ifdef __x86_64__
// This makes xxHash compile its wider loops too, as its own dispatcher does. Packages of xxHash
// leave that dispatcher out.
#include <immintrin.h>
#define XXH_X86DISPATCH
#define XXH_DISPATCH_AVX2 1
#define XXH_DISPATCH_AVX512 1
#define XXH_TARGET_SSE2
#define XXH_TARGET_AVX2 __attribute__((target("avx2")))
#define XXH_TARGET_AVX512 __attribute__((target("avx512f")))
#endif
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace varve {
namespace {

#ifdef __x86_64__
XXH_TARGET_AVX2 XXH128_hash_t hash_long_avx2(std::string_view bytes, uint64_t seed) {
  return XXH3_hashLong_128b_withSeed_internal(bytes.data(), bytes.size(), seed,
                                              XXH3_accumulate_avx2, XXH3_scrambleAcc_avx2,
                                              XXH3_initCustomSecret_avx2);
}

XXH_TARGET_AVX512 XXH128_hash_t hash_long_avx512(std::string_view bytes, uint64_t seed) {
  return XXH3_hashLong_128b_withSeed_internal(bytes.data(), bytes.size(), seed,
                                              XXH3_accumulate_avx512, XXH3_scrambleAcc_avx512,
                                              XXH3_initCustomSecret_avx512);
}
#endif

// Every instruction set gives the same hash. Only a long input uses vectors.
XXH128_hash_t hash_widest(std::string_view bytes, uint64_t seed) {
#ifdef __x86_64__
  if (bytes.size() > XXH3_MIDSIZE_MAX) {
    if (__builtin_cpu_supports("avx512f")) return hash_long_avx512(bytes, seed);
    if (__builtin_cpu_supports("avx2")) return hash_long_avx2(bytes, seed);
  }
#endif
  return XXH3_128bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace

std::string Hash128::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

uint64_t hash64(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

Hash128 hash128(std::string_view bytes, uint64_t seed) {
  const XXH128_hash_t hash = hash_widest(bytes, seed);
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

std::vector<Hash128> Checksum::blocks() const {
  std::vector<Hash128> all = blocks_;
  if (!partial_.empty()) all.push_back(hash128(partial_));
  return all;
}

std::string Checksum::hex() const {
  const std::vector<Hash128> all = blocks();
  return hash128({reinterpret_cast<const char*>(all.data()), all.size() * sizeof(Hash128)}).hex();
}

std::string random_uuid() {
  std::random_device random;
  const uint32_t a = random(), b = random(), c = random(), d = random();
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:04x}{:08x}", a, b >> 16, b & 0xFFF,
                     (c >> 18) | 0x8000, c & 0xFFFF, d);
}

}  // namespace varve
