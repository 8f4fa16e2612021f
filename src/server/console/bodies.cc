#include "server/console/bodies.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <initializer_list>

#include "base/text.h"
#include "duck/database.h"

namespace varve::server::console {
namespace {

using duck::json_string;

constexpr size_t kLargestAnswer = size_t{32} << 20;

std::string value_json(const duck::Value& value) {
  return value.is_null() ? "null" : json_string(value.text());
}

// Returns a JSON array with `spell` of each cell of a change, the key's first.
std::string cells_json(const query::RowChange& change, const auto& spell) {
  std::vector<std::string> items;
  for (const auto& cell : change.key) items.push_back(spell(cell, true));
  for (const auto& cell : change.cells) items.push_back(spell(cell, false));
  return "[" + join(items, ",") + "]";
}

std::string diff_column_json(const query::RowChange::Cell& cell, bool is_key) {
  return fmt::format(R"({{"name":{},"key":{},"number":{}}})", json_string(cell.column), is_key,
                     cell.from.field().is_number() || cell.to.field().is_number());
}

std::string diff_cell_json(const query::RowChange::Cell& cell, bool /*is_key*/) {
  return fmt::format(R"({{"from":{},"to":{},"differs":{}}})", value_json(cell.from),
                     value_json(cell.to), cell.differs);
}

Result<std::string> keywords_json() {
  return TRY(TRY(duck::Database::open({.threads = 1})).connect())
      .scalar(
          "SELECT to_json(list(keyword_name)) FROM duckdb_keywords() WHERE keyword_category <> "
          "'unreserved'");
}

std::string columns_json(std::span<const duck::Field> fields) {
  std::vector<std::string> columns;
  for (const duck::Field& field : fields) {
    columns.push_back(fmt::format(R"({{"name":{},"type":{},"number":{}}})", json_string(field.name),
                                  json_string(field.type_name()), field.is_number()));
  }
  return "[" + join(columns, ",") + "]";
}

std::string row_json(const duck::Batch& batch, size_t row, size_t width) {
  std::vector<std::string> cells;
  for (size_t column = 0; column < width; ++column)
    cells.push_back(value_json(batch.at(row, column)));
  return "[" + join(cells, ",") + "]";
}

bool is_number(const std::string& text) {
  char* end = nullptr;
  std::ignore = std::strtod(text.c_str(), &end);
  return end == text.data() + text.size() && text.find_first_not_of("+-.eE0123456789") == text.npos;
}

// Spreadsheets pass over leading space, and some take the full-width signs too.
bool starts_formula(const std::string& text) {
  constexpr std::string_view kSigns[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  if (text.empty() || (text[0] == '-' && is_number(text))) return false;
  const std::string_view rest = trim(text);
  return static_cast<unsigned char>(text[0]) < ' ' ||
         std::ranges::any_of(kSigns, [&](auto sign) { return rest.starts_with(sign); });
}

// Semicolons and tabs are quoted too, for spreadsheets that split on them.
std::string csv_field(const std::string& text) {
  std::string field = starts_formula(text) ? "'" + text : text;
  if (!field.empty() && field.find_first_of(",;\t\"\r\n") == std::string::npos) return field;
  std::string quoted = "\"";
  for (const char c : field) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

Result<std::string> rows_json(duck::Rows& rows, uint64_t limit) {
  std::string text = R"({"columns":)" + columns_json(rows.fields()) + R"(,"rows":[)";
  uint64_t count = 0;
  while (const auto batch = TRY(rows.next())) {
    for (size_t row = 0; row < batch->size(); ++row, ++count) {
      if (count == limit || text.size() > kLargestAnswer) return text + R"(],"more":true})";
      text.append(count == 0 ? "" : ",").append(row_json(*batch, row, rows.fields().size()));
    }
  }
  return text + R"(],"more":false})";
}

Result<std::string> diff_json(const query::Session& session, query::Diff diff, uint64_t skipped,
                              const query::Options& options) {
  query::DiffCounts counts;
  std::string columns = "[]", changes;
  uint64_t seen = 0;
  diff.take_counts = [&](const query::DiffCounts& found) { return counts = found, Status(); };
  diff.take_change = [&](const query::RowChange& change) {
    if (seen++ < skipped || changes.size() > kLargestAnswer) return Status();
    if (changes.empty()) columns = cells_json(change, diff_column_json);
    changes += fmt::format(R"({}{{"op":"{}","cells":{}}})", changes.empty() ? "" : ",", change.op,
                           cells_json(change, diff_cell_json));
    return Status();
  };
  TRY(query::run_diff(session, diff, options));
  return fmt::format(R"({{"inserted":{},"updated":{},"deleted":{},"columns":{},"changes":[{}]}})",
                     counts.inserted, counts.updated, counts.deleted, columns, changes);
}

std::string csv_header(const duck::Rows& rows) {
  std::vector<std::string> names;
  for (const duck::Field& field : rows.fields()) names.push_back(csv_field(field.name));
  return join(names, ",") + "\r\n";
}

Result<std::string> csv_lines(duck::Rows& rows) {
  const size_t width = rows.fields().size();
  std::string text;
  while (text.empty()) {
    const auto batch = TRY(rows.next());
    if (!batch) break;
    for (size_t row = 0; row < batch->size(); ++row) {
      for (size_t column = 0; column < width; ++column) {
        const duck::Value value = batch->at(row, column);
        if (!value.is_null()) text += csv_field(value.text());
        text += column + 1 < width ? "," : "\r\n";
      }
    }
  }
  return text;
}

Result<std::string> catalog_json(const config::Config& config, const std::string& user,
                                 std::span<const query::Listed> catalog) {
  std::vector<std::string> relations;
  for (const query::Listed& listed : catalog) {
    std::string members =
        fmt::format(R"("schema":{},"name":{},"columns":{})", json_string(listed.schema),
                    json_string(listed.name), columns_json(listed.columns));
    for (const config::Table& table : config.tables) {
      if (table.name.sql_schema() != listed.schema || table.name.sql_table() != listed.name) {
        continue;
      }
      std::vector<std::string> key;
      for (const std::string& column : listed.key) key.push_back(json_string(column));
      members +=
          fmt::format(R"(,"table":{},"mode":"{}","key":[{}])", json_string(table.name.text()),
                      config::mode_name(table.semantics.mode), join(key, ","));
    }
    relations.push_back("{" + members + "}");
  }
  static const Result<std::string> kKeywords = keywords_json();
  return fmt::format(R"({{"user":{},"relations":[{}],"keywords":{}}})", json_string(user),
                     join(relations, ","), TRY(auto(kKeywords)));
}

std::string metrics_text(const Metrics& metrics) {
  std::string text;
  const auto describe = [&](std::string_view name, std::string_view help) {
    text += fmt::format("# HELP varve_{0} {1}\n# TYPE varve_{0} {2}\n", name, help,
                        name.ends_with("_total") ? "counter" : "gauge");
  };
  const auto add = [&](std::string_view name, std::string_view help, auto value) {
    describe(name, help);
    text += fmt::format("varve_{} {}\n", name, value);
  };
  using Outcomes = std::initializer_list<std::pair<std::string_view, uint64_t>>;
  const auto add_outcomes = [&](std::string_view name, std::string_view help, Outcomes outcomes) {
    describe(name, help);
    for (const auto& [outcome, count] : outcomes) {
      text += fmt::format("varve_{}{{outcome=\"{}\"}} {}\n", name, outcome, count);
    }
  };
  add("start_time_seconds", "When the server started.", metrics.started / kSecond);
  add("connections", "Open PostgreSQL connections.", metrics.connections_open.load());
  add("connections_refused_total", "PostgreSQL connections turned away.",
      metrics.connections_refused.load());
  add_outcomes("logins_total", "Attempts to log in.",
               {{"ok", metrics.logins.load()}, {"refused", metrics.logins_refused.load()}});
  add("queries_running", "Queries that have not ended.", metrics.queries_running.load());
  add_outcomes("queries_total", "Queries that have ended.",
               {{"ok", metrics.queries_ok.load()},
                {"refused", metrics.queries_refused.load()},
                {"cancelled", metrics.queries_cancelled.load()},
                {"failed", metrics.queries_failed.load()}});
  add("query_seconds_total", "Time taken by queries that have ended.",
      static_cast<double>(metrics.query_microseconds) / kSecond);
  add("rows_total", "Rows computed or written.", metrics.rows.load());
  add_outcomes("reloads_total", "Readings of a changed varve.toml.",
               {{"ok", metrics.reloads.load()}, {"refused", metrics.reloads_refused.load()}});
  return text;
}

}  // namespace varve::server::console
