#include "formats/csv_header.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <tuple>

#include "base/text.h"
#include "formats/csv_field.h"
#include "formats/encoding.h"
#include "formats/limits.h"
#include "formats/line_reader.h"
#include "formats/spaces.h"

namespace varve::formats {
namespace {

constexpr size_t kSampleRows = 100;  // Looked at for the shape of the table.
constexpr size_t kMaxTitleRows = 1000;

struct Row {
  std::string_view text;
  bool after_blank = false;
  std::vector<std::string> cells;  // Trimmed.

  [[nodiscard]] size_t filled() const { return cells.size() - std::ranges::count(cells, ""); }

  // Without the empty cells at its end.
  [[nodiscard]] size_t width() const {
    size_t width = cells.size();
    while (width > 0 && cells[width - 1].empty()) --width;
    return width;
  }

  [[nodiscard]] bool has_number() const {
    return std::ranges::any_of(cells, [](const std::string& cell) {
      return std::ranges::any_of(cell, is_digit) &&
             cell.find_first_not_of("0123456789+-.,:;/| \t") == cell.npos;
    });
  }

  [[nodiscard]] size_t count_named(std::span<const std::string> folded_names) const {
    if (folded_names.empty()) return 0;
    return std::ranges::count_if(cells, [&](const std::string& cell) {
      return std::ranges::contains(folded_names, fold_name(cell));
    });
  }
};

// The head's rows under one delimiter, split when first asked for.
class Rows {
 public:
  Rows(const CsvHead& head, char delimiter)
      : head_(head), syntax_{delimiter}, decoder_(head.known_utf8) {
    ScanState state;
    find_record_ends(head.text, syntax_, state, ends_);
    if (head.whole_file && !state.quoted) ends_.push_back(head.text.size());
  }

  // Reads up to `count` rows from row `first` on. Valid until the next call.
  std::span<const Row> from(size_t first, size_t count) {
    while (rows_.size() < first + count && next_end_ < ends_.size()) read_row();
    const auto rest = std::span(rows_).subspan(std::min(first, rows_.size()));
    return rest.first(std::min(count, rest.size()));
  }

 private:
  void read_row() {
    const size_t begin = next_end_ == 0 ? 0 : ends_[next_end_ - 1] + 1;
    const std::string_view text = head_.text.substr(begin, ends_[next_end_++] - begin);
    if (!is_blank(text, syntax_)) {
      rows_.push_back({text, std::exchange(after_blank_, false), split_cells(text)});
    } else if (begin == 0 || !head_.text.substr(begin - 1).starts_with("\r\n")) {
      after_blank_ = true;
    }
  }

  std::vector<std::string> split_cells(std::string_view text) {
    Evidence ignored = 0;
    text = decoder_.decode(text, ignored).value_or(text);
    Buffer<uint32_t> ends;
    scalar::find_field_ends(text, syntax_.delimiter, ends);
    ends.resize(std::min(ends.size(), 2 * kMaxColumns));
    std::string scratch(text.size(), '\0');
    char* room = scratch.data();
    std::vector<std::string> cells;
    size_t begin = 0;
    for (const uint32_t end : ends) {
      std::string_view cell = trim(text.substr(begin, end - begin));
      if (cell.starts_with('"')) cell = unquote(cell, syntax_.delimiter, room).value_or(cell);
      cells.emplace_back(trim_spaces(cell));
      begin = end + 1;
    }
    return cells;
  }

  const CsvHead& head_;
  Syntax syntax_;
  RecordDecoder decoder_;
  Buffer<uint32_t> ends_;
  size_t next_end_ = 0;
  bool after_blank_ = false;
  std::vector<Row> rows_;
};

std::optional<size_t> first_naming_keys(Rows& rows, const ReadOptions& options) {
  for (size_t i = 0; i < kMaxTitleRows && !rows.from(i, 1).empty(); ++i) {
    const Row& row = rows.from(i, 1).front();
    const auto named = [&row](const auto& names) { return row.count_named(names) > 0; };
    if (std::ranges::all_of(options.header_names, named)) return i;
  }
  return {};
}

// The most common number of fields, but for columns that are empty throughout.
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

// With no key to look for. Rows are passed over only when they are plainly titles, since taking a
// record for the header would lose it unseen, while taking a title for it fails on the next line.
std::optional<size_t> first_below_titles(Rows& all, const ReadOptions& options) {
  const auto rows = all.from(0, kSampleRows);
  if (rows.empty()) return {};
  const auto known = [&](const Row& row) { return row.count_named(options.known_names); };
  const auto best = std::ranges::max_element(rows, {}, known);
  if (known(*best) >= 2 || known(*best) == best->filled()) return best - rows.begin();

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
struct Reading {
  char delimiter;
  std::vector<Row> rows;  // The header, then a sample of records.

  // Higher is more likely.
  [[nodiscard]] auto rank(const ReadOptions& options, std::string_view head) const {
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

// Excel's way to name the delimiter, on a line before all others.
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

std::vector<std::string> column_names(std::span<const Row> rows) {
  const auto records = rows.subspan(1);
  std::vector<std::string> names = rows.front().cells;
  const size_t named = names.size(), width = rows.front().width();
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

Status check_names(std::span<const std::string> names) {
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (name.contains('\0')) {
      return fail(data_error("wrong-format", "the file is not text",
                             "save it as CSV, or set `encoding` if it is text in a wide encoding"));
    }
    if (!name.empty() && !seen.insert(fold_name(name)).second) return fail(repeated_column(name));
  }
  return seen.size() > kMaxColumns ? fail(too_many_columns()) : Status();
}

Result<CsvHeader> describe(const Reading& reading, const CsvHead& head) {
  const std::string_view text = reading.rows.front().text;
  CsvHeader header{.syntax = {reading.delimiter},
                   .text = std::string(text),
                   .end = static_cast<size_t>(text.end() - head.text.begin()),
                   .names = column_names(reading.rows)};
  if (reading.delimiter == ';') header.evidence = kSemicolons;
  const std::string_view after = head.text.substr(header.end, 3);
  if (after.starts_with('\r') && !after.contains('\n')) header.syntax.line_end = '\r';
  header.line += std::ranges::count(head.text.substr(0, header.end), header.syntax.line_end);

  Status status = check_names(header.names);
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
    return data_error("no-header", "the file has no whole header; it starts " + start,
                      "begin the file with a line that names its columns");
  }
  return data_error(
      "no-header", "no header names the key (" + join(keys) + "); the file starts " + start,
      "check `key`; name a renamed column in `aliases`, an unusual separator in `delimiter`");
}

}  // namespace

Result<CsvHeader> find_csv_header(const CsvHead& head, const ReadOptions& options) {
  CsvHead body = head;
  std::string delimiters = options.delimiter;
  if (const auto named = take_sep_line(body.text)) delimiters = *named;
  if (delimiters.empty()) {
    delimiters = head.usual_delimiter;
    for (const char other : {',', ';', '\t', '|'}) {
      if (other != head.usual_delimiter && body.text.contains(other)) delimiters += other;
    }
  }

  std::optional<Reading> best;
  for (const char delimiter : delimiters) {
    Rows rows(body, delimiter);
    const auto header = options.header_names.empty() ? first_below_titles(rows, options)
                                                     : first_naming_keys(rows, options);
    if (!header) continue;
    const auto sample = rows.from(*header, kSampleRows);
    Reading reading{delimiter, {sample.begin(), sample.end()}};
    if (!best || reading.rank(options, head.text) > best->rank(options, head.text)) {
      best = std::move(reading);
    }
  }
  if (!best) return fail(no_header(body, options).at({}, 1));
  return describe(*best, head);
}

}  // namespace varve::formats
