// What the modes `changes` and `append` share. Their parts each stand alone: only the new are read,
// and a part that is replaced or withdrawn takes its rows with it.
#pragma once

#include <map>
#include <optional>
#include <unordered_set>

#include "load/mode.h"

namespace varve::load {

using FileSet = std::unordered_set<std::string_view>;

// Works out when a record takes effect.
class RecordTime {
 public:
  explicit RecordTime(const table::SchemaVersion& schema);

  Instant operator()(const ParsedRow& parsed_row, Instant delivery) const;

 private:
  const table::TableColumn* column_;
  // A write by SQL has its own time, for a table whose time column it cannot give.
  const table::TableColumn* writer_;
  const table::TableColumn* written_at_;
};

class PartwiseMode : public Mode {
 public:
  explicit PartwiseMode(const ModeContext& context) : context_(context) {}

  Result<ParsedDelivery> take(const Delivery& delivery, const table::SchemaVersion& schema) final;
  Status withdraw(const Delivery& delivery, const table::SchemaVersion& schema) final;

 protected:
  // Refuses the reading for whatever its records may not have together.
  virtual Status check(const Delivery& /*delivery*/, ParsedDelivery& /*reading*/) { return {}; }

  // Makes the gate's `old` the table as it would be with all that this load has taken so far, and
  // without the stored files that are `left_out`.
  virtual Status restart_gate(const table::SchemaVersion& schema, const FileSet& left_out) = 0;

  // Returns what the reading and the delivery's `stored` parts do to that table. `left_out` no
  // longer has those. The rows must last until the next call.
  virtual Result<std::vector<RowChange>> changes_by(const Delivery& delivery,
                                                    const ParsedDelivery& reading,
                                                    const FileSet& stored,
                                                    const FileSet& left_out) = 0;

  virtual void keep(const Delivery& delivery, const ParsedDelivery& reading) = 0;

  // Call this for each stored row that is withdrawn, and then restated() tells which deliveries now
  // say something else.
  void note_withdrawn(const table::StoredRow& row);
  [[nodiscard]] std::set<Instant> restated() const;

  ModeContext context_;
  RowArena arena_;
  FileSet replaced_;  // The names belong to the plan.

 private:
  Status pass_gate(const Delivery& delivery, const ParsedDelivery& reading);
  void note_replaced(const Delivery& delivery);

  std::optional<FileSet> left_out_;  // These are the stored files that the gate's `old` lacks.
  // For each delivery that loses a file, this sums the hashes of what came, less what went.
  std::map<Instant, uint64_t> balances_;
  std::unordered_map<std::string_view, Instant> delivery_of_;
};

}  // namespace varve::load
