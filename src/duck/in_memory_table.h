// Rows made in C++, to be handed to a database.
#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/row.h"
#include "base/time.h"
#include "duck/rows.h"

namespace varve::duck {

// A value for InMemoryTable::add. Whole numbers suit bigint, date (a Day) and timestamp (an
// Instant, with kForever as NULL) columns.
class Cell {
 public:
  Cell(std::nullopt_t) {}
  Cell(std::string_view text) : bytes_(std::string(text)) {}
  Cell(const std::string& text) : bytes_(text) {}
  Cell(const char* text) : bytes_(text) {}
  Cell(bool truth) : bytes_(std::string(1, truth ? 1 : 0)) {}
  Cell(double number) : bytes_(std::string(bytes_of(number))) {}
  Cell(std::integral auto number) : bytes_(std::string(bytes_of(static_cast<int64_t>(number)))) {}

  template <class T>
  Cell(const std::optional<T>& value) : Cell(value ? Cell(*value) : Cell(std::nullopt)) {}

  // These give NULL in place of empty text, or of zero.
  static Cell unless_empty(std::string_view text) {
    return text.empty() ? Cell(std::nullopt) : text;
  }
  static Cell unless_zero(uint64_t number) { return number == 0 ? Cell(std::nullopt) : number; }

 private:
  friend class InMemoryTable;
  std::optional<std::string> bytes_;
};

Field field_of(const Column& column);

// Add all of the rows first. They can then be read once.
class InMemoryTable final : public Rows {
 public:
  struct Heading {
    std::string name;
    Type::Kind kind = Type::Text;
  };

  explicit InMemoryTable(const std::vector<Heading>& headings);
  explicit InMemoryTable(const std::vector<Column>& columns);
  InMemoryTable(InMemoryTable&&) noexcept;
  ~InMemoryTable() override;

  // Adds a row, given a cell for each column. Text that is not UTF-8, as a file's name can be, is
  // escaped.
  void add(const std::vector<Cell>& cells);

  // Adds a row in the form of base/row.h, whose cells are matched to the columns by id.
  void add_row(std::string_view row);

  // One column of many rows. It has the cells of base/row.h, and for NULL any bytes.
  struct Cells {
    std::span<const int16_t> present;
    std::string_view fixed;                   // They are here if the type has a fixed width,
    std::span<const std::string_view> texts;  // and otherwise here.
  };

  // Adds rows a column at a time.
  void add_columns(std::span<const Cells> columns);

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] const std::vector<Field>& fields() const override { return fields_; }
  Result<std::optional<Batch>> next() override;

 private:
  struct Page;
  Page& page_with_room();
  Page& new_page();

  std::vector<Column> columns_;
  std::vector<Field> fields_;
  std::vector<std::unique_ptr<Page>> pages_;
  size_t read_ = 0;
};

}  // namespace varve::duck
