// Parquet's records to a Grid. A value that already has its column's type is not spelled and parsed
// again: it is taken as it is, if it lies in the range that parsing would let through.
#include <cmath>

#include "base/row.h"
#include "base/text.h"
#include "base/time.h"
#include "formats/grid.h"
#include "formats/parquet/record.h"
#include "formats/text/encoding.h"

namespace varve::formats {
namespace {

bool is_stored_alike(CellType from, Type to) {
  switch (to.kind) {
    case Type::Boolean:
      return from.kind == CellType::Boolean;
    case Type::Bigint:
      return from.kind == CellType::Signed;
    case Type::Double:
      return from.kind == CellType::Real;
    case Type::Decimal:
      return from.kind == CellType::Decimal && from.scale == to.scale;
    case Type::Date:
      return from.kind == CellType::Date;
    case Type::Timestamp:
      return from.kind == CellType::Timestamp && from.scale == 6;
    default:
      return false;
  }
}

class ParquetGridSplitter final : public GridSplitter {
 public:
  ParquetGridSplitter(std::vector<CellType> types, bool spells_values)
      : types_(std::move(types)), spells_values_(spells_values) {}

  void split(std::span<const std::string_view> records, Grid& grid) override {
    room_.resize(records.size() * types_.size() * kLongestScalar + kPadding);
    char* room = room_.data();
    cursors_.clear();
    for (const std::string_view record : records) cursors_.push_back(record.data());
    for (size_t i = 0; i < types_.size(); ++i) {
      const CellType from = types_[i];
      Grid::Column& column = grid.columns[i];
      const std::span<GridCell> cells = grid.cells(i);
      take_cells(cells);
      // A float stands for its shortest digits, and not for the double that equals it.
      column.is_parsed = !spells_values_ && is_stored_alike(from, column.type) &&
                         (from.kind != CellType::Real || std::ranges::none_of(cells, is_float));
      column.kind = from.kind == CellType::Json                                    ? Field::Nested
                    : from.kind == CellType::Text || from.kind == CellType::Binary ? Field::Text
                                                                                   : Field::Plain;
      for (size_t row = 0; row < cells.size(); ++row) {
        GridCell& cell = cells[row];
        if (cell.present == 0) continue;
        if (from.kind >= CellType::Text) {
          if (!is_ascii(cell.bytes()) && !is_utf8(cell.bytes())) grid.is_regular[row] = 0;
        } else if (!column.is_parsed) {
          char* const text = std::exchange(room, write_scalar(from, cell.bytes(), room));
          cell = GridCell::of({text, room});
        } else if (!take_parsed(column.type, cell, room)) {
          grid.is_regular[row] = 0;
        }
      }
    }
  }

 private:
  static bool is_float(GridCell cell) { return cell.size == sizeof(float); }

  // Takes each record's next cell.
  void take_cells(std::span<GridCell> cells) {
    for (size_t row = 0; row < cells.size(); ++row) {
      const char* at = cursors_[row];
      const uint32_t prefix = static_cast<uint8_t>(*at++), present = prefix != 0 ? 1 : 0;
      const uint32_t size = prefix == kLongCell ? cell_as<uint32_t>({std::exchange(at, at + 4), 4})
                                                : prefix - present;
      cells[row] = {at, size, present};
      cursors_[row] = at + size;
    }
  }

  // Makes `cell` a cell of `type`. It returns false for a value that is not sure to be one.
  static bool take_parsed(Type type, GridCell& cell, char*& room) {
    if (type.kind == Type::Boolean) return true;
    if (type.kind == Type::Double) {
      const auto real = cell_as<double>(cell.bytes());
      return std::isnormal(real) || cell_as<uint64_t>(cell.bytes()) == 0;
    }
    const Int128 value = cell.size == 8 ? cell_as<int64_t>(cell.bytes()) : integer_of(cell.bytes());
    std::memcpy(room, &value, sizeof value);
    cell = GridCell::of({std::exchange(room, room + sizeof value), type.width()});
    if (type.kind == Type::Date) return value >= kFirstDay && value <= kLastDay;
    if (type.kind == Type::Timestamp) return value >= kFirstDay * kDay && value < kLastDay * kDay;
    return type.kind == Type::Bigint ||
           (value > -kPowersOfTen[type.precision] && value < kPowersOfTen[type.precision]);
  }

  std::vector<CellType> types_;
  bool spells_values_;
  Buffer<const char*> cursors_;
  Buffer<char> room_;
};

}  // namespace

std::unique_ptr<GridSplitter> make_parquet_grid_splitter(std::vector<CellType> types,
                                                         bool spells_values) {
  return std::make_unique<ParquetGridSplitter>(std::move(types), spells_values);
}

}  // namespace varve::formats
