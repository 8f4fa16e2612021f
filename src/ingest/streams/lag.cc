#include "ingest/streams/lag.h"

#include <algorithm>

#include "ingest/streams/pace.h"
#include "ingest/streams/shards.h"
#include "tasks/ledger.h"

namespace varve::ingest {

Result<std::vector<StreamLag>> stream_lags(store::ObjectStore& history, Instant now) {
  std::vector<StreamLag> lags;
  for (const std::string& dataset : TRY(tasks::Ledger::datasets(history))) {
    const auto ledger = TRY(tasks::Ledger::open(history, dataset));
    StreamLag slowest{dataset, ledger.note(tasks::kTableNote)};
    bool is_continuous = false;
    for (const tasks::Task& task : ledger.tasks()) {
      if (!task.lag) continue;
      is_continuous = true;
      const auto position = streams::Position::parse(task.checkpoint);
      if (position && position->ended) continue;
      const Duration silence = std::max<Duration>(0, now - task.updated);
      const bool running =
          task.state == tasks::State::Running && silence < 4 * streams::kIdleCheckpoint;
      slowest.lag = std::max(slowest.lag, *task.lag + (running ? 0 : silence));
      slowest.running |= running;
    }
    if (is_continuous) lags.push_back(std::move(slowest));
  }
  return lags;
}

}  // namespace varve::ingest
