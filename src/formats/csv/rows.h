// The first rows of a CSV file as cells, from which its delimiter and its header are told.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/text/dialect.h"
#include "formats/text/encoding.h"

namespace varve::formats {

struct CsvHead {
  std::string_view text;
  bool whole_file;
  bool known_utf8;
  char usual_delimiter;  // It is the delimiter that the file's suffix suggests.
};

struct CsvRow {
  std::string_view text;
  bool after_blank = false;
  std::vector<std::string> cells;  // They have no outer spaces.

  // Counts the cells that are not empty.
  [[nodiscard]] size_t filled() const;

  // Counts the cells, leaving out the empty ones at the row's end.
  [[nodiscard]] size_t width() const;

  [[nodiscard]] bool has_number() const;
  [[nodiscard]] size_t count_named(std::span<const std::string> folded_names) const;
};

// Tells whether a cell is a number, a date or a time, written with digits and signs alone.
bool is_numeric(std::string_view cell);

// Splits the start of a file into rows by one dialect, as they are asked for. Blank rows and the
// footer are left out.
class CsvRows {
 public:
  // The head and the dialect must outlive this object.
  CsvRows(const CsvHead& head, const Dialect& dialect, size_t footer_rows);

  // Reads up to `count` rows from row `first` on. The result is valid until the next call.
  std::span<const CsvRow> from(size_t first, size_t count);

 private:
  [[nodiscard]] std::string_view row_text(size_t i) const;
  void read_row();
  std::vector<std::string> split_cells(std::string_view text);

  const CsvHead& head_;
  const Dialect& dialect_;
  Syntax syntax_;
  RecordDecoder decoder_;
  Buffer<uint32_t> ends_;
  size_t next_end_ = 0;
  bool after_blank_ = false;
  std::vector<CsvRow> rows_;
};

}  // namespace varve::formats
