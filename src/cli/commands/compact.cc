#include <fmt/format.h>

#include "cli/failures.h"
#include "cli/json.h"
#include "cli/options.h"

namespace varve::cli {
namespace {

Json show(const Compaction& compacted, bool plan) {
  if (plan) {
    for (const std::string& url : compacted.deleted) say("would delete " + url);
  }
  std::string line = fmt::format(
      "{}: {} {}, {} {} ({})", compacted.table, plan ? "would compact" : "compacted",
      counted(compacted.files_compacted, "file"), plan ? "delete" : "deleted",
      counted(compacted.deleted.size(), "old file"), format_bytes(compacted.bytes_deleted));
  if (compacted.horizon) {
    line += fmt::format(", {} {} that ended by {}", plan ? "drop" : "dropped",
                        counted(compacted.versions_dropped, "version"),
                        format_day(day_of(*compacted.horizon)));
  }
  say(line);
  return {{"table", compacted.table},
          {"files_compacted", compacted.files_compacted},
          {"versions_dropped", compacted.versions_dropped},
          {"deleted", compacted.deleted}};
}

Result<Outcome> run(const Arguments& arguments) {
  CompactRequest request{.tables = arguments.values("TABLE"), .plan = arguments.has("--plan")};
  if (const auto text = arguments.optional("--grace")) {
    const std::optional<Duration> grace = parse_duration(*text);
    if (!grace) {
      return fail(usage_error("usage", in_quotes(*text) + " is not a duration",
                              "give a number and a unit, such as 0s, 12h or 7d"));
    }
    request.grace = *grace;
  }
  const Project project = TRY(arguments.open());
  Failures failures;
  Json summary = Json::array();
  for (const Result<Compaction>& compacted : TRY(project.compact(request, with_progress_bar()))) {
    if (failures.passes(compacted)) summary.push_back(show(*compacted, request.plan));
  }
  if (arguments.has("--json")) print_json({{"plan", request.plan}, {"tables", summary}});
  return failures.outcome();
}

}  // namespace

Command compact_command() {
  return {"compact",
          "Merge small files, apply `retain`, and delete files that are no longer needed",
          {tables_option(),
           {"--grace", Option::One, "DURATION",
            "Leave replaced files this long for running queries (default: 1d)"},
           plan_option(),
           json_option()},
          {"varve compact", "varve compact --plan  # What `retain` would drop",
           "varve compact acme-bonds/bond-a --grace 1h"},
          run};
}

}  // namespace varve::cli
