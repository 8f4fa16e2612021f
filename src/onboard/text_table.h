// A file's records as text, and which of those at its top and its end are no data.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/records.h"

namespace varve::onboard {

struct TextRow {
  std::vector<std::string> cells;  // It has one for each column, which is empty for NULL.
  bool is_bad = false;
  bool is_short = false;

  // These tell whether its first value is a word such as "Total", "Subtotal" or "TRL".
  [[nodiscard]] bool is_called_total() const;
  [[nodiscard]] bool is_called_subtotal() const;
  [[nodiscard]] bool is_called_trailer() const;

  // Returns the values, in quotes, for a message.
  [[nodiscard]] std::string shown() const;
};

struct TextTable {
  // Of a long file it keeps the first rows and the last. It fails if the file is damaged.
  static Result<TextTable> read(formats::RecordFile& file);

  // Counts the rows at the end that are unlike the others: small print, a trailer or a total.
  [[nodiscard]] size_t count_footer() const;

  // These judge a row against those from `begin` up to `end`.
  [[nodiscard]] bool is_total(const TextRow& row, size_t begin, size_t end) const;
  [[nodiscard]] bool is_units(const TextRow& row, size_t begin, size_t end) const;

  // Says what the header is like, beside the rows up to `end`.
  enum class Header { Names, Unsure, Data };
  [[nodiscard]] Header judge_header(size_t end) const;

  bool has_header = false;
  bool is_whole = true;
  uint64_t first_line = 0;  // It is that of the first row.
  std::vector<std::string> names;
  std::vector<TextRow> rows;
  std::optional<Error> first_fault;  // It is that of the first bad row.
};

// Tells whether a cell is a number or a date, however it is written.
bool is_figure(std::string_view cell);

// Tells whether a cell is a word such as n/a, which stands for no value.
bool is_placeholder(std::string_view cell);

}  // namespace varve::onboard
