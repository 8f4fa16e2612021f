// One load: as many pending deliveries as fit in memory, taken in order and written together.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "load/commit.h"
#include "load/mode.h"

namespace varve::load {

class Batch {
 public:
  // Everything that a Job refers to must outlive the batch.
  struct Job {
    const table::Workspace& workspace;
    const config::Table& settings;
    const table::Table& table;
    const LoadRequest& request;
    const Plan& plan;
    RangeTask* range_task = nullptr;  // It is null unless this is one task of a split load.
  };

  static Result<std::unique_ptr<Batch>> start(const Job& job,
                                              std::span<const table::LedgerEntry> ledger,
                                              std::function<void(uint64_t bytes)> progress);

  // Takes the delivery, or notes its refusal. Fails for anything that must stop the load.
  Status offer(const Delivery& delivery);

  [[nodiscard]] bool is_full() const;

  // Writes the rows, unless this is only a plan, and calls `commit` once they are stored. Meanwhile
  // it prepares the cache that speeds up the next load. It may be called only once.
  using Commit = std::function<Status(PreparedLoad&)>;
  Result<PreparedLoad> prepare(Instant system_time, const Commit& commit = nullptr);

  // Makes the prepared cache valid for later loads. A failure of either step is only a warning.
  void publish_cache(uint64_t owner, LoadReport& report);

 private:
  Batch(const Job& job, std::function<void(uint64_t)> progress);

  table::SchemaVersion final_schema();
  Status take(const Delivery& delivery);
  void note_guards(const Delivery& delivery, std::span<const table::GuardResult> results);
  void note_refusal(const Delivery& delivery, Error error);
  void note_idle_acceptance(const Delivery& delivery, bool is_loaded, const Status& outcome);
  Status retake(const Delivery& delivery);
  Status note_decision(Instant time, std::span<const Part> parts, table::LedgerEntry::Kind kind);

  const table::Workspace& workspace_;
  const config::Table& settings_;
  const table::Table& table_;
  const LoadRequest& request_;
  const Plan& plan_;
  const bool is_split_;
  ColumnRegistry registry_;
  ParseContext parsing_;
  Unpacker files_;
  DeliveryReader reader_;
  CurrentRows current_;
  std::unique_ptr<Gate> gate_;  // It is null if the table has no guards.
  std::unique_ptr<Mode> mode_;
  Result<IndexCache*> cache_ = nullptr;
  table::SchemaVersion schema_;
  Instant horizon_ = kBeginning;
  std::vector<table::LedgerEntry> entries_;
  std::set<Instant> withdrawn_;
  LoadReport done_;
};

}  // namespace varve::load
