#include <gtest/gtest.h>

#include "formats/read_bytes.h"

namespace varve::formats {
namespace {

using Rows = std::vector<std::string>;

const ReadOptions kKeyed{.header_names = {{"id"}}};
const std::string kTable =
    "id,day,place\n1,2020-02-01,x\n2,2020-02-02,y\n3,2020-02-03,z\n4,2020-02-04,w\n";

TEST(CsvHeader, TitlesAndLabelledValuesArePassedOver) {
  for (const std::string titles : {
           "Trips\n",
           "Trips,,\n,,\n",
           "Trips of the year\nMade for the board\nDo not pass on\nAll figures are final\n\n",
           "Report,Trips\nDate,2020-02-03\nAccount,123\nOwner,Ann\n\n",
           "From:,2020-01-01\nTo:,2020-02-01\nMade:,2020-02-03\n",
           "# a,b\n# c,d\n# e,f\n",
       }) {
    EXPECT_EQ(rows_of(titles + kTable, "csv", kKeyed), rows_of(kTable, "csv")) << titles;
    EXPECT_EQ(rows_of(titles + kTable, "csv"), rows_of(kTable, "csv")) << titles;
  }
}

TEST(CsvHeader, ATableAboveAWiderOneIsNoTitle) {
  for (const std::string above : {
           "who,when\nann,2020-01-01\nbob,2020-01-02\n",
           "who,city,\nann,Rome,\nbob,Oslo,\n,,\n",
           "id,day\n7,2020-01-01\n\n",
           "who\nann\nbob\ncy\n\n",
       }) {
    const std::string text = above + kTable;
    EXPECT_EQ(rows_of(text, "csv"), Rows{"unclear-header at 1"}) << above;
    EXPECT_EQ(rows_of("Visits\n\n" + text, "csv"), Rows{"unclear-header at 3"}) << above;
  }
}

TEST(CsvHeader, KnownNamesSettleWhichTableIsMeantUnlessBothHaveThem) {
  const ReadOptions known{.known_names = {"day", "place"}};
  EXPECT_EQ(rows_of("a,b\nx,1\ny,2\n\n" + kTable, "csv", known).size(), 4);
  EXPECT_EQ(rows_of("id,day\n7,2020-01-01\n\n" + kTable, "csv", known),
            Rows{"unclear-header at 1"});
}

TEST(CsvHeader, RecordsAboveTheHeaderAreNotDropped) {
  EXPECT_EQ(rows_of("0,2020-01-31,w\n" + kTable, "csv", kKeyed), Rows{"unclear-header at 1"});
  EXPECT_EQ(rows_of("1,a\n2,b\nid,v\n", "csv", kKeyed), Rows{"unclear-header at 1"});
  EXPECT_EQ(rows_of("a,x\nb,y\nc,z\nid,v\nk,w\n", "csv", kKeyed), Rows{"unclear-header at 1"});
}

TEST(CsvHeader, ARowAboveItIsATitleIfItLacksTheKeyOrTheSettingsSaySo) {
  const std::string table = "id,v,w\n1,100,200\n2,200,200\n";
  EXPECT_EQ(rows_of(",2019,2020\n" + table, "csv", kKeyed), rows_of(table, "csv"));
  ReadOptions told = kKeyed;
  told.title_rows = 1;
  EXPECT_EQ(rows_of("0,20200101,2\n" + table, "csv", told), rows_of(table, "csv"));
  EXPECT_EQ(rows_of("0,1,2\n3,4,5\n" + table, "csv", told), Rows{"unclear-header at 1"});
}

TEST(CsvHeader, ARecordIsNotTakenForOne) {
  EXPECT_EQ(rows_of("1,2020-02-01,x\n2,2020-02-02,y\n", "csv"), Rows{"unclear-header at 1"});
  EXPECT_EQ(rows_of("ann,31\nbob,45\n", "csv"), Rows{"unclear-header at 1"});
  EXPECT_EQ(rows_of("ann,31\nbob,45\n", "csv", {.known_names = {"ann"}}), Rows{"ann=bob|31=45"});
  for (const std::string scale :
       {"land,2020,2019", "size,10,20", ",0,1", "land,1/22/20,1/23/20", "age,18-64,0-17"})
    EXPECT_EQ(rows_of(scale + "\nx,1,2\ny,3,4\n", "csv").size(), 2) << scale;
}

TEST(CsvHeader, ASecondOneIsABadRecord) {
  EXPECT_EQ(rows_of("id,v\n1,a\nv,id\nb,2\n", "csv", kKeyed)[1], "!unclear-header");
  EXPECT_EQ(rows_of("id,v\n1,a\n\"ID\", v\n2,b\n", "csv", kKeyed)[1], "!repeated-header");
  EXPECT_EQ(rows_of("id,ABC\nid,v\n1,a\n", "csv", kKeyed)[0], "!unclear-header");
  EXPECT_EQ(rows_of("Report,Q1\n\nid,v\n1,a\n", "csv")[0], "!unclear-header");
  EXPECT_EQ(rows_of("a,b\n1,2\n\nx,y\n3,4\n", "csv")[1], "!unclear-header");
  EXPECT_EQ(rows_of("a,b\nx,1\n\ny,n/a\nz,4\n", "csv")[1], "a=y|b=n/a");
  EXPECT_EQ(rows_of("x,y\ny,x\n", "csv"), Rows{"x=y|y=x"});
}

TEST(CsvHeader, ShortRecordsDoNotHandTheFileToAnotherDelimiter) {
  EXPECT_EQ(rows_of("a,b,c\n1,x;y;z\n2,x;y;z\n", "csv"), (Rows{"a=1|b=x;y;z", "a=2|b=x;y;z"}));
  EXPECT_EQ(rows_of("a;b;c\nk;x,y,z\nl;x,y,z\n", "csv"), (Rows{"a=k|b=x,y,z", "a=l|b=x,y,z"}));
  EXPECT_EQ(rows_of("a\tb\tc\n1\tx|y|z\n2\tx|y|z\n", "tsv")[0], "a=1|b=x|y|z");
  EXPECT_EQ(rows_of("Prices, by day, net\nid;v\n1;2,5\n2;3,5\n", "csv")[0], "id=1|v=2,5");
}

}  // namespace
}  // namespace varve::formats
