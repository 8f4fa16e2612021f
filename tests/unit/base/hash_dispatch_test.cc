#include <gtest/gtest.h>

#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace varve {
namespace {

TEST(Hash, TheLoopsChosenAtRunTimeGiveXxh3) {
  std::string bytes;
  while (bytes.size() < 5000) bytes += std::to_string(bytes.size());
  for (const size_t size : {0, 17, 240, 241, 1024, 1025, 5000}) {
    for (const uint64_t seed : {0, 7}) {
      const XXH128_hash_t wanted = XXH3_128bits_withSeed(bytes.data(), size, seed);
      EXPECT_EQ(hash128({bytes.data(), size}, seed), (Hash128{wanted.high64, wanted.low64}))
          << size;
    }
  }
}

}  // namespace
}  // namespace varve
