// Fails each storage call of a landing in turn, and lets a second process in before each.
#include "ingest/coordinator.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "support/faulty_store.h"

namespace varve::ingest {
namespace {

using testing::Fault;
using testing::FaultyStore;

class TwoTasks final : public Connector {
 public:
  [[nodiscard]] Traits traits() const override { return {}; }
  Result<Plan> plan(const tasks::Tasks&, bool) override { return Plan{.add = {{"a"}, {"b"}}}; }
  Result<Ending> run(TaskRun&) override { return Ending::Completed; }
};

class World {
 public:
  explicit World(bool whole) : whole_(whole) {
    dataset_.settings = &workspace_.config.tables.emplace_back(config::TableName{"s", "t"});
  }

  // One process. Each task has the records 0 and 1, and its checkpoint counts those that landed.
  Status ingest() {
    TaskCoordinator coordinator(workspace_, dataset_, {.whole = whole_},
                                TRY(tasks::Ledger::open(*workspace_.history, "d")));
    TwoTasks connector;
    TRY(coordinator.recover());
    TRY(coordinator.plan(connector, true));
    TRY(coordinator.take_over({}));
    for (const auto& claim : TRY(coordinator.claim({}, 2))) {
      for (size_t record = claim->task.checkpoint.size(); record < 2; ++record) {
        CheckpointBatch batch{claim, claim->task.id + std::to_string(record) + "\n"};
        batch.step = {.state = record == 1 ? tasks::State::Completed : tasks::State::Running,
                      .checkpoint = std::string(record + 1, '.')};
        TRY(coordinator.land({&batch, 1}));
      }
    }
    return {};
  }

  std::vector<std::string> landed() {
    std::vector<std::string> rows;
    for (const auto& [key, object] : lake_->objects()) {
      for (const std::string_view row : split(trim(*object.bytes), '\n')) rows.emplace_back(row);
    }
    return rows;
  }

  testing::Faults& faults() { return *faults_; }

 private:
  bool whole_;
  std::shared_ptr<testing::Faults> faults_ = std::make_shared<testing::Faults>();
  std::shared_ptr<FaultyStore> lake_ = std::make_shared<FaultyStore>(faults_);
  table::Workspace workspace_{.lake = lake_, .history = std::make_shared<FaultyStore>(faults_)};
  Dataset dataset_{.name = "d", .table = config::TableName{"s", "t"}, .date = 0};
};

std::vector<std::string> all_rows() { return {"a0", "a1", "b0", "b1"}; }

TEST(Landing, AFaultAtAnyCallLeavesEachRecordOnceAndInOrder) {
  for (const bool whole : {false, true}) {
    for (const Fault fault : {Fault::Once, Fault::ForGood, Fault::LostReply, Fault::LastWord}) {
      for (size_t call = 0, struck = 1; struck != 0; ++call) {
        World world(whole);
        world.faults().arm(fault, call);
        std::ignore = world.ingest();
        struck = world.faults().struck() ? 1 : 0;
        world.faults().disarm();
        if (whole && !world.landed().empty()) EXPECT_EQ(world.landed(), all_rows());
        ASSERT_TRUE(world.ingest()) << call;
        ASSERT_EQ(world.landed(), all_rows()) << "call " << call;
      }
    }
  }
}

TEST(Landing, ATakeOverAtAnyCallLeavesEachRecordOnceAndInOrder) {
  for (const bool whole : {false, true}) {
    bool overtaken = true;
    for (size_t call = 0; std::exchange(overtaken, false); ++call) {
      World world(whole);
      world.faults().interleave(call, [&] { overtaken = world.ingest().has_value(); });
      const Status status = world.ingest();
      ASSERT_TRUE(status) << "call " << call << ": " << status.error().text();
      ASSERT_EQ(world.landed(), all_rows()) << "call " << call;
    }
  }
}

}  // namespace
}  // namespace varve::ingest
