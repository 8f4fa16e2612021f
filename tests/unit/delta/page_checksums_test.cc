#include "delta/page_checksums.h"

#include <gtest/gtest.h>

#include <string>

namespace varve::delta {
namespace {

using namespace std::string_literals;

// Each header has a page's type and its two sizes, in Thrift. CRC-32 gives "123456789" 0xCBF43926.
std::string page_with_checksum() {
  return "\x15\x00\x15\x12\x15\x12\x15\xB3\x9B\xDE\xC0\x06\x00"s + "123456789";
}
std::string page_without() { return "\x15\x00\x15\x04\x15\x04\x00"s + "ab"; }

TEST(PageChecksums, PassPagesThatMatchOrHaveNone) {
  EXPECT_TRUE(has_sound_pages(page_with_checksum() + page_without() + page_with_checksum()));
}

TEST(PageChecksums, FindAChangedByteInAnyPage) {
  std::string chunk = page_without() + page_with_checksum();
  chunk.back() = '8';
  EXPECT_FALSE(has_sound_pages(chunk));
}

TEST(PageChecksums, RefuseAChunkThatIsCutShort) {
  const std::string page = page_with_checksum();
  for (size_t size = 1; size < page.size(); ++size)
    EXPECT_FALSE(has_sound_pages(page.substr(0, size))) << size;
}

}  // namespace
}  // namespace varve::delta
