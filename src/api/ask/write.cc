#include "api/ask/write.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "api/print.h"
#include "base/text.h"
#include "duck/database.h"
#include "duck/sql.h"

namespace varve::api {
namespace {

using duck::Batch;
using duck::Rows;

// Calls add(text, batch, row) for each row, and writes the text of each batch.
template <class Add>
Status stream(Rows& rows, std::FILE* file, const Add& add) {
  std::string text;
  return rows.for_each([&](const Batch& batch, size_t row) -> Status {
    add(text, batch, row);
    return row + 1 < batch.size() ? Status() : write_bytes(file, std::exchange(text, ""));
  });
}

// The first rows set the widths; a longer cell further on pushes its line out.
class Grid {
 public:
  explicit Grid(const std::vector<duck::Field>& fields) : fields_(&fields), widths_(fields.size()) {
    std::vector<std::string> names;
    names.reserve(fields.size());
    for (const auto& field : fields) names.push_back(printable(field.name));
    hold(std::move(names));
  }

  void add(std::string& text, const Batch& batch, size_t row) {
    constexpr size_t kMeasuredRows = 2000;
    std::vector<std::string> cells;
    for (size_t column = 0; column < widths_.size(); ++column) {
      const duck::Value value = batch.at(row, column);
      cells.push_back(value.is_null() ? "NULL" : printable(value.text()));
    }
    if (held_.empty()) return add_line(text, cells);
    hold(std::move(cells));
    if (held_.size() > kMeasuredRows) text += release();
  }

  // Returns the lines that are still held back.
  std::string release() {
    std::string text;
    if (held_.empty()) return text;
    std::vector<std::string> rule;
    rule.reserve(widths_.size());
    for (const size_t width : widths_) rule.emplace_back(width, '-');
    held_.insert(held_.begin() + 1, rule);
    for (const auto& cells : std::exchange(held_, {})) add_line(text, cells);
    return text;
  }

 private:
  void hold(std::vector<std::string> cells) {
    constexpr size_t kWidest = 120;
    for (size_t i = 0; i < cells.size(); ++i) {
      widths_[i] = std::max(widths_[i], std::min(display_width(cells[i]), kWidest));
    }
    held_.push_back(std::move(cells));
  }

  void add_line(std::string& text, const std::vector<std::string>& cells) const {
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string padding(widths_[i] - std::min(widths_[i], display_width(cells[i])), ' ');
      const bool last = i + 1 == cells.size();
      text += (*fields_)[i].is_number() ? padding + cells[i] : cells[i] + (last ? "" : padding);
      text += last ? "\n" : "  ";
    }
  }

  const std::vector<duck::Field>* fields_;
  std::vector<size_t> widths_;
  std::vector<std::vector<std::string>> held_;
};

// EXPLAIN gives a drawing in one cell.
Status write_plan(Rows& rows, std::FILE* file) {
  return stream(rows, file, [](std::string& text, const Batch& batch, size_t row) {
    const std::string plan = batch.at(row, 1).text();
    for (const auto line : split(plan, '\n')) text += printable(line) + "\n";
  });
}

}  // namespace

std::vector<std::string> distinct_names(const Rows& rows) {
  std::vector<std::string> names;
  for (const auto& field : rows.fields()) names.push_back(field.name);
  return duck::distinct_names(names);
}

Status write_table(Rows& rows, std::FILE* file) {
  if (rows.fields().size() == 2 && rows.fields()[1].name == "explain_value")
    return write_plan(rows, file);
  Grid grid(rows.fields());
  TRY(stream(rows, file, [&](auto&... place) { grid.add(place...); }));
  return write_bytes(file, grid.release());
}

// NULL is an empty field, and empty text a quoted one.
Status write_csv(Rows& rows, std::FILE* file) {
  const bool to_terminal = isatty(fileno(file)) != 0;
  const auto add_field = [&](std::string& text, const std::string& given) {
    const std::string& field = to_terminal ? printable(given) : given;
    const bool is_plain = !field.empty() && field.find_first_of(",\"\r\n") == std::string::npos;
    if (is_plain) return void(text += field);
    text += '"';
    for (const char c : field) text.append(c == '"' ? 2 : 1, c);
    text += '"';
  };
  const size_t count = rows.fields().size();
  std::string header;
  for (size_t i = 0; i < count; ++i) {
    add_field(header, rows.fields()[i].name);
    header += i + 1 < count ? ',' : '\n';
  }
  TRY(write_bytes(file, header));
  return stream(rows, file, [&](std::string& text, const Batch& batch, size_t row) {
    for (size_t i = 0; i < count; ++i) {
      if (const duck::Value value = batch.at(row, i); !value.is_null())
        add_field(text, value.text());
      text += i + 1 < count ? ',' : '\n';
    }
  });
}

Status write_json(Rows& rows, std::FILE* file, bool as_lines) {
  std::vector<std::string> leads;
  for (const auto& name : distinct_names(rows)) {
    leads.push_back((leads.empty() ? "{" : ",") + duck::json_string(name) + ":");
  }
  bool first = true;
  TRY(stream(rows, file, [&](std::string& text, const Batch& batch, size_t row) {
    if (!as_lines) text += first ? "[\n" : ",\n";
    first = false;
    for (size_t i = 0; i < leads.size(); ++i) text.append(leads[i]).append(batch.at(row, i).json());
    text += as_lines ? "}\n" : "}";
  }));
  if (as_lines) return {};
  return write_bytes(file, first ? "[]\n" : "\n]\n");
}

// The rows may come from a database that can write no file, so they go through another.
Status write_parquet(Rows& rows, std::FILE* file) {
  TRY(write_bytes(file, ""));
  std::vector<std::string> columns = distinct_names(rows);
  for (size_t i = 0; i < columns.size(); ++i) {
    // DuckDB would write a 128-bit integer, which any sum of bigints is, as a double.
    const bool is_huge = rows.fields()[i].type_name().ends_with("HUGEINT");
    columns[i] =
        fmt::format("{0}{1} AS {0}", duck::identifier(columns[i]), is_huge ? "::DECIMAL(38)" : "");
  }
  const auto connection = TRY(TRY(duck::Database::open({.trusted = true})).connect());
  const duck::TableName table{"memory", "main", "result"};
  TRY(connection.create_table(table, rows));
  return connection.execute(
      fmt::format("COPY (SELECT {} FROM {}) TO '/dev/fd/{}' (FORMAT parquet, COMPRESSION zstd, "
                  "USE_TMP_FILE false)",
                  join(columns), table.sql(), fileno(file)));
}

}  // namespace varve::api
