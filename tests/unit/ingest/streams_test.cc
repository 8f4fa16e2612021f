#include <gtest/gtest.h>

#include "base/base64.h"
#include "ingest/streams/aggregate.h"
#include "ingest/streams/item.h"
#include "ingest/streams/s3_events.h"
#include "ingest/streams/shards.h"

namespace varve::ingest::streams {
namespace {

using Names = std::vector<std::string>;

tasks::Task completed(std::string id, const Position& position) {
  tasks::Task task;
  task.id = std::move(id);
  task.state = tasks::State::Completed;
  task.checkpoint = position.text();
  return task;
}

TEST(Shards, SequenceNumbersCompareAsIntegers) {
  EXPECT_TRUE(sequence_before("9", "10"));
  EXPECT_TRUE(sequence_before("000009", "10"));
  EXPECT_FALSE(sequence_before("10", "010"));
  EXPECT_TRUE(sequence_before(std::string(128, '9'), "1" + std::string(128, '0')));
}

TEST(Shards, AMergedShardWaitsForBothParentsAndStartsNoEarlierThanEither) {
  const Shards listed = {{"a", {{}, "5"}}, {"b", {{}, "6"}}, {"c", {{"a", "b"}, ""}}};
  tasks::Tasks known = {completed("a", {.time = 7, .ended = true}), completed("b", {.time = 9})};
  const Plan waiting = plan_shards(listed, known, {}, false);
  EXPECT_TRUE(waiting.add.empty());
  EXPECT_EQ(waiting.reopen, Names{"b"});

  known[1] = completed("b", {.time = 9, .ended = true});
  const Plan ready = plan_shards(listed, known, {}, false);
  ASSERT_EQ(ready.add.size(), 1U);
  EXPECT_EQ(Position::parse(ready.add[0].checkpoint)->time, 9);
}

TEST(Shards, AParentThatExpiredIsALossOnlyOnceTheDatasetHasBegun) {
  const Shards listed = {{"c", {{"b"}, ""}}};
  const auto is_orphan = [&](const tasks::Tasks& known) {
    return Position::parse(plan_shards(listed, known, {}, true).add.at(0).checkpoint)->orphan;
  };
  EXPECT_FALSE(is_orphan({}));
  EXPECT_TRUE(is_orphan({completed("a", {.ended = true})}));
}

TEST(Item, NumbersKeepTheirDigitsAndBecomeJson) {
  const Document item(R"({"n": {"L": [{"N": "+007.50"}, {"N": "-.5"}, {"N": "5."}, {"N": "0"},
                                      {"N": "1E+130"}, {"N": "1}"}]}})");
  EXPECT_EQ(item_to_row(item.root(), {}), R"({"n":[7.50,-0.5,5,0,1E+130,"1}"]})");
}

TEST(Item, ARenamedAttributeTakesNoOtherOnesName) {
  const Document item(R"({"a": {"N": "1"}, "A": {"N": "2"}, "a_2": {"N": "3"}})");
  EXPECT_EQ(item_to_row(item.root(), {}), R"({"A":2,"a_3":1,"a_2":3})");
}

TEST(Aggregate, NeedsItsWholeDigest) {
  std::string bytes;
  bytes = from_base64("84mawgoBaxoGCAAaAnt908iKZfJHZA7Dh51qRMpIQQ==").value();
  const auto records = unpack_aggregate(bytes).value();
  ASSERT_EQ(records.size(), 1U);
  EXPECT_EQ(records[0].partition_key, "k");
  EXPECT_EQ(records[0].data, "{}");
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(unpack_aggregate(std::string_view(bytes).substr(0, size)));
}

TEST(S3Events, OnlyFilesOfTheLakeCount) {
  const auto config = config::parse_config({{config::kFileName, R"(lake = "s3://b/lake"
history = "history"
[tables."s/t"]
key = ["id"]
continues = ["t old"])"}},
                                           "/project")
                          .value();
  const auto tables = [&](const std::string& bucket, const std::string& key) {
    return announced_tables(R"({"Records": [{"s3": {"bucket": {"name": ")" + bucket +
                                R"("}, "object": {"key": ")" + key + R"("}}}]})",
                            config);
  };
  EXPECT_EQ(tables("b", "lake%2Fs/2020/01/01/t+old.0.csv"), Names{"s/t"});
  EXPECT_EQ(tables("other", "lake/s/2020/01/01/t.0.csv"), Names{});
  EXPECT_EQ(tables("b", "lakes/s/2020/01/01/t.0.csv"), Names{});
  EXPECT_FALSE(announced_tables("hello", config));
}

}  // namespace
}  // namespace varve::ingest::streams
