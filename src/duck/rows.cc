#include "duck/rows.h"

#include <arrow/c/abi.h>
#include <fmt/format.h>

#include <bit>
#include <limits>

#include "base/text.h"
#include "duck/sql.h"

namespace varve::duck {
namespace {

bool bit(const void* bits, int64_t index) {
  return (static_cast<const uint8_t*>(bits)[index / 8] >> (index % 8) & 1) != 0;
}

std::string member_types(const std::vector<Field>& members) {
  std::vector<std::string> types;
  for (const auto& member : members) {
    types.push_back(identifier(member.name) + " " + member.type_name());
  }
  return join(types);
}

}  // namespace

std::string Field::type_name() const {
  constexpr const char* kIntegers[] = {"TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT"};
  const auto integer = [&] { return kIntegers[std::countr_zero(static_cast<unsigned>(width))]; };
  switch (kind) {
    case Kind::Null:
      return "INTEGER";
    case Kind::Boolean:
      return "BOOLEAN";
    case Kind::Integer:
      return integer();
    case Kind::Unsigned:
      return std::string("U") + integer();
    case Kind::Real:
      return width == 4 ? "FLOAT" : "DOUBLE";
    case Kind::Decimal:
      return fmt::format("DECIMAL({},{})", precision, scale);
    case Kind::Text:
      return "VARCHAR";
    case Kind::Json:
      return "JSON";
    case Kind::Blob:
      return "BLOB";
    case Kind::Uuid:
      return "UUID";
    case Kind::Date:
      return "DATE";
    case Kind::Time:
      return "TIME";
    case Kind::TimeTz:
      return "TIME WITH TIME ZONE";
    case Kind::Timestamp:
      return format.starts_with("tsn") ? "TIMESTAMP_NS" : "TIMESTAMP";
    case Kind::TimestampTz:
      return "TIMESTAMP WITH TIME ZONE";
    case Kind::Interval:
      return "INTERVAL";
    case Kind::List:
      return children[0].type_name() + "[]";
    case Kind::Struct:
      return "STRUCT(" + member_types(children) + ")";
    case Kind::Map:
      return fmt::format("MAP({}, {})", children[0].children[0].type_name(),
                         children[0].children[1].type_name());
    case Kind::Bits:
      return "BIT";
    case Kind::Bignum:
      return "BIGNUM";
    case Kind::Choice:
      return format[0] == '+' ? "UNION(" + member_types(children) + ")" : "VARCHAR";
  }
  std::unreachable();
}

template <class T>
T Value::at(int buffer, int64_t ahead) const {
  const auto* values = static_cast<const char*>(array_->buffers[buffer]);
  return cell_as<T>({values + (index_ + ahead) * sizeof(T), sizeof(T)});
}

Value::Value(const Field& field, const ArrowArray& array, int64_t row)
    : field_(&field), array_(&array), index_(array.offset + row) {
  if (field.kind != Kind::Choice) return;
  if (array.dictionary == nullptr) {
    const auto member = at<uint8_t>(0);
    *this = Value(field.children[member], *array.children[member], index_);
  } else if (!is_null()) {
    *this = Value(field.children[0], *array.dictionary, integer());
  }
}

bool Value::is_null() const {
  if (field_->kind == Kind::Null) return true;
  return array_->null_count != 0 && array_->buffers[0] != nullptr &&
         !bit(array_->buffers[0], index_);
}

bool Value::boolean() const {
  return field_->width == 1 ? at<uint8_t>(1) != 0 : bit(array_->buffers[1], index_);
}

Int128 Value::wide_integer() const {
  const bool is_unsigned = field_->kind == Kind::Unsigned || field_->kind == Kind::Choice;
  switch (field_->width) {
    case 1:
      return is_unsigned ? Int128{at<uint8_t>(1)} : Int128{at<int8_t>(1)};
    case 2:
      return is_unsigned ? Int128{at<uint16_t>(1)} : Int128{at<int16_t>(1)};
    case 4:
      return is_unsigned ? Int128{at<uint32_t>(1)} : Int128{at<int32_t>(1)};
    case 16:
      return at<Int128>(1);
    default:
      break;
  }
  if (is_unsigned) return at<uint64_t>(1);
  const Int128 value = at<int64_t>(1);
  if (field_->format[0] != 't') return value;
  switch (field_->format[2]) {
    case 's':
      return value * 1'000'000;
    case 'm':
      return value * 1'000;
    case 'n':
      return value / 1'000 - (value % 1'000 < 0 ? 1 : 0);
    default:
      return value;
  }
}

int Value::infinity() const {
  const bool is_date = field_->kind == Kind::Date;
  const int64_t value = is_date ? at<int32_t>(1) : at<int64_t>(1);
  const int64_t most =
      is_date ? std::numeric_limits<int32_t>::max() : std::numeric_limits<int64_t>::max();
  if (value == most) return 1;
  return value <= -most ? -1 : 0;
}

double Value::real() const { return field_->width == 4 ? at<float>(1) : at<double>(1); }

Interval Value::interval() const {
  auto interval = at<Interval>(1);
  interval.microseconds /= 1'000;  // Arrow counts nanoseconds.
  return interval;
}

int64_t Value::offset(int64_t ahead) const {
  if (field_->format.contains("w:")) return (index_ + ahead) * field_->width;
  return field_->width == 8 ? at<int64_t>(1, ahead) : at<int32_t>(1, ahead);
}

std::string_view Value::bytes() const {
  const auto* data = static_cast<const char*>(array_->buffers[array_->n_buffers - 1]);
  return {data + offset(0), data + offset(1)};
}

std::vector<Value> Value::items() const {
  std::vector<Value> items;
  if (field_->kind == Kind::Struct) {
    for (size_t i = 0; i < field_->children.size(); ++i) {
      items.emplace_back(field_->children[i], *array_->children[i], index_);
    }
    return items;
  }
  for (int64_t i = offset(0); i < offset(1); ++i) {
    items.emplace_back(field_->children[0], *array_->children[0], i);
  }
  return items;
}

void Batch::Release::operator()(ArrowArray* array) const {
  if (array->release != nullptr) array->release(array);
  delete array;
}

Batch::Batch(const std::vector<Field>& fields, ArrowArray& array)
    : fields_(&fields), array_(new ArrowArray(array)) {
  array.release = nullptr;
}

size_t Batch::size() const { return array_->length; }

Value Batch::at(size_t row, size_t column) const {
  return {(*fields_)[column], *array_->children[column], static_cast<int64_t>(row)};
}

void Batch::move_to(ArrowArray& array) && {
  array = *array_;
  array_->release = nullptr;
}

Status Rows::for_each(const std::function<Status(const Batch&, size_t row)>& take) {
  while (true) {
    const auto batch = TRY(next());
    if (!batch) return {};
    for (size_t row = 0; row < batch->size(); ++row) TRY(take(*batch, row));
  }
}

Result<std::vector<std::vector<std::optional<std::string>>>> Rows::texts() {
  std::vector<std::vector<std::optional<std::string>>> texts;
  TRY(for_each([&](const Batch& batch, size_t row) -> Status {
    auto& cells = texts.emplace_back(fields().size());
    for (size_t column = 0; column < cells.size(); ++column) {
      const Value value = batch.at(row, column);
      if (!value.is_null()) cells[column] = value.text();
    }
    return {};
  }));
  return texts;
}

}  // namespace varve::duck
