#include "config/config.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/text.h"
#include "config/replicas.h"
#include "config/section.h"

namespace varve::config {
namespace {

Error config_error(std::string message, std::string hint, const Table& table) {
  return usage_error("bad-config", std::move(message), std::move(hint)).at(table.file, table.line);
}

store::Location read_location(Section& top, std::string_view key, const std::string& folder) {
  const auto location = store::locate(top.required_text(key, key), folder);
  if (!location) top.reject(key, location.error().message, location.error().hint);
  return location.value_or(store::Location{});
}

void check_places(const Config& config, Section& top) {
  const std::string lake = config.lake.url + "/", history = config.history.url + "/";
  if (!history.starts_with(lake) && !lake.starts_with(history)) return;
  top.reject("history", "the history and the lake lie one inside the other",
             "put them side by side: Varve writes nothing of its own into the lake (rule 2)");
}

// Each table takes four names in SQL, and each of the lake's table names feeds one history.
Status check_names(const std::vector<Table>& tables) {
  std::map<std::string, const Table*> in_sql, in_lake;
  const auto claim = [](auto& taken, const std::string& name, const Table& table) -> Status {
    const auto [holder, is_new] = taken.emplace(name, &table);
    if (is_new) return {};
    return fail(config_error(fmt::format("{} and {} collide: both take the name {}",
                                         holder->second->name.text(), table.name.text(), name),
                             "keep one of them; in SQL `-` is `_` and case does not count", table));
  };
  for (const Table& table : tables) {
    const std::string schema = ascii_lower(table.name.sql_schema());
    if (is_reserved_schema(schema)) {
      return fail(config_error("the schema " + in_quotes(schema) + " is Varve's own",
                               "give the source's folder another name", table));
    }
    for (const char* view : {"", "__history", "__audit", "__events"}) {
      TRY(claim(in_sql, schema + "." + ascii_lower(table.name.sql_table()) + view, table));
    }
    for (const std::string& name : table.lake_names()) TRY(claim(in_lake, name, table));
  }
  return {};
}

Status check_references(const Config& config) {
  for (const Table& table : config.tables) {
    for (const auto& [column, target] : table.references) {
      Result<const Table*> parent = config.table(target.text());
      if (!parent) return fail(std::move(parent).error().at(table.file, table.line));
      if ((*parent)->semantics.key.size() == 1) continue;
      return fail(config_error(fmt::format("{} refers to {}, whose key is not one column",
                                           in_quotes(column), target.text()),
                               "a reference joins one column to a key of one column", table));
    }
  }
  return {};
}

Status read_settings(const Node& document, Config& config) {
  const std::string& folder = config.folder;
  Section top(document);
  top.texts("include");  // read_settings_files has already followed it.
  config.lake = read_location(top, "lake", folder);
  config.history = read_location(top, "history", folder);
  check_places(config, top);
  TRY(read_replicas(top, config));

  Section tables = top.section("tables");
  for (const std::string& name : tables.keys()) {
    config.tables.push_back(TRY(read_table(tables.section(name))));
    config.tables.back().reading.folder = folder;
  }
  std::ranges::sort(config.tables, {}, &Table::name);
  config.serve = TRY(read_serve(top.section("serve"), folder));
  config.views = TRY(read_views(top.section("views"), config.tables));
  config.openlineage = TRY(read_openlineage(top.section("openlineage"), folder));
  config.access = TRY(read_access(top, config.tables));
  config.alerts = TRY(read_alerts(top, config.tables));
  TRY(read_publications(top, config));

  TRY(top.finish());
  TRY(check_names(config.tables));
  return check_references(config);
}

}  // namespace

Result<const Table*> Config::table(std::string_view name) const {
  const auto found = std::ranges::find(tables, TableName::parse(name), &Table::name);
  if (found != tables.end()) return &*found;
  std::vector<std::string> names;
  names.reserve(tables.size());
  std::string meant(name);
  for (const Table& table : tables) {
    names.push_back(table.name.text());
    if (table.name.table == name) meant = names.back();
  }
  return fail(usage_error("unknown-table", "varve.toml has no table " + in_quotes(name),
                          suggest(meant, names, "name it as source/table, as in varve.toml")));
}

Result<std::vector<const Table*>> Config::chosen_tables(std::span<const std::string> names) const {
  std::set<const Table*> chosen;
  for (const std::string& name : names) chosen.insert(TRY(table(name)));
  for (const Table& table : tables) {
    if (names.empty()) chosen.insert(&table);
  }
  return std::vector(chosen.begin(), chosen.end());
}

const Table* Config::table_fed_by(std::string_view lake_table) const {
  const auto found =
      std::ranges::find_if(tables, [&](const Table& table) { return table.goes_by(lake_table); });
  return found == tables.end() ? nullptr : &*found;
}

Result<Config> parse_config(std::vector<SettingsFile> files, const std::string& folder) {
  Node document = TRY(join_settings(files));
  Config config{.folder = folder, .files = std::move(files)};
  TRY(config.variables.expand(document));
  const Status read = read_settings(document, config);
  if (!read) return fail(config.variables.conceal(read.error()));
  return config;
}

Result<Config> read_config(const std::string& folder, const std::string& file) {
  const auto path =
      (std::filesystem::path(TRY(store::locate(folder, ".")).url) / file).lexically_normal();
  return parse_config(TRY(read_settings_files(path.parent_path(), path.filename())),
                      path.parent_path());
}

}  // namespace varve::config
