#include "history/upkeep/compact.h"

#include <fmt/format.h>

#include "base/json.h"
#include "base/text.h"
#include "cli/keeping.h"
#include "cli/terminal.h"
#include "history/upkeep/clean.h"
#include "history/upkeep/retain.h"
#include "history/upkeep/takeover.h"

namespace varve::cli {
namespace {

struct Report {
  uint64_t versions_dropped = 0;
  size_t files_replaced = 0;
  std::vector<store::ObjectInfo> deleted;
};

Result<Report> plan(const history::Table& table, std::optional<Instant> horizon, Duration grace) {
  Report report{.deleted = TRY(history::find_orphans(table, grace))};
  if (horizon) report.versions_dropped = TRY(history::count_expired(table, *horizon));
  report.files_replaced = TRY(history::files_to_compact(table));
  return report;
}

Result<Report> carry_out(history::Table& table, std::optional<Instant> horizon, Duration grace,
                         Instant now) {
  Report report;
  if (horizon) report.versions_dropped = TRY(history::drop_expired(table, *horizon, now));
  report.files_replaced = TRY(history::compact(table, history::Effort::Full));
  report.deleted = TRY(history::clean_up(table, grace));
  if (report.files_replaced > 0) TRY(table.log().write_checkpoint(table.snapshot()));
  return report;
}

Result<Json> compact_table(const history::Workspace& workspace, const config::Table& settings,
                           Duration grace, bool planning) {
  auto table = TRY(history::open_for_writing(workspace, settings, planning));
  const Instant now = workspace.clock();
  const auto horizon = settings.retain.transform([&](Duration span) { return now - span; });
  const Report report =
      TRY(planning ? plan(table, horizon, grace) : carry_out(table, horizon, grace, now));

  Json deleted = Json::array();
  uint64_t bytes = 0;
  for (const store::ObjectInfo& object : report.deleted) {
    if (planning) say("would delete " + table.store().url(object.key));
    deleted.push_back(table.store().url(object.key));
    bytes += object.size;
  }
  std::string line = fmt::format(
      "{}: {} {}, {} {} ({})", settings.name.text(), planning ? "would compact" : "compacted",
      counted(report.files_replaced, "file"), planning ? "delete" : "deleted",
      counted(deleted.size(), "old file"), format_bytes(bytes));
  if (horizon) {
    line += fmt::format(", {} {} that ended by {}", planning ? "drop" : "dropped",
                        counted(report.versions_dropped, "version"), format_day(day_of(*horizon)));
  }
  say(line);
  return Json{{"table", settings.name.text()},
              {"files_compacted", report.files_replaced},
              {"versions_dropped", report.versions_dropped},
              {"deleted", deleted}};
}

Result<Outcome> run(const Arguments& arguments) {
  const std::optional<Duration> grace = arguments.has("--grace")
                                            ? parse_duration(arguments.value("--grace"))
                                            : history::kDefaultGrace;
  if (!grace) {
    return fail(usage_error("usage", in_quotes(arguments.value("--grace")) + " is not a duration",
                            "give a number and a unit, such as 0s, 12h or 7d"));
  }
  const auto workspace = TRY(history::Workspace::open(arguments.folder));
  Failures failures;
  Json summary = Json::array();
  for (const config::Table* table : TRY(chosen_tables(workspace.config, arguments))) {
    const Result<Json> done = compact_table(workspace, *table, *grace, arguments.has("--plan"));
    if (failures.passes(done)) summary.push_back(*done);
  }
  if (arguments.has("--json"))
    print(json_text({{"plan", arguments.has("--plan")}, {"tables", summary}}));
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
