// XXH3 has no vector code for inputs as short as a typical record, and hashing those is the largest
// cost of a load. So where the processor has wide AES instructions they get a universal hash in the
// manner of EliMAC's: each 16 bytes meet a key of their own and four rounds of AES, and the results
// are XORed. Two records that were not chosen with the keys in hand then collide no more often than
// a difference survives four rounds, which is about once in 2^113.
#include "base/fingerprint.h"

#include <algorithm>
#include <array>

#include "base/row.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace varve {
namespace {

Hash128 plain_fingerprint(const char* bytes, Extent record, Hash128 salt) {
  return hash128({bytes + record.begin, record.size}, salt.low);
}

#ifdef __x86_64__
[[gnu::target("avx2,vaes")]] void fingerprint_with_aes(const char* bytes,
                                                       std::span<const Extent> records,
                                                       Hash128 salt, Hash128* fingerprints) {
  constexpr size_t kWidth = sizeof(__m256i), kVectors = 5, kRoundKeys = 3;
  std::array<Hash128, 2 * (kVectors + kRoundKeys)> random{};
  for (size_t i = 0; i < random.size(); ++i)
    random[i] = hash128(bytes_of(std::array{salt.high, salt.low, i}));
  __m256i keys[kVectors + kRoundKeys];
  std::memcpy(keys, random.data(), sizeof keys);

  for (const Extent record : records) {
    if (record.size < kWidth || record.size > kVectors * kWidth) {
      *fingerprints++ = plain_fingerprint(bytes, record, salt);
      continue;
    }
    const auto size = static_cast<int>(record.size);
    // The last vectors of a shorter record overlap, so no branch depends on its size.
    __m256i sum =
        _mm256_aesenc_epi128(_mm256_set_epi32(0, 0, 0, 0, size, size, size, size), keys[0]);
#pragma unroll
    for (size_t i = 0; i < kVectors; ++i) {
      const char* at = bytes + record.begin + std::min<size_t>(i * kWidth, record.size - kWidth);
      __m256i state = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at)) ^ keys[i];
      for (size_t round = 0; round < kRoundKeys; ++round)
        state = _mm256_aesenc_epi128(state, keys[kVectors + round]);
      sum = _mm256_aesenc_epi128(state, sum);
    }
    _mm_storeu_si128(reinterpret_cast<__m128i*>(fingerprints++),
                     _mm256_castsi256_si128(sum) ^ _mm256_extracti128_si256(sum, 1));
  }
}
#endif

}  // namespace

void fingerprint_each(const char* bytes, std::span<const Extent> records, Hash128 salt,
                      Hash128* fingerprints) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("vaes"))
    return fingerprint_with_aes(bytes, records, salt, fingerprints);
#endif
  for (const Extent record : records) *fingerprints++ = plain_fingerprint(bytes, record, salt);
}

}  // namespace varve
