#include "cli/replication.h"

#include <fmt/format.h>

#include "base/text.h"
#include "cli/terminal.h"
#include "history/run.h"
#include "history/upkeep/replicate.h"
#include "history/upkeep/residency.h"

namespace varve::cli {

std::string describe(const history::Copied& copied) {
  return fmt::format("{} and {} ({})", counted(copied.commits, "commit"),
                     counted(copied.files, "file"), format_bytes(copied.bytes));
}

Result<std::vector<Replicated>> replicate_tables(const history::Workspace& workspace,
                                                 std::span<const std::string> names) {
  const auto tables = TRY(history::chosen_tables(workspace.config, names));
  const lake::Listing listing = TRY(history::list_for(workspace, names));
  std::vector<Replicated> all;
  for (const history::Replica& replica : workspace.replicas) {
    const store::Location& place = replica.location;
    for (const config::Table* table : tables) {
      const std::string name = table->name.text();
      if (!history::allows_region(*table, place.region)) {
        notice(fmt::format("{} is not replicated to {}: {} is not among its regions", name,
                           place.url, place.region));
        continue;
      }
      all.push_back(
          {table->name, place.url,
           history::replicate(workspace, *table, history::raw_files_of(*table, listing), replica)});
      const Result<history::Copied>& copied = all.back().copied;
      if (!copied && copied.error().kind == ErrorKind::Transient) break;
      if (copied && copied->commits + copied->files > 0) {
        say(fmt::format("{}: copied {} to {}", name, describe(*copied), place.url));
      }
    }
  }
  return all;
}

void replicate_after_run(const history::Workspace& workspace, std::span<const std::string> names) {
  if (workspace.replicas.empty()) return;
  const auto all = replicate_tables(workspace, names);
  if (!all) return warn(all.error());
  for (const Replicated& one : *all) {
    if (one.copied) continue;
    Error error = one.copied.error();
    error.message += fmt::format("; the replica {} is not up to date", one.replica);
    warn(error);
  }
}

}  // namespace varve::cli
