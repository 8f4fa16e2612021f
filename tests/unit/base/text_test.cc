#include "base/text.h"

#include <gtest/gtest.h>

#include "base/time.h"

namespace varve {
namespace {

TEST(Text, NamesFoldCaseAndOuterSpacesOnly) {
  EXPECT_EQ(fold_name("\u00A0 GRÖSSE Łódź ЦЕНА\t"), "grösse łódź цена");
}

TEST(Text, PrintableLeavesNothingThatATerminalObeys) {
  EXPECT_EQ(printable("é\x1b[2J\n\xFF\u009b"), "é\\x1b[2J\\n\\xff\\u009b");
}

TEST(Text, SizesTakeEitherSpellingAndRefuseOverflow) {
  EXPECT_EQ(parse_bytes("512MB"), uint64_t{512} << 20);
  EXPECT_EQ(parse_bytes("2 GiB"), uint64_t{2} << 30);
  EXPECT_FALSE(parse_bytes("99999999999TB"));
  EXPECT_FALSE(parse_bytes("MB"));
}

TEST(Time, OffsetsAreTakenAwayAndNothingIsRounded) {
  EXPECT_EQ(format_instant(*parse_instant("2020-01-01 08:30:00.25+09:00")),
            "2019-12-31T23:30:00.250000Z");
  EXPECT_EQ(format_instant(-1), "1969-12-31T23:59:59.999999Z");
  EXPECT_TRUE(parse_instant("2020-01-01T00:00:00.123456000Z"));
  EXPECT_FALSE(parse_instant("2020-01-01T00:00:00.1234567Z"));
  EXPECT_FALSE(parse_instant("2021-02-29"));
}

}  // namespace
}  // namespace varve
