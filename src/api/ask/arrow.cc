#include "api/ask/arrow.h"

#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include <array>
#include <deque>

#include "api/ask/write.h"
#include "api/print.h"
#include "base/text.h"
#include "base/time.h"
#include "duck/schema.h"
#include "varve/arrow_c.h"

namespace varve::api {
namespace {

using duck::Field;
using duck::Kind;

Error from_arrow(const arrow::Status& status) {
  return storage_error("internal", "cannot make Arrow of the result: " + status.message(),
                       "please report this");
}

template <class T>
Result<T> checked(arrow::Result<T> result) {
  if (!result.ok()) return fail(from_arrow(result.status()));
  return std::move(result).ValueUnsafe();
}

bool is_huge(const Field& field) { return field.kind == Kind::Integer && field.width == 16; }

bool becomes_text(const Field& field) {
  return field.kind == Kind::Uuid || field.kind == Kind::TimeTz || field.kind == Kind::Bits ||
         field.kind == Kind::Bignum || (field.kind == Kind::Unsigned && field.width == 16);
}

void make_plain(Field& field) {
  if (is_huge(field)) field.format = "d:38,0";
  if (becomes_text(field)) field.format = "u";
  if (field.kind == Kind::Interval) field.format = "tDu";
  if (field.kind == Kind::Boolean) field.format = "b";
  field.metadata.clear();
  std::ranges::for_each(field.children, make_plain);
}

// One of DuckDB's batches, with new buffers in place of those whose layout make_plain changes.
class PlainBatch {
 public:
  explicit PlainBatch(duck::Batch batch) { std::move(batch).move_to(original_); }
  PlainBatch(const PlainBatch&) = delete;
  ~PlainBatch() { original_.release(&original_); }

  // Returns an array that owns the batch.
  static Result<ArrowArray> of(duck::Batch batch, std::span<const Field> fields) {
    auto owner = std::make_unique<PlainBatch>(std::move(batch));
    for (size_t i = 0; i < fields.size(); ++i)
      TRY(owner->convert(fields[i], *owner->original_.children[i]));
    ArrowArray array = owner->original_;
    array.private_data = owner.release();
    array.release = [](ArrowArray* released) {
      delete static_cast<PlainBatch*>(released->private_data);
      released->release = nullptr;
    };
    return array;
  }

 private:
  Status convert(const Field& field, ArrowArray& array) {
    if (is_huge(field)) return check_digits(field, array);
    if (field.kind == Kind::Interval) return measure(field, array);
    if (becomes_text(field)) spell(field, array);
    if (array.dictionary != nullptr) clear_null_indices(field, array);
    if (field.kind == Kind::Boolean && field.format != "b") pack(field, array);
    for (int64_t i = 0; i < array.n_children; ++i)
      TRY(convert(field.children[i], *array.children[i]));
    return {};
  }

  static Status check_digits(const Field& field, const ArrowArray& array) {
    constexpr Int128 kLimit = Int128{10'000'000'000'000'000'000ULL} * 10'000'000'000'000'000'000ULL;
    for (int64_t row = 0; row < array.length; ++row) {
      const duck::Value value(field, array, row);
      if (value.is_null() || (value.wide_integer() < kLimit && value.wide_integer() > -kLimit))
        continue;
      return fail(usage_error("bad-query", value.text() + " has more digits than Arrow can hold",
                              "cast it to text or to DOUBLE"));
    }
    return {};
  }

  Status measure(const Field& field, ArrowArray& array) {
    std::vector<int64_t>& spans = spans_.emplace_back(array.offset + array.length);
    for (int64_t row = 0; row < array.length; ++row) {
      const duck::Value value(field, array, row);
      if (value.is_null()) continue;
      const auto [months, days, microseconds] = value.interval();
      const Int128 span = Int128{days} * kDay + microseconds;
      spans[array.offset + row] = static_cast<int64_t>(span);
      if (months == 0 && spans[array.offset + row] == span) continue;
      return fail(usage_error("bad-query", value.text() + " is no duration that Arrow can hold",
                              "a month has no fixed length; cast the interval to text"));
    }
    replace(array, {array.buffers[0], spans.data()}, 2);
    return {};
  }

  void spell(const Field& field, ArrowArray& array) {
    std::vector<int32_t>& offsets = offsets_.emplace_back(array.offset + 1, 0);
    std::string& text = bytes_.emplace_back();
    for (int64_t row = 0; row < array.length; ++row) {
      text += duck::Value(field, array, row).text();
      offsets.push_back(static_cast<int32_t>(text.size()));
    }
    replace(array, {array.buffers[0], offsets.data(), text.data()}, 3);
  }

  void pack(const Field& field, ArrowArray& array) {
    std::string& bits = bytes_.emplace_back((array.offset + array.length) / 8 + 1, '\0');
    for (int64_t row = 0; row < array.length; ++row) {
      const duck::Value value(field, array, row);
      const int64_t at = array.offset + row;
      if (!value.is_null() && value.boolean())
        bits[at / 8] = static_cast<char>(bits[at / 8] | 1 << at % 8);
    }
    replace(array, {array.buffers[0], bits.data()}, 2);
  }

  // DuckDB leaves the index of a NULL unset, and Polars refuses one that is past the dictionary.
  void clear_null_indices(const Field& field, ArrowArray& array) {
    const size_t width = field.width;
    std::string& indices = bytes_.emplace_back(static_cast<const char*>(array.buffers[1]),
                                               (array.offset + array.length) * width);
    for (int64_t row = 0; row < array.length; ++row) {
      if (duck::Value(field, array, row).is_null())
        std::fill_n(&indices[(array.offset + row) * width], width, '\0');
    }
    replace(array, {array.buffers[0], indices.data()}, 2);
  }

  void replace(ArrowArray& array, std::array<const void*, 3> buffers, int64_t count) {
    array.buffers = buffers_.emplace_back(buffers).data();
    array.n_buffers = count;
  }

  ArrowArray original_{};
  std::deque<std::string> bytes_;
  std::deque<std::vector<int32_t>> offsets_;
  std::deque<std::vector<int64_t>> spans_;
  std::deque<std::array<const void*, 3>> buffers_;
};

class Reader final : public arrow::RecordBatchReader {
 public:
  Reader(std::shared_ptr<duck::Rows> rows, std::shared_ptr<arrow::Schema> schema)
      : rows_(std::move(rows)), schema_(std::move(schema)) {}

  static Result<std::shared_ptr<Reader>> of(std::shared_ptr<duck::Rows> rows) {
    std::vector<Field> fields = rows->fields();
    const std::vector<std::string> names = distinct_names(*rows);
    for (size_t i = 0; i < fields.size(); ++i) fields[i].name = names[i];
    std::ranges::for_each(fields, make_plain);
    ArrowSchema described{};
    duck::describe_fields(fields, described);
    return std::make_shared<Reader>(std::move(rows), TRY(checked(arrow::ImportSchema(&described))));
  }

  [[nodiscard]] std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  // Returns null at the end.
  Result<std::shared_ptr<arrow::RecordBatch>> next() {
    std::optional<duck::Batch> batch = TRY(rows_->next());
    if (!batch) return nullptr;
    ArrowArray array = TRY(PlainBatch::of(*std::move(batch), rows_->fields()));
    return checked(arrow::ImportRecordBatch(&array, schema_));
  }

  // A failure is kept, or a consumer that read on would take the rows for whole.
  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* out) override {
    if (!failure_.ok()) return failure_;
    auto batch = without_exceptions([&] { return next(); });
    if (batch) {
      *out = *std::move(batch);
    } else {
      failure_ = arrow::Status::IOError("[", batch.error().code, "] ", batch.error().text());
    }
    return failure_;
  }

 private:
  std::shared_ptr<duck::Rows> rows_;
  std::shared_ptr<arrow::Schema> schema_;
  arrow::Status failure_;
};

// Holds what Arrow writes until it is taken, so that the file's errors stay Varve's own.
class Pending final : public arrow::io::OutputStream {
 public:
  arrow::Status Write(const void* data, int64_t size) override {
    bytes_.append(static_cast<const char*>(data), size);
    position_ += size;
    return arrow::Status::OK();
  }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }
  [[nodiscard]] arrow::Result<int64_t> Tell() const override { return position_; }

  // `written` is the outcome of the writing that filled this.
  Status move_to(std::FILE* file, const arrow::Status& written) {
    if (!written.ok()) return fail(from_arrow(written));
    TRY(write_bytes(file, bytes_));
    bytes_.clear();
    return {};
  }

 private:
  std::string bytes_;
  int64_t position_ = 0;
};

}  // namespace

Status export_stream(std::shared_ptr<duck::Rows> rows, ArrowArrayStream* stream) {
  const arrow::Status exported =
      arrow::ExportRecordBatchReader(TRY(Reader::of(std::move(rows))), stream);
  return exported.ok() ? Status() : fail(from_arrow(exported));
}

Status write_arrow(std::shared_ptr<duck::Rows> rows, std::FILE* file) {
  const std::shared_ptr<Reader> reader = TRY(Reader::of(std::move(rows)));
  Pending pending;
  const auto writer = TRY(checked(arrow::ipc::MakeStreamWriter(&pending, reader->schema())));
  while (const auto batch = TRY(reader->next()))
    TRY(pending.move_to(file, writer->WriteRecordBatch(*batch)));
  return pending.move_to(file, writer->Close());
}

}  // namespace varve::api
