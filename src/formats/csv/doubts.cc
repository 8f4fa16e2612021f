#include "formats/csv/doubts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.h"
#include "formats/records.h"
#include "formats/values/dates.h"
#include "formats/values/numbers.h"

namespace varve::formats {
namespace {

using Rows = std::span<const CsvRow>;

// What a cell looks like. The values of a column look alike, and those of a title block do not.
// Times, ranges and other figures that are no number count as dates.
enum class Look : uint8_t { Empty, Number, Date, Text };

Look look_of(const CsvRow& row, size_t column) {
  if (column >= row.cells.size() || row.cells[column].empty()) return Look::Empty;
  const std::string& cell = row.cells[column];
  if (std::ranges::none_of(cell, is_digit)) return Look::Text;
  if (!parse_integer(cell) && (parse_moment(cell, true) || parse_moment(cell, false)))
    return Look::Date;
  if (!is_numeric(cell)) return Look::Text;
  std::string plain;
  return respell_number(cell, '.', plain) || respell_number(cell, ',', plain) ? Look::Number
                                                                              : Look::Date;
}

bool is_figure(Look look) { return look == Look::Number || look == Look::Date; }

// Returns the look that three quarters of a column's values share, or Empty if there is none.
Look usual_look(Rows rows, size_t column) {
  std::array<size_t, 4> counts{};
  for (const CsvRow& row : rows) ++counts[static_cast<size_t>(look_of(row, column))];
  const size_t values = rows.size() - std::exchange(counts[0], 0);
  const auto most = std::ranges::max_element(counts);
  return 4 * *most >= 3 * values ? static_cast<Look>(most - counts.begin()) : Look::Empty;
}

// How the records under a header look, column by column.
class Pattern {
 public:
  Pattern(const CsvRow& header, Rows records) {
    for (size_t i = 0; i < header.width(); ++i) looks_.push_back(usual_look(records, i));
  }

  [[nodiscard]] size_t width() const { return looks_.size(); }
  [[nodiscard]] size_t figures() const { return std::ranges::count_if(looks_, is_figure); }

  // Tells whether the row could be one of the records.
  [[nodiscard]] bool fits(const CsvRow& row) const {
    if (row.cells.size() < width() || row.width() > width() || 2 * row.filled() <= width())
      return false;
    for (size_t i = 0; i < width(); ++i) {
      const Look look = look_of(row, i);
      if (look != Look::Empty && looks_[i] != Look::Empty && look != looks_[i]) return false;
    }
    return true;
  }

  // Tells whether the row fits, and also has a number or a date where the records do, which text
  // cannot have by chance.
  [[nodiscard]] bool fits_by_figures(const CsvRow& row) const {
    for (size_t i = 0; i < width(); ++i) {
      if (is_figure(looks_[i]) && look_of(row, i) == looks_[i]) return fits(row);
    }
    return false;
  }

 private:
  std::vector<Look> looks_;
};

std::vector<std::string> folded_names(const CsvRow& row) {
  std::vector<std::string> names;
  for (const std::string& cell : row.cells) {
    if (!cell.empty()) names.push_back(fold_name(cell));
  }
  return names;
}

// Tells whether the row starts with a cell such as "Account:" or "# made by", as only titles do.
bool is_remark(const CsvRow& row) {
  return row.cells.front().ends_with(':') || row.cells.front().starts_with('#');
}

// Tells whether the row has no value under any of the key's names, as is true of the upper row of a
// two-row header.
bool lacks_key(const CsvRow& row, const HeaderChoice& choice) {
  const auto& key = choice.options.header_names;
  const std::vector<std::string>& names = choice.table.front().cells;
  for (size_t i = 0; i < names.size(); ++i) {
    const auto names_it = [&](const auto& spellings) {
      return std::ranges::contains(spellings, fold_case(names[i]));
    };
    if (std::ranges::any_of(key, names_it) && look_of(row, i) != Look::Empty) return false;
  }
  return !key.empty();
}

// Finds a record above the header. A file has these if it was sorted whole, or joined to one with
// no header.
const CsvRow* find_stray_record(const HeaderChoice& choice, const Pattern& pattern) {
  const CsvRow* first = nullptr;
  size_t by_figures = 0, by_width = 0;
  for (const CsvRow& row : choice.titles) {
    if (is_remark(row) || !pattern.fits(row) || lacks_key(row, choice)) continue;
    if (first == nullptr) first = &row;
    by_figures += pattern.fits_by_figures(row) ? 1 : 0;
    ++by_width;
  }
  // In a narrow table, a title such as "Account,123" can look like a record by chance.
  const bool all_adjoin = by_width == choice.titles.size() && !choice.table.front().after_blank;
  const bool is_wide = pattern.width() > 2;
  if (by_figures > 0) return all_adjoin || is_wide ? first : nullptr;
  const bool is_all_text = pattern.figures() == 0 && pattern.width() > 1;
  return is_all_text && all_adjoin && by_width >= (is_wide ? 2 : 3) ? first : nullptr;
}

// Tells whether rows of equal width are a header and its records, and not labels with their values
// or lines of prose.
bool is_table(Rows rows) {
  const Rows records = rows.subspan(1);
  const size_t width = rows.front().width();
  if (records.empty() || rows.front().has_number()) return false;
  if (width > 2) return records.size() > 1 || Pattern(rows.front(), records).figures() > 0;
  if (width == 2) return records.size() > 1 && usual_look(records, 1) != Look::Empty;
  const auto is_prose = [](const CsvRow& row) {
    return look_of(row, 0) == Look::Text && row.cells.front().contains(' ');
  };
  return records.size() > 2 && std::ranges::none_of(records, is_prose);
}

// Finds the header of another table among the titles. Where the chosen header is known to be the
// table's own, only one that shares its names can be a part of the same table.
const CsvRow* find_table_above(const HeaderChoice& choice, bool is_known) {
  const std::vector<std::string> names = folded_names(choice.table.front());
  for (Rows rest = choice.titles; !rest.empty(); rest = rest.subspan(1)) {
    const CsvRow& first = rest.front();
    const auto ends_block = [&](const CsvRow& row) {
      return row.width() > first.width() || (row.width() == 1 && first.width() > 1) ||
             is_remark(row) || (row.after_blank && &row != &first);
    };
    const Rows block(rest.begin(), std::ranges::find_if(rest, ends_block));
    if (block.size() < 2) continue;
    if (first.count_named(names) == first.filled() || first.count_named(names) > 1) return &first;
    // A table's header has no row of its own width right above it.
    const bool starts_block = &first == choice.titles.data() || first.after_blank ||
                              (&first)[-1].width() != first.width();
    if (!is_known && starts_block && is_table(block)) return &first;
  }
  return nullptr;
}

// Columns are often named by years, dates or steps of a scale, and those rise or fall in turn.
bool names_a_scale(const CsvRow& header) {
  constexpr int64_t kFirstYear = 1800, kLastYear = 2200;
  std::vector<double> steps;
  bool all_years = true;
  for (size_t i = 0; i < header.cells.size(); ++i) {
    const std::string& cell = header.cells[i];
    const Look look = look_of(header, i);
    if (!is_figure(look)) continue;
    if (look != look_of(header, header.width() - 1)) return false;
    const int64_t whole = parse_integer(cell).value_or(0);
    all_years &= whole >= kFirstYear && whole <= kLastYear;
    steps.push_back(look == Look::Date ? static_cast<double>(i) : parse_double(cell).value_or(0));
  }
  if (all_years && !is_figure(look_of(header, 0))) return true;
  const bool rise = std::ranges::adjacent_find(steps, std::greater_equal()) == steps.end();
  const bool counts = steps.front() == 0 && steps.back() == static_cast<double>(steps.size() - 1);
  return steps.size() > 1 && rise && (counts || !is_figure(look_of(header, 0)));
}

// Tells whether the row has a word that records use in place of a number, and that no column is
// named.
bool has_placeholder(const CsvRow& row) {
  constexpr std::string_view kWords[] = {"na",   "n/a",     "#n/a", "nan", "null",
                                         "none", "unknown", "-",    "?"};
  return std::ranges::any_of(row.cells, [&](const std::string& cell) {
    return std::ranges::contains(kWords, ascii_lower(cell));
  });
}

bool is_known(const HeaderChoice& choice) {
  return !choice.options.header_names.empty() ||
         choice.table.front().count_named(choice.options.known_names) > 0;
}

bool names_the_key(const CsvRow& row, const ReadOptions& options) {
  const auto is_named = [&](const auto& names) { return row.count_named(names) > 0; };
  return !options.header_names.empty() && std::ranges::all_of(options.header_names, is_named);
}

Error unclear(std::string message, std::string hint) {
  return data_error(std::string(kUnclearHeader), std::move(message), std::move(hint));
}

}  // namespace

Status check_header(const HeaderChoice& choice,
                    const std::function<uint64_t(const CsvRow&)>& line_of) {
  const CsvRow& header = choice.table.front();
  const bool known = is_known(choice);
  const bool are_titles =
      !choice.titles.empty() && choice.titles.size() <= choice.options.title_rows;
  if (are_titles || (known && choice.titles.empty())) return {};
  // With no record below the header, the rows above it can only be compared with each other.
  const bool is_last = choice.table.size() == 1 && choice.titles.size() > 1;
  const Pattern pattern(header, is_last ? choice.titles : choice.table.subspan(1));
  const auto refuse = [&](const CsvRow& row, std::string_view what, std::string hint) {
    return fail(
        unclear(fmt::format("the header seems to be on line {}, but {}", line_of(header), what),
                std::move(hint))
            .at({}, line_of(row)));
  };

  if (const CsvRow* record = find_stray_record(choice, pattern)) {
    return refuse(*record, "this row above it looks like a record",
                  fmt::format("move the header above every record; if the rows above it are "
                              "titles, set title_rows = {}",
                              choice.titles.size()));
  }
  // A table without the key cannot be a part of this one.
  if (const CsvRow* other =
          choice.options.header_names.empty() ? find_table_above(choice, known) : nullptr) {
    return refuse(*other, "another table starts here",
                  known ? "give each table a file of its own"
                        : "give each table a file of its own; if these rows are titles, declare "
                          "two of the header's columns in `columns`");
  }
  if (known || !pattern.fits_by_figures(header) || names_a_scale(header)) return {};
  return fail(unclear("the row that should name the columns looks like the records below it",
                      "name the columns in `header`; if this row does name them, "
                      "declare one of them in `columns`")
                  .at({}, line_of(header)));
}

const CsvRow* find_rival_header(const HeaderChoice& choice) {
  const CsvRow& header = choice.table.front();
  for (size_t i = 1; i + 1 < choice.table.size(); ++i) {
    const CsvRow& row = choice.table[i];
    const CsvRow& next = choice.table[i + 1];
    const bool starts_anew = row.after_blank && !next.after_blank;
    const bool has_key = names_the_key(row, choice.options);
    const bool is_second_row = i == 1 && !is_known(choice);
    if (!starts_anew && !has_key && !is_second_row) continue;
    if (row.text == header.text || row.filled() < std::max<size_t>(row.width(), 2)) continue;
    if (Pattern(row, {&row, 1}).figures() > 0) continue;

    // The row has only text, so it is no record if the rows below have numbers or dates.
    const Rows below = choice.table.subspan(i + 1);
    const Pattern pattern(row, below);
    const std::vector<std::string> names = folded_names(row);
    const auto is_repeated = [&](const CsvRow& other) { return other.count_named(names) > 0; };
    const size_t needed = starts_anew || has_key ? 1 : pattern.width();
    if (pattern.figures() >= needed && pattern.fits_by_figures(next) &&
        std::ranges::none_of(below, is_repeated) && !has_placeholder(row)) {
      return &row;
    }
  }
  return nullptr;
}

Error second_header() {
  return unclear("this row looks like a header, but the file's header stands above it",
                 "give each table a file of its own, with one header; or leave the row out with "
                 "skip_rows");
}

}  // namespace varve::formats
