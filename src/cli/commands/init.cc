#include "history/onboard/init.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/json.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "config/config.h"

namespace varve::cli {
namespace {

using history::Proposal;
using history::Setting;

Result<std::string> choose_lake(const Arguments& arguments) {
  if (!arguments.has("LAKE")) {
    const auto config = config::read_config(arguments.folder);
    return config ? config->lake.url : "lake";
  }
  std::string lake = arguments.value("LAKE");
  std::error_code ignored;
  if (lake.contains("://") || std::filesystem::is_directory(arguments.path(lake), ignored))
    return lake;
  return fail(usage_error("no-lake", in_quotes(lake) + " is not a folder",
                          "name the folder or s3:// prefix that holds <source>/YYYY/MM/DD/"));
}

void tell_strays(const std::vector<Error>& strays) {
  if (strays.empty()) return;
  warn(strays.front());
  if (strays.size() > 1)
    notice(counted(strays.size(), "file") + " are misnamed; `varve check` lists them");
}

void tell(const Proposal& table) {
  const std::string key = table.key.empty() ? "no key" : "key " + join(table.key);
  say(table.usable ? fmt::format("{}: {}, {}, {}", table.table, table.mode, key,
                                 counted(table.columns.size(), "column"))
                   : table.table + ": left out");
  for (const Setting& setting : table.settings) {
    if (setting.tone == Setting::Plain) continue;
    say((setting.tone == Setting::Warning ? "  warning: " : "  ") + setting.reason);
    if (!setting.line.empty()) say("    " + setting.line);
  }
}

Json summary(const history::Draft& draft) {
  Json tables = Json::array();
  for (const Proposal& table : draft.tables) {
    Json columns = Json::object(), notes = Json::array();
    for (const auto& [name, type] : table.columns) columns[name] = type.name();
    for (const Setting& setting : table.settings) {
      if (setting.tone != Setting::Plain) notes.push_back(setting.reason);
    }
    tables.push_back({{"table", table.table},
                      {"listed", table.usable},
                      {"mode", table.mode},
                      {"key", table.key},
                      {"columns", columns},
                      {"notes", notes}});
  }
  return {{"tables", tables}, {"misnamed_files", draft.strays.size()}};
}

Result<Outcome> init(const Arguments& arguments) {
  const bool writes = !arguments.has("--print");
  if (writes) TRY(history::check_no_config(arguments.folder));
  const std::string lake = TRY(choose_lake(arguments));
  ProgressBar bar(ProgressBar::Unit::Items);
  const history::Draft draft = TRY(history::draft_config(
      arguments.folder, lake,
      [&bar](std::string_view table, size_t done, size_t total) { bar.show(table, done, total); }));
  bar.clear();

  tell_strays(draft.strays);
  for (const Proposal& table : draft.tables) tell(table);
  if (writes) {
    TRY(history::write_config(arguments.folder, draft));
    say(draft.tables.empty()
            ? fmt::format("Wrote varve.toml. {} has no table yet: add a file with `varve put`.",
                          in_quotes(lake))
            : "Wrote varve.toml. Read it, then `varve run`.");
    if (draft.in_lake) {
      warn(usage_error("misnamed-file",
                       "varve.toml is inside the lake, where `varve check` will report it (rule 1)",
                       "remove it, and run `varve init LAKE` from a folder outside"));
    }
  }
  if (arguments.has("--json")) {
    print(json_text(summary(draft)));
  } else if (!writes) {
    print(trim(draft.text));
  }
  return Outcome::Done;
}

}  // namespace

Command init_command() {
  return {.name = "init",
          .summary = "Write varve.toml from what the lake holds",
          .options = {{.name = "LAKE", .help = "A folder or s3://bucket/prefix (default: lake)"},
                      {.name = "--print",
                       .takes = Option::Nothing,
                       .help = "Print it, and write nothing"},
                      json_option()},
          .examples = {"varve init /data/lake", "varve init s3://acme-data/lake",
                       "varve init --print  # to copy a new table's section from"},
          .run = init};
}

}  // namespace varve::cli
