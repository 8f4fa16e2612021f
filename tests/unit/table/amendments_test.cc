#include "table/amendments.h"

#include <random>
#include <sstream>

#include "query/project.h"

namespace varve::table {
namespace {

// Each line has a belief's four times and its record, as the SQL below gives them.
std::multiset<std::string> beliefs_in_cpp(const Table& table) {
  std::multiset<std::string> lines;
  const auto text = [](Instant time) { return time == kForever ? "NULL" : std::to_string(time); };
  const auto take = [&](std::span<const StoredRow> rows) {
    for (const StoredRow& row : rows) {
      lines.insert(fmt::format("{} {} {} {} {} {}", text(row.valid_from), text(row.valid_to),
                               text(row.system_from), text(row.system_to), row.file, row.record));
    }
    return Status();
  };
  const auto files = table.files({Content::Open, Content::Ended, Content::Past});
  EXPECT_TRUE(scan_folded(table, {.files = files, .whole_rows = true, .take = take}));
  return lines;
}

std::multiset<std::string> beliefs_in_sql(const query::Project& project) {
  std::istringstream answer(project.ask(
      "SELECT epoch_us(COLUMNS(['_valid_from', '_valid_to', '_system_from', '_system_to'])), "
      "_file, _record FROM s.t__audit"));
  std::multiset<std::string> lines;
  for (std::string line; std::getline(answer, line);) lines.insert(line);
  return lines;
}

TEST(Amendments, MeanTheSameInCppAsInSql) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): failures must replay.
  const query::Project project("key = ['id']\nmax_deleted = 1.0");
  const auto workspace = project.session().workspace();
  size_t amended = 0;
  for (int version = 0; version < 20; ++version) {
    std::string csv = "id,v\nalways,0\n";
    for (int id = 0; id < 12; ++id) {
      if (random() % 5 != 0) csv += fmt::format("{},{}\n", id, random() % 2);
    }
    const auto file = fmt::format("s/2020/01/{:02}/t.{}.csv", 1 + random() % 9, version);
    ASSERT_TRUE(workspace->lake->put(file, csv, store::WriteMode::Create));
    ASSERT_TRUE(maintain::update_tables(*workspace, {}).value().status());

    const Table table = Table::open(workspace->history, {"s", "t"}).value();
    EXPECT_EQ(beliefs_in_cpp(table), beliefs_in_sql(project));
    amended += Amendments::read(table).value().id_count();
  }
  EXPECT_GT(amended, 100);
}

}  // namespace
}  // namespace varve::table
