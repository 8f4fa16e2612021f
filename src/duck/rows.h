// A query's result: a stream of batches of typed values, over the Arrow C data interface.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/row.h"

struct ArrowArray;

namespace varve::duck {

enum class Kind : uint8_t {
  Null,
  Boolean,
  Integer,  // Its `width` is 1, 2, 4, 8 or 16.
  Unsigned,
  Real,  // Its `width` is 4 or 8.
  Decimal,
  Text,
  Json,
  Blob,
  Uuid,
  Date,
  Time,
  TimeTz,
  Timestamp,
  TimestampTz,
  Interval,
  List,    // It has one child.
  Struct,  // It has a child for each member.
  Map,     // It has one child, which is a struct of key and value.
  Bits,
  Bignum,
  Choice,  // It is an enum or a union. Value sees through it to what was chosen.
};

struct Field {
  std::string name;
  Kind kind = Kind::Null;
  // It is the size in bytes of a value, where that is fixed, and otherwise of an offset.
  int width = 0;
  int precision = 0;
  int scale = 0;
  std::vector<Field> children;

  // These two describe the type as Arrow does.
  std::string format;
  std::string metadata;

  [[nodiscard]] bool is_number() const { return kind >= Kind::Integer && kind <= Kind::Decimal; }

  // Returns the type as DuckDB spells it, such as DECIMAL(12,4). An enum is VARCHAR.
  [[nodiscard]] std::string type_name() const;
};

struct Interval {
  int32_t months;
  int32_t days;
  int64_t microseconds;
};

// A view of one cell, which is valid as long as its Batch and Rows are. Only is_null(), text() and
// json() may be called on a NULL.
class Value {
 public:
  Value(const Field& field, const ArrowArray& array, int64_t row);

  [[nodiscard]] const Field& field() const { return *field_; }
  [[nodiscard]] bool is_null() const;

  [[nodiscard]] bool boolean() const;

  // Returns an Integer, an Unsigned or an unscaled Decimal as it is, a Date in days since 1970, and
  // a Time or either timestamp in microseconds.
  [[nodiscard]] Int128 wide_integer() const;
  [[nodiscard]] int64_t integer() const { return static_cast<int64_t>(wide_integer()); }

  // For a Date or either timestamp, returns 1 for infinity, -1 for -infinity, and otherwise 0.
  [[nodiscard]] int infinity() const;

  [[nodiscard]] double real() const;
  [[nodiscard]] Interval interval() const;

  // The value must be Text, Json, Blob or Uuid.
  [[nodiscard]] std::string_view bytes() const;

  // Returns the items of a List, the entries of a Map, or the members of a Struct.
  [[nodiscard]] std::vector<Value> items() const;

  // Returns the exact value, spelled as DuckDB and PostgreSQL read it. Nested values are JSON, and
  // NULL is empty.
  [[nodiscard]] std::string text() const;

  // Numbers keep all their digits; times are ISO 8601; NaN and the infinities are strings.
  [[nodiscard]] std::string json() const;

 private:
  template <class T>
  [[nodiscard]] T at(int buffer, int64_t ahead = 0) const;
  [[nodiscard]] int64_t offset(int64_t ahead) const;

  const Field* field_;
  const ArrowArray* array_;
  int64_t index_;
};

// Returns `text` as a JSON string.
std::string json_string(std::string_view text);

class Batch {
 public:
  // Takes over `array`, a struct array. `fields` must outlive the batch.
  Batch(const std::vector<Field>& fields, ArrowArray& array);

  [[nodiscard]] size_t size() const;
  [[nodiscard]] Value at(size_t row, size_t column) const;

  [[nodiscard]] const std::vector<Field>& fields() const { return *fields_; }
  [[nodiscard]] const ArrowArray& array() const { return *array_; }

  // Passes ownership of the array to the caller.
  void move_to(ArrowArray& array) &&;

 private:
  struct Release {
    void operator()(ArrowArray* array) const;
  };

  const std::vector<Field>* fields_;
  std::unique_ptr<ArrowArray, Release> array_;
};

class Rows {
 public:
  virtual ~Rows() = default;

  [[nodiscard]] virtual const std::vector<Field>& fields() const = 0;

  // Returns the next batch, or nothing at the end. A query can fail after some of its rows have
  // come.
  virtual Result<std::optional<Batch>> next() = 0;

  // Calls `take` for each remaining row.
  Status for_each(const std::function<Status(const Batch&, size_t row)>& take);

  // Returns all remaining rows, with each cell as Value::text() gives it. Use it only for small
  // results.
  Result<std::vector<std::vector<std::optional<std::string>>>> texts();
};

}  // namespace varve::duck
