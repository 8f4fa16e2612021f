// A result on its way to the client, which may take it a few rows at a time.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "server/postgres/types.h"
#include "server/postgres/wire.h"

namespace varve::server::postgres {

using Shape = std::vector<ColumnType>;

// Fails with too-many-columns.
Result<Shape> shape_of(const std::vector<duck::Field>& fields);

void write_description(Writer& out, const std::vector<duck::Field>& fields, const Formats& formats);

class Cursor {
 public:
  static Result<Cursor> open(std::unique_ptr<duck::Rows> rows);

  [[nodiscard]] const std::vector<duck::Field>& fields() const { return fields_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }

  // Moves to the next row. At the end, or a failure, the query is let go and the answer stays.
  Result<bool> advance();

  // Of the row that it is on: a cell as text, with nothing for NULL; and their count, then each.
  [[nodiscard]] std::optional<std::string> text(size_t column) const;
  void write_cells(Writer& out, const Formats& formats) const;

 private:
  Cursor(std::unique_ptr<duck::Rows> rows, Shape shape)
      : rows_(std::move(rows)), fields_(rows_->fields()), shape_(std::move(shape)) {}

  std::unique_ptr<duck::Rows> rows_;
  std::vector<duck::Field> fields_;
  Shape shape_;
  std::optional<duck::Batch> batch_;
  size_t row_ = 0;
  Status ended_;
};

}  // namespace varve::server::postgres
