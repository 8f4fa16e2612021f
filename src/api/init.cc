// Starting a project from what a lake, or a folder of exports, holds.
#include "onboard/init.h"

#include <fmt/format.h>

#include <filesystem>

#include "api/state.h"
#include "base/json.h"
#include "base/text.h"

namespace varve {
namespace {

using onboard::Proposal;
using onboard::Setting;

bool is_place(const std::string& folder, const std::string& place) {
  std::error_code ignored;
  return place.contains("://") ||
         std::filesystem::is_directory(api::path_from(folder, place), ignored);
}

Status check_places(const std::string& folder, const InitRequest& request) {
  const std::string& lake = request.lake;
  if (!request.from.empty()) {
    if (request.from.contains("://") && !request.from.starts_with("s3://")) {
      return fail(usage_error("bad-location", "--from takes a folder or an s3:// prefix",
                              "copy a few files into a folder, give that, and then change `url`"));
    }
    if (is_place(folder, request.from)) return {};
    return fail(usage_error("no-exports", in_quotes(request.from) + " is not a folder",
                            "name the folder or s3:// prefix that holds the exports"));
  }
  if (lake.empty() || is_place(folder, lake)) return {};
  return fail(usage_error("no-lake", in_quotes(lake) + " is not a folder",
                          "name the folder or s3:// prefix that holds <source>/YYYY/MM/DD/"));
}

void add_findings(const Proposal& table, std::vector<std::string>& lines) {
  const std::string key = table.key.empty() ? "no key" : "key " + join(table.key);
  lines.push_back(table.usable ? fmt::format("{}: {}, {}, {}", table.table, table.mode, key,
                                             counted(table.columns.size(), "column"))
                               : table.table + ": left out");
  for (const Setting& setting : table.settings) {
    if (setting.tone == Setting::Plain) continue;
    lines.push_back((setting.tone == Setting::Warning ? "  warning: " : "  ") + setting.reason);
    if (!setting.line.empty()) lines.push_back("    " + setting.line);
  }
}

Json summary(const onboard::ProposedConfig& proposed) {
  Json tables = Json::array();
  for (const Proposal& table : proposed.tables) {
    Json columns = Json::object(), notes = Json::array();
    for (const auto& column : table.columns) columns[column.name] = column.type.name();
    for (const Setting& setting : table.settings) {
      if (setting.tone != Setting::Plain) notes.push_back(setting.reason);
    }
    tables.push_back({{"table", table.table},
                      {"listed", table.usable},
                      {"mode", table.mode},
                      {"key", table.key},
                      {"columns", columns},
                      {"notes", notes}});
    if (const auto names = proposed.patterns.find(table.table); names != proposed.patterns.end())
      tables.back()["names"] = names->second;
  }
  Json json = {{"tables", tables}, {"misnamed_files", proposed.strays.size()}};
  if (!proposed.from.empty()) json["left_out"] = errors_to_json(proposed.left_out);
  return json;
}

// `folder` is that of the settings file.
Result<InitReport> propose(const std::string& folder, const std::string& lake,
                           const InitRequest& request, const Control& control) {
  const std::string file = std::filesystem::path(request.settings_file).filename();
  if (!request.plan) TRY(onboard::check_no_config(folder, file));
  TRY(check_places(folder, request));
  const auto progress = [&](std::string_view table, size_t done, size_t total) {
    if (control.progress) control.progress({table, Progress::Unit::Items, done, total});
  };
  const onboard::ProposedConfig proposed =
      TRY(onboard::propose_config(folder, lake, request.from, progress));
  TRY(check_not_stopped());
  if (!request.plan) TRY(onboard::write_config(folder, file, proposed));
  // With the lake there, `varve check` and `varve run --pull --plan` work before the first pull.
  std::error_code left_to_the_pull;
  if (!request.plan && !request.from.empty() && !lake.contains("://"))
    std::filesystem::create_directories(api::path_from(folder, lake), left_to_the_pull);

  InitReport report{.lake = lake,
                    .settings = proposed.text,
                    .tables = proposed.tables.size(),
                    .strays = proposed.strays,
                    .is_inside_lake = proposed.in_lake,
                    .json = json_text(summary(proposed)),
                    .left_out = proposed.left_out};
  for (const Proposal& table : proposed.tables) add_findings(table, report.findings);
  return report;
}

// The proposal names the lake by the same variables as the settings that are there.
Result<InitReport> propose_again(const config::Config& existing, const InitRequest& request,
                                 const Control& control) {
  const std::string& lake = existing.lake.url;
  Result<InitReport> report = propose(existing.folder, lake, request, control);
  if (!report) return fail(existing.variables.conceal(report.error()));
  if (const size_t at = report->settings.find(lake); at != std::string::npos)
    report->settings.replace(at, lake.size(), existing.variables.conceal(lake));
  return report;
}

}  // namespace

Result<InitReport> Project::init(const std::string& folder, const InitRequest& request,
                                 const Control& control) {
  return without_exceptions([&]() -> Result<InitReport> {
    ThreadPool pool;
    const CallScope scope({.pool = &pool, .stop = control.stop});
    const std::string inner = std::filesystem::path(request.settings_file).parent_path();
    const std::string home = inner.empty() ? folder : api::path_from(folder, inner);
    if (!request.lake.empty()) return propose(home, request.lake, request, control);
    if (!request.plan) return propose(home, "lake", request, control);

    const Result<config::Config> existing = config::read_config(folder, request.settings_file);
    if (existing) return propose_again(*existing, request, control);
    if (existing.error().code != "no-config") return fail(existing.error());
    return propose(home, "lake", request, control);
  });
}

}  // namespace varve
