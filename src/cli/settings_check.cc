#include "cli/settings_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "cli/querying.h"
#include "duck/sql.h"
#include "history/load/binding.h"
#include "history/run.h"

namespace varve::cli {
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
    bound.error().file = config::kFileName;
    bound.error().line = view.line;
    found.push_back(std::move(bound).error());
  }
}

}  // namespace

Result<SettingsCheck> check_settings(const history::Workspace& workspace,
                                     std::span<const std::string> tables) {
  const config::Config& config = workspace.config;
  SettingsCheck check;
  std::vector<config::TableName> unloaded;
  for (const config::Table* settings : TRY(history::chosen_tables(config, tables))) {
    const auto warnings =
        history::Table::find(workspace.history, *settings).and_then([&](const auto& table) {
          if (table.shapes().empty()) unloaded.push_back(settings->name);
          return history::bind_rules(table, *settings);
        });
    if (warnings) check.warnings.append_range(*warnings);
    if (!warnings) check.faults.push_back(warnings.error());
  }
  if (!tables.empty() || (config.access.grants.empty() && config.views.empty())) return check;

  const auto session = TRY(query::Session::open(workspace, session_settings()));
  if (Status sound = session->check_grants(); !sound)
    check.faults.push_back(std::move(sound).error());
  check_views(*session, config, may_read_any(config, unloaded) ? check.warnings : check.faults);
  return check;
}

}  // namespace varve::cli
