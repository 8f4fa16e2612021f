#include "load/grid_decoder.h"

#include <algorithm>

namespace varve::load {
namespace {

using formats::GridCell;
using formats::kPadding;

constexpr size_t kWidestCell = 16;
constexpr ColumnId kMostId = (1 << 21) - 1;  // Up to this, an id and a short size fit in 4 bytes.

// These need work on each value, or a row's cells in another order.
bool needs_care(const Target& target) {
  return target.is_origin || target.column.type.kind == Type::Json ||
         !target.column.narrower.empty() || target.column.id > kMostId;
}

}  // namespace

std::unique_ptr<GridDecoder> GridDecoder::open(const ParseContext& parsing,
                                               formats::RecordFile& file,
                                               const FormerNames& former_names,
                                               formats::Conventions conventions) {
  // Rules and erasures look at fields that a row may not have.
  if (!parsing.rules.empty() || !parsing.erasures.empty()) return nullptr;
  auto splitter = file.grid_splitter();
  if (!splitter) return nullptr;
  std::vector<Target> targets;
  std::vector<Type> types;
  std::map<ColumnId, uint32_t> by_id;
  size_t vital = 0;
  for (uint32_t column = 0; column < file.column_count(); ++column) {
    const Target& target =
        targets.emplace_back(target_in(file, column, former_names, parsing.registry));
    types.push_back(target.column.type);
    vital += target.is_vital ? 1 : 0;
    if (needs_care(target)) return nullptr;
    if (target.column.id != 0 && !by_id.emplace(target.column.id, column).second) return nullptr;
  }
  const config::TableSemantics& semantics = parsing.table.semantics;
  if (vital < count_vital_columns(semantics) ||
      std::ranges::count(targets, true, &Target::is_key) < std::ssize(semantics.key))
    return nullptr;

  std::unique_ptr<GridDecoder> decoder(
      new GridDecoder(parsing, std::move(splitter), types, conventions));
  for (const auto [id, column] : by_id) {
    const Target& target = targets[column];
    const GridCell* const cells = decoder->grid_.cells(column).data();
    decoder->stored_.push_back(column);
    decoder->rows_.add_column(target.column, cells);
    if (target.is_key) decoder->keys_.add_column(target.column, cells);
    if (target.is_key || target.is_vital) decoder->needed_.push_back(column);
  }
  decoder->room_.resize(by_id.size() * decoder->most_records() * kWidestCell + kPadding);
  return decoder;
}

void GridDecoder::decode(std::span<const std::string_view> records) {
  grid_.reset(records.size());
  splitter_->split(records, grid_);
  char* room = room_.data();
  size_t most_text = 0;
  for (const uint32_t column : stored_) {
    parser_.parse_column(grid_, column, room);
    const size_t width = grid_.columns[column].type.width();
    room += width * records.size();
    if (width != 0) continue;
    for (const GridCell& cell : grid_.cells(column)) most_text += cell.size;
  }
  for (const uint32_t column : needed_) {
    const std::span<const GridCell> cells = grid_.cells(column);
    for (size_t i = 0; i < cells.size(); ++i) grid_.is_regular[i] &= cells[i].present;
  }
  rows_.assemble(records.size(), most_text);
  keys_.assemble(records.size(), most_text);
}

void GridDecoder::Rows::add_column(const Column& column, const GridCell* cells) {
  Buffer<char> empty_cell;
  append_cell(empty_cell, column.id, {});
  Source source{cells, 0, static_cast<uint16_t>(empty_cell.size() - 1), column.type.width() == 0};
  std::memcpy(&source.id_bytes, empty_cell.data(), source.id_size);
  sources_.push_back(source);
}

// Each cell is copied with a fixed number of bytes, which the next one partly overwrites. So no
// branch depends on its size, or on whether it is NULL.
void GridDecoder::Rows::assemble(size_t count, size_t most_text) {
  bytes_.resize(most_text + count * sources_.size() * (kWidestCell + 4) + 2 * kPadding);
  starts_.resize(count + 1);
  const std::span<const Source> sources = sources_;
  char* const first = bytes_.data();
  char* out = first;
  for (size_t row = 0; row < count; ++row) {
    starts_[row] = out - first;
    for (const Source source : sources) {
      const GridCell cell = source.cells[row];
      const uint32_t prefix = source.id_bytes | cell.size << 8 * source.id_size;
      std::memcpy(out, &prefix, sizeof prefix);
      char* const body = out + source.id_size + 1;
      size_t step = (source.id_size + 1 + cell.size) & (0 - cell.present);
      if (!source.is_text) {
        std::memcpy(body, cell.data, kWidestCell);
      } else if (cell.size <= kPadding) {
        std::memcpy(body, cell.data, kPadding);
      } else {
        step = std::copy_n(cell.data, cell.size, write_number(cell.size, body - 1)) - out;
      }
      out += step;
    }
  }
  starts_[count] = out - first;
}

}  // namespace varve::load
