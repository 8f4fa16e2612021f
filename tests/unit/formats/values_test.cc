#include "formats/values/parser.h"

#include <gtest/gtest.h>

#include <vector>

#include "base/row.h"
#include "base/text.h"

namespace varve::formats {
namespace {

using Texts = std::vector<std::string>;

// Reads a column as a load does: once, and again if its evidence settles other conventions.
std::string column(std::string_view type_name, const Texts& texts, const ReadOptions& options = {},
                   Evidence evidence = 0, Field::Kind kind = Field::Text) {
  const Type type = *Type::parse(type_name);
  for (Conventions assumed;;) {
    ValueParser parser(options, assumed);
    Texts shown;
    for (const std::string& text : texts) {
      const Value value = parser.parse(type, {text, 0, kind}, evidence);
      shown.push_back(value.state == Value::Good   ? cell_text(type, value.cell)
                      : value.state == Value::Null ? "NULL"
                                                   : "bad");
    }
    const auto settled = settle(evidence, assumed, [](Evidence) { return Witness{}; });
    if (!settled) return settled.error().code;
    if (std::exchange(assumed, *settled) == *settled) return join(shown, " ");
  }
}

void expect_each(std::string_view type, const Texts& spellings, std::string_view wanted) {
  for (const std::string& text : spellings) EXPECT_EQ(column(type, {text}), wanted) << text;
}

TEST(Values, NumbersAreReadInEachUsualSpelling) {
  expect_each("decimal(12,2)",
              {"-1234567.5", " -1234567.500 ", "-1,234,567.50", "-1.234.567,5", "-1 234 567,5",
               "-1\u202F234\u202F567,50", "-1'234'567.5", "-12,34,567.5", "(1,234,567.50)",
               "1234567.5-", "\u22121234567,5", "-1.2345675E+6"},
              "-1234567.50");
  expect_each("bigint",
              {"1000000", "+1000000", "01000000", "1e6", "1000000.0", "1,000,000", "1.000.000"},
              "1000000");
  expect_each("bigint", {"", "  "}, "NULL");
  expect_each("double", {"0.5", ".5", "0,500", "5e-1", "0.50000000000000000001"}, "0.5");
  expect_each("double",
              {"1,23,4", "1.2.3", "$5", "5%", "-", ".", "1e", "0x10", "1 2", "--1", "1e999", "NA"},
              "bad");
}

TEST(Values, ANumberThatItsTypeCannotHoldIsBad) {
  EXPECT_EQ(column("bigint", {"9223372036854775807", "-9223372036854775808", "9223372036854775808",
                              "1.5", "1e30", "NaN"}),
            "9223372036854775807 -9223372036854775808 bad bad bad bad");
  EXPECT_EQ(column("decimal(4,2)", {"99.99", "100", "0.001", "0001.10", "0e99999999999999999999"}),
            "99.99 bad bad 1.10 0.00");
  EXPECT_EQ(column("decimal(38,0)", {std::string(38, '9'), std::string(39, '9'), "-1"}),
            std::string(38, '9') + " bad -1");
}

TEST(Values, EqualDoublesHaveEqualCells) {
  EXPECT_EQ(column("double", {"-0.0", "-0e0", "1e-999", "-nan"}),
            column("double", {"0", "0", "0", "NaN"}));
  EXPECT_EQ(column("double", {"8.41", "0.1234567890123456"}),
            column("double", {"841e-2", "1234567890123456e-16"}));
}

TEST(Values, TheRestOfTheFileSettlesAThousandsMark) {
  EXPECT_EQ(column("decimal(9,3)", {"1,234", "0.5"}), "1234.000 0.500");
  EXPECT_EQ(column("decimal(9,3)", {"1,234", "1.234", "0,5"}), "1.234 1234.000 0.500");
  EXPECT_EQ(column("decimal(9,3)", {"1.234"}), "1.234");
  EXPECT_EQ(column("decimal(9,3)", {"1.234"}, {}, kSemicolons), "ambiguous-number");
  EXPECT_EQ(column("decimal(9,3)", {"1.234"}, {}, kSemicolons, Field::Plain), "1.234");
  EXPECT_EQ(column("decimal(9,3)", {"1,234"}), "ambiguous-number");
  EXPECT_EQ(column("decimal(9,3)", {"1,5", "1.5"}), "ambiguous-number");
  EXPECT_EQ(column("decimal(9,3)", {"1,234", "1.234", "1.5"}, {.decimal_mark = ","}),
            "1.234 1234.000 bad");
}

TEST(Values, DatesAreReadInEachUsualSpelling) {
  expect_each("date",
              {"2021-03-25", " 2021/3/25", "20210325", "25.03.2021", "3/25/2021", "25-Mar-2021",
               "25MAR2021", "March 25th, 2021", "Thu, 25 Mar 2021", "2021-03-25 00:00:00",
               "3/25/2021 12:00 AM"},
              "2021-03-25");
  expect_each("date",
              {"2021-02-29", "25/03/21", "2021-03-25 10:00", "44280", "2021-03", "13/13/2021"},
              "bad");
  expect_each("timestamp",
              {"2021-03-25T14:30:00Z", "2021-03-25 15:30:00 +0100",
               "2021-03-25 14:30:00.000000000 UTC", "3/25/2021 2:30\u202FPM", "25.03.2021, 14:30",
               "20210325T143000Z", "20210325143000", "Thu, 25 Mar 2021 09:30:00 GMT-5"},
              column("timestamp", {"2021-03-25 14:30"}));
  expect_each("timestamp", {"2021-03-25 14:30 CST", "2021-03-25 25:00"}, "bad");
  expect_each("timestamp", {"2021-03-25T14:30:00.0000009"}, "2021-03-25T14:30:00Z");
}

TEST(Values, TheRestOfTheFileOrTheFormatSettlesADate) {
  EXPECT_EQ(column("date", {"03/04/2021", "25/04/2021"}), "2021-04-03 2021-04-25");
  EXPECT_EQ(column("date", {"03/04/2021", "04/25/2021"}), "2021-03-04 2021-04-25");
  EXPECT_EQ(column("date", {"03/03/2021"}), "2021-03-03");
  EXPECT_EQ(column("date", {"03/04/2021", "2021-04-25"}), "ambiguous-date");
  EXPECT_EQ(column("date", {"25/04/2021", "04/25/2021"}), "ambiguous-date");
  EXPECT_EQ(column("date", {"03/04/2021", "2021-04-25", "04/25/2021", "03/04/21"},
                   {.date_format = "%d/%m/%Y"}),
            "2021-04-03 2021-04-25 bad bad");
  EXPECT_EQ(column("date", {"03/04/21", "03/04/2021"}, {.date_format = "%m/%d/%y"}),
            "2021-03-04 2021-03-04");
  EXPECT_EQ(column("timestamp", {"03.04.21 10h05 7.25 +0100"},
                   {.date_format = "%d.%m.%y %Hh%M %S.%f %z"}),
            column("timestamp", {"2021-04-03T09:05:07.25Z"}));
}

std::string by_format(const std::string& format, const std::string& text) {
  return column("timestamp", {text}, {.date_format = format});
}

TEST(Values, AFormatsAmOrPmAlwaysCounts) {
  EXPECT_EQ(by_format("%d.%m.%y %I.%M.%S.%f %p", "03.04.21 09.15.00.5 PM"),
            "2021-04-03T21:15:00.500000Z");
  EXPECT_EQ(by_format("%d.%m.%y %I.%M.%S.%f %p", "03.04.21 12.15.00.0 AM"), "2021-04-03T00:15:00Z");
  EXPECT_EQ(by_format("%p %S.%f %I:%M %F", "PM 00.0 09:15 2021-04-03"), "2021-04-03T21:15:00Z");
  EXPECT_EQ(by_format("%d.%m.%y %H:%M %p", "03.04.21 09:15 PM"), "2021-04-03T21:15:00Z");
  EXPECT_EQ(by_format("%d.%m.%y %T %p", "03.04.21 21:15:00 PM"), "2021-04-03T21:15:00Z");
  EXPECT_EQ(by_format("%d.%m.%y %H:%M %p", "03.04.21 21:15 AM"), "bad");
  EXPECT_EQ(by_format("%j %S.%f %Y", "093 00.0 2021"), "2021-04-03T00:00:00Z");
}

TEST(Values, AFormatGuessesAtNoDigitsAndNoOrder) {
  EXPECT_EQ(by_format("%d%m%Y", "01032021"), "2021-03-01T00:00:00Z");
  EXPECT_EQ(by_format("%d%m%Y", "4032021"), "2021-03-04T00:00:00Z");
  EXPECT_EQ(by_format("%d%m%Y", "1032021"), "bad");
  EXPECT_EQ(by_format("%s", "03/04/2021"), "bad");
  EXPECT_EQ(by_format("%s", "25/04/2021"), "2021-04-25T00:00:00Z");
  EXPECT_EQ(by_format("dated %m/%d/%y", "03/04/2021"), "2021-03-04T00:00:00Z");
  EXPECT_EQ(column("timestamp", {"2021-03-04 14:30.5"}), "bad");
}

TEST(Values, BooleansTextAndJson) {
  expect_each("boolean", {"true", "TRUE", " Yes", "y", "1"}, "true");
  expect_each("boolean", {"false", "No", "F", "0"}, "false");
  expect_each("boolean", {"2", "truee", "fals", "falsy"}, "bad");
  EXPECT_EQ(column("text", {" a ", "NA", "-"}, {.null_values = {"-"}}), " a  NA NULL");
  EXPECT_EQ(column("json", {R"( {"b": 1.0, "a": []})", "5", "{", "1,2", "1],[2"}),
            R"({"a":[],"b":1.0} 5 bad bad bad)");
  EXPECT_EQ(column("json", {"5"}, {}, 0, Field::String), R"("5")");
}

}  // namespace
}  // namespace varve::formats
