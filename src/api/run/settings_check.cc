#include "api/run/settings_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "duck/sql.h"
#include "load/binding.h"

namespace varve::api {
namespace {

// Until a table is loaded only its declared columns are known, and a view may read others.
bool may_read_any(const config::Config& config, std::span<const config::TableName> unloaded) {
  return std::ranges::any_of(config.views, [&](const config::View& view) {
    return std::ranges::any_of(unloaded, [&](const config::TableName& table) {
      return ascii_lower(view.sql).contains(ascii_lower(table.sql_table()));
    });
  });
}

void check_views(const query::Session& session, const config::Config& config,
                 std::vector<Error>& found) {
  for (const config::View& view : config.views) {
    auto bound =
        session.describe(fmt::format("FROM {}.{}", duck::identifier(view.name.sql_schema()),
                                     duck::identifier(view.name.sql_table())),
                         {});
    if (bound) continue;
    bound.error().file = view.file;
    bound.error().line = view.line;
    found.push_back(std::move(bound).error());
  }
}

}  // namespace

Result<SettingsCheck> check_settings(const State& project, std::span<const std::string> tables) {
  const config::Config& config = project.workspace.config;
  SettingsCheck check;
  std::vector<config::TableName> unloaded;
  for (const config::Table* settings : TRY(config.chosen_tables(tables))) {
    const auto warnings =
        table::Table::find(project.workspace.history, *settings).and_then([&](const auto& table) {
          if (table.schemas().empty()) unloaded.push_back(settings->name);
          return load::bind_rules(table, *settings);
        });
    if (warnings) check.warnings.append_range(*warnings);
    if (!warnings) check.faults.push_back(warnings.error());
  }
  if (!tables.empty() || (config.access.grants.empty() && config.views.empty())) return check;

  const query::Session* session = TRY(project.session());
  if (Status sound = session->check_grants(); !sound)
    check.faults.push_back(std::move(sound).error());
  check_views(*session, config, may_read_any(config, unloaded) ? check.warnings : check.faults);
  return check;
}

}  // namespace varve::api
