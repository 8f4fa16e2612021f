#include "api/keep/replication.h"

#include <fmt/format.h>

#include "base/text.h"
#include "maintain/takeover.h"
#include "replica/marks.h"
#include "replica/replicate.h"
#include "replica/residency.h"

namespace varve {
namespace api {
namespace {

using Copies = std::vector<ReplicaCopy>;

ReplicaCopy copy_of(const State& project, const config::Table& table, const table::Replica& replica,
                    const Result<replica::Copied>& copied) {
  ReplicaCopy copy{table.name.text(), replica.location.url};
  if (!copied) copy.status = fail(project.concealed(copied.error()));
  if (!copied) return copy;
  copy.commits = copied->commits;
  copy.files = copied->files;
  copy.bytes = copied->bytes;
  return copy;
}

Result<replica::Copied> restore_table(const table::Workspace& workspace, const config::Table& table,
                                      replica::Ledgers& ledgers, const table::Replica& replica) {
  const replica::Copied copied = TRY(replica::restore(workspace, table, ledgers, replica));
  TRY(maintain::remove_left_behind(workspace.history, table));
  return copied;
}

// Marks belong to no one table, so a failure to copy them counts as that of the last.
void copy_marks_after(const State& project, store::ObjectStore& from, store::ObjectStore& to,
                      const table::Replica& replica, Copies& copies) {
  if (!copies.empty() && copies.back().replica == replica.location.url && copies.back().status)
    copies.back().status = project.concealed(replica::copy_marks(from, to));
}

// A replica that is out of reach is tried for one table only.
Result<Copies> replicate_tables(const State& project, std::span<const std::string> names,
                                const Control& control) {
  const table::Workspace& workspace = project.workspace;
  const lake::Listing listing = TRY(table::list_for(workspace, names));
  replica::Ledgers ledgers(*workspace.history);
  Copies copies;
  for (const table::Replica& replica : workspace.replicas) {
    const store::Location& place = replica.location;
    bool is_down = false;
    TRY(project.for_each_table(names, control, [&](const config::Table& table) {
      if (is_down) return;
      if (!replica::allows_region(table, place.region)) {
        return project.notify(fmt::format("{} is not replicated to {}: {} is not among its regions",
                                          table.name.text(), place.url, place.region));
      }
      const auto copied =
          replicate_table(workspace, table, table::raw_files_of(table, listing), ledgers, replica);
      is_down = !copied && copied.error().kind == ErrorKind::Transient;
      copies.push_back(copy_of(project, table, replica, copied));
    }));
    copy_marks_after(project, *workspace.history, *replica.history, replica, copies);
  }
  return copies;
}

Result<const table::Replica*> replica_at(const State& project, const std::string& place) {
  const std::string url = TRY(store::locate(place, project.folder)).url;
  std::vector<std::string> urls;
  for (const table::Replica& replica : project.workspace.replicas) {
    if (replica.location.url == url) return &replica;
    urls.push_back(replica.location.url);
  }
  return fail(usage_error("unknown-replica", in_quotes(url) + " is not a replica in varve.toml",
                          "give one of " + join(urls)));
}

Result<Copies> replicate(const State& project, const ReplicateRequest& request,
                         const Control& control) {
  TRY(project.workspace.config.chosen_tables(request.tables));
  if (project.workspace.replicas.empty()) {
    return fail(usage_error("no-replicas", "varve.toml has no replicas",
                            "add a [[replicas]] section with `url` and `region`"));
  }
  if (request.restore_from.empty()) return replicate_tables(project, request.tables, control);
  const table::Replica& replica = *TRY(replica_at(project, request.restore_from));
  replica::Ledgers ledgers(*replica.history);
  Copies copies;
  TRY(project.for_each_table(request.tables, control, [&](const config::Table& table) {
    copies.push_back(copy_of(project, table, replica,
                             restore_table(project.workspace, table, ledgers, replica)));
  }));
  copy_marks_after(project, *replica.history, *project.workspace.history, replica, copies);
  return copies;
}

}  // namespace

Result<replica::Copied> replicate_table(const table::Workspace& workspace,
                                        const config::Table& table, std::span<const lake::File> raw,
                                        replica::Ledgers& ledgers, const table::Replica& replica) {
  if (!table.continues.empty()) TRY(maintain::open_for_writing(workspace, table));
  const replica::Copied copied = TRY(replica::replicate(workspace, table, raw, ledgers, replica));
  TRY(maintain::remove_left_behind(replica.history, table));
  return copied;
}

Copies replicate_after_commit(const State& project, std::span<const std::string> tables) {
  if (project.workspace.replicas.empty()) return {};
  Result<Copies> copies = replicate_tables(project, tables, {});
  if (!copies) {
    project.warn(copies.error());
    return {};
  }
  for (const ReplicaCopy& copy : *copies) {
    if (copy.status) continue;
    Error error = copy.status.error();
    error.message += fmt::format("; the replica {} is not up to date", copy.replica);
    project.warn(error);
  }
  return *std::move(copies);
}

}  // namespace api

Result<std::vector<ReplicaCopy>> Project::replicate(const ReplicateRequest& request,
                                                    const Control& control) const {
  return state_->call(control.stop, [&] { return api::replicate(*state_, request, control); });
}

}  // namespace varve
