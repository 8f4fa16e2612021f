#include <gtest/gtest.h>

#include "formats/limits.h"
#include "formats/read_bytes.h"

namespace varve::formats {
namespace {

using namespace std::string_literals;
using Rows = std::vector<std::string>;

const ReadOptions kKeyed{.header_names = {{"id"}}};

TEST(Csv, EachWayOfSavingGivesTheSameRowsWithAKeyOrWithout) {
  for (const std::string text : {
           "id,v\n1,Zoë\n2,b\n",
           "id,v\r\n1,Zoë\r\n2,b",
           "id,v\r1,Zoë\r2,b\r",
           "id,v\r\r\n1,Zoë\r\r\n2,b\r\r\n\x1A",
           "\xEF\xBB\xBF\"id\",\"v\"\n\"1\",\"Zoë\"\n\"\",\"\"\n\"2\",\"b\" \n",
           "id,v\n1,Zo\xEB\n2,b\n",
           "id;v\n1;Zoë\n2;b\n",
           "id\tv\n1\tZoë\n2\tb\n",
           "id|v\n1|Zoë\n2|b\n",
           "sep=~\r\nid~v\r\n1~Zoë\r\n2~b\r\n",
           "Prices\n\nid,v\n1,Zoë\n,\n \n2,b\n,,,\n",
           "Prices, by day;;\n;;\nid;v;\n1;Zoë;\n2;b;\n",
           "id,v,,\n1,Zoë,,\n2,b\n",
           "id,v\n1,Zoë,\n2,b,\n",
           ",id,v\n,1,Zoë\n,2,b\n",
           " id , \"v\"\n1,Zoë\n2,b\n",
           "id,v\n1,Zoë\n\xEF\xBB\xBFid,v\n2,b\n",
       }) {
    EXPECT_EQ(rows_of(text, "csv", kKeyed), (Rows{"id=1|v=Zoë", "id=2|v=b"})) << text;
    EXPECT_EQ(rows_of(text, "csv"), (Rows{"id=1|v=Zoë", "id=2|v=b"})) << text;
  }
}

TEST(Csv, WideAndNamedEncodingsAreDecoded) {
  EXPECT_EQ(rows_of("\xFF\xFEv\0\n\0\xEB\0\x3D\xD8\x00\xDE"s, "csv"), Rows{"v=ë😀"});
  EXPECT_EQ(rows_of("\0v\0\n\0\xEB"s, "csv"), Rows{"v=ë"});
  EXPECT_EQ(rows_of("v\n\xB3\n", "csv", {.encoding = "iso-8859-2"}), Rows{"v=ł"});
  EXPECT_EQ(rows_of("a|b\n\x83\x7C|x\n", "csv", {.encoding = "shift_jis"}), Rows{"a=ポ|b=x"});
  EXPECT_EQ(rows_of("v\n\xEB\n", "csv", {.encoding = "utf8"}), Rows{"!bad-encoding"});
  EXPECT_EQ(rows_of("\xFF\xFEv\0\n\0x"s, "csv"), Rows{"cut-off at 1"});
  EXPECT_EQ(read_bytes("v\në\n\xEB\n", "csv")->evidence, kUtf8 | kWindows1252);
}

TEST(Csv, QuotesAreTakenOffOnlyWhereTheyEncloseAField) {
  EXPECT_EQ(
      rows_of("id,v\n1,5\" pipe\n2,\"a,\"\"b\"\"\r\nc\"\n3,\"Big\" Joe\n4, x \n5,\"\"\n", "csv",
              kKeyed),
      (Rows{"id=1|v=5\" pipe", "id=2|v=a,\"b\"\r\nc", "id=3|v=\"Big\" Joe", "id=4|v= x ", "id=5"}));
  EXPECT_EQ(rows_of("id,v\n1,\"lost\n2,\"b\"\n3,\"say \"hi\" now\"\n", "csv", kKeyed),
            (Rows{"!bad-quote", "!bad-quote"}));
}

TEST(Csv, ASpareFieldInOneRecordOfManyIsBadEvenIfEmpty) {
  EXPECT_EQ(rows_of("id,v,w\n1,a,\n2,Smith, J,\n3,c,\n", "csv", kKeyed),
            (Rows{"id=1|v=a", "!long-row", "id=3|v=c"}));
  EXPECT_EQ(rows_of("id,v,\n1,a,b\n2,c,\n", "csv", kKeyed), (Rows{"!long-row", "id=2|v=c"}));
  EXPECT_EQ(rows_of("id,v,\n1,a,b\n", "csv", kKeyed), Rows{"id=1|v=a|column3=b"});
}

TEST(Csv, WithoutAKeyNoRecordIsTakenForTheHeader) {
  EXPECT_EQ(rows_of("a,b\n1,2,3\n4,5,6\n", "csv"), (Rows{"!long-row", "!long-row"}));
  EXPECT_EQ(rows_of("a,b\nx,y,z\nu,v,w\n", "csv"), (Rows{"!long-row", "!long-row"}));
  EXPECT_EQ(rows_of("a;b\n1,5;2,5\n", "csv"), Rows{"a=1,5|b=2,5"});
  EXPECT_EQ(rows_of("note\nx;y\nz\n", "csv"), (Rows{"note=x;y", "note=z"}));
  EXPECT_EQ(rows_of(",a\n0,x\n", "csv"), Rows{"column1=0|a=x"});
}

TEST(Csv, ABrokenFileIsRefusedWithItsLine) {
  EXPECT_EQ(rows_of("", "csv"), Rows{"empty-file at 1"});
  EXPECT_EQ(rows_of("", "csv.gz"), Rows{"empty-file at 1"});
  EXPECT_EQ(rows_of("a,b\n1,2\n", "csv", kKeyed), Rows{"no-header at 1"});
  EXPECT_EQ(rows_of("Title\nid,v, V\n", "csv", kKeyed), Rows{"repeated-column at 2"});
  EXPECT_EQ(rows_of("id,v\n1,a\n2,\"b\nc\n", "csv", kKeyed), Rows{"cut-off at 3"});
  EXPECT_EQ(rows_of("PK\3\4....", "csv"), Rows{"wrong-format at 1"});
  EXPECT_EQ(rows_of("id\n1\n\"" + std::string(kMaxRecordBytes, 'x') + "\"\n", "csv"),
            Rows{"record-too-large at 3"});
  std::string wide = "id";
  for (size_t i = 0; i < kMaxColumns; ++i) wide += ",c" + std::to_string(i);
  EXPECT_EQ(rows_of(wide, "csv", kKeyed), Rows{"too-many-columns at 1"});
}

TEST(Csv, RecordsAndLinesAreTheSameWhereverABlockEnds) {
  const std::string tail = "\r\n2,\"a\r\n\"\"b\"\"\n,\"\r\n\r\n,\r\n3,5\" pipe\r\n4,\"\nc\"";
  for (size_t before = 0; before <= tail.size(); ++before) {
    const std::string filler(2 * Checksum::kBlock - before - 8, 'x');
    const std::string text = std::string("id,v\r\n1,").append(filler).append(tail);
    const auto contents = read_bytes(text, "csv", kKeyed, 3);
    ASSERT_TRUE(contents) << before;
    EXPECT_TRUE(contents->rows ==
                (Rows{"id=1|v=" + filler, "id=2|v=a\r\n\"b\"\n,", "id=3|v=5\" pipe", "id=4|v=\nc"}))
        << before;
    EXPECT_EQ(contents->lines, (std::vector<uint64_t>{2, 3, 8, 9})) << before;
    Checksum checksum;
    checksum.add(text);
    EXPECT_EQ(contents->checksum, checksum.hex());
  }
}

TEST(Csv, OptionsThatNoReaderKnowsAreUsageErrors) {
  EXPECT_TRUE(check_options(
      {.delimiter = "\t", .encoding = "Latin-1", .decimal_mark = ",", .date_format = "%d/%m/%y"}));
  for (const ReadOptions& options : std::vector<ReadOptions>{{.delimiter = "a\n"},
                                                             {.delimiter = "\""},
                                                             {.encoding = "klingon"},
                                                             {.decimal_mark = ";"},
                                                             {.date_format = "DD/MM/YYYY"}}) {
    EXPECT_EQ(check_options(options).error_or(Error{}).kind, ErrorKind::Usage);
  }
}

}  // namespace
}  // namespace varve::formats
