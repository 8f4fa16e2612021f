// One load: as many pending deliveries as fit in memory, taken in order and written together.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "history/load/commit.h"
#include "history/load/mode.h"

namespace varve::history {

class Batch {
 public:
  // All of it must outlive the batch.
  struct Job {
    const Workspace& workspace;
    const config::Table& settings;
    const Table& table;
    const LoadRequest& request;
    const Plan& plan;
    Share* share = nullptr;  // If this is one task of a split load.
  };

  static Result<std::unique_ptr<Batch>> start(const Job& job, std::span<const LedgerEntry> ledger,
                                              std::function<void(uint64_t bytes)> progress);

  // Takes the delivery, or notes its refusal. Fails for anything that must stop the load.
  Status offer(const Delivery& delivery);

  [[nodiscard]] bool is_full() const;

  // Call once. Writes the rows, unless this is only a plan.
  Result<PreparedLoad> prepare(Instant system_time);

  // Leaves what will speed up the next load, under IndexCache's `owner`. A failure is a warning.
  void save_caches(uint64_t owner, LoadReport& report);

 private:
  Batch(const Job& job, std::function<void(uint64_t)> progress);

  Shape final_shape();
  Status take(const Delivery& delivery);
  Status retake(const Delivery& delivery);
  Status note_decision(const Delivery& delivery, LedgerEntry::Kind kind);

  const Workspace& workspace_;
  const config::Table& settings_;
  const Table& table_;
  const LoadRequest& request_;
  const Plan& plan_;
  ColumnRegistry registry_;
  Grammar grammar_;
  Unpacker files_;
  DeliveryReader reader_;
  CurrentRows current_;
  std::unique_ptr<Mode> mode_;
  Shape shape_;
  Instant horizon_ = kBeginning;
  std::vector<LedgerEntry> entries_;
  std::set<Instant> withdrawn_;
  LoadReport done_;
};

}  // namespace varve::history
