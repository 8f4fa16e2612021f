// What a table's mode makes of its deliveries.
#pragma once

#include <memory>

#include "base/origin.h"
#include "history/load/current.h"
#include "history/load/index_cache.h"
#include "history/load/output.h"
#include "history/load/plan.h"
#include "history/load/reader.h"

namespace varve::history {

struct ModeContext {
  const config::Table& settings;
  const Table& table;
  const Plan& plan;
  DeliveryReader& reader;
  CurrentRows& current;
  bool rebuild;  // All that the table holds is replaced.
  Share* share;  // Null unless this is one task of a split load.

  [[nodiscard]] IndexCache index_cache() const {
    if (share == nullptr) return {table, {}, IndexCache::owner_of(table)};
    return {table, share->terms.range, share->terms.index};
  }
};

// One load's worth of deliveries, offered oldest first.
class Mode {
 public:
  virtual ~Mode() = default;

  // Takes the delivery in. An error of kind Data refuses it, and leaves all as it was.
  virtual Result<Reading> take(const Delivery& delivery, const Shape& shape) = 0;
  virtual Status withdraw(const Delivery& delivery) = 0;

  // The memory that the deliveries taken so far hold.
  [[nodiscard]] virtual size_t bytes() const = 0;

  virtual Status write(Output& output, const Shape& shape) = 0;

  // After write(), to leave what will speed up the next load.
  virtual Status save_caches(uint64_t /*owner*/) { return {}; }
};

// A mode whose parts each stand alone: only the new are read, and a part that is replaced or
// withdrawn takes its rows with it.
class PartwiseMode : public Mode {
 public:
  explicit PartwiseMode(const ModeContext& context) : context_(context) {}

  Result<Reading> take(const Delivery& delivery, const Shape& shape) final {
    using enum DeliveryReader::Parts;
    Reading reading =
        TRY(context_.reader.read(delivery, shape, context_.rebuild ? All : New, nullptr));
    TRY(take_drafts(delivery, reading));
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
  virtual Status take_drafts(const Delivery& delivery, const Reading& reading) = 0;

  ModeContext context_;
  DraftArena arena_;
  std::vector<std::string> replaced_;
};

Result<std::unique_ptr<Mode>> snapshot_mode(const ModeContext& context);
std::unique_ptr<Mode> changes_mode(const ModeContext& context);
std::unique_ptr<Mode> append_mode(const ModeContext& context);

// When a record of a `changes` or `append` table takes effect.
class RecordTime {
 public:
  explicit RecordTime(const Shape& shape)
      : column_(!shape.meaning.time.empty()                   ? shape.find(shape.meaning.time)
                : shape.meaning.mode == config::Mode::Changes ? shape.find(origin::kTime)
                                                              : nullptr) {}

  Instant operator()(const Draft& draft, Instant delivery) const {
    const auto time = column_ != nullptr ? column_->find_in(draft.row()) : std::nullopt;
    if (!time) return delivery;
    return time->type.kind == Type::Date ? start_of(cell_as<Day>(time->cell))
                                         : cell_as<Instant>(time->cell);
  }

 private:
  const TableColumn* column_;
};

inline Error repeated_key() {
  return data_error("repeated-key", " (rule 8)",
                    "deliver a new version that has it once, or add a column to 'key'");
}

}  // namespace varve::history
