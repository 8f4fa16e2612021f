#include "server/postgres/cursor.h"

#include <limits>

#include "server/postgres/values.h"

namespace varve::server::postgres {

Result<Columns> columns_of(const std::vector<duck::Field>& fields) {
  if (fields.size() > std::numeric_limits<int16_t>::max()) {
    return fail(usage_error("too-many-columns", "the protocol cannot carry so many columns",
                            "ask for fewer"));
  }
  Columns columns;
  for (const duck::Field& field : fields) columns.push_back({field.name, pg::type_of(field)});
  return columns;
}

void write_description(Writer& out, const Columns& columns, const Formats& formats) {
  const auto message = out.message('T');
  out.int16(columns.size());
  for (size_t i = 0; const auto& [name, type] : columns) {
    out.string(name).int32(0).int16(0);  // The zeros say that it is no table's column.
    out.int32(type.oid).int16(type.size()).int32(type.modifier()).int16(formats.is_binary(i++));
  }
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
  return value.is_null() ? std::nullopt
                         : std::optional(value_text(value, columns_[column].type.oid, zone_));
}

void Cursor::write_cells(Writer& out, const Formats& formats) const {
  out.int16(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) {
    write_value(out, batch_->at(row_, i), columns_[i].type.oid, formats.is_binary(i), zone_);
  }
}

}  // namespace varve::server::postgres
