#include "tasks/ledger.h"

#include <gtest/gtest.h>

#include "support/faulty_store.h"

namespace varve::tasks {
namespace {

using testing::FaultyStore;

Status count_one(Ledger& ledger) {
  return ledger.commit([&] {
    if (ledger.tasks().empty()) return Change{.added = {{{.records = 1}, "only"}}};
    return Change{.updated = {{0, {.records = ledger.tasks()[0].records + 1}}}};
  });
}

uint64_t stored_count(FaultyStore& store) { return Ledger::open(store, "d")->tasks()[0].records; }

TEST(TaskLedger, KeepsFewObjectsHoweverLongItRuns) {
  FaultyStore store;
  auto ledger = Ledger::open(store, "d");
  for (int i = 0; i < 1000; ++i) ASSERT_TRUE(count_one(*ledger));
  EXPECT_LE(store.objects().size(), 33U);
  EXPECT_EQ(stored_count(store), 1000U);
}

TEST(TaskLedger, AWriterThatFellBehindACompactionStillCountsOnce) {
  for (size_t call = 0; call < 4; ++call) {
    FaultyStore store;
    auto slow = Ledger::open(store, "d");
    auto fast = Ledger::open(store, "d");
    ASSERT_TRUE(count_one(*slow));
    bool overtaken = false;
    store.faults().interleave(call, [&] {
      for (int i = 0; i < 100; ++i) ASSERT_TRUE(count_one(*fast));
      overtaken = true;
    });
    ASSERT_TRUE(count_one(*slow));
    store.faults().disarm();
    const uint64_t expected = overtaken ? 102 : 2;
    EXPECT_EQ(stored_count(store), expected) << "before call " << call;
  }
}

TEST(TaskLedger, RefusesANewerFormatAndNamesDamage) {
  const std::pair<const char*, const char*> cases[] = {{R"({"format":2})", "newer-format"},
                                                       {R"({"format":1,"wri)", "damaged-ledger"}};
  for (const auto& [text, code] : cases) {
    FaultyStore store;
    ASSERT_TRUE(store.put("_ingest/ledgers/d/log/00000000000000000001.json", text,
                          store::WriteMode::Create));
    EXPECT_EQ(Ledger::open(store, "d").error().code, code);
  }
}

}  // namespace
}  // namespace varve::tasks
