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
  static Result<Cursor> open(std::unique_ptr<duck::Rows> rows, Formats formats);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  void describe(Writer& out) const { write_description(out, rows_->fields(), formats_); }

  // Writes the next row. False at the end.
  Result<bool> write_row(Writer& out);

 private:
  Cursor(std::unique_ptr<duck::Rows> rows, Formats formats, Shape shape)
      : rows_(std::move(rows)), formats_(std::move(formats)), shape_(std::move(shape)) {}

  std::unique_ptr<duck::Rows> rows_;
  Formats formats_;
  Shape shape_;
  std::optional<duck::Batch> batch_;
  size_t next_ = 0;
};

}  // namespace varve::server::postgres
