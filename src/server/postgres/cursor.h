// A result on its way to the client, which may take it a few rows at a time.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "server/postgres/types.h"
#include "server/postgres/wire.h"

namespace varve::server::postgres {

using ColumnTypes = std::vector<ColumnType>;

// Fails with too-many-columns.
Result<ColumnTypes> column_types_of(const std::vector<duck::Field>& fields);

void write_description(Writer& out, const std::vector<duck::Field>& fields, const Formats& formats);

class Cursor {
 public:
  static Result<Cursor> open(std::unique_ptr<duck::Rows> rows);

  [[nodiscard]] const std::vector<duck::Field>& fields() const { return fields_; }
  [[nodiscard]] const ColumnTypes& types() const { return types_; }

  // Moves to the next row. At the end, or a failure, the query is released, and later calls give
  // the same outcome.
  Result<Next> advance();

  // These work on the current row. text() returns a cell, or nothing for NULL. write_cells() writes
  // the number of cells and then each of them.
  [[nodiscard]] std::optional<std::string> text(size_t column) const;
  void write_cells(Writer& out, const Formats& formats) const;

 private:
  Cursor(std::unique_ptr<duck::Rows> rows, ColumnTypes types)
      : rows_(std::move(rows)), fields_(rows_->fields()), types_(std::move(types)) {}

  std::unique_ptr<duck::Rows> rows_;
  std::vector<duck::Field> fields_;
  ColumnTypes types_;
  std::optional<duck::Batch> batch_;
  size_t row_ = 0;
  Status ended_;
};

}  // namespace varve::server::postgres
