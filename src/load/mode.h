// What a table's mode makes of its deliveries.
#pragma once

#include <memory>

#include "base/origin.h"
#include "load/current.h"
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
  virtual Status withdraw(const Delivery& delivery) = 0;

  // Returns how much memory the deliveries taken so far hold.
  [[nodiscard]] virtual size_t bytes() const = 0;

  virtual Status write(LoadOutput& output, const table::SchemaVersion& schema) = 0;

  // Prepares whatever will speed up the next load, and returns it, or null if there is nothing. It
  // is called after write().
  virtual Result<IndexCache*> prepare_cache() { return nullptr; }
};

// A mode whose parts each stand alone: only the new are read, and a part that is replaced or
// withdrawn takes its rows with it.
class PartwiseMode : public Mode {
 public:
  explicit PartwiseMode(const ModeContext& context) : context_(context) {}

  Result<ParsedDelivery> take(const Delivery& delivery, const table::SchemaVersion& schema) final {
    using enum DeliveryReader::Parts;
    ParsedDelivery reading =
        TRY(context_.reader.read(delivery, schema, context_.rebuild ? All : New, nullptr));
    TRY(take_parsed_rows(delivery, reading));
    arena_.adopt(std::move(reading.arena));
    TRY(withdraw(delivery));
    return reading;
  }

  Status withdraw(const Delivery& delivery) final {
    replaced_.append_range(delivery.replaced());
    return {};
  }

 protected:
  // Fails as take() does.
  virtual Status take_parsed_rows(const Delivery& delivery, const ParsedDelivery& reading) = 0;

  ModeContext context_;
  RowArena arena_;
  std::vector<std::string> replaced_;
};

Result<std::unique_ptr<Mode>> snapshot_mode(const ModeContext& context);
std::unique_ptr<Mode> changes_mode(const ModeContext& context);
std::unique_ptr<Mode> append_mode(const ModeContext& context);

// Works out when a record of a `changes` or `append` table takes effect.
class RecordTime {
 public:
  explicit RecordTime(const table::SchemaVersion& schema)
      : column_(!schema.semantics.time.empty() ? schema.find(schema.semantics.time)
                : schema.semantics.mode == config::Mode::Changes ? schema.find(origin::kTime)
                                                                 : nullptr) {}

  Instant operator()(const ParsedRow& parsed_row, Instant delivery) const {
    const auto time = column_ != nullptr ? column_->find_in(parsed_row.row()) : std::nullopt;
    if (!time) return delivery;
    return time->type.kind == Type::Date ? start_of(cell_as<Day>(time->cell))
                                         : cell_as<Instant>(time->cell);
  }

 private:
  const table::TableColumn* column_;
};

inline Error repeated_key() {
  return data_error("repeated-key", " (rule 8)",
                    "deliver a new version that has it once, or add a column to 'key'");
}

}  // namespace varve::load
