// What a table's mode makes of its deliveries.
#pragma once

#include <memory>

#include "load/current.h"
#include "load/gate/gate.h"
#include "load/index_cache.h"
#include "load/output.h"
#include "load/plan.h"
#include "load/reader.h"

namespace varve::load {

struct ModeContext {
  const config::Table& settings;
  const table::Table& table;
  const Plan& plan;
  DeliveryReader& reader;
  CurrentRows& current;
  bool rebuild;           // The load replaces all that the table holds.
  RangeTask* range_task;  // It is null unless this is one task of a split load.
  Gate* gate;             // It is null if the table has no guards.
  Instant horizon;        // Retention has dropped what ended by then.

  [[nodiscard]] IndexCache index_cache() const {
    if (range_task == nullptr) return {table, {}, IndexCache::owner_of(table)};
    return {table, range_task->request.range, range_task->request.index};
  }
};

// Turns the deliveries of one load into rows. They are offered oldest first.
class Mode {
 public:
  virtual ~Mode() = default;

  // Takes the delivery in. An error of kind Data refuses it, and leaves all as it was.
  virtual Result<ParsedDelivery> take(const Delivery& delivery,
                                      const table::SchemaVersion& schema) = 0;
  virtual Status withdraw(const Delivery& delivery, const table::SchemaVersion& schema) = 0;

  // Returns how much memory the deliveries taken so far hold.
  [[nodiscard]] virtual size_t bytes() const = 0;

  // Adds its warnings, and the deliveries that it restates, to the report.
  virtual Status write(LoadOutput& output, const table::SchemaVersion& schema,
                       LoadReport& report) = 0;

  // Prepares whatever will speed up the next load, and returns it, or null if there is nothing. It
  // is called after write().
  virtual Result<IndexCache*> prepare_cache() { return nullptr; }
};

Result<std::unique_ptr<Mode>> snapshot_mode(const ModeContext& context,
                                            std::span<const table::LedgerEntry> ledger);
std::unique_ptr<Mode> changes_mode(const ModeContext& context);
std::unique_ptr<Mode> append_mode(const ModeContext& context);

// `use` ends the sentence "retention has dropped what ended by then, which …".
inline Error needs_the_dropped(const ModeContext& context, const Delivery& delivery,
                               const char* use) {
  return data_error("before-horizon",
                    "retention has dropped what ended by " + format_day(day_of(context.horizon)) +
                        ", which " + use,
                    "read the lake again with `varve rebuild " + context.settings.name.text() + "`")
      .at(delivery.parts.front().file);
}

inline Error repeated_key(bool are_equal) {
  return data_error(
      "repeated-key", " (rule 8)",
      are_equal ? R"(deliver a new version that has it once, or set on_repeated_key = "identical")"
                : "deliver a new version that has it once, or add a column to 'key'");
}

}  // namespace varve::load
