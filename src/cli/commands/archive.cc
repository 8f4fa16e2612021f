#include "history/upkeep/archive.h"

#include <fmt/format.h>

#include "base/json.h"
#include "base/text.h"
#include "cli/keeping.h"
#include "cli/terminal.h"

namespace varve::cli {
namespace {

Json show(const config::Table& table, const history::Archiving& job,
          const history::Archived& archived) {
  const std::string name = table.name.text();
  Json files = Json::array(), kept = Json::array();
  uint64_t bytes = 0;
  for (const store::ObjectInfo& file : archived.files) {
    if (job.plan) say("would move " + file.key);
    files.push_back(file.key);
    bytes += file.size;
  }
  for (const Day day : archived.kept) {
    notice(fmt::format("{}@{} stays in the lake: it is not loaded as it now is", name,
                       format_day(day)));
    kept.push_back(format_day(day));
  }
  say(fmt::format("{}: {} {} ({}) to {}", name, job.plan ? "would move" : "moved",
                  counted(files.size(), "file"), format_bytes(bytes), job.to.location.url));
  return {{"table", name}, {"files", files}, {"bytes", bytes}, {"days_kept", kept}};
}

Result<Outcome> run(const Arguments& arguments) {
  const std::optional<Day> before = parse_day(arguments.value("--before"));
  if (!before) {
    return fail(usage_error("usage", in_quotes(arguments.value("--before")) + " is not a day",
                            "give it as YYYY-MM-DD"));
  }
  const auto workspace = TRY(history::Workspace::open(arguments.folder));
  const auto tables = TRY(chosen_tables(workspace.config, arguments));
  const store::Location place = TRY(place_argument(arguments, "--to"));
  const history::Archiving job{
      *before, {place, TRY(store::open_store(place))}, arguments.has("--plan")};
  const lake::Listing listing = TRY(history::list_for(workspace, arguments.values("TABLE")));

  Failures failures;
  Json summary = Json::array();
  for (const config::Table* table : tables) {
    const auto archived =
        history::archive(workspace, *table, history::raw_files_of(*table, listing), job);
    if (failures.passes(archived)) summary.push_back(show(*table, job, *archived));
  }
  if (arguments.has("--json")) print(json_text({{"plan", job.plan}, {"tables", summary}}));
  return failures.outcome();
}

}  // namespace

Command archive_command() {
  return {"archive",
          "Move loaded raw days out of the lake, checking each copy first",
          {tables_option(),
           {"--before", Option::One, "DAY", "Move the days before this one", true},
           {"--to", Option::One, "URL", "A folder or s3://bucket/prefix", true},
           region_option(),
           endpoint_option(),
           plan_option(),
           json_option()},
          {"varve archive --before 2020-01-01 --to s3://acme-cold/lake --plan"},
          run};
}

}  // namespace varve::cli
