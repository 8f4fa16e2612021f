// The fields of a few records, held a column at a time.
//
// A loop over one column meets values of one type and much the same shape, so it needs few branches
// and the processor can work on several at once. Only regular records are read this way. Any other
// is marked, and is left to Splitter::split and ValueParser::parse, which define every verdict.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "base/type.h"
#include "formats/records.h"
#include "formats/text/scanner.h"

namespace varve::formats {

// A field, or the cell that was parsed from it. kPadding readable bytes follow `data` and its end.
struct GridCell {
  const char* data;
  uint32_t size;
  uint32_t present;  // It is 1, or 0 for NULL.

  static GridCell of(std::string_view bytes, bool present = true) {
    return {bytes.data(), static_cast<uint32_t>(bytes.size()), present ? 1U : 0U};
  }
  static GridCell null() {
    static constexpr char kNothing[kPadding] = {};
    return {kNothing, 0, 0};
  }
  [[nodiscard]] std::string_view bytes() const { return {data, size}; }
};

class Grid {
 public:
  struct Column {
    Type type;  // The table gives these two, and the splitter sets the others.
    const Spelling* spelling = nullptr;
    Field::Kind kind = Field::Text;
    bool is_parsed = false;  // The format is typed, and gave cells of `type` in place of text.
  };

  explicit Grid(std::span<const Type> types)
      : most_rows_(std::clamp<size_t>(2048 / (types.size() + 1), 16, 128)) {
    for (const Type type : types) columns.push_back({type});
    cells_.assign(types.size() * most_rows_, GridCell::null());
  }

  // So many rows keep the grid in the processor's nearest cache.
  [[nodiscard]] size_t most_rows() const { return most_rows_; }

  // Starts on other records, which are all regular so far.
  void reset(size_t rows) {
    is_regular.assign(rows, 1);
    evidence.assign(rows, 0);
  }

  [[nodiscard]] std::span<GridCell> cells(size_t column) {
    return {&cells_[column * most_rows_], is_regular.size()};
  }

  // Marks a record, and makes all its fields NULL.
  void leave_out(size_t row) {
    is_regular[row] = 0;
    for (size_t column = 0; column < columns.size(); ++column)
      cells(column)[row] = GridCell::null();
  }

  std::vector<Column> columns;
  Buffer<uint8_t> is_regular;
  Buffer<Evidence> evidence;

 private:
  size_t most_rows_;
  Buffer<GridCell> cells_;
};

}  // namespace varve::formats
