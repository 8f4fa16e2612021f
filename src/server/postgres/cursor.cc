#include "server/postgres/cursor.h"

#include <limits>

#include "server/postgres/values.h"

namespace varve::server::postgres {

Result<ColumnTypes> column_types_of(const std::vector<duck::Field>& fields) {
  if (fields.size() > std::numeric_limits<int16_t>::max()) {
    return fail(usage_error("too-many-columns", "the protocol cannot carry so many columns",
                            "ask for fewer"));
  }
  ColumnTypes types;
  types.reserve(fields.size());
  for (const duck::Field& field : fields) types.push_back(column_type(field));
  return types;
}

void write_description(Writer& out, const std::vector<duck::Field>& fields,
                       const Formats& formats) {
  const auto message = out.message('T');
  out.int16(fields.size());
  for (size_t i = 0; i < fields.size(); ++i) {
    const ColumnType type = column_type(fields[i]);
    out.string(fields[i].name).int32(0).int16(0);  // The zeros say that it is no table's column.
    out.int32(type.oid).int16(type.size()).int32(type.modifier).int16(formats.is_binary(i));
  }
}

Result<Cursor> Cursor::open(std::unique_ptr<duck::Rows> rows) {
  ColumnTypes types = TRY(column_types_of(rows->fields()));
  return Cursor(std::move(rows), std::move(types));
}

Result<Next> Cursor::advance() {
  for (++row_; rows_ && (!batch_ || row_ >= batch_->size()); row_ = 0) {
    batch_.reset();
    if (auto next = rows_->next()) {
      batch_ = *std::move(next);
    } else {
      ended_ = fail(std::move(next).error());
    }
    if (!batch_) rows_.reset();
  }
  return ended_.transform([this] { return batch_ ? Next::Ready : Next::End; });
}

std::optional<std::string> Cursor::text(size_t column) const {
  const duck::Value value = batch_->at(row_, column);
  return value.is_null() ? std::nullopt : std::optional(value_text(value, types_[column].oid));
}

void Cursor::write_cells(Writer& out, const Formats& formats) const {
  out.int16(types_.size());
  for (size_t i = 0; i < types_.size(); ++i) {
    write_value(out, batch_->at(row_, i), types_[i].oid, formats.is_binary(i));
  }
}

}  // namespace varve::server::postgres
