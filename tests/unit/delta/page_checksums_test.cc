#include "delta/page_checksums.h"

#include <gtest/gtest.h>

#include <string>

namespace varve::delta {
namespace {

using namespace std::string_literals;

// Each header has a page's type and its two sizes, in Thrift, and then says that it has one plain
// value. CRC-32 gives "123456789" 0xCBF43926.
std::string page_with_checksum() {
  return "\x15\x00\x15\x12\x15\x12\x15\xB3\x9B\xDE\xC0\x06\x1C\x15\x02\x15\x00\x00\x00"s +
         "123456789";
}
std::string page_without() {
  return "\x15\x00\x15\x04\x15\x04\x2C\x15\x02\x15\x00\x00\x00"s + "ab";
}

constexpr uint32_t kPlain = 1;

TEST(PageChecksums, PassPagesThatMatchOrHaveNone) {
  EXPECT_TRUE(
      has_sound_pages(page_with_checksum() + page_without() + page_with_checksum(), {3, kPlain}));
}

TEST(PageChecksums, FindAChangedByteInAnyPage) {
  std::string chunk = page_without() + page_with_checksum();
  chunk.back() = '8';
  EXPECT_FALSE(has_sound_pages(chunk, {2, kPlain}));
}

TEST(PageChecksums, FindAHeaderThatDisagreesWithTheFooter) {
  EXPECT_FALSE(has_sound_pages(page_with_checksum(), {2, kPlain}));
  EXPECT_FALSE(has_sound_pages(page_with_checksum(), {1, kPlain << 5}));
}

TEST(PageChecksums, RefuseAChunkThatIsCutShort) {
  const std::string page = page_with_checksum();
  for (size_t size = 1; size < page.size(); ++size)
    EXPECT_FALSE(has_sound_pages(page.substr(0, size), {1, kPlain})) << size;
}

}  // namespace
}  // namespace varve::delta
