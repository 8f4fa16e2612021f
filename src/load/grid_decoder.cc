#include "load/grid_decoder.h"

#include <algorithm>

#include "base/text.h"

namespace varve::load {
namespace {

using formats::GridCell;
using formats::kPadding;

constexpr size_t kWidestCell = 16;
constexpr ColumnId kMostId = (1 << 21) - 1;  // Up to this, an id and a short size fit in 4 bytes.

// These need work on each value, or a row's cells in another order.
bool needs_care(const Target& target) {
  return target.is_origin || target.is_hidden || target.column.type.kind == Type::Json ||
         !target.column.narrower.empty() || target.column.id > kMostId;
}

}  // namespace

std::unique_ptr<GridDecoder> GridDecoder::open(const ParseContext& parsing,
                                               formats::RecordFile& file,
                                               const FormerNames& former_names,
                                               formats::Conventions conventions) {
  auto splitter = file.grid_splitter();
  if (!splitter || parsing.table.semantics.keeps_values()) return nullptr;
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
  if (vital < parsing.table.vital_columns().size() ||
      std::ranges::count(targets, true, &Target::is_key) < std::ssize(semantics.key))
    return nullptr;

  std::unique_ptr<GridDecoder> decoder(
      new GridDecoder(parsing, std::move(splitter), types, conventions));
  for (size_t column = 0; column < targets.size(); ++column)
    decoder->grid_.columns[column].spelling = targets[column].spelling;
  for (const auto [id, column] : by_id) {
    const Target& target = targets[column];
    const GridCell* const cells = decoder->grid_.cells(column).data();
    decoder->parsed_.insert(column);
    decoder->rows_.add_column(target.column, cells);
    if (target.is_key) decoder->keys_.add_column(target.column, cells);
    if (target.is_key || target.is_vital) decoder->needed_.push_back(column);
  }
  if (!decoder->look_at(parsing.rules.columns(), targets, decoder->rule_rows_)) return nullptr;
  for (size_t i = 0; i < parsing.erasures.size(); ++i) {
    if (!decoder->look_at(parsing.erasures[i].columns, targets, decoder->erasure_rows_[i]))
      return nullptr;
  }
  decoder->room_.resize(decoder->parsed_.size() * decoder->most_records() * kWidestCell + kPadding);
  return decoder;
}

bool GridDecoder::look_at(std::span<const Column> columns, std::span<const Target> targets,
                          Rows& rows) {
  std::set<std::string> names;
  for (const Column& column : columns) {
    const std::string name = fold_name(parsing_.table.resolve_alias(column.name));
    const auto found = std::ranges::find(targets, name, &Target::folded);
    if (found == targets.end()) continue;
    if (found->column.type != column.type || !names.insert(name).second) return false;
    const auto in_file = static_cast<uint32_t>(found - targets.begin());
    parsed_.insert(in_file);
    rows.add_column(column, grid_.cells(in_file).data());
  }
  return true;
}

void GridDecoder::decode(std::span<const std::string_view> records) {
  grid_.reset(records.size());
  splitter_->split(records, grid_);
  char* room = room_.data();
  size_t most_text = 0;
  for (const uint32_t column : parsed_) {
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
  for (Rows* rows : {&rows_, &keys_, &rule_rows_}) rows->assemble(records.size(), most_text);
  for (Rows& rows : erasure_rows_) rows.assemble(records.size(), most_text);
  if (parsing_.may_drop()) leave_out_erased();
}

// It also leaves out each record with an unsure value, since it matters whether that value decides
// that the record is dropped.
void GridDecoder::leave_out_erased() {
  for (size_t i = 0; i < grid_.is_regular.size(); ++i) {
    if ((grid_.evidence[i] & formats::kUnsure) != 0) grid_.is_regular[i] = 0;
    for (size_t list = 0; list < erasure_rows_.size() && is_decoded(i); ++list) {
      const table::Erasures& erasures = parsing_.erasures[list];
      if (erasures.has(erasures.digest_of(erasure_rows_[list].at(i)))) grid_.is_regular[i] = 0;
    }
  }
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
