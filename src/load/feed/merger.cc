#include "load/feed/merger.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/origin.h"
#include "base/text.h"
#include "table/layout.h"

namespace varve::load {

void append_exceptions(std::vector<ColumnId> first_ids, Buffer<char>& row) {
  std::ranges::sort(first_ids);
  append_cell(row, table::kEventDetail, fmt::format("[{}]", fmt::join(first_ids, ",")));
}

Merger::Merger(const table::SchemaVersion& schema)
    : keeps_missing_(schema.semantics.partial_updates),
      has_placeholders_(schema.semantics.keeps_values()) {
  for (const table::TableColumn& column : schema.columns) {
    const bool is_value =
        !origin::is_column(fold_name(column.name)) && !schema.semantics.hides(column.name);
    forms_.resize(std::max<size_t>(forms_.size(), column.id + 1));
    for (const Column& form : column.forms()) forms_[form.id] = {column.first_id(), is_value};
  }
}

bool Merger::needs_base(std::string_view row) const {
  return keeps_missing_ || (has_placeholders_ && find_cell(row, table::kEventDetail));
}

const ParsedRow* Merger::merge(const ParsedRow& event, const ParsedRow* base, RowArena& arena) {
  if (!needs_base(event.row())) return &event;
  keeps_.assign(forms_.size(), keeps_missing_ ? 1 : 0);
  cells_.clear();
  for (Cells cell(event.row()); cell.next();) {
    if (cell.id != table::kEventDetail) {
      cells_.emplace_back(cell.id, cell.bytes);
      keeps_[form_of(cell.id).column] = 0;
      continue;
    }
    for (const std::string_view id : split(cell.bytes.substr(1, cell.bytes.size() - 2), ','))
      keeps_[form_of(parse_integer(id).value_or(0)).column] = keeps_missing_ ? 0 : 1;
  }
  for (Cells cell(base != nullptr ? base->row() : ""); cell.next();) {
    const Form form = form_of(cell.id);
    if (form.is_value && keeps_[form.column] != 0) cells_.emplace_back(cell.id, cell.bytes);
  }
  std::ranges::sort(cells_, {}, [](const auto& cell) { return cell.first; });
  row_.clear();
  values_.clear();
  for (const auto& [id, bytes] : cells_) {
    append_cell(row_, id, bytes);
    if (form_of(id).is_value) append_cell(values_, id, bytes);
  }
  ParsedRow header = event;
  header.value_hash = hash64(values_.bytes());
  return arena.add(header, row_.bytes());
}

}  // namespace varve::load
