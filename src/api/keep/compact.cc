// Compaction on request: retention, then merging, then the deletion of what is left over.
#include "maintain/compact.h"

#include "api/state.h"
#include "maintain/clean.h"
#include "maintain/retain.h"
#include "maintain/takeover.h"

namespace varve {
namespace {

using Objects = std::vector<store::ObjectInfo>;

// Like carry_out, this returns the files to be deleted.
Result<Objects> plan(const table::Table& table, Duration grace, Compaction& report) {
  if (report.horizon)
    report.versions_dropped = TRY(maintain::count_expired(table, *report.horizon));
  report.files_compacted = TRY(maintain::files_to_compact(table));
  return maintain::find_orphans(table, grace);
}

Result<Objects> carry_out(table::Table& table, Duration grace, Instant now, Compaction& report) {
  if (report.horizon)
    report.versions_dropped = TRY(maintain::drop_expired(table, *report.horizon, now));
  report.files_compacted = TRY(maintain::compact(table, maintain::Effort::Full));
  Objects deleted = TRY(maintain::clean_up(table, grace));
  if (report.files_compacted > 0) TRY(table.log().write_checkpoint(table.snapshot()));
  return deleted;
}

Result<Compaction> compact_table(const table::Workspace& workspace, const config::Table& settings,
                                 const CompactRequest& request) {
  table::Table table = TRY(maintain::open_for_writing(workspace, settings, request.plan));
  const Instant now = workspace.clock();
  Compaction report{.table = settings.name.text()};
  if (settings.retain) report.horizon = now - *settings.retain;
  const Objects deleted = TRY(request.plan ? plan(table, request.grace, report)
                                           : carry_out(table, request.grace, now, report));
  for (const store::ObjectInfo& object : deleted) {
    report.deleted.push_back(table.store().url(object.key));
    report.bytes_deleted += object.size;
  }
  return report;
}

}  // namespace

Result<Each<Compaction>> Project::compact(const CompactRequest& request,
                                          const Control& control) const {
  return state_->call(control.stop, [&]() -> Result<Each<Compaction>> {
    if (request.grace < 0)
      return fail(usage_error("usage", "the grace is negative", "give 0 or more"));
    Each<Compaction> each;
    TRY(state_->for_each_table(request.tables, control, [&](const config::Table& table) {
      each.push_back(state_->call(
          control.stop, [&] { return compact_table(state_->workspace, table, request); }));
    }));
    return each;
  });
}

}  // namespace varve
