#include "duck/database.h"

#include <gtest/gtest.h>

#include "duck/expressions.h"
#include "duck/in_memory_table.h"
#include "duck/sql.h"

namespace varve::duck {
namespace {

Connection connect() { return Database::open({}).value().connect().value(); }

std::string json_of(const Connection& connection, const std::string& sql) {
  const auto rows = connection.query(sql);
  if (!rows) return rows.error().message;
  return (*rows)->next().value()->at(0, 0).json();
}

TEST(Database, SpellsEveryTypeExactlyAndKeepsItThroughACopy) {
  const std::pair<std::string, std::string> cases[] = {
      {"NULL", "null"},
      {"true", "true"},
      {"(-128)::TINYINT", "-128"},
      {"18446744073709551615::UBIGINT", "18446744073709551615"},
      {"'-170141183460469231731687303715884105728'::HUGEINT",
       "-170141183460469231731687303715884105728"},
      {"'340282366920938463463374607431768211455'::UHUGEINT",
       "340282366920938463463374607431768211455"},
      {"'-123456789012345678901234567890123456789012'::BIGNUM",
       "-123456789012345678901234567890123456789012"},
      {"-0.05::DECIMAL(4,3)", "-0.050"},
      {"'1234567890123456789012345678.0123456789'::DECIMAL(38,10)",
       "1234567890123456789012345678.0123456789"},
      {"0.1::FLOAT", "0.1"},
      {"2::DOUBLE", "2.0"},
      {"'nan'::DOUBLE", R"("NaN")"},
      {"'a\"' || chr(27) || chr(155)", R"("a\"\u001b\u009b")"},
      {"'{\"a\": [1]}'::JSON", R"({"a": [1]})"},
      {"'\\xFF'::BLOB", R"("\\xff")"},
      {"'01234567-89ab-cdef-0123-456789abcdef'::UUID", R"("01234567-89ab-cdef-0123-456789abcdef")"},
      {"DATE '0001-02-03'", R"("0001-02-03")"},
      {"DATE '123456-02-03'", R"("123456-02-03")"},
      {"DATE '-infinity'", R"("-infinity")"},
      {"TIME '01:02:30.5'", R"("01:02:30.5")"},
      {"TIMETZ '01:02:03-05:30'", R"("01:02:03-05:30")"},
      {"TIMESTAMP_S '1969-12-31 23:59:50'", R"("1969-12-31T23:59:50")"},
      {"TIMESTAMPTZ '2020-01-01 01:00:00.25+01'", R"("2020-01-01T00:00:00.25Z")"},
      {"INTERVAL '14 months 1 day 90 seconds'", R"("1 year 2 mons 1 day 00:01:30")"},
      {"'0101'::BIT", R"("0101")"},
      {"[{a: 1, b: [true, NULL]}, NULL]", R"([{"a":1,"b":[true,null]},null])"},
      {"[1, 2]::INT[2]", "[1,2]"},
      {"MAP {1: 'x'}", R"({"1":"x"})"},
      {"'b'::ENUM('a', 'b')", R"("b")"},
      {"union_value(n := 2)::UNION(s TEXT, n INT)", "2"},
  };
  const Connection source = connect();
  const Connection target = connect();
  for (const auto& [sql, json] : cases) {
    EXPECT_EQ(json_of(source, "SELECT " + sql), json);
    const Status copied =
        target.create_table({"memory", "main", "t"}, *source.query("SELECT " + sql).value());
    EXPECT_TRUE(copied) << sql << copied.error().message;
    EXPECT_EQ(json_of(target, "FROM t"), json) << sql;
    ASSERT_TRUE(target.execute("DROP TABLE t"));
  }
}

TEST(Database, QuotedTextStaysText) {
  const std::string text("it's \"a\"; --\\\0!", 15);
  const auto rows = connect().query("SELECT " + literal(text) + " AS " + identifier("a\"b"));
  EXPECT_EQ(rows.value()->fields()[0].name, "a\"b");
  EXPECT_EQ(rows.value()->texts().value()[0][0], text);
}

TEST(Database, AnErrorLateInAStreamIsNotTakenForItsEnd) {
  const std::string sql = "SELECT if(i < 900000, i, error('late')) FROM range(1000000) r(i)";
  EXPECT_FALSE(connect().query(sql).value()->texts());
  const Status copied =
      connect().create_table({"memory", "main", "t"}, *connect().query(sql).value());
  ASSERT_FALSE(copied);
  EXPECT_TRUE(copied.error().message.contains("late")) << copied.error().message;
}

TEST(Database, OneThatIsNotTrustedHasNoFilesAndNoSettings) {
  const Connection connection = connect();
  EXPECT_FALSE(connection.execute("FROM read_text(" + literal(__FILE__) + ")"));
  EXPECT_FALSE(connection.execute("SET enable_external_access = true"));
  EXPECT_EQ(connection.scalar("SELECT current_setting('TimeZone')"), "UTC");
}

TEST(InMemoryTable, KeepsItsValuesOverManyPages) {
  InMemoryTable in_memory(
      {{"n", Type::Bigint}, {"odd", Type::Boolean}, {"at", Type::Timestamp}, {"s"}});
  for (int n = 0; n < 5000; ++n) in_memory.add({n, n % 2 == 1, n == 7 ? kDay : kForever, "\xFF"});
  const Connection connection = connect();
  ASSERT_TRUE(connection.create_table({"memory", "main", "t"}, in_memory));
  EXPECT_EQ(
      json_of(connection, "SELECT (sum(n), count_if(odd), count(\"at\"), max(\"at\")) FROM t"),
      R"([12497500,2500,1,"1970-01-02T00:00:00Z"])");
}

TEST(DistinctNames, ChangeOnlyWhatMust) {
  const std::vector<std::string> names = {"_file", "_FILE_1", "", "a", "A"};
  const std::vector<std::string> reserved = {"_file"};
  EXPECT_EQ(distinct_names(names, reserved),
            (std::vector<std::string>{"_file_2", "_FILE_1", "column_1", "a", "A_1"}));
}

TEST(Expressions, AFailingRowFailsAlone) {
  const auto predicates = Expressions::compile({"V::INT > 1", "price < 0 -- a remark"},
                                               {{1, "v", {}}, {2, "Price", {Type::Decimal, 8, 2}}});
  ASSERT_TRUE(predicates) << predicates.error().message;
  Buffer<char> rows[3];
  append_cell(rows[0], 1, "2");
  append_cell(rows[0], 2, bytes_of(int64_t{-5}));
  append_cell(rows[1], 1, "x");
  append_cell(rows[2], 2, bytes_of(int64_t{5}));
  std::vector<std::string_view> views;
  for (const auto& row : rows) views.emplace_back(row.data(), row.size());
  using enum Truth;
  EXPECT_EQ((*predicates)->evaluate(views).value(),
            (std::vector{True, True, Failed, Null, Null, False}));
}

TEST(Expressions, RefuseAllButAConditionOnTheRow) {
  for (const char* bad :
       {"", "v", "missing = 1", "random() > 0.5", "v::DATE < current_date", "v IN (SELECT 'a')",
        "true) OR (true", "true; SELECT 1", "count(*) > 0"}) {
    const auto predicates = Expressions::compile({bad}, {{1, "v", {}}});
    ASSERT_FALSE(predicates) << bad;
    EXPECT_EQ(predicates.error().code, "bad-expression") << bad;
  }
  EXPECT_EQ(
      Expressions::columns_in("list_any_value(list_filter([a], x -> x > \"B c\")) = a").value(),
      (std::vector<std::string>{"a", "B c"}));
}

}  // namespace
}  // namespace varve::duck
