#include "query/temporal.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "base/text.h"

namespace varve::query {
namespace {

// With one space between tokens. A time for each row is one that starts with "x.".
std::string rewritten(std::string sql) {
  const auto result = rewrite_temporal(std::move(sql), [](const Reference& reference) {
    Binding binding{"R"};
    if (reference.valid.first.starts_with("x.")) binding.valid = {"F", "T"};
    return Result<Binding>(binding);
  });
  if (!result) return result.error().message;
  const duck::Tokens tokens(*result);
  std::vector<std::string> texts;
  texts.reserve(tokens.size());
  for (size_t i = 0; i < tokens.size(); ++i) texts.emplace_back(tokens[i].text);
  return join(texts, " ");
}

TEST(Temporal, LeavesStringsCommentsAndQuotedNamesAlone) {
  for (const std::string sql : {
           "SELECT 'FROM s.t FOR VALID_TIME ALL', 'it''s FROM s.t FOR VALID_TIME ALL'",
           R"(SELECT E'\' FROM s.t FOR VALID_TIME ALL')",
           R"(SELECT "FROM s.t FOR VALID_TIME ALL" FROM s.t "FOR" )",
           "SELECT $x$ $$ FROM s.t FOR VALID_TIME ALL $x$",
           "SELECT 1 -- FROM s.t FOR VALID_TIME ALL",
           "SELECT 1 +/* /* */ FROM s.t FOR VALID_TIME ALL */ 1",
           "FROM s.t UNPIVOT (v FOR valid_time IN (a, b))",
       }) {
    const auto result = rewrite_temporal(sql, [](const Reference&) { return Binding{"R"}; });
    EXPECT_EQ(result.value(), sql);
  }
}

TEST(Temporal, FindsWhereATimeEndsAndTheAliasStarts) {
  for (const std::string time :
       {"'2020-01-01'", "DATE '2020-01-01'", "TIMESTAMP(3) WITH TIME ZONE '2020-01-01'", "$1",
        "x.\"at\"", "now() - INTERVAL 3 DAYS", "a + INTERVAL '1 day'", "a + INTERVAL (n) HOUR",
        "a::TIMESTAMP WITHOUT TIME ZONE", "a AT TIME ZONE 'UTC'", "(SELECT max(d) FROM y)",
        "CASE WHEN a THEN CASE b WHEN 1 THEN c END ELSE d END", "x.days[1].start - -1",
        "CAST(a AS DATE)", "date"}) {
    for (const std::string rest :
         {" b", " AS b", "/**/b(c, d) JOIN y ON true", " WHERE b", ", b"}) {
      const std::string sql = fmt::format("FROM s.t FOR VALID_TIME AS OF {}{}", time, rest);
      const Reference reference = last_reference(duck::Tokens(sql)).value().value();
      EXPECT_EQ(reference.valid.first, time) << sql;
      EXPECT_EQ(reference.alias.has_value(), !rest.ends_with("E b") && rest[0] != ',') << sql;
    }
  }
}

TEST(Temporal, ReadsAClauseForEachAxisInEitherOrder) {
  const duck::Tokens tokens(
      "FROM \"a b\".t FOR SYSTEM_TIME FROM a TO b FOR VALID_TIME BETWEEN c AND d");
  const Reference reference = last_reference(tokens).value().value();
  EXPECT_EQ(reference.schema, "a b");
  EXPECT_EQ(reference.system.form, Clause::FromTo);
  EXPECT_EQ(reference.system.second, "b");
  EXPECT_EQ(reference.valid.form, Clause::Between);
  EXPECT_EQ(reference.valid.first, "c");
}

TEST(Temporal, ATableKeepsItsName) {
  EXPECT_EQ(rewritten("SELECT s.t.a FROM s.t FOR VALID_TIME ALL"), "SELECT t . a FROM R AS \"t\"");
}

TEST(Temporal, AClauseInsideAnotherIsRewrittenFirst) {
  std::vector<std::string> times;
  const auto result =
      rewrite_temporal("FROM s.t FOR VALID_TIME AS OF (FROM s.u FOR VALID_TIME AS OF 1 u)",
                       [&](const Reference& one) {
                         times.push_back(one.valid.first);
                         return Binding{"R"};
                       });
  ASSERT_TRUE(result);
  EXPECT_EQ(times, (std::vector<std::string>{"1", "(FROM R  u)"}));
}

TEST(Temporal, AJoinGetsThePeriodBesideItsOwnCondition) {
  EXPECT_EQ(
      rewritten("SELECT *, a * 2 FROM x LEFT JOIN s.t FOR VALID_TIME AS OF x.d b "
                "ON p OR left(q, 1) -- remark\n LEFT JOIN y ON r"),
      "SELECT * EXCLUDE ( F , T ) , a * 2 FROM x LEFT JOIN R b ON ( p OR left ( q , 1 ) ) AND "
      "F <= ( x . d ) :: TIMESTAMPTZ AND T > ( x . d ) :: TIMESTAMPTZ LEFT JOIN y ON r");
}

TEST(Tokens, StatementsEndOnlyAtSemicolonsOutsideQuotes) {
  EXPECT_EQ(duck::split_statements(";SELECT ';' -- ;\n;; /* ; */ FROM \";\""),
            (std::vector<std::string_view>{"SELECT ';'", "FROM \";\""}));
}

}  // namespace
}  // namespace varve::query
