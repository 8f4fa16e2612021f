#include "formats/csv/rows.h"

#include <algorithm>

#include "base/text.h"
#include "formats/csv/field.h"
#include "formats/limits.h"
#include "formats/text/line_reader.h"
#include "formats/values/spaces.h"

namespace varve::formats {

bool is_numeric(std::string_view cell) {
  return std::ranges::any_of(cell, is_digit) &&
         cell.find_first_not_of("0123456789+-.,:;/| \t") == cell.npos;
}

size_t CsvRow::filled() const { return cells.size() - std::ranges::count(cells, ""); }

size_t CsvRow::width() const {
  size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

bool CsvRow::has_number() const { return std::ranges::any_of(cells, is_numeric); }

size_t CsvRow::count_named(std::span<const std::string> folded_names) const {
  if (folded_names.empty()) return 0;
  return std::ranges::count_if(cells, [&](const std::string& cell) {
    return std::ranges::contains(folded_names, fold_case(cell));
  });
}

CsvRows::CsvRows(const CsvHead& head, const Dialect& dialect, size_t footer_rows)
    : head_(head), dialect_(dialect), syntax_(dialect.syntax()), decoder_(head.known_utf8) {
  ScanState state;
  find_record_ends(head.text, syntax_, state, ends_);
  if (!head.whole_file) return;
  if (!state.quoted) ends_.push_back(head.text.size());
  for (size_t left_out = state.quoted ? 1 : 0; left_out < footer_rows && !ends_.empty();) {
    if (!is_blank(row_text(ends_.size() - 1), syntax_)) ++left_out;
    ends_.truncate(ends_.size() - 1);
  }
}

std::string_view CsvRows::row_text(size_t i) const {
  return head_.text.substr(0, ends_[i]).substr(i == 0 ? 0 : ends_[i - 1] + 1);
}

std::span<const CsvRow> CsvRows::from(size_t first, size_t count) {
  while (rows_.size() < first + count && next_end_ < ends_.size()) read_row();
  const auto rest = std::span(rows_).subspan(std::min(first, rows_.size()));
  return rest.first(std::min(count, rest.size()));
}

void CsvRows::read_row() {
  const std::string_view text = row_text(next_end_++);
  const size_t begin = text.data() - head_.text.data();
  if (!is_blank(text, syntax_)) {
    rows_.push_back({text, std::exchange(after_blank_, false), split_cells(text)});
  } else if (begin == 0 || !head_.text.substr(begin - 1).starts_with("\r\n")) {
    after_blank_ = true;
  }
}

std::vector<std::string> CsvRows::split_cells(std::string_view text) {
  Evidence ignored = 0;
  text = decoder_.decode(text, ignored).value_or(text);
  Buffer<char> rewritten;
  const bool is_rewritten = !dialect_.is_usual() && dialect_.append_as_csv(text, rewritten);
  if (is_rewritten) text = rewritten.bytes();
  const char delimiter = is_rewritten ? ',' : syntax_.delimiter;
  Buffer<uint32_t> ends;
  scalar::find_field_ends(text, delimiter, ends);
  ends.resize(std::min(ends.size(), 2 * kMaxColumns));
  std::string scratch(text.size(), '\0');
  char* room = scratch.data();
  std::vector<std::string> cells;
  size_t begin = 0;
  for (const uint32_t end : ends) {
    std::string_view cell = trim(text.substr(begin, end - begin));
    if (cell.starts_with('"')) cell = unquote(cell, delimiter, room).value_or(cell);
    cells.emplace_back(trim_spaces(cell));
    begin = end + 1;
  }
  return cells;
}

}  // namespace varve::formats
