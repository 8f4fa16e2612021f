#include "query/temporal.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "base/text.h"

namespace varve::query {
namespace {

// With one space between tokens. A time for each row is one that starts with "x.".
std::string rewritten(std::string_view sql) {
  const auto result = rewrite_temporal(duck::TokenTree(sql), [](const Reference& reference) {
    Binding binding{"R"};
    if (reference.valid.first.sql().starts_with("x.")) binding.valid = {"F", "T"};
    return Result<Binding>(binding);
  });
  if (!result) return result.error().message;
  const duck::TokenTree tokens(result->sql());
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
    const auto result =
        rewrite_temporal(duck::TokenTree(sql), [](const Reference&) { return Binding{"R"}; });
    EXPECT_EQ(result.value().sql(), sql);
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
      const Reference reference = last_reference(duck::TokenTree(sql)).value().value();
      EXPECT_EQ(reference.valid.first.sql(), time) << sql;
      EXPECT_EQ(reference.alias.has_value(), !rest.ends_with("E b") && rest[0] != ',') << sql;
    }
  }
}

TEST(Temporal, ReadsAClauseForEachAxisInEitherOrder) {
  const duck::TokenTree tokens(
      "FROM \"a b\".t FOR SYSTEM_TIME FROM a TO b FOR VALID_TIME BETWEEN c AND d");
  const Reference reference = last_reference(tokens).value().value();
  EXPECT_EQ(reference.schema, "a b");
  EXPECT_EQ(reference.system.form, Clause::FromTo);
  EXPECT_EQ(reference.system.second.sql(), "b");
  EXPECT_EQ(reference.valid.form, Clause::Between);
  EXPECT_EQ(reference.valid.first.sql(), "c");
}

TEST(Temporal, ATableKeepsItsName) {
  EXPECT_EQ(rewritten("SELECT s.t.a FROM s.t FOR VALID_TIME ALL"), "SELECT t . a FROM R AS \"t\"");
}

TEST(Temporal, AClauseInsideAnotherIsRewrittenFirst) {
  std::vector<std::string> times;
  const auto result = rewrite_temporal(
      duck::TokenTree("FROM s.t FOR VALID_TIME AS OF (FROM s.u FOR VALID_TIME AS OF 1 u)"),
      [&](const Reference& one) {
        times.push_back(one.valid.first.sql());
        return Binding{"R"};
      });
  ASSERT_TRUE(result);
  EXPECT_EQ(times, (std::vector<std::string>{"1", "(FROM R u)"}));
}

TEST(Temporal, AJoinGetsThePeriodBesideItsOwnCondition) {
  EXPECT_EQ(
      rewritten("SELECT *, a * 2 FROM x LEFT JOIN s.t FOR VALID_TIME AS OF x.d b "
                "ON p OR left(q, 1) -- remark\n LEFT JOIN y ON r"),
      "SELECT * EXCLUDE ( F , T ) , a * 2 FROM x LEFT JOIN R b ON ( p OR left ( q , 1 ) ) AND "
      "F <= ( x . d ) :: TIMESTAMPTZ AND T > ( x . d ) :: TIMESTAMPTZ LEFT JOIN y ON r");
}

TEST(Temporal, AMovedTokenKeepsItsPlace) {
  const auto result = rewrite_temporal(
      duck::TokenTree::written("SELECT 'é' FROM x JOIN s.t FOR VALID_TIME AS OF x.day b\n ON p"),
      [](const Reference&) { return Binding{"R", {{"F", "T"}}}; });
  std::map<std::string_view, duck::Place> places;
  for (size_t i = 0; i < result->size(); ++i) places[(*result)[i].text] = result->place(i);
  EXPECT_EQ(places["R"], (duck::Place{1, 24}));
  EXPECT_EQ(places["day"], (duck::Place{1, 51}));
  EXPECT_EQ(places["p"], (duck::Place{2, 5}));
  EXPECT_EQ(places["F"], duck::Place());
}

TEST(TokenTree, StatementsEndOnlyAtSemicolonsOutsideQuotes) {
  const auto statements = duck::TokenTree(";SELECT ';' -- ;\n;; /* ; */ FROM \";\"").statements();
  ASSERT_EQ(statements.size(), 2);
  EXPECT_EQ(statements[0].sql(), "SELECT ';'");
  EXPECT_EQ(statements[1].sql(), "FROM \";\"");
}

TEST(TokenTree, PartsThatAreWovenStayApart) {
  EXPECT_EQ(duck::weave("({0}-{1}){}", "a -- remark", "-1").sql(), "(a - -1) a");
}

}  // namespace
}  // namespace varve::query
