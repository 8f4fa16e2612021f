// The table's own guards: SQL over `old`, the table before a delivery, and `new`, the table as the
// delivery would leave it.
//
// The gate keeps `old` in a database that can reach no file, with only the columns that the guards
// read. A mode tells it how each delivery differs, so a backfill copies the table once.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "duck/database.h"
#include "duck/referenced_columns.h"
#include "load/current.h"
#include "load/plan.h"

namespace varve::load {

// From now on the key has this row (base/row.h), or none.
struct RowChange {
  Hash128 key;
  std::optional<std::string_view> row;
};

class Gate {
 public:
  // Returns null for a table with no guards. It fails with a usage error unless each is one query.
  static Result<std::unique_ptr<Gate>> open(const config::Table& settings);

  // Fails with a usage error if a guard does not fit these columns.
  Status bind(const table::SchemaVersion& schema);

  // Makes `old` the rows that the scan keeps, except that the `kept` keys stay as they are.
  Status restart(const table::SchemaVersion& schema, CurrentRows& current, table::Scan scan,
                 std::span<const Hash128> kept = {});

  // Changes `old`. No key may come twice.
  Status advance(const table::SchemaVersion& schema, std::span<const RowChange> changes);

  // Runs the guards. An error of kind Data refuses the delivery; otherwise `new` becomes `old`. A
  // guard that cannot be run is a usage error.
  Status judge(const Delivery& delivery, const table::SchemaVersion& schema,
               std::span<const RowChange> changes);

  // Returns, once, what the last judge() made of each guard.
  std::vector<table::GuardResult> take_results() { return std::exchange(results_, {}); }

 private:
  Gate(const config::Table& settings, duck::Connection connection)
      : settings_(settings), connection_(std::move(connection)) {}

  [[nodiscard]] std::vector<std::string> names_read(const std::string& column) const;
  Status add_columns(const table::SchemaVersion& schema);
  Status stage(std::span<const RowChange> changes);
  Status settle();
  Result<std::vector<table::GuardResult>> evaluate(const table::SchemaVersion& schema);

  const config::Table& settings_;
  duck::Connection connection_;
  duck::ReferencedColumns referenced_;
  std::vector<table::TableColumn> columns_;  // These are the ones that the database holds.
  bool is_unsettled_ = false;                // The staged changes are yet to be made to `old`.
  std::vector<table::GuardResult> results_;
};

Error failed_guard(const config::Table& settings, const config::Guard& guard,
                   const Delivery& delivery);

}  // namespace varve::load
