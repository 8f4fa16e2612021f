#include "base/fingerprint.h"

#include <gtest/gtest.h>

#include <set>
#include <string>

namespace varve {
namespace {

Hash128 fingerprint(const std::string& text, uint32_t begin, uint32_t size, Hash128 salt = {1, 2}) {
  const Extent record{begin, size};
  Hash128 result{};
  fingerprint_each(text.data(), {&record, 1}, salt, &result);
  return result;
}

// Each half by itself, since the index's table looks at only a few bits of either.
TEST(Fingerprint, EverySizeAndEveryBitOfARecordCounts) {
  std::set<uint64_t> halves;
  size_t count = 0;
  const auto add = [&](const std::string& text) {
    const Hash128 hash = fingerprint(text, 0, text.size());
    halves.insert({hash.high >> 8, hash.low >> 8});
    count += 2;
  };
  for (size_t size = 1; size <= 200; ++size) {
    std::string text(size, 'x');
    add(text);
    for (size_t bit = 0; bit < size * 8; bit += 3) {
      std::string other = text;
      other[bit / 8] = static_cast<char>(other[bit / 8] ^ 1 << bit % 8);
      add(other);
    }
  }
  EXPECT_EQ(halves.size(), count);
}

TEST(Fingerprint, TheOrderOfARecordsBlocksCounts) {
  for (const size_t block : {16, 32}) {
    std::string text(128, '-'), swapped = text;
    text.replace(0, block, block, 'a');
    swapped.replace(block, block, block, 'a');
    EXPECT_NE(fingerprint(text, 0, 128), fingerprint(swapped, 0, 128));
  }
}

TEST(Fingerprint, TheSaltCountsAndTheBytesAroundDoNot) {
  for (uint32_t size = 0; size <= 200; ++size) {
    const std::string record(size, 'x');
    const Hash128 alone = fingerprint(record, 0, size);
    EXPECT_EQ(fingerprint("abc" + record + "def", 3, size), alone);
    EXPECT_NE(fingerprint(record, 0, size, {1, 3}), alone);
  }
}

}  // namespace
}  // namespace varve
