#include <algorithm>
#include <set>

#include "base/text.h"
#include "config/pull.h"
#include "config/read_feed.h"
#include "config/read_files.h"
#include "config/section.h"
#include "config/table.h"

namespace varve::config {
namespace {

constexpr std::string_view kNameHint = R"(write it as "source/table", with no dots)";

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

Result<std::vector<Guard>> read_guards(Section& table) {
  std::vector<Guard> guards;
  for (Section& section : table.sections("guards")) {
    Guard guard{.sql = section.required_text("sql", "SELECT count(*) > 0 FROM new"),
                .only_warns = section.choice("on_fail", {"refuse", "warn"}) == "warn",
                .file = section.file(),
                .line = section.line()};
    guard.name = section.text("name", trim(guard.sql));
    if (std::ranges::contains(guards, guard.name, &Guard::name))
      section.reject("name", "two guards are called " + in_quotes(guard.name), "rename one");
    TRY(section.finish());
    guards.push_back(std::move(guard));
  }
  return guards;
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
  Table table{.file = section.file(), .line = section.line()};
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

  table.pad_short_rows = section.choice("short_rows", {"refuse", "pad"}) == "pad";
  table.null_bad_values = section.choice("on_bad_value", {"refuse", "null"}) == "null";
  table.max_deleted = section.share("max_deleted", table.max_deleted);
  table.max_bad_records = section.count("max_bad_records", 0);
  table.states_max_bad_records = section.has("max_bad_records");
  table.states_on_schema_change = section.has("on_schema_change");
  table.parts = section.count("parts", 0);
  table.checks = section.texts("checks");
  table.skip_rows = section.text("skip_rows");
  table.guards = TRY(read_guards(section));

  read_file_settings(section, table);
  read_semantics(section, table);
  table.pull = TRY(read_pull(section));

  table.schedule = read_schedule(section);
  table.max_future = section.duration("max_future");
  table.retain = section.duration("retain");
  table.uses_snappy = section.choice("compression", {"lz4", "snappy"}) == "snappy";
  table.regions = section.texts("regions");
  table.owner = section.text("owner");
  table.owner_column = table.resolve_alias(trim(section.text("owner_column")));

  check_others(table, section);
  TRY(section.finish());
  return table;
}

}  // namespace varve::config
