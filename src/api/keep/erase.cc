// The calls that remove something for good: an entity, or a whole history.
#include "maintain/erase.h"

#include "api/keep/publishing.h"
#include "api/keep/replication.h"
#include "base/text.h"
#include "maintain/drop.h"
#include "maintain/holders.h"
#include "table/ledger.h"

namespace varve {
namespace {

Result<maintain::Erasure> job_of(const Erasure& erasure, const std::string& deed) {
  if (erasure.plan || !trim(erasure.reason).empty())
    return maintain::Erasure{erasure.key, erasure.reason, erasure.plan};
  return fail(
      usage_error("usage", deed + " needs a reason",
                  "give --reason, such as a ticket's number; it is kept, so name no one in it"));
}

Result<ErasureReceipt> erase_entity(const api::State& project, const Erasure& erasure,
                                    const Control& control) {
  const config::Table& table = *TRY(project.workspace.config.table(erasure.table));
  const maintain::Erasure job = TRY(job_of(erasure, "an erasure"));
  TRY(check_not_stopped());
  // Once an erasure has begun it goes to its end, since only its receipt can say what it removed.
  const auto erase_everywhere = [&]() -> Result<maintain::Erased> {
    maintain::Erased erased = TRY(maintain::erase(project.workspace, table, job));
    if (!job.plan) erased.unfinished.append_range(api::forget_in_publications(project, table));
    return erased;
  };
  const maintain::Erased erased =
      TRY(project.call({.progress = control.progress}, erasure.table, erase_everywhere));
  Result<maintain::Holders> search = maintain::find_holders(project.workspace, table, job.key);
  if (!search && search.error().kind == ErrorKind::Stopped)
    search =
        maintain::Holders{.unread = {Error(search.error()).at(project.workspace.lake->url(""))}};
  const maintain::Holders holders = TRY(std::move(search));
  return ErasureReceipt{.table = table.name.text(),
                        .digest = erased.digest.hex(),
                        .system_time = job.plan ? std::nullopt : std::optional(erased.system_time),
                        .user = table::current_user(),
                        .versions = erased.versions,
                        .events = erased.events,
                        .error_records = erased.error_records,
                        .replicas = erased.replicas,
                        .unfinished = project.concealed(erased.unfinished),
                        .raw_files = holders.raw,
                        .published_files = holders.published,
                        .unread = project.concealed(holders.unread),
                        .working_files = holders.working};
}

Result<LiftReceipt> lift_erasure(const api::State& project, const Erasure& erasure) {
  const config::Table& table = *TRY(project.workspace.config.table(erasure.table));
  const maintain::Erasure job = TRY(job_of(erasure, "lifting an erasure"));
  const maintain::Lifted lifted = TRY(maintain::lift(project.workspace, table, job));
  LiftReceipt receipt{.table = table.name.text(),
                      .digest = lifted.digest.hex(),
                      .erased_at = lifted.erased_at,
                      .user = table::current_user()};
  if (job.plan) return receipt;
  receipt.system_time = lifted.system_time;
  receipt.copies = api::replicate_after_commit(project, {&receipt.table, 1});
  return receipt;
}

Result<DropReceipt> drop_history(const api::State& project, const DropRequest& request) {
  const auto table = config::TableName::parse(request.table);
  if (!table) {
    return fail(
        usage_error("unknown-table", in_quotes(request.table) + " is not a table's name",
                    "name it as source/table; `varve check` lists those that can be dropped"));
  }
  if (!request.plan && trim(request.reason).empty()) {
    return fail(usage_error("usage", "dropping a history needs a reason",
                            "give --reason; or --plan, to see what would be deleted"));
  }
  const maintain::Dropped dropped =
      TRY(maintain::drop(project.workspace, {*table, request.reason, request.plan}));
  DropReceipt receipt{.unfinished = project.concealed(dropped.unfinished)};
  for (const auto& [url, files, bytes] : dropped.copies)
    receipt.copies.push_back({url, files, bytes});
  return receipt;
}

}  // namespace

Result<ErasureReceipt> Project::erase(const Erasure& erasure, const Control& control) const {
  return state_->call(control, erasure.table,
                      [&] { return erase_entity(*state_, erasure, control); });
}

Result<LiftReceipt> Project::lift(const Erasure& erasure, const Control& control) const {
  return state_->call(control, erasure.table, [&] { return lift_erasure(*state_, erasure); });
}

Result<DropReceipt> Project::drop(const DropRequest& request, const Control& control) const {
  return state_->call(control, request.table, [&] { return drop_history(*state_, request); });
}

}  // namespace varve
