#include "maintain/schedule.h"

#include "maintain/clean.h"
#include "maintain/compact.h"
#include "maintain/retain.h"

namespace varve::maintain {

Status upkeep_if_due(const table::Workspace& workspace, const config::Table& settings,
                     table::Table& table) {
  // However many files a backfill wrote, they are no sign of wear.
  constexpr int64_t kYoung = 5;
  if (table.snapshot().version < kYoung) return {};
  const bool compacted = TRY(compact(table, Effort::Due)) > 0;
  if (!compacted && !settings.retain) return {};

  const Instant cutoff = table.snapshot().counter(table::kCutoff, kBeginning);
  if (cutoff > system_now() - kDefaultGrace - kDay) return {};
  if (settings.retain) {
    const Instant now = workspace.clock();
    TRY(drop_expired(table, now - *settings.retain, now));
  }
  // The cutoff also records when this was last done.
  const bool committed = !TRY(clean_up(table, kDefaultGrace)).empty();
  return committed ? Status() : commit_cutoff(table, kDefaultGrace);
}

}  // namespace varve::maintain
