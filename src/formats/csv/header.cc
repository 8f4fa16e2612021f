#include "formats/csv/header.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <tuple>

#include "base/text.h"
#include "formats/csv/doubts.h"
#include "formats/limits.h"

namespace varve::formats {
namespace {

constexpr size_t kSampleRows = 100;  // This many rows are looked at to find the shape of the table.
constexpr size_t kMaxTitleRows = 1000;

using Row = CsvRow;

std::optional<size_t> first_naming_keys(CsvRows& rows, const ReadOptions& options) {
  for (size_t i = 0; i < kMaxTitleRows && !rows.from(i, 1).empty(); ++i) {
    const Row& row = rows.from(i, 1).front();
    const auto named = [&row](const auto& names) { return row.count_named(names) > 0; };
    if (std::ranges::all_of(options.header_names, named)) return i;
  }
  return {};
}

// Returns the most common number of fields, not counting columns that are empty throughout.
size_t usual_width(std::span<const Row> rows) {
  std::map<size_t, size_t, std::greater<>> counts;
  size_t widest = 0;
  for (const Row& row : rows) {
    ++counts[row.cells.size()];
    widest = std::max(widest, row.width());
  }
  return std::min(widest,
                  std::ranges::max_element(counts, {}, [](auto& n) { return n.second; })->first);
}

// Finds the header when there is no key to look for. Rows are passed over only when they are
// plainly titles, since taking a record for the header would lose it unseen, while taking a title
// for it fails on the next line.
std::optional<size_t> first_below_titles(CsvRows& all, const ReadOptions& options) {
  const auto rows = all.from(0, kSampleRows);
  if (rows.empty()) return {};
  const auto known = [&](const Row& row) { return row.count_named(options.known_names); };
  const auto best = std::ranges::max_element(rows, {}, known);
  if (known(*best) >= 2 || known(*best) == best->filled()) return best - rows.begin();
  if (options.guesses_header && options.title_rows > 0 && options.title_rows < rows.size())
    return options.title_rows;

  const size_t width = usual_width(rows);
  const auto header = std::ranges::find_if(rows, [&](auto& row) { return row.width() >= width; });
  if (header->has_number()) return 0;
  const bool titles =
      header->after_blank || std::any_of(header + 1, rows.end(), std::mem_fn(&Row::has_number)) ||
      (header->filled() > 2 &&
       std::all_of(rows.begin(), header, [](auto& row) { return row.filled() == 1; }));
  return titles ? header - rows.begin() : 0;
}

// The file as one delimiter shows it.
struct Candidate {
  Dialect dialect;
  std::vector<Row> titles;
  std::vector<Row> rows;  // It holds the header, then a sample of records.

  // Tells whether the other candidate takes this header for a title only because the records are
  // short of it, while their values hold the other's delimiter. A real title has no such table
  // under it.
  [[nodiscard]] bool is_passed_over_by(const Candidate& other) const {
    const Row& header = rows.front();
    const auto is_record = [&](const Row& row) {
      return row.cells.size() > 1 && row.width() <= header.cells.size();
    };
    const char* const other_header = other.rows.front().text.data();
    const auto same_row =
        std::ranges::find(rows, other_header, [](auto& row) { return row.text.data(); });
    return same_row != rows.begin() && same_row != rows.end() && is_record(*same_row) &&
           !same_row->after_blank && 2 * std::ranges::count_if(rows, is_record) > std::ssize(rows);
  }

  [[nodiscard]] bool is_likelier_than(const Candidate& other, const ReadOptions& options,
                                      std::string_view head) const {
    const auto known = [&](const Candidate& one) {
      return one.rows.front().count_named(options.known_names);
    };
    if (options.header_names.empty() && known(*this) == known(other) &&
        (is_passed_over_by(other) || other.is_passed_over_by(*this)))
      return is_passed_over_by(other);
    return rank(options, head) > other.rank(options, head);
  }

  // A higher rank is more likely.
  using Rank = std::tuple<ptrdiff_t, size_t, bool, double, size_t>;
  [[nodiscard]] Rank rank(const ReadOptions& options, std::string_view head) const {
    const Row& header = rows.front();
    const auto fits = [&](const Row& row) {
      return row.width() <= header.cells.size() && row.cells.size() >= header.width();
    };
    const ptrdiff_t earliness = options.header_names.empty() ? 0 : head.data() - header.text.data();
    const double fitting =
        static_cast<double>(std::ranges::count_if(rows, fits)) / static_cast<double>(rows.size());
    return std::tuple(earliness, header.count_named(options.known_names), header.cells.size() > 1,
                      fitting, header.filled());
  }
};

// Takes a leading `sep=` line, which is how Excel names the delimiter.
std::optional<char> take_sep_line(std::string_view& text) {
  const std::string_view whole = text.substr(0, text.find_first_of("\r\n"));
  const std::string_view line = whole.substr(whole.starts_with('"') ? 1 : 0);
  if (line.size() < 5 || ascii_lower(line.substr(0, 4)) != "sep=") return {};
  const char delimiter = line[4];
  if (line.find_first_not_of(std::string{delimiter, '"', ' '}, 5) != line.npos) return {};
  if (delimiter == '"' || !is_ascii(line)) return {};
  text.remove_prefix(whole.size());
  return delimiter;
}

std::vector<std::string> column_names(std::span<const Row> rows, const Dialect& dialect) {
  const auto records = rows.subspan(1);
  std::vector<std::string> names = rows.front().cells;
  // In a sheet no value can have been pushed out of its column.
  for (const Row& row : dialect.is_sheet() ? records : records.first(0))
    names.resize(std::max(names.size(), row.cells.size()));
  const size_t named = names.size(), width = dialect.is_sheet() ? named : rows.front().width();
  const auto longer = [named](const Row& row) { return row.cells.size() > named; };
  const size_t longer_records = std::ranges::count_if(records, longer);
  for (size_t i = 0; i < named; ++i) {
    if (!names[i].empty()) continue;
    const auto has_value = [i](auto& row) { return i < row.cells.size() && !row.cells[i].empty(); };
    const size_t values = std::ranges::count_if(records, has_value);
    // Past the last name, a few values are more likely to have been pushed out of their columns.
    const bool is_column =
        i < width ? values > 0 : 2 * values > records.size() && longer_records == 0;
    if (is_column) names[i] = "column" + std::to_string(i + 1);
  }
  // Many writers end each record with a delimiter. In one record among many, though, a spare field
  // means that a value held a delimiter, and all that follow it are in the wrong columns.
  if (2 * longer_records < records.size()) return names;
  for (const Row& row : records) names.resize(std::max(names.size(), row.cells.size()));
  return names;
}

Status check_names(std::span<const std::string> names, const ReadOptions& options) {
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (name.contains('\0')) {
      return fail(data_error("wrong-format", "the file is not text",
                             "save it as CSV, or set `encoding` if it is text in a wide encoding"));
    }
    const bool is_repeated = !name.empty() && !seen.insert(fold_name(name)).second;
    if (is_repeated && !options.guesses_header &&
        !std::ranges::contains(options.excluded_names, fold_name(name)))
      return fail(repeated_column(name));
  }
  return seen.size() > kMaxColumns ? fail(too_many_columns()) : Status();
}

char line_end_after(std::string_view text, size_t end) {
  const std::string_view after = text.substr(std::min(end, text.size()), 3);
  return after.starts_with('\r') && !after.contains('\n') ? '\r' : '\n';
}

// The file has no header, so the first of `rows` is the one that the settings give.
CsvHeader describe_given(const Candidate& candidate, const CsvHead& head, size_t end) {
  const std::vector<std::string>& given = candidate.rows.front().cells;
  CsvHeader header{.dialect = candidate.dialect,
                   .line_end = line_end_after(head.text, head.text.find_first_of("\r\n")),
                   .text = join(given, candidate.dialect.delimiter),
                   .end = end,
                   .names = column_names(candidate.rows, candidate.dialect)};
  if (candidate.dialect.delimiter == ";") header.evidence = kSemicolons;
  header.line += std::ranges::count(head.text.substr(0, end), header.line_end);
  return header;
}

Result<CsvHeader> describe(const Candidate& candidate, const CsvHead& head,
                           const ReadOptions& options) {
  const std::string_view text = candidate.rows.front().text;
  CsvHeader header{.dialect = candidate.dialect,
                   .text = std::string(text),
                   .end = static_cast<size_t>(text.end() - head.text.begin()),
                   .names = column_names(candidate.rows, candidate.dialect)};
  if (candidate.dialect.delimiter == ";") header.evidence = kSemicolons;
  header.line_end = line_end_after(head.text, header.end);
  const auto line_at = [&](const char* place) -> uint64_t {
    return 1 + std::count(head.text.data(), place, header.line_end);
  };
  header.line = line_at(head.text.data() + header.end);

  const HeaderChoice choice{candidate.titles, candidate.rows, options};
  if (!options.guesses_header)
    TRY(check_header(choice, [&](const Row& row) { return line_at(row.text.data()); }));
  if (const Row* rival = find_rival_header(choice)) header.rival = rival->text;

  Status status = check_names(header.names, options);
  if (status && !is_ascii(text)) {
    status = RecordDecoder(head.known_utf8).decode(text, header.evidence).transform([](auto) {});
  }
  if (!status) return fail(std::move(status).error().at({}, header.line));
  return header;
}

Error no_header(const CsvHead& head, const ReadOptions& options) {
  if (head.whole_file && trim(head.text).empty()) return empty_file();
  std::vector<std::string> keys;
  for (const auto& names : options.header_names) keys.push_back(in_quotes(names.front()));
  const std::string_view text = trim(head.text);
  const std::string start = in_quotes(text.substr(0, text.find_first_of("\r\n")));
  if (keys.empty()) {
    return data_error(
        "no-header", "the file has no whole header; it starts " + start,
        "begin the file with a line that names its columns, or name them in `header`");
  }
  return data_error("no-header",
                    "no header names the key (" + join(keys) + "); the file starts " + start,
                    "check `key`; name a renamed column in `aliases`, an unusual separator in "
                    "`delimiter`, and the columns of a file that has no header in `header`");
}

// Returns the dialects that the options leave open, with the likeliest first. It takes a `sep=`
// line off the text.
std::vector<Dialect> dialects_for(CsvHead& head, const ReadOptions& options) {
  Dialect dialect{options.delimiter, options.quote.c_str()[0], options.escape.c_str()[0],
                  options.widths};
  if (dialect.escape == dialect.quote) dialect.escape = '\0';
  if (!options.widths.empty()) return {{" ", '\0', '\0', options.widths}};
  if (const auto named = dialect.is_sheet() ? std::nullopt : take_sep_line(head.text))
    dialect.delimiter = *named;
  if (!dialect.delimiter.empty()) return {dialect};
  std::vector<Dialect> dialects;
  for (const char delimiter : {head.usual_delimiter, ',', ';', '\t', '|'}) {
    dialect.delimiter = delimiter;
    if (dialects.empty() || (delimiter != head.usual_delimiter && head.text.contains(delimiter)))
      dialects.push_back(dialect);
  }
  return dialects;
}

Result<CsvHeader> given_header(const CsvHead& head, const ReadOptions& options) {
  if (head.whole_file && trim(head.text).empty()) return fail(empty_file());
  CsvHead body = head;
  std::optional<Candidate> best;
  size_t most_fitting = 0;
  for (const Dialect& dialect : dialects_for(body, options)) {
    CsvRows all(body, dialect, options.footer_rows);
    const auto rows = all.from(0, options.title_rows + kSampleRows);
    if (rows.size() < options.title_rows) return fail(no_header(body, {}));
    const auto titles = rows.first(options.title_rows);
    Candidate candidate{dialect, {titles.begin(), titles.end()}, {{.cells = options.header}}};
    candidate.rows.append_range(rows.subspan(titles.size()));
    const size_t fitting = std::ranges::count_if(candidate.rows, [&](const Row& row) {
      return row.width() <= options.header.size() && row.cells.size() >= options.header.size();
    });
    if (fitting > most_fitting) best = std::move(candidate);
    most_fitting = std::max(most_fitting, fitting);
  }
  const char* const start =
      best->titles.empty() ? body.text.data() : best->titles.back().text.end();
  return describe_given(*best, head, start - head.text.data());
}

}  // namespace

Result<CsvHeader> find_csv_header(const CsvHead& head, const ReadOptions& options) {
  if (!options.header.empty()) return given_header(head, options);
  CsvHead body = head;
  std::optional<Candidate> best;
  for (const Dialect& dialect : dialects_for(body, options)) {
    CsvRows rows(body, dialect, options.footer_rows);
    const auto header = options.header_names.empty() ? first_below_titles(rows, options)
                                                     : first_naming_keys(rows, options);
    if (!header) continue;
    const auto sample = rows.from(0, *header + kSampleRows);
    const auto titles = sample.first(*header);
    Candidate candidate{dialect, {titles.begin(), titles.end()}, {titles.end(), sample.end()}};
    if (!best || candidate.is_likelier_than(*best, options, head.text)) best = std::move(candidate);
  }
  if (!best) return fail(no_header(body, options).at({}, 1));
  return describe(*best, head, options);
}

}  // namespace varve::formats
