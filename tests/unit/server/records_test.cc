// What a server writes to the history, when the storage fails.
#include <gtest/gtest.h>

#include <algorithm>

#include "server/heartbeat.h"
#include "server/query_log.h"
#include "support/faulty_store.h"

namespace varve::server {
namespace {

using testing::Fault;
using testing::FaultyStore;

TEST(QueryLog, FailedWriteLosesAndRepeatsNothing) {
  for (const Fault fault : {Fault::Once, Fault::LostReply}) {
    for (size_t call = 0; call < 6; ++call) {
      const auto store = std::make_shared<FaultyStore>();
      store->faults().arm(fault, call);
      {
        QueryLog log(store, [](const Error&) {});
        for (int i = 0; i < 8; ++i) {
          log.add({.sql = std::string(100'000, 'x')});
          std::ignore = log.flush();
        }
      }
      ptrdiff_t lines = 0;
      for (const auto& [key, object] : store->objects()) {
        lines += std::ranges::count(*object.bytes, '\n');
      }
      EXPECT_EQ(lines, 8) << "call " << call;
      EXPECT_GT(store->objects().size(), 1U);
    }
  }
}

TEST(Heartbeat, BeatsThatCouldNotBeWrittenAreAGap) {
  const auto store = std::make_shared<FaultyStore>();
  Instant now = 0;
  Heartbeat heartbeat(store, kSecond, [&] { return now; });
  for (int second = 0; second < 10; ++second, now += kSecond) {
    if (second == 3) store->faults().arm(Fault::ForGood, 0);
    if (second == 8) store->faults().disarm();
    EXPECT_EQ(heartbeat.beat().has_value(), second < 3 || second >= 8);
  }
  ASSERT_TRUE(heartbeat.stop());

  const std::vector<Uptime> uptimes = read_uptimes(*store).value();
  const auto bounds = [&](size_t i) {
    return std::tuple(uptimes[i].from / kSecond, uptimes[i].to / kSecond, uptimes[i].stopped);
  };
  ASSERT_EQ(uptimes.size(), 2U);
  EXPECT_EQ(bounds(0), std::tuple(0, 2, false));
  EXPECT_EQ(bounds(1), std::tuple(8, 10, true));
}

}  // namespace
}  // namespace varve::server
