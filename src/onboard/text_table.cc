#include "onboard/text_table.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>

#include "base/text.h"
#include "formats/csv/rows.h"
#include "formats/values/dates.h"
#include "formats/values/numbers.h"
#include "formats/values/spaces.h"

namespace varve::onboard {
namespace {

constexpr size_t kMostCells = 500'000;
constexpr size_t kLongestFooter = 60;
constexpr size_t kRowsCompared = 1000;

using Rows = std::span<const TextRow>;

std::optional<double> number_in(std::string_view cell, char mark) {
  std::string bare, plain;
  cell = formats::trim_spaces(cell);
  const std::string_view unit = formats::unit_of(cell);
  // The K of K19 is no unit.
  const bool is_sign =
      std::ranges::none_of(ascii_lower(unit), [](char c) { return c >= 'a' && c <= 'z'; });
  if (is_sign || cell.contains(' ')) cell = formats::without_unit(cell, unit, bare);
  return formats::respell_number(cell, mark, plain) ? formats::parse_double(plain) : std::nullopt;
}

// Writes a 9 for each run of digits, an A for each run of capitals and an a for any other letters.
std::string shape_of(std::string_view cell) {
  std::string shape;
  for (const char c : cell) {
    const char sign = is_digit(c)                                 ? '9'
                      : c >= 'A' && c <= 'Z'                      ? 'A'
                      : (c >= 'a' && c <= 'z') || (c & 0x80) != 0 ? 'a'
                                                                  : c;
    if (!shape.ends_with(sign)) shape += sign;
  }
  return shape;
}

// What the values of one column have in common.
struct Habits {
  Habits(Rows rows, size_t column) {
    for (const TextRow& row : rows.first(std::min(rows.size(), kRowsCompared))) {
      const std::string& cell = row.cells[column];
      may_be_empty |= cell.empty();
      if (cell.empty() || is_placeholder(cell)) continue;
      ++values;
      figures += is_figure(cell) ? 1 : 0;
      longest = std::max(longest, cell.size());
      has_spaces |= trim(cell).contains(' ');
    }
  }

  [[nodiscard]] bool has_figures() const { return values > 0 && 10 * figures >= 9 * values; }

  [[nodiscard]] bool rules_out(std::string_view cell) const {
    if (cell.empty() || is_placeholder(cell) || values == 0) return false;
    if (has_figures()) return !is_figure(cell);
    return cell.size() > 2 * longest + 10 ||
           (!has_spaces && trim(cell).contains(' ') && cell.size() > longest);
  }

  size_t values = 0;
  size_t figures = 0;
  size_t longest = 0;
  bool has_spaces = false;
  bool may_be_empty = false;
};

std::vector<Habits> habits_of(Rows rows) {
  std::vector<Habits> habits;
  for (size_t column = 0; column < rows.front().cells.size(); ++column)
    habits.emplace_back(rows, column);
  return habits;
}

// Returns a row's first value in lower case, without the signs around it.
std::string label_of(const TextRow& row) {
  const auto cell =
      std::ranges::find_if(row.cells, [](const auto& one) { return !trim(one).empty(); });
  std::string label = cell == row.cells.end() ? "" : fold_case(*cell);
  label.erase(0, label.find_first_not_of("*-=#[< "));
  return label.erase(label.find_last_not_of("*-=#]>:. ") + 1);
}

// A row of data may lack a value, or have an odd one. One that does both is something else.
bool is_odd(const TextRow& row, std::span<const Habits> habits) {
  size_t lacking = 0, always = 0, odd = 0, filled = 0;
  for (size_t i = 0; i < habits.size(); ++i) {
    always += habits[i].may_be_empty ? 0 : 1;
    lacking += !habits[i].may_be_empty && row.cells[i].empty() ? 1 : 0;
    odd += habits[i].rules_out(row.cells[i]) ? 1 : 0;
    filled += row.cells[i].empty() ? 0 : 1;
  }
  if (row.is_called_trailer() || (habits.size() == 1 && odd == 1)) return true;
  if (odd > 0 && (lacking > 0 || row.is_bad || row.is_short)) return true;
  return (row.is_bad && filled == 0) || (lacking >= 2 && 3 * lacking >= 2 * always && filled <= 2);
}

}  // namespace

bool is_figure(std::string_view cell) {
  cell = formats::trim_spaces(cell);
  if (std::ranges::none_of(cell, is_digit)) return false;
  return formats::is_numeric(cell) || number_in(cell, '.') || number_in(cell, ',') ||
         formats::parse_moment(cell, true) || formats::parse_moment(cell, false);
}

bool is_placeholder(std::string_view cell) {
  constexpr std::string_view kWords[] = {"na",     "n/a",    "n.a.", "#n/a", "nan", "null",
                                         "(null)", "none",   "nil",  "\\n",  "-",   "--",
                                         "\u2013", "\u2014", ".",    "..",   "?"};
  return cell.size() <= 8 && std::ranges::contains(kWords, ascii_lower(trim(cell)));
}

bool TextRow::is_called_total() const {
  constexpr std::string_view kWords[] = {"total",  "totals",    "grand total", "sum",    "summe",
                                         "gesamt", "insgesamt", "totale",      "totaal", "итого",
                                         "合計",   "合计",      "합계"};
  return std::ranges::contains(kWords, label_of(*this));
}

bool TextRow::is_called_subtotal() const {
  constexpr std::string_view kWords[] = {"subtotal",   "sub-total",     "sub total",
                                         "sous-total", "zwischensumme", "subtotale",
                                         "subtotaal",  "小計",          "小计"};
  return std::ranges::contains(kWords, label_of(*this));
}

bool TextRow::is_called_trailer() const {
  constexpr std::string_view kWords[] = {"trl",         "trlr",          "trailer", "eof",
                                         "end of file", "end of report", "footer"};
  // A trailer of fixed widths has its count right after the word.
  std::string label = label_of(*this);
  label.erase(label.find_last_not_of("0123456789 ") + 1);
  return std::ranges::contains(kWords, label) || (label == "t" && is_short);
}

std::string TextRow::shown() const {
  std::vector<std::string> values = cells;
  std::erase(values, "");
  return in_quotes(join(values));
}

Result<TextTable> TextTable::read(formats::RecordFile& file) {
  TextTable table{.has_header = file.has_header()};
  const auto splitter = file.splitter();
  formats::Fields fields;
  size_t cells = 0, kept = 0;
  for (formats::Chunk chunk; TRY(file.next(chunk)) == Next::Ready;) {
    if (table.rows.empty() && !chunk.spans.empty()) table.first_line = chunk.line_of(0);
    for (size_t i = 0; i < chunk.spans.size(); ++i) {
      if (cells > kMostCells && !table.has_header) break;
      if (cells > kMostCells && i + kLongestFooter < chunk.spans.size()) continue;
      Status split = splitter->split(chunk.record(i), fields);
      TextRow& row = table.rows.emplace_back(std::vector<std::string>(file.column_count()), !split,
                                             fields.missing > 0);
      for (const formats::Field& field : fields.fields) row.cells[field.column] = field.text;
      if (!split && !table.first_fault) table.first_fault = std::move(split).error();
      if (cells <= kMostCells) kept = table.rows.size();
      cells += row.cells.size();
    }
    table.is_whole = cells <= kMostCells;
    if (!table.is_whole && !table.has_header) break;
    if (table.rows.size() > kept + kLongestFooter)
      table.rows.erase(table.rows.begin() + static_cast<ptrdiff_t>(kept),
                       table.rows.end() - kLongestFooter);
  }
  while (table.names.size() < file.column_count())
    table.names.push_back(file.column_name(table.names.size()));
  for (TextRow& row : table.rows) row.cells.resize(table.names.size());
  return table;
}

size_t TextTable::count_footer() const {
  const size_t first = std::max(rows.size() - std::min(rows.size(), kLongestFooter),
                                std::min<size_t>(2, rows.size() - 1));
  for (size_t end = std::max<size_t>(first, 1); has_header && end < rows.size(); ++end) {
    // A row of units would make its columns look like text.
    const std::vector<Habits> habits = habits_of(Rows(rows).first(end).subspan(end > 2 ? 1 : 0));
    const auto is_footer = [&](const TextRow& row) {
      return is_odd(row, habits) || is_total(row, 0, end);
    };
    if (std::ranges::all_of(Rows(rows).subspan(end), is_footer)) return rows.size() - end;
  }
  return 0;
}

bool TextTable::is_total(const TextRow& row, size_t begin, size_t end) const {
  // A full row with another word in it may be the company of that name.
  const auto is_word = [](const std::string& cell) { return !is_figure(cell); };
  const bool is_full = std::ranges::count_if(row.cells, is_word) > 1 &&
                       !std::ranges::contains(row.cells, "") &&
                       std::ranges::none_of(row.cells, is_placeholder);
  if (row.is_called_total() && !is_full) return true;
  size_t sums = 0, others = 0;
  for (size_t column = 0; column < names.size() && is_whole; ++column) {
    const auto is_sum = [&](char mark) {
      const std::optional<double> claimed = number_in(row.cells[column], mark);
      if (!claimed) return false;
      double sum = 0;
      size_t terms = 0;
      // Most rows are no total, and that shows as soon as the sum passes them.
      for (size_t i = begin; i < end && std::abs(sum) <= 100 * std::abs(*claimed); ++i) {
        const double term = number_in(rows[i].cells[column], mark).value_or(0);
        sum += term;
        terms += term != 0 ? 1 : 0;
      }
      return terms >= 3 && sum != 0 && std::abs(sum - *claimed) <= 1e-6 * std::abs(sum);
    };
    if (!is_figure(row.cells[column])) continue;
    ++(is_sum('.') || is_sum(',') ? sums : others);
  }
  const bool has_label = label_of(row).starts_with("total");
  return sums > 1 || (sums == 1 && (others == 0 || has_label));
}

bool TextTable::is_units(const TextRow& row, size_t begin, size_t end) const {
  if (begin >= end) return false;
  const std::vector<Habits> habits = habits_of(Rows(rows).first(end).subspan(begin));
  size_t words = 0;
  for (size_t i = 0; i < habits.size(); ++i) {
    if (!habits[i].has_figures() || row.cells[i].empty() || is_placeholder(row.cells[i])) continue;
    if (is_figure(row.cells[i])) return false;
    ++words;
  }
  // One word by itself could be a bad value in a row of data.
  const bool is_alone = words == 1 && std::ranges::count(habits, true, &Habits::has_figures) == 1;
  const std::string label = label_of(row);
  const bool lacks_a_name =
      row.cells.front().empty() || label.starts_with("unit") || is_placeholder(row.cells.front());
  return words > 1 ||
         (words == 1 &&
          (lacks_a_name || (is_alone && row.shown().find_first_of("([/%") != std::string::npos)));
}

TextTable::Header TextTable::judge_header(size_t end) const {
  if (!has_header || end == 0) return Header::Names;
  const Rows body = Rows(rows).first(std::min(end, kRowsCompared));
  const std::vector<Habits> habits = habits_of(body);
  bool is_like_a_value = false;
  for (size_t column = 0; column < names.size(); ++column) {
    const std::string& name = names[column];
    if (name == "column" + std::to_string(column + 1)) continue;
    if (habits[column].has_figures() && !is_figure(name) && !is_placeholder(name))
      return Header::Names;
    const auto cells = body | std::views::transform([&](const TextRow& row) -> const std::string& {
                         return row.cells[column];
                       });
    const std::string shape = shape_of(name);
    const size_t alike = std::ranges::count(cells, shape, shape_of);
    // Years and dates often name columns of numbers, which the reader has judged already.
    is_like_a_value |= !habits[column].has_figures() &&
                       (std::ranges::contains(cells, name) ||
                        (shape.contains('9') && alike > 1 && 10 * alike >= 9 * body.size()));
  }
  return is_like_a_value ? Header::Data : Header::Unsure;
}

}  // namespace varve::onboard
