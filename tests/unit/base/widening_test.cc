#include "base/widening.h"

#include <gtest/gtest.h>

#include <limits>

#include "base/time.h"

namespace varve {
namespace {

Type type(std::string_view name) { return Type::parse(name).value(); }

// The converted value as text, or "none".
std::string converted(Int128 value, std::string_view from, std::string_view to) {
  const auto cell =
      convert_exactly(FixedCell{value, type(from).width()}.bytes(), type(from), type(to));
  return cell ? cell_text(type(to), cell->bytes()) : "none";
}

TEST(Widening, TheWideTypeMustHoldEveryValue) {
  EXPECT_TRUE(widens(type("decimal(18,2)"), type("decimal(20,4)")));
  EXPECT_TRUE(widens(type("bigint"), type("decimal(19,0)")));
  EXPECT_TRUE(widens(type("date"), type("timestamp")));
  EXPECT_FALSE(widens(type("decimal(18,2)"), type("decimal(18,2)")));
  EXPECT_FALSE(widens(type("decimal(18,2)"), type("decimal(19,4)")));
  EXPECT_FALSE(widens(type("decimal(18,2)"), type("decimal(30,1)")));
  EXPECT_FALSE(widens(type("bigint"), type("decimal(20,2)")));
  EXPECT_FALSE(widens(type("bigint"), type("double")));
  EXPECT_FALSE(widens(type("timestamp"), type("date")));
}

TEST(Widening, KeepsTheValue) {
  EXPECT_EQ(converted(-950, "decimal(18,2)", "decimal(38,20)"), "-9.50000000000000000000");
  EXPECT_EQ(converted(std::numeric_limits<int64_t>::min(), "bigint", "decimal(38,19)"),
            "-9223372036854775808.0000000000000000000");
  EXPECT_EQ(converted(-1, "date", "timestamp"), "1969-12-31T00:00:00Z");
}

TEST(Widening, NarrowingIsExactOrNothing) {
  constexpr Int128 kLargest = std::numeric_limits<int64_t>::max();
  EXPECT_EQ(converted(-99'9900, "decimal(20,4)", "decimal(4,2)"), "-99.99");
  EXPECT_EQ(converted(-100'0000, "decimal(20,4)", "decimal(4,2)"), "none");
  EXPECT_EQ(converted(1'0001, "decimal(20,4)", "decimal(4,2)"), "none");
  EXPECT_EQ(converted(kLargest, "decimal(20,0)", "bigint"), "9223372036854775807");
  EXPECT_EQ(converted(kLargest + 1, "decimal(20,0)", "bigint"), "none");
  EXPECT_EQ(converted(-kDay, "timestamp", "date"), "1969-12-31");
  EXPECT_EQ(converted(-1, "timestamp", "date"), "none");
}

}  // namespace
}  // namespace varve
