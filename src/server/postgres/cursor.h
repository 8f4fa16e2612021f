// A result on its way to the client, which may take it a few rows at a time.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "pg/values/moments.h"
#include "server/postgres/messages.h"
#include "server/postgres/wire.h"

namespace varve::server::postgres {

using Columns = std::vector<pg::Member>;

// Fails with too-many-columns.
Result<Columns> columns_of(const std::vector<duck::Field>& fields);

void write_description(Writer& out, const Columns& columns, const Formats& formats);

class Cursor {
 public:
  // Times are written as they are in `zone`.
  Cursor(std::unique_ptr<duck::Rows> rows, Columns columns, pg::Zone zone)
      : rows_(std::move(rows)), columns_(std::move(columns)), zone_(std::move(zone)) {}

  [[nodiscard]] const Columns& columns() const { return columns_; }

  // Moves to the next row. At the end, or a failure, the query is released, and later calls give
  // the same outcome.
  Result<Next> advance();

  // These work on the current row. text() returns a cell, or nothing for NULL. write_cells() writes
  // the number of cells and then each of them.
  [[nodiscard]] std::optional<std::string> text(size_t column) const;
  void write_cells(Writer& out, const Formats& formats) const;

 private:
  std::unique_ptr<duck::Rows> rows_;
  Columns columns_;
  pg::Zone zone_;
  std::optional<duck::Batch> batch_;
  size_t row_ = 0;
  Status ended_;
};

}  // namespace varve::server::postgres
