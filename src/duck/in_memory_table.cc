#include "duck/in_memory_table.h"

#include <arrow/c/abi.h>
#include <fmt/format.h>

#include <array>

#include "base/text.h"

namespace varve::duck {
namespace {

constexpr int64_t kPageRows = 2048;  // This is the size of DuckDB's own batches.

std::vector<Column> columns_of(const std::vector<InMemoryTable::Heading>& headings) {
  std::vector<Column> columns;
  for (const auto& [name, kind] : headings) {
    columns.push_back({static_cast<ColumnId>(columns.size()), name, {kind}});
  }
  return columns;
}

void append_bit(std::string& bits, int64_t index, bool bit) {
  if (index % 8 == 0) bits += '\0';
  bits.back() = static_cast<char>(bits.back() | (bit ? 1 : 0) << index % 8);
}

// One column of a page, in Arrow's layout.
struct Strip {
  std::string valid;
  std::string values;
  std::vector<int64_t> offsets = {0};
  std::array<const void*, 3> buffers{};
  ArrowArray array{};

  void add(const Field& field, std::optional<std::string_view> cell) {
    append_bit(valid, array.length, cell.has_value());
    if (field.kind == Kind::Boolean) {
      append_bit(values, array.length, cell && (*cell)[0] != 0);
    } else if (field.format == "U") {
      values += cell.value_or("");
      offsets.push_back(static_cast<int64_t>(values.size()));
    } else {
      const std::string_view bytes = cell.value_or("").substr(0, field.width);
      const bool negative = !bytes.empty() && (bytes.back() & 0x80) != 0;
      values.append(bytes).append(field.width - bytes.size(), negative ? '\xFF' : '\0');
    }
    ++array.length;
    array.null_count += cell ? 0 : 1;
  }

  // The strip must be empty.
  void fill(const Field& field, size_t width, const InMemoryTable::Cells& cells, size_t first,
            size_t count) {
    const auto present = cells.present.subspan(first, count);
    if (width == 0 || field.kind == Kind::Boolean) {
      for (size_t i = first; i < first + count; ++i) {
        const auto cell = width == 0 ? cells.texts[i] : cells.fixed.substr(i * width, width);
        add(field, cells.present[i] != 0 ? std::optional(cell) : std::nullopt);
      }
      return;
    }
    const std::string_view fixed = cells.fixed.substr(first * width, count * width);
    values = fixed;
    if (std::cmp_less(width, field.width)) {  // Every decimal has 16 bytes here.
      values.resize(count * sizeof(Int128));
      for (size_t i = 0; i < count; ++i) {
        const Int128 wide = cell_as<int64_t>(fixed.substr(i * width, width));
        std::memcpy(&values[i * sizeof wide], &wide, sizeof wide);
      }
    }
    valid.assign((count + 7) / 8, '\xFF');
    array.length = std::ssize(present);
    array.null_count = std::ranges::count(present, 0);
    for (size_t i = 0; i < count && array.null_count != 0; ++i)
      valid[i / 8] = static_cast<char>(valid[i / 8] ^ (present[i] == 0 ? 1 : 0) << i % 8);
  }

  ArrowArray* finish(const Field& field) {
    const bool varies = field.format == "U";
    buffers = {valid.data(), varies ? static_cast<void*>(offsets.data()) : values.data(),
               values.data()};
    array.n_buffers = varies ? 3 : 2;
    array.buffers = buffers.data();
    array.release = [](ArrowArray* released) { released->release = nullptr; };
    return &array;
  }
};

}  // namespace

Field field_of(const Column& column) {
  const auto field = [&](Kind kind, int width, std::string format) {
    return Field{.name = column.name,
                 .kind = kind,
                 .width = width,
                 .precision = column.type.precision,
                 .scale = column.type.scale,
                 .format = std::move(format)};
  };
  switch (column.type.kind) {
    case Type::Text:
      return field(Kind::Text, 8, "U");
    case Type::Json:
      return field(Kind::Json, 8, "U");
    case Type::Bigint:
      return field(Kind::Integer, 8, "l");
    case Type::Double:
      return field(Kind::Real, 8, "g");
    case Type::Boolean:
      return field(Kind::Boolean, 0, "b");
    case Type::Date:
      return field(Kind::Date, 4, "tdD");
    case Type::Timestamp:
      return field(Kind::TimestampTz, 8, "tsu:UTC");
    case Type::Decimal:
      return field(Kind::Decimal, 16,
                   fmt::format("d:{},{}", column.type.precision, column.type.scale));
  }
  std::unreachable();
}

struct InMemoryTable::Page {
  int64_t rows = 0;
  std::vector<Strip> strips;
  std::vector<ArrowArray*> children;
  const void* no_nulls = nullptr;
};

InMemoryTable::InMemoryTable(const std::vector<Heading>& headings)
    : InMemoryTable(columns_of(headings)) {}

InMemoryTable::InMemoryTable(const std::vector<Column>& columns) : columns_(columns) {
  for (const auto& column : columns) fields_.push_back(field_of(column));
}

InMemoryTable::InMemoryTable(InMemoryTable&&) noexcept = default;
InMemoryTable::~InMemoryTable() = default;

InMemoryTable::Page& InMemoryTable::new_page() {
  pages_.push_back(std::make_unique<Page>());
  pages_.back()->strips.resize(fields_.size());
  return *pages_.back();
}

InMemoryTable::Page& InMemoryTable::page_with_room() {
  if (pages_.empty() || pages_.back()->rows == kPageRows) new_page();
  ++pages_.back()->rows;
  return *pages_.back();
}

void InMemoryTable::add(const std::vector<Cell>& cells) {
  Page& page = page_with_room();
  for (size_t i = 0; i < fields_.size(); ++i) {
    std::optional<std::string> bytes = cells.at(i).bytes_;
    if (bytes && fields_[i].kind == Kind::Text && !is_utf8(*bytes)) bytes = printable(*bytes);
    if (fields_[i].kind == Kind::TimestampTz && bytes == bytes_of(kForever)) bytes.reset();
    page.strips[i].add(fields_[i], bytes);
  }
}

void InMemoryTable::add_row(std::string_view row) {
  Page& page = page_with_room();
  for (size_t i = 0; i < fields_.size(); ++i) {
    page.strips[i].add(fields_[i], find_cell(row, columns_[i].id));
  }
}

void InMemoryTable::add_columns(std::span<const Cells> columns) {
  const size_t rows = columns.front().present.size();
  for (size_t first = 0; first < rows; first += kPageRows) {
    Page& page = new_page();
    page.rows = std::min<int64_t>(kPageRows, static_cast<int64_t>(rows - first));
    for (size_t i = 0; i < fields_.size(); ++i)
      page.strips[i].fill(fields_[i], columns_[i].type.width(), columns[i], first, page.rows);
  }
}

Result<std::optional<Batch>> InMemoryTable::next() {
  if (read_ == pages_.size()) return std::nullopt;
  Page* page = pages_[read_++].release();
  for (size_t i = 0; i < fields_.size(); ++i) {
    page->children.push_back(page->strips[i].finish(fields_[i]));
  }
  ArrowArray array{.length = page->rows,
                   .n_buffers = 1,
                   .n_children = static_cast<int64_t>(fields_.size()),
                   .buffers = &page->no_nulls,
                   .children = page->children.data(),
                   .release =
                       [](ArrowArray* released) {
                         delete static_cast<Page*>(released->private_data);
                         released->release = nullptr;
                       },
                   .private_data = page};
  return Batch(fields_, array);
}

}  // namespace varve::duck
