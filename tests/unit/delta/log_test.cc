#include "delta/log.h"

#include <gtest/gtest.h>

#include "support/faulty_store.h"

namespace varve::delta {
namespace {

using store::WriteMode;
using testing::Fault;

class DeltaLog : public ::testing::Test {
 protected:
  // Each commit replaces the file of the one before.
  void commit_until(int64_t version) {
    while (snapshot.version < version) ASSERT_TRUE(log.commit(snapshot, next_change()));
  }

  [[nodiscard]] Change next_change() const {
    const int64_t n = snapshot.version + 1;
    Change change{.operation = "test", .counters = {{"n", n}}};
    change.added = {{"k=a b/100%+é:" + std::to_string(n),
                     {{"k", "a b"}},
                     7,
                     3,
                     kSecond,
                     {{"x", "1"}, {"y", ""}}}};
    if (n > 0) change.removed = {snapshot.files.back().path};
    if (n == 0) {
      change.added.insert(change.added.begin(), {.path = "first", .partition = {{"k", "z"}}});
      change.metadata = {"id",
                         {{"k"}, {"v", *Type::parse("decimal(30,2)"), {{"name", "V"}}}},
                         {"k"},
                         {{"a", "b"}},
                         kSecond};
    }
    return change;
  }

  // Everything in a snapshot, as text.
  static std::string spelled(const Snapshot& of) {
    const Change all{.metadata = of.metadata, .added = of.files, .counters = of.counters};
    return std::to_string(of.version) + commit_text({of.token, "", all}, Snapshot());
  }

  std::string error_code() {
    const Result<Snapshot> latest = log.latest();
    return latest ? "" : latest.error().code;
  }

  testing::FaultyStore store;
  Log log{store, "t/"};
  Snapshot snapshot;
};

TEST_F(DeltaLog, ReadsBackWhatWasCommittedWithAndWithoutCheckpoints) {
  EXPECT_EQ(log.latest()->version, -1);
  for (int64_t version = 0; version <= 2 * kCheckpointEvery + 1; ++version) {
    commit_until(version);
    EXPECT_EQ(spelled(log.latest().value()), spelled(snapshot));
  }
  EXPECT_EQ(log.read_checkpoint()->version, 2 * kCheckpointEvery);
  EXPECT_TRUE(store.get(log.key(1))->contains("k=a%20b/100%25%2B%C3%A9%3A1"));
}

TEST_F(DeltaLog, ALongLogTakesNoMoreCallsToOpenThanAShortOne) {
  const auto calls_to_open = [&](int64_t version) {
    commit_until(version);
    store.faults().disarm();
    EXPECT_EQ(log.latest()->version, version);
    return store.faults().calls();
  };
  const size_t short_log = calls_to_open(kCheckpointEvery + 3);
  EXPECT_EQ(calls_to_open(30 * kCheckpointEvery + 3), short_log);
}

TEST_F(DeltaLog, TheSecondOfTwoWritersGetsAConflict) {
  commit_until(0);
  Snapshot stale = snapshot;
  commit_until(1);
  EXPECT_EQ(log.commit(stale, {}).error().kind, ErrorKind::Conflict);
  ASSERT_TRUE(log.catch_up(stale));
  EXPECT_EQ(spelled(stale), spelled(snapshot));
}

TEST_F(DeltaLog, ALostReplyIsReadBack) {
  store.faults().arm(Fault::LostReply, 1);
  EXPECT_TRUE(log.commit(snapshot, next_change()));
  store.faults().arm(Fault::LastWord, 1);
  EXPECT_EQ(log.commit(snapshot, next_change()).error().kind, ErrorKind::Unknown);
  store.faults().disarm();
  EXPECT_EQ(log.latest()->version, 1);
}

TEST_F(DeltaLog, AFailedCheckpointDoesNotFailItsCommit) {
  commit_until(kCheckpointEvery - 1);
  store.faults().arm(Fault::ForGood, 2);
  commit_until(kCheckpointEvery);
  store.faults().disarm();
  EXPECT_EQ(log.read_checkpoint()->version, -1);
  EXPECT_EQ(spelled(log.latest().value()), spelled(snapshot));
}

TEST_F(DeltaLog, ADamagedCheckpointIsPassedOver) {
  commit_until(kCheckpointEvery);
  const std::string key = "t/_delta_log/00000000000000000010.checkpoint.parquet";
  const std::string whole = *store.get(key);
  for (size_t at = 0; at < whole.size(); at += 97) {
    std::string bytes = whole;
    bytes[at] ^= 0x04;
    ASSERT_TRUE(store.put(key, bytes, WriteMode::Replace));
    ASSERT_EQ(spelled(log.latest().value()), spelled(snapshot)) << at;
  }
}

TEST_F(DeltaLog, AGapIsRefused) {
  commit_until(3);
  ASSERT_TRUE(store.remove(log.key(2)));
  EXPECT_EQ(error_code(), "damaged-log");
}

TEST_F(DeltaLog, ABrokenOrForeignLinkIsRefused) {
  commit_until(1);
  for (const std::string& text : {std::string(), std::string("{\"add\":"), std::string("[1]"),
                                  commit_text({"token", "another parent", {}}, snapshot)}) {
    ASSERT_TRUE(store.put(log.key(2), text, WriteMode::Replace));
    EXPECT_EQ(error_code(), "damaged-log") << text;
  }
}

TEST_F(DeltaLog, ALaterProtocolIsRefused) {
  commit_until(0);
  ASSERT_TRUE(log.write(1, R"({"protocol":{"minReaderVersion":1,"minWriterVersion":7}})"));
  EXPECT_EQ(error_code(), "later-format");
}

}  // namespace
}  // namespace varve::delta
