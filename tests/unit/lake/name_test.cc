#include "lake/name.h"

#include <gtest/gtest.h>

#include "lake/listing.h"

namespace varve::lake {
namespace {

TEST(FileName, TakesApartANameAndPutsItBack) {
  const std::string key = "funder-co/2019/07/03/lighthouse-a.10.20190630180000.csv.gz";
  const FileName name = FileName::parse(key).value();
  EXPECT_EQ(name.table_name(), "funder-co/lighthouse-a");
  EXPECT_EQ(format_day(name.day), "2019-07-03");
  EXPECT_EQ(name.version, 10U);
  EXPECT_EQ(name.time, parse_instant("2019-06-30T18:00:00"));
  EXPECT_EQ(name.suffix, "csv.gz");
  EXPECT_EQ(name.key(), key);
}

TEST(FileName, NamesOutsideThePatternBreakRuleOne) {
  for (const char* key :
       {"t.0.csv", "s/2021/02/29/t.0.csv", "s/2021/2/03/t.0.csv", "s/2021/02/03/x/t.0.csv",
        "s/2021/02/03/t.csv", "s/2021/02/03/t.-1.csv", "s/2021/02/03/t.0", "s/2021/02/03/t.0.",
        "s/2021/02/03/t.0.20210203250000.csv", "s/2021/02/03/t.0.2021.csv",
        "s/2021/02/03/t.99999999999999999999.csv", "s/2021/02/03/\xFF.0.csv"}) {
    const auto name = FileName::parse(key);
    ASSERT_FALSE(name) << key;
    EXPECT_EQ(name.error().code, "misnamed-file") << key;
  }
}

TEST(FileName, MarkersAndHiddenFilesBreakRuleTwo) {
  EXPECT_EQ(FileName::parse("s/2021/02/03/_SUCCESS").error().code, "stray-file");
  EXPECT_EQ(FileName::parse("s/2021/02/03/.t.0.csv.crc").error().code, "stray-file");
}

TEST(Listing, VersionsCompareAsNumbersWithinAPart) {
  const Listing listing = sort_listing({{"s/2021/02/03/t.10.csv"},
                                        {"s/2021/02/03/t.10.json"},
                                        {"s/2021/02/03/t.2.20210203010000.csv"},
                                        {"s/2021/02/03/t.9.csv"}});
  const auto parts = highest_versions(listing.tables.at("s/t"));
  ASSERT_EQ(parts.size(), 2U);
  ASSERT_EQ(parts[0].size(), 2U);
  EXPECT_EQ(parts[0][0]->name.version, 10U);
  EXPECT_EQ(parts[1][0]->name.version, 2U);
}

}  // namespace
}  // namespace varve::lake
