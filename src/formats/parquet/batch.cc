#include "formats/parquet/batch.h"

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include <algorithm>
#include <deque>
#include <limits>
#include <numeric>
#include <ranges>

#include "base/row.h"
#include "formats/json/compact.h"
#include "formats/limits.h"
#include "formats/parquet/column_hash.h"
#include "formats/text/scanner.h"

namespace varve::formats {
namespace {

using Id = arrow::Type;
using Cell = std::string_view;  // A NULL cell has a null data pointer.

template <class T, class From>
const T& as(const From& value) {
  return static_cast<const T&>(value);
}

int second_digits(arrow::TimeUnit::type unit) { return 3 * static_cast<int>(unit); }

void append_json(const arrow::Array& array, int64_t i, std::string& out);

// Reads any array, slowly. A cell that Arrow does not hold as bytes is built in `made`.
Cell cell_at(const arrow::Array& array, int64_t i, std::string& made) {
  const auto never_null = [](std::string_view text) { return text.empty() ? Cell("") : text; };
  if (array.IsNull(i)) return {};
  switch (array.type_id()) {
    case Id::BOOL:
      return as<arrow::BooleanArray>(array).Value(i) ? Cell("\1", 1) : Cell("\0", 1);
    case Id::STRING:
    case Id::BINARY:
      return never_null(as<arrow::BinaryArray>(array).GetView(i));
    case Id::LARGE_STRING:
    case Id::LARGE_BINARY:
      return never_null(as<arrow::LargeBinaryArray>(array).GetView(i));
    case Id::STRING_VIEW:
    case Id::BINARY_VIEW:
      return never_null(as<arrow::BinaryViewArray>(array).GetView(i));
    case Id::EXTENSION:
      return cell_at(*as<arrow::ExtensionArray>(array).storage(), i, made);
    case Id::DICTIONARY: {
      const auto& coded = as<arrow::DictionaryArray>(array);
      return cell_at(*coded.dictionary(), coded.GetValueIndex(i), made);
    }
    default:
      break;
  }
  const CellType::Kind kind = cell_type(*array.type()).kind;
  if (kind == CellType::Json) {
    append_json(array, i, made);
    return made;
  }
  if (kind == CellType::Printed)
    return made = array.GetScalar(i).ValueOr(arrow::MakeScalar(""))->ToString();
  const size_t width = array.type()->byte_width();
  return {array.data()->GetValues<char>(1, 0) + (array.offset() + i) * width, width};
}

using Members = std::vector<std::pair<std::string, std::string>>;

void append_object(Members members, std::string& out) {
  std::ranges::stable_sort(members, {}, &Members::value_type::first);
  out += '{';
  for (const auto& [name, value] : members) {
    if (&name != &members.front().first) out += ',';
    append_json_string(name, out);
    out.append(":").append(value);
  }
  out += '}';
}

void append_struct(const arrow::StructArray& array, int64_t i, std::string& out) {
  Members members;
  for (int field = 0; field < array.num_fields(); ++field) {
    append_json(*array.field(field), i,
                members.emplace_back(array.type()->field(field)->name(), "").second);
  }
  append_object(std::move(members), out);
}

void append_map(const arrow::MapArray& array, int64_t i, std::string& out) {
  Members members;
  for (int64_t entry = array.value_offset(i); entry < array.value_offset(i + 1); ++entry) {
    auto& [name, value] = members.emplace_back();
    std::string made;
    const Cell key = cell_at(*array.keys(), entry, made);
    if (key.data() != nullptr) append_cell_text(cell_type(*array.keys()->type()), key, name);
    append_json(*array.items(), entry, value);
  }
  append_object(std::move(members), out);
}

template <class List>
void append_list(const arrow::Array& array, int64_t i, std::string& out) {
  const auto& list = as<List>(array);
  out += '[';
  for (int64_t item = 0; item < list.value_length(i); ++item) {
    if (item != 0) out += ',';
    append_json(*list.values(), list.value_offset(i) + item, out);
  }
  out += ']';
}

void append_json_scalar(const arrow::Array& array, int64_t i, std::string& out) {
  std::string made, text;
  const Cell cell = array.IsNull(i) ? Cell() : cell_at(array, i, made);
  if (cell.data() == nullptr) {
    out += "null";
    return;
  }
  const CellType type = cell_type(*array.type());
  const bool bare = type.kind <= CellType::Decimal || type.kind >= CellType::Printed;
  append_cell_text(type, cell, bare ? out : text);
  if (!bare) append_json_string(text, out);
}

void append_json(const arrow::Array& array, int64_t i, std::string& out) {
  switch (array.IsNull(i) ? Id::NA : array.type_id()) {
    case Id::STRUCT:
      return append_struct(as<arrow::StructArray>(array), i, out);
    case Id::MAP:
      return append_map(as<arrow::MapArray>(array), i, out);
    case Id::LIST:
      return append_list<arrow::ListArray>(array, i, out);
    case Id::LARGE_LIST:
      return append_list<arrow::LargeListArray>(array, i, out);
    case Id::LIST_VIEW:
      return append_list<arrow::ListViewArray>(array, i, out);
    case Id::LARGE_LIST_VIEW:
      return append_list<arrow::LargeListViewArray>(array, i, out);
    case Id::FIXED_SIZE_LIST:
      return append_list<arrow::FixedSizeListArray>(array, i, out);
    default:
      return append_json_scalar(array, i, out);
  }
}

bool is_long(Cell cell) { return cell.size() + 1 >= kLongCell; }

[[gnu::always_inline]] inline char* write_cell(Cell cell, char* out) {
  if (cell.data() == nullptr) {
    *out = 0;
    return out + 1;
  }
  *out++ = static_cast<char>(is_long(cell) ? kLongCell : cell.size() + 1);
  if (is_long(cell)) out = std::ranges::copy(bytes_of(static_cast<uint32_t>(cell.size())), out).out;
  copy_cell(cell, out);
  return out + cell.size();
}

class ColumnCells {
 public:
  explicit ColumnCells(const arrow::Array& array) : array_(array) {
    const Id::type id = array.type_id();
    if (id == Id::STRING || id == Id::BINARY || id == Id::BOOL) return;
    const bool direct = id != Id::DICTIONARY && id != Id::EXTENSION;
    if (direct && cell_type(*array.type()).kind < CellType::Text) {
      width_ = array.type()->byte_width();
      return;
    }
    cells_.reserve(array.length());
    for (int64_t i = 0; i < array.length(); ++i) {
      if (made_.empty() || !made_.back().empty()) made_.emplace_back();
      cells_.push_back(cell_at(array, i, made_.back()));
    }
  }

  // Calls visit(i, cell) with the cell of each rows[i].
  template <class Rows, class Visit>
  void for_each(const Rows& rows, const Visit& visit) const {
    if (!cells_.empty()) return each(rows, visit, [this](int64_t i) { return cells_[i]; });
    if (array_.type_id() == Id::BOOL) {
      const auto& flags = as<arrow::BooleanArray>(array_);
      return each(rows, visit, [&](int64_t i) { return Cell(&"\0\1"[flags.Value(i) ? 1 : 0], 1); });
    }
    // With the width a constant, copying a cell is one instruction.
    if (width_ == 4) return each_fixed(rows, visit, std::integral_constant<size_t, 4>());
    if (width_ == 8) return each_fixed(rows, visit, std::integral_constant<size_t, 8>());
    if (width_ == 16) return each_fixed(rows, visit, std::integral_constant<size_t, 16>());
    if (width_ != 0) return each_fixed(rows, visit, width_);
    const int32_t* offsets = array_.data()->GetValues<int32_t>(1);
    const char* text = array_.data()->GetValues<char>(2, 0);
    each(rows, visit, [offsets, text = text != nullptr ? text : ""](int64_t i) {
      return Cell(text + offsets[i], offsets[i + 1] - offsets[i]);
    });
  }

  void hash(const ColumnHasher hasher) const {
    const auto rows = std::views::iota(int64_t{0}, array_.length());
    const auto add = [&](int64_t row, Cell cell)
                         __attribute__((always_inline)) { hasher.add(row, cell); };
    if (!has_slack()) return for_each(rows, add);
    const int32_t* const offsets = as<arrow::BinaryArray>(array_).raw_value_offsets();
    int32_t longest = 0;
    for (const int64_t row : rows) longest = std::max(longest, offsets[row + 1] - offsets[row]);
    each_string(rows, [=](int64_t row, Cell cell, size_t present) {
      if (cell.size() > ColumnHasher::kShort) return hasher.add(row, cell);
      hasher.add_short(row, cell.data(), cell.size(), present, longest);
    });
  }

  // Writes the cell of each rows[i] at `ends[i]`, and advances that pointer. It may overwrite
  // kStringSlack bytes more.
  void write(std::span<const uint32_t> rows, char** ends) const {
    if (!has_slack())
      return for_each(rows, [ends](size_t i, Cell cell) { ends[i] = write_cell(cell, ends[i]); });
    each_string(rows, [ends](size_t i, Cell cell, size_t present) {
      char* const out = ends[i];
      if (cell.size() > kStringSlack) return void(ends[i] = write_cell(cell, out));
      *out = static_cast<char>(cell.size() + present);
      std::memcpy(out + 1, cell.data(), kStringSlack);
      ends[i] = out + 1 + cell.size();
    });
  }

 private:
  [[nodiscard]] bool has_slack() const {
    if (array_.type_id() != Id::STRING && array_.type_id() != Id::BINARY) return false;
    const auto& strings = as<arrow::BinaryArray>(array_);
    const size_t end = strings.value_offset(strings.length());
    return strings.value_data() &&
           std::cmp_less_equal(end + kStringSlack, strings.value_data()->size());
  }

  // Strings come in all sizes, and NULLs at random: a branch on either would often miss. So this
  // gives a NULL as an empty cell, and says by 1 or 0 whether it is present.
  template <class Rows, class Visit>
  void each_string(const Rows& rows, const Visit& visit) const {
    const auto& strings = as<arrow::BinaryArray>(array_);
    const uint8_t* const valid = strings.null_bitmap_data();
    const int32_t* const offsets = strings.raw_value_offsets();
    const char* const text = strings.data()->GetValues<char>(2, 0);
    for (size_t i = 0, first = strings.offset(); const size_t row : rows) {
      const size_t present =
          valid == nullptr || arrow::bit_util::GetBit(valid, first + row) ? 1 : 0;
      visit(i++, Cell(text + offsets[row], present * (offsets[row + 1] - offsets[row])), present);
    }
  }

  template <class Rows, class Visit, class Width>
  void each_fixed(const Rows& rows, const Visit& visit, Width width) const {
    const char* values = array_.data()->GetValues<char>(1, 0) + array_.offset() * width;
    each(rows, visit, [=](int64_t i) { return Cell(values + i * width, width); });
  }

  template <class Rows, class Visit, class Get>
  void each(const Rows& rows, const Visit& visit, const Get& get) const {
    const uint8_t* valid = array_.null_bitmap_data();
    for (int64_t i = 0, first = array_.offset(); const int64_t row : rows) {
      if (valid == nullptr || arrow::bit_util::GetBit(valid, first + row)) {
        visit(i++, get(row));
      } else {
        visit(i++, Cell());
      }
    }
  }

  const arrow::Array& array_;
  size_t width_ = 0;
  std::vector<Cell> cells_;  // It is used only for a column that has no fast path.
  std::deque<std::string> made_;
};

}  // namespace

CellType cell_type(const arrow::DataType& type) {
  const Id::type id = type.id();
  if (id == Id::DICTIONARY) return cell_type(*as<arrow::DictionaryType>(type).value_type());
  if (id == Id::EXTENSION) {
    const auto& extension = as<arrow::ExtensionType>(type);
    return extension.extension_name() == "arrow.uuid" ? CellType{CellType::Uuid}
                                                      : cell_type(*extension.storage_type());
  }
  if (id == Id::TIMESTAMP) {
    const auto& timestamp = as<arrow::TimestampType>(type);
    return {CellType::Timestamp, second_digits(timestamp.unit()), !timestamp.timezone().empty()};
  }
  if (arrow::is_decimal(id)) {
    const int scale = as<arrow::DecimalType>(type).scale();
    const bool usual = id != Id::DECIMAL256 && scale >= 0 && scale <= Type::kMaxPrecision;
    return usual ? CellType{CellType::Decimal, scale} : CellType{CellType::Printed};
  }
  if (arrow::is_time(id)) return {CellType::Time, second_digits(as<arrow::TimeType>(type).unit())};
  if (id == Id::BOOL) return {CellType::Boolean};
  if (id == Id::DATE32) return {CellType::Date};
  if (id == Id::FLOAT || id == Id::DOUBLE) return {CellType::Real};
  if (arrow::is_signed_integer(id) || id == Id::DURATION) return {CellType::Signed};
  if (arrow::is_unsigned_integer(id)) return {CellType::Unsigned};
  if (arrow::is_string(id) || id == Id::STRING_VIEW) return {CellType::Text};
  if (arrow::is_binary(id) || id == Id::BINARY_VIEW || id == Id::FIXED_SIZE_BINARY)
    return {CellType::Binary};
  const bool nested = id == Id::STRUCT || arrow::is_list_like(id) || arrow::is_list_view(id);
  return {nested ? CellType::Json : CellType::Printed};
}

Status write_records(const arrow::RecordBatch& batch, Hash128 salt, const Sieve& sieve,
                     Chunk& chunk) {
  static_assert(kStringSlack >= ColumnHasher::kShort);
  chunk.spans.assign(batch.num_rows(), {});
  if (chunk.spans.empty()) return {};
  std::deque<ColumnCells> columns;
  for (const auto& array : batch.columns()) columns.emplace_back(*array);
  std::vector<uint32_t> all(sieve ? 0 : chunk.spans.size());
  std::ranges::iota(all, 0);
  std::span<const uint32_t> rows = all;
  if (sieve) {
    chunk.fingerprints.assign(chunk.spans.size(), {});
    for (size_t i = 0; i < columns.size(); ++i) columns[i].hash({salt, i, chunk.fingerprints});
    ColumnHasher::finish(chunk.fingerprints);
    rows = sieve(chunk.fingerprints);
  }

  std::vector<size_t> sizes(rows.size(), columns.size());
  for (const ColumnCells& column : columns) {
    column.for_each(rows, [size = sizes.data()](size_t i, Cell cell) {
      size[i] += cell.size() + (is_long(cell) ? 4 : 0);
    });
  }
  size_t total = 0;
  for (size_t i = 0; i < rows.size(); total += sizes[i++] + kStringSlack) {
    if (sizes[i] > kMaxRecordBytes || total + sizes[i] > std::numeric_limits<uint32_t>::max())
      return fail(record_too_large());
    chunk.spans[rows[i]] = {static_cast<uint32_t>(total), static_cast<uint32_t>(sizes[i])};
  }
  chunk.bytes.resize(total + kPadding);
  std::vector<char*> ends;
  ends.reserve(rows.size());
  for (const uint32_t row : rows) ends.push_back(chunk.bytes.data() + chunk.spans[row].begin);
  for (const ColumnCells& column : columns) column.write(rows, ends.data());
  return {};
}

}  // namespace varve::formats
