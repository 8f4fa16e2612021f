#include "server/postgres/cursor.h"

#include <limits>

#include "server/postgres/values.h"

namespace varve::server::postgres {

Result<Shape> shape_of(const std::vector<duck::Field>& fields) {
  if (fields.size() > std::numeric_limits<int16_t>::max()) {
    return fail(usage_error("too-many-columns", "the protocol cannot carry so many columns",
                            "ask for fewer"));
  }
  Shape shape;
  shape.reserve(fields.size());
  for (const duck::Field& field : fields) shape.push_back(column_type(field));
  return shape;
}

void write_description(Writer& out, const std::vector<duck::Field>& fields,
                       const Formats& formats) {
  const auto message = out.message('T');
  out.int16(fields.size());
  for (size_t i = 0; i < fields.size(); ++i) {
    const ColumnType type = column_type(fields[i]);
    out.string(fields[i].name).int32(0).int16(0);  // Of no table's column.
    out.int32(type.oid).int16(type.size()).int32(type.modifier).int16(formats.is_binary(i));
  }
}

Result<Cursor> Cursor::open(std::unique_ptr<duck::Rows> rows, Formats formats) {
  Shape shape = TRY(shape_of(rows->fields()));
  if (!formats.suit(shape.size())) {
    return fail(bad_message("the result formats do not match the columns"));
  }
  return Cursor(std::move(rows), std::move(formats), std::move(shape));
}

Result<bool> Cursor::write_row(Writer& out) {
  while (!batch_ || next_ == batch_->size()) {
    batch_ = TRY(rows_->next());
    next_ = 0;
    if (!batch_) return false;
  }
  const auto message = out.message('D');
  out.int16(shape_.size());
  for (size_t i = 0; i < shape_.size(); ++i) {
    write_value(out, batch_->at(next_, i), shape_[i].oid, formats_.is_binary(i));
  }
  ++next_;
  return true;
}

}  // namespace varve::server::postgres
