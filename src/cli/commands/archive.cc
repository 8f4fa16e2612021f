#include <fmt/format.h>

#include "cli/failures.h"
#include "cli/json.h"
#include "cli/options.h"

namespace varve::cli {
namespace {

Json show(const Archival& archived, bool plan) {
  Json kept = Json::array();
  if (plan) {
    for (const std::string& file : archived.files) say("would move " + file);
  }
  for (const Day day : archived.days_kept) {
    notice(fmt::format("{}@{} stays in the lake: it is not loaded as it now is", archived.table,
                       format_day(day)));
    kept.push_back(format_day(day));
  }
  say(fmt::format("{}: {} {} ({}) to {}", archived.table, plan ? "would move" : "moved",
                  counted(archived.files.size(), "file"), format_bytes(archived.bytes),
                  archived.url));
  return {{"table", archived.table},
          {"files", archived.files},
          {"bytes", archived.bytes},
          {"days_kept", kept}};
}

Result<Outcome> run(const Arguments& arguments) {
  const std::optional<Day> before = parse_day(arguments.value("--before"));
  if (!before) {
    return fail(usage_error("usage", in_quotes(arguments.value("--before")) + " is not a day",
                            "give it as YYYY-MM-DD"));
  }
  const Project project = TRY(arguments.open());
  const ArchiveRequest request{arguments.values("TABLE"), *before, place_of(arguments, "--to"),
                               arguments.has("--plan")};
  Failures failures;
  Json summary = Json::array();
  for (const Result<Archival>& archived : TRY(project.archive(request, with_progress_bar()))) {
    if (failures.passes(archived)) summary.push_back(show(*archived, request.plan));
  }
  if (arguments.has("--json")) print_json({{"plan", request.plan}, {"tables", summary}});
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
