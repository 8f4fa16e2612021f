#include "history/resolve.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "base/origin.h"
#include "base/text.h"
#include "duck/sql.h"

namespace varve::history {
namespace {

using duck::identifier;
using duck::literal;
using duck::timestamp;

struct StoredColumn {
  std::string name;
  std::string type;
};

// DuckDB takes a local path for a pattern.
std::string file_sql(const std::string& url) {
  if (url.starts_with("s3://")) return literal(url);
  std::string pattern;
  for (const char c : url) {
    pattern += c == '*' || c == '?' || c == '[' ? std::string{'[', c, ']'} : std::string{c};
  }
  return literal(pattern);
}

// Naming the columns spares DuckDB from opening each file to find them, and makes one that a file
// lacks NULL.
std::string scan_sql(const Table& table, std::span<const delta::DataFile> files,
                     std::span<const StoredColumn> columns) {
  std::vector<std::string> parts;
  if (files.empty()) {
    for (const auto& [name, type] : columns)
      parts.push_back(fmt::format("NULL::{} {}", type, name));
    return fmt::format("(SELECT {} WHERE false)", join(parts));
  }
  for (const auto& [name, type] : columns) {
    parts.push_back(
        fmt::format("'{0}': {{name: '{0}', type: '{1}', default_value: NULL}}", name, type));
  }
  std::vector<std::string> urls;
  for (const auto& file : files) urls.push_back(file_sql(table.store().url(table.key(file.path))));
  return fmt::format("read_parquet([{}], hive_partitioning = false, schema = MAP {{{}}})",
                     join(urls), join(parts));
}

std::string value_sql(const ShownColumn& column) {
  const std::string type = duck::type_name(column.type);
  std::vector<std::string> sources;
  sources.reserve(column.stored.size());
  for (const Column& stored : column.stored)
    sources.push_back(stored_name(stored.id) + "::" + type);
  if (sources.empty()) return "NULL::" + type;
  return sources.size() == 1 ? sources[0] : fmt::format("coalesce({})", join(sources));
}

std::string beliefs_sql(const Table& table, std::span<const delta::DataFile> files,
                        std::span<const ShownColumn> columns) {
  std::vector<StoredColumn> stored = {{"id", "BIGINT"},
                                      {"key_high", "BIGINT"},
                                      {"key_low", "BIGINT"},
                                      {"valid_from", "TIMESTAMPTZ"},
                                      {"valid_to", "TIMESTAMPTZ"},
                                      {"system_from", "TIMESTAMPTZ"},
                                      {"system_to", "TIMESTAMPTZ"},
                                      {"file", "VARCHAR"},
                                      {"record", "BIGINT"}};
  std::vector<std::string> selected;
  selected.reserve(stored.size() + columns.size());
  for (const auto& column : stored) selected.push_back(column.name);
  for (size_t i = 0; i < columns.size(); ++i) {
    selected.push_back(value_sql(columns[i]) + " AS " + value_name(i));
    for (const Column& source : columns[i].stored) {
      const Type type = source.type.kind == Type::Json ? Type{} : source.type;
      stored.push_back({stored_name(source.id), duck::type_name(type)});
    }
  }
  return fmt::format("SELECT {} FROM {}", join(selected), scan_sql(table, files, stored));
}

// Empty if there are none.
std::string amendments_sql(const Table& table) {
  const auto files = table.files({Content::Amendments});
  const StoredColumn columns[] = {
      {"id", "BIGINT"}, {"system_from", "TIMESTAMPTZ"}, {"valid_to", "TIMESTAMPTZ"}};
  return files.empty() ? "" : "FROM " + scan_sql(table, files, columns);
}

std::string where(std::string_view rows, std::string_view condition) {
  if (rows.empty() || condition.empty()) return std::string(rows);
  return fmt::format("FROM ({}) WHERE {}", rows, condition);
}

// Empty where every row passes. `axis` is "valid" or "system".
std::string overlaps(std::string_view axis, const Period& period) {
  if (period.kind == Period::Default || period == Period::all()) return "";
  if (period.kind == Period::Range && period.from >= period.to) return "false";
  const bool instant = period.kind == Period::AsOf;
  return fmt::format("{0}_from {1} {2} AND ({0}_to IS NULL OR {0}_to > {3})", axis,
                     instant ? "<=" : "<", timestamp(instant ? period.from : period.to),
                     timestamp(period.from));
}

std::string without_amended(std::string_view beliefs, std::string_view amendments) {
  if (amendments.empty()) return std::string(beliefs);
  return fmt::format("FROM ({}) b ANTI JOIN ({}) a ON a.id = b.id", beliefs, amendments);
}

std::string with_amended_ends(std::string_view beliefs, std::string_view amendments) {
  if (amendments.empty()) return std::string(beliefs);
  return fmt::format(
      "SELECT b.* REPLACE (coalesce(a.valid_to, b.valid_to) AS valid_to) FROM ({}) b "
      "LEFT JOIN (SELECT id, min(valid_to) AS valid_to, bool_or(valid_to IS NULL) AS withdrawn "
      "FROM ({}) GROUP BY id) a ON a.id = b.id WHERE a.withdrawn IS NOT TRUE",
      beliefs, amendments);
}

// A belief holds until its first amendment, and each amendment until the next.
std::string audit_sql(const Table& table, std::span<const ShownColumn> columns) {
  const auto beliefs = [&](std::initializer_list<Content> contents) {
    return beliefs_sql(table, table.files(contents), columns);
  };
  const std::string amendments = amendments_sql(table);
  if (amendments.empty()) return beliefs({Content::Open, Content::Ended, Content::Past});
  return fmt::format(
      "{0} UNION ALL "
      "SELECT b.* REPLACE (a.first AS system_to) FROM ({1}) b "
      "LEFT JOIN (SELECT id, min(system_from) AS first FROM ({2}) GROUP BY id) a ON a.id = b.id "
      "UNION ALL "
      "SELECT b.* REPLACE (a.valid_to AS valid_to, a.system_from AS system_from, "
      "a.next AS system_to) FROM ({1}) b "
      "JOIN (SELECT *, lead(system_from) OVER (PARTITION BY id ORDER BY system_from) AS next "
      "FROM ({2})) a ON a.id = b.id WHERE a.valid_to IS NOT NULL",
      beliefs({Content::Past}), beliefs({Content::Open, Content::Ended}), amendments);
}

std::string versions_asked(std::string_view versions, const Selection& selection) {
  const bool open_only = selection.view == View::Rows && selection.valid.kind == Period::Default;
  std::string believed =
      where(versions, selection.shows_system_time() ? overlaps("system", selection.system) : "");
  if (selection.view == View::Events) return believed;
  return where(believed, open_only ? "valid_to IS NULL" : overlaps("valid", selection.valid));
}

// A version is an update if another of its key ends where it starts, and its end is a delete
// unless another starts there. A version with no key is neither's neighbour.
std::string events_sql(std::string_view versions, const Presentation& presentation,
                       const Period& valid) {
  std::vector<std::string> changes;
  changes.reserve(presentation.own.size());
  for (const auto& column : presentation.own) {
    changes.push_back(fmt::format("CASE WHEN v.{0} IS DISTINCT FROM n.{0} THEN [{1}] END",
                                  column.sql, literal(column.name)));
  }
  const std::string events = fmt::format(
      "WITH versions AS NOT MATERIALIZED ({0}) "
      "SELECT if(n.valid_to IS NULL, 'insert', 'update') AS op, v.valid_from AS happened, v.*, "
      "if(n.valid_to IS NULL, [], flatten([{1}]::VARCHAR[][])) AS changed "
      "FROM versions v LEFT JOIN versions n ON {2} AND n.valid_to = v.valid_from "
      "UNION ALL SELECT 'delete', v.valid_to, v.*, [] "
      "FROM versions v ANTI JOIN versions n ON {2} AND n.valid_from = v.valid_to "
      "WHERE v.valid_to IS NOT NULL",
      versions, join(changes), "n.key_high = v.key_high AND n.key_low = v.key_low");
  std::string asked;
  if (valid.kind == Period::AsOf) asked = "happened <= " + timestamp(valid.from);
  if (valid.kind == Period::Range) {
    asked =
        fmt::format("happened >= {} AND happened < {}", timestamp(valid.from), timestamp(valid.to));
  }
  return fmt::format("({}) ORDER BY happened, op", where(events, asked));
}

std::vector<ResultColumn> added_columns(const Presentation& presentation,
                                        const Selection& selection) {
  constexpr Type kTime{Type::Timestamp};
  if (selection.view == View::Events) {
    return {
        {"_op", {}, "op"}, {"_valid_from", kTime, "happened"}, {"_changed", {}, "changed", true}};
  }
  std::vector<ResultColumn> added;
  const auto add = [&](const std::string& name, Type type) {
    added.push_back({"_" + name, type, name});
  };
  if (selection.shows_valid_time()) add("valid_from", kTime), add("valid_to", kTime);
  if (selection.shows_lineage() && presentation.lineage) {
    add("file", {}), add("record", {Type::Bigint});
  }
  if (selection.shows_lineage() && !presentation.owner.empty()) {
    added.push_back({"_owner", {}, presentation.owner});
  }
  if (selection.shows_system_time()) add("system_from", kTime), add("system_to", kTime);
  return added;
}

// A write by SQL stores who and when beside the values, and must not change the table's columns.
std::vector<Column> own_columns(const Shape& shape, const config::Table& settings) {
  const bool is_ingested = shape.find(origin::kDataset) != nullptr;
  auto columns = shape.columns;
  std::erase_if(columns, [&](const Column& column) {
    const std::string name = fold_name(column.name);
    const auto is_declared = [&](const auto& one) { return fold_name(one.first) == name; };
    return origin::is_of_write(name) && shape.find(origin::kUser) != nullptr &&
           (name == origin::kUser || !is_ingested) &&
           std::ranges::none_of(settings.columns, is_declared);
  });
  return columns;
}

void merge_by_name(std::vector<ShownColumn>& shown, std::span<const Column> columns) {
  std::map<std::string, size_t> positions;
  for (size_t i = 0; i < shown.size(); ++i) positions[fold_name(shown[i].name)] = i;
  for (const Column& column : columns) {
    const auto same = positions.find(fold_name(column.name));
    if (same == positions.end()) {
      shown.push_back({column.name, column.type, {column}});
    } else if (auto& known = shown[same->second];
               !std::ranges::contains(known.stored, column.id, &Column::id)) {
      known.stored.push_back(column);
      if (known.type != column.type) known.type = {Type::Text};
    }
  }
}

}  // namespace

std::string_view view_suffix(View view) {
  constexpr std::string_view kSuffixes[] = {"", "__history", "__audit", "__events"};
  return kSuffixes[std::to_underlying(view)];
}

std::vector<ShownColumn> columns_of(const Table& table, const config::Table& settings,
                                    const Selection& selection) {
  std::vector<ShownColumn> shown;
  const auto add = [&](const Shape& shape) { merge_by_name(shown, own_columns(shape, settings)); };
  if (table.shapes().empty()) {
    add(declared_shape(settings));
    return shown;
  }
  const bool is_past = selection.system.kind == Period::AsOf && !selection.shows_system_time();
  add(*table.shape_at(is_past ? selection.system.from : kForever));
  if (selection.shows_system_time()) std::ranges::for_each(table.shapes(), add);
  return shown;
}

std::string value_name(size_t position) { return fmt::format("v{}", position); }

std::string versions_sql(const Table& table, std::span<const ShownColumn> columns,
                         const Selection& selection) {
  if (selection.shows_system_time()) return audit_sql(table, columns);
  const bool is_past =
      selection.system.kind == Period::AsOf && selection.system.from < table.last_load();
  const bool open_only = !selection.shows_valid_time() && selection.valid.kind == Period::Default;

  std::vector<delta::DataFile> files = table.files({Content::Open});
  if (!open_only) files.append_range(table.files({Content::Ended}));
  if (is_past) files.append_range(table.files({Content::Past}));
  std::string beliefs = beliefs_sql(table, files, columns);
  std::string amendments = amendments_sql(table);
  if (is_past) {
    // A belief's amendments are later than all its past rows, so they never meet here.
    beliefs = where(beliefs, overlaps("system", selection.system));
    amendments = where(amendments, "system_from <= " + timestamp(selection.system.from));
  } else if (open_only) {
    beliefs = fmt::format("SELECT * REPLACE (NULL::TIMESTAMPTZ AS valid_to) FROM ({})", beliefs);
  }

  if (selection.shows_valid_time()) return with_amended_ends(beliefs, amendments);
  if (open_only) return without_amended(beliefs, amendments);
  return without_amended(beliefs, where(amendments, "valid_to IS NULL OR valid_to <= " +
                                                        timestamp(selection.valid.from)));
}

std::string owner_sql(const config::Table& settings, std::span<const ShownColumn> columns) {
  if (!settings.owner.empty()) return literal(settings.owner);
  if (settings.owner_column.empty()) return "";
  const auto column = std::ranges::find(columns, fold_name(settings.owner_column),
                                        [](const ShownColumn& one) { return fold_name(one.name); });
  return (column == columns.end() ? "NULL" : value_name(column - columns.begin())) + "::VARCHAR";
}

Presentation full_presentation(const config::Table& settings,
                               std::span<const ShownColumn> columns) {
  Presentation presentation{.owner = owner_sql(settings, columns)};
  for (size_t i = 0; i < columns.size(); ++i) {
    presentation.own.push_back({columns[i].name, columns[i].type, value_name(i)});
  }
  return presentation;
}

std::vector<ResultColumn> result_columns(const Presentation& presentation,
                                         const Selection& selection) {
  const auto names_of = [](const std::vector<ResultColumn>& columns) {
    return columns | std::views::transform(&ResultColumn::name) | std::ranges::to<std::vector>();
  };
  auto columns = added_columns(presentation, selection);
  auto own = presentation.own;
  const auto names = duck::distinct_names(names_of(own), names_of(columns));
  for (size_t i = 0; i < own.size(); ++i) own[i].name = names[i];
  columns.insert_range(columns.begin() + (selection.view == View::Events ? 2 : 0), own);
  if (columns.empty()) columns.push_back({"_empty", {}, "NULL::VARCHAR"});  // SQL needs one.
  return columns;
}

std::string present_sql(std::string_view versions, const Presentation& presentation,
                        const Selection& selection) {
  std::vector<std::string> selected;
  for (const auto& column : result_columns(presentation, selection)) {
    selected.push_back(column.sql + " AS " + identifier(column.name));
  }
  const std::string asked = versions_asked(versions, selection);
  return fmt::format(
      "SELECT {} FROM ({})", join(selected),
      selection.view == View::Events ? events_sql(asked, presentation, selection.valid) : asked);
}

std::string resolve(const Table& table, const config::Table& settings, const Selection& selection) {
  const auto columns = columns_of(table, settings, selection);
  return present_sql(versions_sql(table, columns, selection), full_presentation(settings, columns),
                     selection);
}

}  // namespace varve::history
