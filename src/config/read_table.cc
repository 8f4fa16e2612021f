#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/origin.h"
#include "base/text.h"
#include "config/pull.h"
#include "config/read_files.h"
#include "config/section.h"
#include "config/table.h"

namespace varve::config {
namespace {

constexpr std::string_view kNameHint = R"(write it as "source/table", with no dots)";

TableSemantics read_semantics(Section& section) {
  return {.mode = *parse_mode(section.choice("mode", {"snapshot", "changes", "append"})),
          .key = section.texts("key"),
          .time = section.text("time"),
          .sequence = section.text("sequence"),
          .deleted = section.text("deleted"),
          .exclude = section.texts("exclude"),
          .timed_deliveries = section.choice("valid_time", {"day", "timestamp"}) == "timestamp"};
}

Result<Named<std::vector<std::string>>> read_aliases(Section section) {
  Named<std::vector<std::string>> aliases;
  std::set<std::string> seen;
  for (const std::string& name : section.keys()) {
    aliases.emplace_back(trim(name), section.texts(name));
    std::set<std::string> names = {fold_name(name)};
    for (const std::string& alias : aliases.back().second) names.insert(fold_name(alias));
    for (const std::string& folded : names) {
      if (seen.insert(folded).second) continue;
      section.reject(name, in_quotes(folded) + " stands for two columns",
                     "list all of a column's earlier names under its present one");
    }
  }
  TRY(section.finish());
  return aliases;
}

Result<Named<TableName>> read_references(Section section) {
  Named<TableName> references;
  for (const std::string& column : section.keys()) {
    const std::string target = section.text(column);
    if (const auto name = TableName::parse(target)) {
      references.emplace_back(column, *name);
    } else {
      section.reject(column, in_quotes(target) + " is not a table's name", std::string(kNameHint));
    }
  }
  TRY(section.finish());
  return references;
}

// Settings may name a column by an alias; from here on it goes by its own name.
void resolve_aliases(Table& table) {
  const auto resolve = [&](std::string& name) { name = table.resolve_alias(trim(name)); };
  std::ranges::for_each(table.semantics.key, resolve);
  std::ranges::for_each(table.semantics.exclude, resolve);
  resolve(table.semantics.time);
  resolve(table.semantics.sequence);
  resolve(table.owner_column);
}

void check_mode(const Table& table, Section& section) {
  const TableSemantics& semantics = table.semantics;
  const auto only_for = [&](std::string_view key, bool allowed, std::string_view modes) {
    if (allowed || !section.has(key)) return;
    section.reject(key,
                   fmt::format("'{}' has no meaning in {} mode", key, mode_name(semantics.mode)),
                   fmt::format("remove it, or set mode = {}", modes));
  };
  only_for("time", semantics.mode != Mode::Snapshot, R"("changes" or "append")");
  only_for("max_bad_records", semantics.mode != Mode::Snapshot, R"("changes" or "append")");
  only_for("sequence", semantics.mode == Mode::Changes, R"("changes")");
  only_for("deleted", semantics.mode == Mode::Changes, R"("changes")");
  only_for("key", semantics.mode != Mode::Append || semantics.key.empty(), R"("changes")");
  if (semantics.mode != Mode::Append && semantics.key.empty()) {
    section.reject("key", in_quotes(table.name.text()) + " has no key",
                   R"(add key = ["column"], or mode = "append" for a log that has none)");
  }
  if (!semantics.sequence.empty() && semantics.time.empty()) {
    section.reject("sequence", "'sequence' breaks ties in 'time', which is not set",
                   R"(add time = "column")");
  }
  if (semantics.timed_deliveries && table.parts > 1) {
    section.reject("parts", "each time specifier is its own delivery, so none has several parts",
                   "remove 'parts' or 'valid_time'");
  }
}

void check_columns(const Table& table, Section& section) {
  const TableSemantics& semantics = table.semantics;
  const auto check_kept = [&](std::string_view key, const std::string& column) {
    if (!std::ranges::contains(semantics.exclude, fold_name(column), fold_name)) return;
    section.reject(key, fmt::format("'{}' needs {}, which is excluded", key, in_quotes(column)),
                   "take it out of 'exclude'");
  };
  std::set<std::string> key_columns;
  for (const std::string& column : semantics.key) {
    check_kept("key", column);
    if (!column.empty() && key_columns.insert(fold_name(column)).second) continue;
    section.reject("key", "the key has a column that is empty or repeated", "name each one once");
  }
  for (const auto& [key, column] :
       {std::pair("time", semantics.time), {"sequence", semantics.sequence}}) {
    if (column.empty()) continue;
    check_kept(key, column);
    if (table.declared_type(column)) continue;
    section.reject(key, fmt::format("the {} column {} has no type", key, in_quotes(column)),
                   "declare it under the table's 'columns'");
  }
  if (semantics.mode == Mode::Changes && semantics.time.empty())
    check_kept("mode", std::string(origin::kTime));
  const auto time = table.declared_type(semantics.time);
  if (time && time->kind != Type::Date && time->kind != Type::Timestamp) {
    section.reject("time", fmt::format("the time column is {}", time->name()),
                   "declare it as date or timestamp");
  }
}

void check_others(const Table& table, Section& section) {
  for (const std::string& earlier : table.continues) {
    if (TableName::parse(table.name.source + "/" + earlier)) continue;
    section.reject("continues", in_quotes(earlier) + " is not a table name",
                   "give the name as in the files, without the source");
  }
  if (!table.owner.empty() && !table.owner_column.empty()) {
    section.reject("owner_column", "a record can have only one owner",
                   "keep either 'owner' or 'owner_column'");
  }
  if (section.has("regions") && table.regions.empty()) {
    section.reject("regions", "no region is allowed", "name at least one, or remove 'regions'");
  }
}

}  // namespace

Result<Table> read_table(Section section) {
  Table table{.file = section.file(), .line = section.line(), .semantics = read_semantics(section)};
  if (const auto name = TableName::parse(section.name())) {
    table.name = *name;
  } else {
    section.reject("", in_quotes(section.name()) + " is not a table's name",
                   std::string(kNameHint));
  }
  table.aliases = TRY(read_aliases(section.section("aliases")));
  TRY(read_columns(section.section("columns"), table));
  table.references = TRY(read_references(section.section("references")));
  table.continues = section.texts("continues");

  table.evolve = section.choice("on_schema_change", {"refuse", "evolve"}) == "evolve";
  table.pad_short_rows = section.choice("short_rows", {"refuse", "pad"}) == "pad";
  table.null_bad_values = section.choice("on_bad_value", {"refuse", "null"}) == "null";
  table.max_deleted = section.share("max_deleted", table.max_deleted);
  table.max_bad_records = section.count("max_bad_records", 0);
  table.states_max_bad_records = section.has("max_bad_records");
  table.states_on_schema_change = section.has("on_schema_change");
  table.parts = section.count("parts", 0);
  table.checks = section.texts("checks");
  table.skip_rows = section.text("skip_rows");

  read_file_settings(section, table);
  table.pull = TRY(read_pull(section));

  table.expect_every = section.duration("expect_every");
  table.max_future = section.duration("max_future");
  table.retain = section.duration("retain");
  table.regions = section.texts("regions");
  table.owner = section.text("owner");
  table.owner_column = section.text("owner_column");

  resolve_aliases(table);
  check_mode(table, section);
  check_columns(table, section);
  check_others(table, section);
  TRY(section.finish());
  return table;
}

}  // namespace varve::config
