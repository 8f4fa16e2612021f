// Moving raw days to an archive outside the project.
#include "maintain/archive.h"
#include "api/state.h"

namespace varve {
namespace {

Result<Archival> archive_table(const table::Workspace& workspace, const config::Table& table,
                               const lake::Listing& listing, const maintain::Archiving& job) {
  const maintain::Archived archived =
      TRY(maintain::archive(workspace, table, table::raw_files_of(table, listing), job));
  Archival report{
      .table = table.name.text(), .url = job.to.location.url, .days_kept = archived.kept};
  for (const store::ObjectInfo& file : archived.files) {
    report.files.push_back(file.key);
    report.bytes += file.size;
  }
  return report;
}

}  // namespace

Result<Each<Archival>> Project::archive(const ArchiveRequest& request,
                                        const Control& control) const {
  return state_->call(control.stop, [&]() -> Result<Each<Archival>> {
    const table::Workspace& workspace = state_->workspace;
    const lake::Listing listing = TRY(table::list_for(workspace, request.tables));
    const maintain::Archiving job{request.before, TRY(state_->open(request.to)), request.plan};
    Each<Archival> each;
    TRY(state_->for_each_table(request.tables, control, [&](const config::Table& table) {
      each.push_back(state_->call(control.stop,
                                  [&] { return archive_table(workspace, table, listing, job); }));
    }));
    return each;
  });
}

}  // namespace varve
