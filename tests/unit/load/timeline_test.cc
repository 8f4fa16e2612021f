#include "load/timeline.h"

#include <gtest/gtest.h>

#include <random>

#include "load/parsed_row.h"

namespace varve::load {
namespace {

constexpr Instant kTimes = 12;
const ParsedRow kParsedRow{};

// A value for each time, with 0 for no row; the last one holds for ever.
using Values = std::vector<uint64_t>;

std::vector<Version> versions_of(const Values& values) {
  std::vector<Version> versions;
  for (Instant time = 0; time < kTimes; ++time) {
    if (time > 0 && values[time] == values[time - 1]) continue;
    if (!versions.empty() && versions.back().to == kForever) versions.back().to = time;
    if (values[time] != 0) versions.push_back({time, kForever, values[time], time});
  }
  return versions;
}

auto periods(const std::vector<Version>& versions) {
  std::vector<std::tuple<Instant, Instant, uint64_t>> all;
  all.reserve(versions.size());
  for (const Version& version : versions) all.emplace_back(version.from, version.to, version.value);
  return all;
}

TEST(Timeline, RetimingEqualsPaintingEachMoment) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): a failure must replay.
  for (int round = 0; round < 5000; ++round) {
    Values values(kTimes);
    for (uint64_t& value : values) value = random() % 3;
    const std::vector<Version> believed = versions_of(values);

    std::vector<Span> spans;
    std::vector<Transition> transitions;
    for (Instant time = 0; time < kTimes; ++time) {
      if (random() % 2 == 0) continue;
      if (spans.empty() || spans.back().to != time) spans.push_back({time, time});
      spans.back().to = time + 1 == kTimes ? kForever : time + 1;
      values[time] = time == 0 ? 0 : values[time - 1];
      while (random() % 2 == 0) {
        values[time] = random() % 3;
        transitions.push_back({time, values[time], values[time] != 0 ? &kParsedRow : nullptr});
      }
    }

    std::vector<Version> versions;
    retime(believed, transitions, spans, versions);
    ASSERT_EQ(periods(versions), periods(versions_of(values))) << "round " << round;
  }
}

TEST(Timeline, ALateDayCountsOnceAndNotAgainWhereItEnds) {
  const std::vector<Version> believed = {{1, kForever, 10, 0}};
  const std::vector<Span> spans = {{2, 3}};
  std::vector<Version> versions;
  retime(believed, std::vector<Transition>{{2, 20, &kParsedRow}}, spans, versions);
  ASSERT_EQ(versions.size(), 3U);
  EXPECT_TRUE(continues(versions[0], believed[0]));
  EXPECT_EQ(versions[2].belief, 0);
  EXPECT_EQ(count_changes(believed, versions, spans), (Counts{.updated = 1}));
}

}  // namespace
}  // namespace varve::load
