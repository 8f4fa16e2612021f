// Makes a whole row of an event that leaves some values as they were.
//
// A row has no cell for NULL, nor for a value that is kept. Under `partial_updates` a column with
// no cell is kept, and otherwise it is NULL. An event lists the columns for which it is the other
// way round in a last cell, as a JSON array of their first ids.
#pragma once

#include <span>
#include <vector>

#include "load/parsed_row.h"
#include "table/schema_version.h"

namespace varve::load {

// Appends that cell to a row.
void append_exceptions(std::vector<ColumnId> first_ids, Buffer<char>& row);

class Merger {
 public:
  explicit Merger(const table::SchemaVersion& schema);

  // Tells whether the event's row is not whole, or may not be.
  [[nodiscard]] bool needs_base(std::string_view row) const;

  // Tells whether the event has a placeholder for a value.
  [[nodiscard]] bool has_placeholder(std::string_view row) const {
    return !keeps_missing_ && needs_base(row);
  }

  // Returns the row that the event leaves. `base` is the one before it, and is null if there is
  // none.
  const ParsedRow* merge(const ParsedRow& event, const ParsedRow* base, RowArena& arena);

 private:
  struct Form {
    ColumnId column = 0;    // It is the column's first id, or 0 if the table has no such column.
    bool is_value = false;  // It is neither an origin nor hidden.
  };

  [[nodiscard]] Form form_of(ColumnId id) const { return id < forms_.size() ? forms_[id] : Form(); }

  bool keeps_missing_;
  bool has_placeholders_;
  std::vector<Form> forms_;     // It is indexed by stored id.
  std::vector<uint8_t> keeps_;  // It is indexed by first id.
  std::vector<std::pair<ColumnId, std::string_view>> cells_;
  Buffer<char> row_, values_;
};

}  // namespace varve::load
