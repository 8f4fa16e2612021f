#include "formats/bytes/stream.h"

#include <gtest/gtest.h>

#include "formats/read_bytes.h"

namespace varve::formats {
namespace {

using namespace std::string_literals;

// "a\n1\n", with a file name in its header.
const std::string kMember =
    "\x1f\x8b\x08\x08\x00\x00\x00\x00\x02\xff\x74\x2e\x63\x73\x76\x00"
    "\x4b\xe4\x32\xe4\x02\x00\x00\x24\xc1\x89\x04\x00\x00\x00"s;

Result<std::string> gunzip(std::string bytes, size_t piece) {
  MemoryObject object(std::move(bytes));
  const auto stream = open_stream(object, Compression::Gzip);
  std::string text, buffer(piece, '\0');
  for (size_t got = piece; got == piece; text.append(buffer, 0, got))
    got = TRY(stream->read(buffer));
  return text;
}

TEST(ByteStream, MembersAreOneStreamWhereverItsInputAndOutputAreCut) {
  constexpr size_t kInputBytes = size_t{64} << 10;
  for (size_t before = 0; before <= kMember.size(); ++before) {
    std::string bytes = kMember;
    bytes.resize(kInputBytes - before);
    EXPECT_EQ(gunzip(bytes.append(kMember).append(kMember), before + 1).value_or(""),
              "a\n1\na\n1\na\n1\n")
        << before;
  }
}

TEST(ByteStream, AMemberCutAnywhereOrFollowedByOtherBytesIsRefused) {
  for (size_t size = 1; size < kMember.size(); ++size) {
    EXPECT_EQ(gunzip(kMember + kMember.substr(0, size), 100).error_or(Error{}).code, "cut-off")
        << size;
  }
  EXPECT_EQ(gunzip(kMember + "not a gzip member", 100).error_or(Error{}).code, "bad-compression");
}

}  // namespace
}  // namespace varve::formats
