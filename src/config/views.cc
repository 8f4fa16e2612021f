#include "config/views.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "config/section.h"

namespace varve::config {
namespace {

// It maps a name in SQL to the one in varve.toml.
using Holders = std::map<std::string, std::string>;

std::string sql_name(const TableName& name) {
  return ascii_lower(name.sql_schema() + "." + name.sql_table());
}

void claim(const TableName& name, Holders& holders, Section& section) {
  if (is_reserved_schema(name.sql_schema())) {
    section.reject("", "the schema " + in_quotes(name.source) + " is Varve's own",
                   "put the view in another, such as reports/" + name.table);
  }
  const auto [holder, is_new] = holders.emplace(sql_name(name), name.text());
  if (is_new) return;
  section.reject("", "the view " + name.text() + " collides with " + holder->second,
                 "rename the view; in SQL `-` is `_` and case does not count");
}

Result<View> read_view(Section section, Holders& holders) {
  View view{.file = section.file(),
            .line = section.line(),
            .sql = section.required_text("sql", "SELECT ...")};
  if (const auto name = TableName::parse(section.name())) {
    view.name = *name;
    claim(view.name, holders, section);
  } else {
    section.reject("", in_quotes(section.name()) + " is not a view's name",
                   R"(write it as [views."reports/exposure"])");
  }
  TRY(section.finish());
  return view;
}

}  // namespace

Result<std::vector<View>> read_views(Section section, std::span<const Table> tables) {
  Holders holders;
  for (const Table& table : tables) {
    for (const char* suffix : {"", "__history", "__audit", "__events"}) {
      holders.emplace(sql_name(table.name) + suffix, table.name.text());
    }
  }
  std::vector<View> views;
  for (const std::string& name : section.keys()) {
    views.push_back(TRY(read_view(section.section(name), holders)));
  }
  TRY(section.finish());
  std::ranges::sort(views, {}, &View::name);
  return views;
}

}  // namespace varve::config
