#include <random>
#include <thread>

#include "base/parallel.h"
#include "base/text.h"
#include "query/project.h"

namespace varve::query {
namespace {

constexpr const char* kEndless = "SELECT sum(hash(range)) FROM s.t, range(1000000000000)";

std::string granted(std::string_view grant, std::string_view table = "") {
  return fmt::format(
      "key = ['id']\n{}\n[users.ana]\nroles = ['r']\n[[grants]]\nrole = 'r'\ntable = 's/t'\n{}",
      table, grant);
}

TEST(Session, SeesNewCommitsAndNewGrantsWhileAnOpenAnswerKeepsItsOwn) {
  const Project project(granted("rows = \"v <> 'x'\""));
  const Options ana{.user = "ana"};
  project.load(1, "id,v\nA,1\nB,x\n");
  const Answer open = project.session().run("FROM s.t", ana).value();
  project.load(2, "id,v\nA,2\nB,x\n");
  EXPECT_EQ(project.ask("FROM s.t", ana), "A 2\n");

  EXPECT_EQ(project.session().reload(project.workspace(granted("rows = 'w = 1'"))).error().code,
            "bad-grant");
  EXPECT_EQ(project.ask("FROM s.t", ana), "A 2\n");
  ASSERT_TRUE(project.session().reload(project.workspace(granted("columns = ['id']"))));
  EXPECT_EQ(project.ask("FROM s.t", ana), "A\nB\n");
  EXPECT_EQ(open.rows->texts().value().at(0).at(1), "1");
}

TEST(Session, AGrantThatTurnsOutBrokenOpensNothing) {
  const Project project(granted("mask = { emial = 'null' }"));
  ASSERT_TRUE(project.session().check_grants());
  project.load(1, "id,email\nA,a@example.com\n");
  const std::string said = project.ask("FROM s.t", {.user = "ana"});
  EXPECT_TRUE(said.starts_with("bad-grant")) << said;
}

TEST(Session, ManyThreadsGetTheirOwnAnswersBesideALoad) {
  const Project project(granted("rows = \"id <> 'C'\""));
  project.load(1, "id,v\nA,1\nB,1\nC,1\n");
  project.load(2, "id,v\nA,2\nB,2\nC,2\n");
  const std::jthread loader([&] { project.load(3, "id,v\nA,3\nB,3\nC,3\n"); });
  const auto ask = [&](size_t i) {
    Options options{.times = {parse_instant(fmt::format("2020-01-0{}", 1 + i % 2))},
                    .parameters = {{std::string(1, "ABC"[i % 3])}}};
    if (i % 5 != 0) options.user = "ana";
    const bool hidden = options.user && i % 3 == 2;
    EXPECT_EQ(project.ask("SELECT v FROM s.t WHERE id = $1", options),
              hidden ? "" : fmt::format("{}\n", 1 + i % 2));
    return Status();
  };
  ASSERT_TRUE(parallel_io(160, ask, 16));
}

TEST(Session, AQueryEndsWhenCancelledOrOutOfTime) {
  const Project project(granted(""));
  project.load(1, "id\nA\n");
  for (const auto& user : {std::optional<std::string>(), std::optional<std::string>("ana")}) {
    std::stop_source source;
    const std::jthread canceller([&] {
      sleep_for(50 * kMillisecond);
      source.request_stop();
    });
    EXPECT_TRUE(
        project.ask(kEndless, {.user = user, .stop = source.get_token()}).starts_with("cancelled"));
    EXPECT_TRUE(project.ask(kEndless, {.user = user, .time_limit = kMillisecond})
                    .starts_with("time-limit"));
    EXPECT_EQ(project.ask("FROM s.t", {.user = user}), "A\n");
  }
}

TEST(Session, DescribesWithoutRunningOrWriting) {
  const Project project(
      granted("write = ['id', 'n']", "mode = 'changes'\ncolumns = { n = 'bigint' }"));
  const auto describe = [&](std::string_view sql) {
    const auto description = project.session().describe(sql, {.user = "ana"});
    if (!description) return description.error().message;
    std::string text = fmt::to_string(description->parameters);
    for (const auto& field : description->fields)
      text += " " + field.name + ":" + field.type_name();
    return text;
  };
  EXPECT_EQ(
      describe("SELECT n, n, $1 AS p FROM s.t FOR VALID_TIME AS OF $2 WHERE n > $3 LIMIT $4;"),
      "4 n:BIGINT n:BIGINT p:VARCHAR");
  EXPECT_EQ(describe("SELECT sum(range) AS s FROM range(1000000000000)"), "0 s:HUGEINT");
  EXPECT_EQ(describe("INSERT INTO s.t VALUES (?, ?)"), "2");
  EXPECT_EQ(project.ask("FROM varve.files"), "");
}

TEST(Session, WritesAtOnceDoNotUndoEachOther) {
  const Project project(granted("write = ['n']", "mode = 'changes'\ncolumns = { n = 'bigint' }"));
  project.load(1, "id,n\nA,0\n");
  const auto add = [&](size_t) {
    EXPECT_EQ(
        project.ask("UPDATE s.t SET n = n + $1", {.user = "ana", .parameters = {{"2", "INT"}}}),
        "1\n");
    return Status();
  };
  ASSERT_TRUE(parallel_io(6, add, 6));
  EXPECT_EQ(project.ask("FROM s.t"), "A 12\n");
}

// Two lakes agree on all that ana may see. The rest, which `hidden` draws, differs: other rows,
// `secret`, the start of `card`, `note` in rows of desk b, and for some grants the key.
std::string random_day(std::mt19937& seen, std::mt19937& hidden, bool hides_key) {
  std::vector<int> ids = {0, 1, 2, 3, 4, 5, 6, 7};
  if (hides_key) std::ranges::shuffle(ids, hidden);
  std::vector<std::string> rows;
  for (const int id : ids) {
    const bool is_seen = seen() % 4 != 0;
    std::mt19937& source = is_seen ? seen : hidden;
    if (!is_seen && hidden() % 2 == 0) continue;
    const char desk = is_seen ? "aab"[seen() % 3] : 'z';
    const auto value = source() % 5 / 4;
    const auto note = (desk == 'a' ? seen : hidden)() % 5 / 4;
    const auto start = hidden() % 3;
    rows.push_back(fmt::format("{},{},{},{},{}0000,secret{}\n", id, desk,
                               is_seen ? fmt::to_string(value) : "classified", note, start,
                               hidden() % 2));
  }
  std::ranges::shuffle(rows, hidden);
  return "id,desk,v,note,card,secret\n" + join(rows, "");
}

class NothingHiddenMatters : public ::testing::TestWithParam<unsigned> {};

TEST_P(NothingHiddenMatters, ToResultsOrErrors) {
  const bool hides_key = GetParam() % 2 == 1;
  const std::string shared = fmt::format("mask = {{ card = 'last4' }}\ncolumns = [{}'v', 'card'",
                                         hides_key ? "" : "'id', ");
  const std::string settings =
      granted(fmt::format("rows = \"desk = 'a'\"\n{0}, 'note']\n[[grants]]\nrole = 'r'\n"
                          "table = 's/*'\nrows = \"v::INT < 9 AND desk = 'b'\"\n{0}]",
                          shared),
              "max_deleted = 1.0");
  std::vector<std::string> answers[2];
  std::string owners[2];
  for (const unsigned world : {0, 1}) {
    const Project project(settings);
    std::mt19937 seen(GetParam()), hidden(1000 + 2 * GetParam() + world);
    std::vector<int> days = {1, 2, 3, 4, 5};
    std::ranges::shuffle(days, seen);
    for (const int day : days) project.load(day, random_day(seen, hidden, hides_key));
    owners[world] = project.ask("FROM s.t__history ORDER BY ALL");
    const auto commits = project.session().run("SELECT system_time FROM varve.commits", {});
    const Parameter third{commits->rows->texts().value().at(2)[0]};
    for (const char* sql : {
             "FROM s.t",
             "FROM s.t__history",
             "FROM s.t__events",
             "FROM s.t__audit",
             "SELECT _valid_from FROM s.t__history",
             "SELECT count(*) FROM s.t__events WHERE v = '0'",
             "FROM s.t FOR VALID_TIME AS OF '2020-01-03' LIMIT 2",
             "FROM s.t FOR VALID_TIME BETWEEN '2020-01-02' AND '2020-01-03'",
             "FROM s.t__history FOR SYSTEM_TIME AS OF $1",
             ("FROM range(6) r JOIN s.t FOR VALID_TIME AS OF DATE '2020-01-01' + r.range::INT "
              "ON true ORDER BY ALL"),
             "SELECT max(json_type(v)), max(list_transform([v], x -> x::INT)) FROM s.t__history",
             "SELECT error(t::TEXT) FROM s.t t",
             "SELECT card::INT FROM s.t",
             "FROM s.t WHERE v = 0 AND card > '1'",
             "SELECT secre FROM s.t",
             "SELECT column_name, min, max, count FROM (SUMMARIZE s.t__history)",
             "FROM information_schema.columns",
         }) {
      answers[world].push_back(sql +
                               ("\n" + project.ask(sql, {.user = "ana", .parameters = {third}})));
    }
  }
  ASSERT_NE(owners[0], owners[1]);
  ASSERT_TRUE(answers[0][1].contains("****0000 2020-01-01")) << answers[0][1];
  for (size_t i = 0; i < answers[0].size(); ++i) EXPECT_EQ(answers[0][i], answers[1][i]);
}

INSTANTIATE_TEST_SUITE_P(Seeds, NothingHiddenMatters, ::testing::Range(0U, 6U));

}  // namespace
}  // namespace varve::query
