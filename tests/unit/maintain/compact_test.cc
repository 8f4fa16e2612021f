#include "maintain/compact.h"

#include <fmt/format.h>

#include <random>

#include "maintain/clean.h"
#include "maintain/invariants.h"
#include "maintain/rewrite.h"
#include "maintain/world.h"
#include "table/amendments.h"

namespace varve::maintain {
namespace {

using testing::succeeds;
using testing::World;

delta::DataFile file_of(table::Content content, uint64_t rows) {
  delta::DataFile file = table::new_data_file(content);
  file.rows = rows;
  return file;
}

std::string random_day(std::mt19937& random) {
  std::string csv = "id,v\nalways,0\n";
  for (int id = 0; id < 8; ++id) {
    if (random() % 4 != 0) csv += fmt::format("{},{}\n", id, random() % 3);
  }
  return csv;
}

TEST(Compaction, ChangesNoAnswerAndMisleadsNoLaterLoad) {
  for (const char* mode : {"key = ['id']\nmax_deleted = 1.0",
                           "key = ['id']\nmode = 'changes'\ndeleted = \"v = '2'\""}) {
    std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): failures must replay.
    World world(mode), at_once(mode);
    for (int version = 0; version < 24; ++version) {
      const auto day = static_cast<Day>(random() % 10);
      const std::string csv = random_day(random);
      world.deliver(day, csv, version);
      at_once.deliver(day, csv, version);
      ASSERT_TRUE(succeeds(world.load()));
      if (version % 3 != 2) continue;
      const auto before = testing::all_answers(world.history);
      table::Table table = world.table();
      ASSERT_TRUE(succeeds(compact(table, Effort::Full)));
      EXPECT_EQ(testing::all_answers(world.history), before);
      EXPECT_EQ(files_to_compact(table), 0);
      EXPECT_TRUE(testing::is_whole(world.history));
    }
    ASSERT_TRUE(succeeds(at_once.load()));
    EXPECT_EQ(testing::versions(world.history), testing::versions(at_once.history));
  }
}

TEST(Compaction, KeepsFileCountsAndWorkBoundedOverTenYears) {
  for (const uint64_t daily : {1, 300, 10'000}) {
    std::vector<delta::DataFile> files;
    uint64_t rewritten = 0;
    std::ptrdiff_t most = 0;
    for (int day = 0; day < 3'650; ++day) {
      files.push_back(file_of(table::Content::Open, daily));
      for (const auto& merge : plan_compaction(files, Effort::Due).merges) {
        std::erase_if(files, [&](const auto& file) {
          return std::ranges::contains(merge, file.path, &delta::DataFile::path);
        });
        files.push_back(file_of(table::Content::Open, table::total_rows(merge)));
        rewritten += files.back().rows > 8'192 ? files.back().rows : 0;
      }
      const auto not_full = [](const auto& file) { return file.rows < kMostFileRows / 2; };
      most = std::max(most, std::ranges::count_if(files, not_full));
    }
    EXPECT_LE(most, 24) << daily;
    EXPECT_LE(rewritten, 6 * table::total_rows(files)) << daily;
  }
}

TEST(Compaction, FoldsOnlyWhenAmendmentsAreAShareOfTheOpenRows) {
  std::vector files = {file_of(table::Content::Open, 1'000'000),
                       file_of(table::Content::Amendments, 190'000)};
  EXPECT_TRUE(plan_compaction(files, Effort::Due).empty());
  for (int i = 0; i < 3; ++i) files.push_back(file_of(table::Content::Amendments, 1'000));
  EXPECT_FALSE(plan_compaction(files, Effort::Due).fold);
  files.push_back(file_of(table::Content::Amendments, 10'000));
  EXPECT_TRUE(plan_compaction(files, Effort::Due).fold);
}

World two_days(int rows) {
  World world;
  for (const Day day : {1, 2}) {
    std::string csv = "id,v\n";
    for (int id = 0; id < rows; ++id) csv += fmt::format("{},{}\n", id, day);
    world.deliver(day, csv);
    EXPECT_TRUE(succeeds(world.load()));
  }
  return world;
}

TEST(Amendments, AreReadInRangesThatFitInMemory) {
  size_t total = 0;
  const auto count = [&](const table::Amendments& range) {
    EXPECT_LE(range.id_count(), 64);
    total += range.id_count();
    return Status();
  };
  ASSERT_TRUE(succeeds(table::Amendments::for_each_range(two_days(1'000).table(), count, 64)));
  EXPECT_EQ(total, 1'000);
}

TEST(CleanUp, LeavesAReplacedFileForTheGraceHoweverOldItIs) {
  const World world = two_days(3);
  for (auto& [key, object] : world.history->objects()) object.info.modified -= 30 * kDay;
  table::Table table = world.table();
  const size_t replaced = compact(table, Effort::Full).value();
  ASSERT_TRUE(world.history->put(table.key("kind=belief/new.parquet"), "being written",
                                 store::WriteMode::Create));
  EXPECT_TRUE(clean_up(table, kDay)->empty());

  for (auto& [key, object] : world.history->objects()) object.info.modified -= 2 * kDay;
  EXPECT_EQ(clean_up(table, kDay)->size(), replaced + 1);
  EXPECT_TRUE(testing::is_whole(world.history));
}

TEST(Invariants, AnOverlapThatWasBelievedOnlyForAWhileIsFound) {
  table::Table table = two_days(1).table();
  EXPECT_TRUE(broken_invariants(table)->empty());
  table::StoredRow twin;
  const auto take = [&](std::span<const table::StoredRow> rows) {
    twin = rows.front();
    return Status();
  };
  ASSERT_TRUE(table::scan_rows(
      table, {.files = {table.files({table::Content::Open}).front()}, .take = take}));
  twin.system_to = twin.system_from + 1;
  twin.valid_from += 5 * kDay;
  Rewrite rewrite(table, "test");
  ASSERT_TRUE(rewrite.add(table::Content::Past, {&twin, 1}) && rewrite.commit());
  EXPECT_EQ(broken_invariants(table)->at(0).code, "overlapping-periods");
}

}  // namespace
}  // namespace varve::maintain
