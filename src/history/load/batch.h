// One load: as many pending deliveries as fit in memory, taken in order and committed together.
#pragma once

#include <memory>
#include <vector>

#include "history/load.h"
#include "history/load/mode.h"

namespace varve::history {

class Batch {
 public:
  // Everything passed must outlive the batch.
  static Result<std::unique_ptr<Batch>> start(const Workspace& workspace,
                                              const config::Table& settings, Table& table,
                                              const LoadRequest& request, const Plan& plan,
                                              std::span<const LedgerEntry> ledger,
                                              std::function<void(uint64_t bytes)> progress);

  // Takes the delivery, or notes its refusal. Fails for anything that must stop the load.
  Status offer(const Delivery& delivery);

  [[nodiscard]] bool is_full() const;

  // Conflict if another load came first. Commits nothing if nothing was taken, or for a plan.
  Status commit();

  // Adds what the batch did.
  void report_to(LoadReport& report) const;

 private:
  Batch(const Workspace& workspace, const config::Table& settings, Table& table,
        const LoadRequest& request, std::function<void(uint64_t)> progress);

  Status take(const Delivery& delivery);
  Status retake(const Delivery& delivery);
  Status note_decision(const Delivery& delivery, LedgerEntry::Kind kind);
  [[nodiscard]] CommitDetail describe(const Counts& counts) const;

  const Workspace& workspace_;
  const config::Table& settings_;
  Table& table_;
  const LoadRequest& request_;
  ColumnRegistry registry_;
  Grammar grammar_;
  Unpacker files_;
  DeliveryReader reader_;
  CurrentRows current_;
  std::unique_ptr<Mode> mode_;
  Shape shape_;
  Instant horizon_ = kBeginning;
  std::vector<LedgerEntry> entries_;
  LoadReport done_;
};

}  // namespace varve::history
