#include <gtest/gtest.h>

#include "formats/json/reader.h"
#include "formats/limits.h"
#include "formats/read_bytes.h"

namespace varve::formats {
namespace {

using Rows = std::vector<std::string>;

TEST(Json, EachLayoutGivesTheSameRows) {
  const Rows wanted{"id=1|v=],\"ë", "id=2"};
  const std::string a = R"({"id": 1, "v": "],\"\u00eb"})", b = R"({"v": null, " ID": 2})";
  EXPECT_EQ(rows_of("[" + a + ",\n" + b + "]\n", "json"), wanted);
  EXPECT_EQ(rows_of("\xEF\xBB\xBF" + a + "\r\n\r\n" + b, "jsonl"), wanted);
  EXPECT_EQ(rows_of(a + "\n" + b + "\n", "json"), wanted);
  EXPECT_EQ(rows_of(R"({"records": [)" + a + "," + b + "]}", "json"), wanted);
  const std::string wrapped =
      R"({"x": {"d": [1]}, "r\u00e9": {"n": "d", "d": [)" + a + "," + b + R"(]}, "z": []})";
  EXPECT_EQ(rows_of(wrapped, "json", {.records = "ré.d"}), wanted);
  EXPECT_EQ(rows_of(wrapped, "json"), Rows{"no-records at 1"});
  EXPECT_EQ(find_json_rows({std::make_unique<MemoryObject>(wrapped)}), Rows{"ré.d"});
}

TEST(Json, OneObjectOnOneLineIsARowUnlessItCouldBeAnythingElse) {
  const ReadOptions keyed{.header_names = {{"id"}}}, known{.known_names = {"id", "v"}};
  EXPECT_EQ(rows_of("{\"id\": 1, \"v\": [2]}\n", "json", keyed), Rows{"id=1|v=[2]"});
  EXPECT_EQ(rows_of(R"({"id": 1})", "json"), Rows{"id=1"});
  EXPECT_EQ(rows_of(R"({"id": 1, "v": [{}]})", "json", known), Rows{"id=1|v=[{}]"});
  const Rows refused{"no-records at 1"};
  EXPECT_EQ(rows_of(R"({"id": 1, "v": [{"id": 2}]})", "json", keyed), refused);
  EXPECT_EQ(rows_of(R"({"data": []})", "json"), refused);
  EXPECT_EQ(rows_of(R"({"error": "busy"})", "json", keyed), refused);
  EXPECT_EQ(rows_of(R"({"error": "busy"})", "json", known), refused);
}

TEST(Json, ScalarsKeepTheirSpellingAndNestedValuesAreSorted) {
  EXPECT_EQ(
      rows_of(R"({"a": 1.50, "b": 1e999, "c": 123456789012345678901234567890, "d": NaN, "e": ""})",
              "jsonl"),
      Rows{"a=1.50|b=1e999|c=123456789012345678901234567890|d=NaN|e="});
  EXPECT_EQ(rows_of(R"({"a": {"z": [1.0, null, {}], "b": "\u0041\/\n"}})", "jsonl"),
            Rows{R"(a={"b":"A/\n","z":[1.0,null,{}]})"});
}

TEST(Json, ABadRecordSpoilsOnlyItself) {
  const std::string deep =
      R"({"a":)" + std::string(kMaxJsonDepth, '[') + std::string(kMaxJsonDepth, ']') + "}";
  EXPECT_EQ(
      rows_of("[1]\n{\"a\":01}\n{\"a\":1}{\"a\":2}\n{\"a\":1,\"A\":2}\n{\"a\":tru}\n{\"a\":1 2}\n" +
                  deep + "\n{\"a\":1}\n",
              "jsonl"),
      (Rows{"!not-an-object", "!bad-json", "!bad-json", "!repeated-column", "!bad-json",
            "!bad-json", "!json-too-deep", "a=1"}));
}

TEST(Json, ADocumentCutAnywhereIsRefused) {
  const std::string text = R"({"records": [{"a": "x]"}, {"a": [2]}], "count": 2})";
  for (size_t size = 0; size < text.size(); ++size)
    EXPECT_FALSE(read_bytes(text.substr(0, size), "json")) << size;
  EXPECT_EQ(rows_of("{\"a\":1}\n{\"a\":", "jsonl"), Rows{"cut-off at 2"});
  EXPECT_EQ(rows_of("[{}][{}]", "json"), Rows{"bad-json at 1"});
  EXPECT_EQ(rows_of("", "jsonl"), Rows{});
  EXPECT_EQ(rows_of("[ ]", "json"), Rows{});
}

TEST(Json, RowsAndLinesAreTheSameWhereverABlockEnds) {
  const std::string tail = "\"},\n{\"a\": \"\\\\\\\"}\"},\n\n {\"a\": [{}]}\n]\n";
  for (size_t before = 0; before <= tail.size(); ++before) {
    const std::string filler(2 * Checksum::kBlock - before - 7, 'x');
    const auto contents =
        read_bytes(std::string("[{\"a\":\"").append(filler).append(tail), "json", {}, 2);
    ASSERT_TRUE(contents) << before;
    EXPECT_TRUE(contents->rows == (Rows{"a=" + filler, "a=\\\"}", "a=[{}]"})) << before;
    EXPECT_EQ(contents->lines, (std::vector<uint64_t>{1, 2, 4})) << before;
  }
}

}  // namespace
}  // namespace varve::formats
