// Flat Parquet files, as Delta wants them, to and from batches of cells (base/row.h).
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/error.h"
#include "base/row.h"
#include "store/object_store.h"

namespace varve::delta {

// One column of a batch of rows.
class Vector {
 public:
  explicit Vector(Type type) : width_(type.width()) {}

  [[nodiscard]] size_t size() const { return present.size(); }

  // The cell must be as wide as the type. Text is not copied: it must outlive the vector's use.
  void push(std::string_view cell);
  void push_null();
  void push_int64(int64_t value) { push(bytes_of(value)); }
  void clear();

  // Sets the number of rows. The caller fills in those that are new.
  void resize(size_t rows);

  // These fill a batch of known size in any order: make every row NULL, then set each cell that is
  // not.
  void assign_nulls(size_t rows);
  void set(size_t row, std::string_view cell);

  [[nodiscard]] bool is_null(size_t row) const { return present[row] == 0; }
  [[nodiscard]] std::string_view cell(size_t row) const {
    return width_ == 0 ? texts[row] : std::string_view(&fixed[row * width_], width_);
  }
  [[nodiscard]] int64_t int64_or(size_t row, int64_t otherwise) const {
    return is_null(row) ? otherwise : cell_as<int64_t>(cell(row));
  }

  Buffer<int16_t> present;  // It holds 1 for each row that has a value, and 0 for NULL.
  // If the type has a fixed width, this holds a cell for each row, even a NULL one.
  Buffer<char> fixed;
  Buffer<std::string_view> texts;  // If the type's width varies, this holds each row's text.
  Buffer<char> storage;            // After a read, `texts` point into this.

 private:
  size_t width_;
};

inline void Vector::set(size_t row, std::string_view cell) {
  present[row] = 1;
  if (width_ == 0) {
    texts[row] = cell;
  } else {
    copy_cell(cell, &fixed[row * width_]);
  }
}

inline void Vector::push(std::string_view cell) {
  push_null();
  set(size() - 1, cell);
}

inline void Vector::resize(size_t rows) {
  present.resize(rows);
  fixed.resize(rows * width_);
  texts.resize(width_ == 0 ? rows : 0);
}

inline void Vector::assign_nulls(size_t rows) {
  present.assign(rows, 0);
  fixed.assign(rows * width_, 0);
  texts.assign(width_ == 0 ? rows : 0, {});
}

inline void Vector::push_null() {
  present.push_back(0);
  if (width_ == 0) {
    texts.push_back({});
  } else {
    std::memset(fixed.extend(width_), 0, width_);
  }
}

inline void Vector::clear() {
  present.clear();
  fixed.clear();
  texts.clear();
  storage.clear();
}

struct ParquetColumn {
  // What is known of the values, which picks their encoding.
  enum Pattern : uint8_t { Unknown, Counting, Random };

  std::string name;
  Type type;
  Pattern pattern = Unknown;
  bool required = false;  // The column is never NULL, so the file needs no flag for each row.
};

// Returns an empty batch with a vector for each column.
inline std::vector<Vector> vectors_for(std::span<const ParquetColumn> columns) {
  std::vector<Vector> batch;
  batch.reserve(columns.size());
  for (const ParquetColumn& column : columns) batch.emplace_back(column.type);
  return batch;
}

struct WrittenFile {
  uint64_t size = 0;
  uint64_t rows = 0;
  std::string checksum;
};

// Every reader knows Snappy. LZ4 (LZ4_RAW) reads several times as fast, and few lack it.
enum class Codec { Snappy, Lz4 };

class ParquetWriter {
 public:
  ParquetWriter(std::unique_ptr<store::ObjectWriter> object, std::vector<ParquetColumn> columns,
                Codec codec = Codec::Snappy);
  ~ParquetWriter();

  // `batch` must have a vector for each column, all of one size. A row group's first batch is the
  // sample from which its encodings are chosen.
  Status write(std::span<const Vector> batch);
  Result<WrittenFile> finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Different row groups may be read from several threads at once.
class ParquetReader {
 public:
  // Loads Arrow's library now, in a program that would otherwise load it at the first open().
  static void prepare();

  static Result<ParquetReader> open(std::unique_ptr<store::ObjectReader> object);

  [[nodiscard]] size_t group_count() const;
  [[nodiscard]] size_t group_rows(size_t group) const;

  // Returns false if the statistics show that no value of this 64-bit column is `least` or more.
  [[nodiscard]] bool may_reach(size_t group, const std::string& column, int64_t least) const;

  // Replaces the content of `out`. A column that the file lacks is all NULL.
  // If any rows are `picked`, in ascending order, it gets only those.
  Status read(size_t group, const ParquetColumn& column, Vector& out,
              std::span<const uint32_t> picked = {}) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace varve::delta
