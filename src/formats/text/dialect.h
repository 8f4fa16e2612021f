// Text whose fields are not set apart as RFC 4180 has it: by a longer delimiter, another quote or
// none, an escape, or their widths.
//
// Only the ends of records are found in the text as it is, which keeps unchanged records cheap. A
// record that must be parsed is first rewritten as plain CSV, so one reader gives every verdict.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "formats/text/scanner.h"

namespace varve::formats {

// A workbook's sheet is read as text with this escape, which XML cannot hold. It is followed by `n`
// or `r` for a line end in a cell, so that each row is one line.
inline constexpr char kSheetEscape = '\x1B';

struct Dialect {
  std::string delimiter;
  char quote = '"';    // It is zero if there is none.
  char escape = '\0';  // It is zero if there is none.
  std::vector<size_t> widths;

  // Tells whether the vector scanner reads it as it is.
  [[nodiscard]] bool is_usual() const {
    return delimiter.size() == 1 && quote == '"' && escape == '\0' && widths.empty();
  }

  // In a sheet, a field with no quotes is a number, a date or a boolean in its plain spelling, and
  // a row leaves out the empty cells at its end.
  [[nodiscard]] bool is_sheet() const { return escape == kSheetEscape; }

  // The result points to this object, unless the dialect is the usual one.
  [[nodiscard]] Syntax syntax(char line_end = '\n') const;

  // It has the contract of the function of this name in scanner.h.
  uint64_t find_record_ends(std::string_view bytes, char line_end, ScanState& state,
                            Buffer<uint32_t>& ends) const;

  // Appends a record, which must be UTF-8, to `csv` with commas and double quotes. It returns false
  // if text follows a closing quote, or if a quote or an escape is left open.
  [[nodiscard]] bool append_as_csv(std::string_view record, Buffer<char>& csv) const;

  // Returns a text that differs for any two dialects.
  [[nodiscard]] std::string signature() const;
};

}  // namespace varve::formats
