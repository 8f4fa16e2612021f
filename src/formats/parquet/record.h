// Parquet has no records of bytes, so they are made for the rows that must be parsed.
//
// A record is its columns' cells in order, each after a prefix: the byte 0 for NULL, the cell's
// size plus one, or the byte 255 and the size in four bytes. A cell is the value as Arrow holds it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/records.h"

namespace varve::formats {

inline constexpr uint8_t kLongCell = 255;
inline constexpr int64_t kFirstDay = -719'162, kLastDay = 2'932'896;  // These span years 1 to 9999.

// What a column's cells are, and so how they are written as text.
struct CellType {
  enum Kind : uint8_t {
    Boolean,
    Signed,
    Unsigned,
    Real,
    Decimal,
    Date,
    Time,
    Timestamp,
    Uuid,  // The kinds up to this one have cells of a fixed size.
    Text,
    Binary,
    Printed,
    Json,
  };

  Kind kind = Text;
  int scale = 0;  // It counts the digits after the point, of a decimal or of a second.
  bool utc = false;
};

// Appends a cell in its plain spelling. Binary that is not UTF-8 is written as \x and hex digits.
void append_cell_text(CellType type, std::string_view cell, std::string& out);

// Writes a cell of fixed size in that spelling, and returns its end.
inline constexpr size_t kLongestScalar = 96;
char* write_scalar(CellType type, std::string_view cell, char* out);

std::unique_ptr<Splitter> make_parquet_splitter(std::vector<CellType> types);

// With `spells_values`, every field is given as text, because some option bears on its spelling.
std::unique_ptr<GridSplitter> make_parquet_grid_splitter(std::vector<CellType> types,
                                                         bool spells_values);

}  // namespace varve::formats
