// Verifying the primary and the replicas, each with the others to mend it from.
#include "maintain/verify.h"

#include "api/state.h"
#include "replica/replicate.h"
#include "replica/residency.h"

namespace varve {
namespace {

// A copy that is too damaged to be found is looked for under the table's own name.
config::TableName folder_in(const std::shared_ptr<store::ObjectStore>& history,
                            const config::Table& table) {
  if (table.continues.empty()) return table.name;
  const auto found = table::Table::find(history, table);
  return found ? found->folder() : table.name;
}

std::vector<maintain::Verification> jobs_for(const table::Workspace& workspace,
                                             const config::Table& table,
                                             const VerifyRequest& request) {
  std::vector copies = {workspace.history};
  for (const table::Replica* replica : replica::replicas_for(workspace, table))
    copies.push_back(replica->history);
  std::vector<maintain::Verification> jobs;
  for (size_t i = 0; i < (request.replicas ? copies.size() : 1); ++i) {
    jobs.push_back({copies[i], folder_in(copies[i], table), copies, i == 0, request.repair});
    std::erase(jobs.back().others, copies[i]);
  }
  return jobs;
}

Result<Verification> verify_copy(const api::State& project, const maintain::Verification& job) {
  const Result<maintain::Verified> verified = maintain::verify(job);
  if (!verified) return fail(project.concealed(verified.error()));
  Verification report{.table = job.name.text(),
                      .history = job.history->url(""),
                      .is_primary = job.primary,
                      .is_whole = verified->whole(),
                      .commits = verified->commits,
                      .files = verified->files,
                      .bytes = verified->bytes};
  for (auto [error, mended] : verified->damage) {
    if (job.repair && !mended) {
      error.hint =
          "no replica in reach has it whole: restore it from a backup, or load the lake into a new "
          "history";
    }
    report.damage.push_back({project.concealed(std::move(error)), mended});
  }
  return report;
}

}  // namespace

Result<Each<Verification>> Project::verify(const VerifyRequest& request,
                                           const Control& control) const {
  return state_->call(control.stop, [&]() -> Result<Each<Verification>> {
    const table::Workspace& workspace = state_->workspace;
    Each<Verification> each;
    TRY(state_->for_each_table(request.tables, control, [&](const config::Table& table) {
      const Status allowed = request.repair ? replica::check_residency(workspace, table)
                                            : replica::check_caller(workspace.config, table);
      if (!allowed) return void(each.emplace_back(fail(state_->concealed(allowed.error()))));
      for (const maintain::Verification& job : jobs_for(workspace, table, request))
        each.push_back(verify_copy(*state_, job));
    }));
    return each;
  });
}

}  // namespace varve
