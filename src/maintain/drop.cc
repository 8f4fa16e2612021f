#include "maintain/drop.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/json.h"
#include "base/text.h"
#include "config/pull.h"
#include "maintain/clean.h"
#include "maintain/takeover.h"
#include "table/ledger.h"
#include "tasks/ledger.h"

namespace varve::maintain {
namespace {

constexpr std::string_view kDroppedFolder = "_dropped/";

Result<bool> is_in_use(const table::Workspace& workspace, const config::TableName& name) {
  const config::Table* heir = workspace.config.table_fed_by(name.text());
  if (heir == nullptr || heir->name == name) return heir != nullptr;
  const table::Table table = TRY(table::Table::find(workspace.history, *heir));
  return table.folder() == name || table.snapshot().version < 0;
}

Status check_may_drop(const table::Workspace& workspace, const config::TableName& name) {
  if (TRY(is_in_use(workspace, name))) {
    const config::Table& heir = *workspace.config.table_fed_by(name.text());
    const Error error =
        heir.name == name
            ? usage_error("table-in-use", "varve.toml lists " + name.text(),
                          "take it out of varve.toml first, and stop what still runs with it")
            : usage_error("table-in-use", heir.name.text() + " continues this history",
                          "`varve run` moves it to that name, and leaves nothing to drop");
    return fail(Error(error).at(heir.file, heir.line));
  }
  // A history that is damaged may go, but another program's table may not.
  const Result<table::Table> table = table::Table::open(workspace.history, name);
  return table || table.error().code != "foreign-table" ? Status() : fail(table.error());
}

Result<Dropped::Copy> copy_in(store::ObjectStore& history, const config::TableName& name) {
  Dropped::Copy copy{history.url(name.text())};
  for (const store::ObjectInfo& object : TRY(history.list(name.text() + "/", ""))) {
    ++copy.files;
    copy.bytes += object.size;
  }
  return copy;
}

Error no_such_history(const table::Workspace& workspace, const config::TableName& name) {
  std::vector<std::string> names;
  for (const auto& other : unlisted_histories(workspace).value_or({}))
    names.push_back(other.text());
  return usage_error(
      "unknown-table", "there is no history of " + in_quotes(name.text()),
      suggest(name.text(), names, "`varve check` names the histories that can be dropped"));
}

Status record(const table::Workspace& workspace, const Dropping& job) {
  const Instant now = workspace.clock();
  const Json note = {{"table", job.table.text()},
                     {"time", format_instant(now)},
                     {"user", table::current_user()},
                     {"reason", job.reason}};
  return workspace.history->put(fmt::format("{}{}/{}.json", kDroppedFolder, job.table.text(), now),
                                json_text(note) + '\n', store::WriteMode::Replace);
}

// Before a history is dropped, what only it knows must be passed on to any table that continues it.
// Otherwise its error records are deleted, since nothing else could erase them, and so is the
// memory of its pulls, so that a new table of its name starts afresh.
Status settle_affairs(const table::Workspace& workspace, const config::TableName& name) {
  if (const config::Table* heir = workspace.config.table_fed_by(name.text()))
    return open_for_writing(workspace, *heir).transform([](const table::Table&) {});
  for (const std::string_view folder : {tasks::kErrorsFolder, config::kPullsFolder})
    TRY(table::remove_folder(*workspace.history, std::string(folder) + name.text() + "/"));
  return {};
}

}  // namespace

Result<std::vector<config::TableName>> unlisted_histories(const table::Workspace& workspace) {
  std::set<config::TableName> stored;
  for (const store::ObjectInfo& object : TRY(workspace.history->list("", ""))) {
    const size_t end = object.key.find("/" + std::string(delta::kLogFolder));
    if (end == std::string::npos) continue;
    if (const auto name = config::TableName::parse(object.key.substr(0, end))) stored.insert(*name);
  }
  std::vector<config::TableName> unlisted;
  for (const config::TableName& name : stored) {
    if (!TRY(is_in_use(workspace, name))) unlisted.push_back(name);
  }
  return unlisted;
}

Result<Dropped> drop(const table::Workspace& workspace, const Dropping& job) {
  TRY(check_may_drop(workspace, job.table));
  Dropped dropped;
  std::vector<std::pair<store::ObjectStore*, Dropped::Copy>> held;
  held.emplace_back(workspace.history.get(), TRY(copy_in(*workspace.history, job.table)));
  for (const table::Replica& replica : workspace.replicas) {
    const Result<Dropped::Copy> copy = copy_in(*replica.history, job.table);
    if (copy) held.emplace_back(replica.history.get(), *copy);
    if (!copy) dropped.unfinished.push_back(copy.error());
  }
  std::erase_if(held, [](const auto& one) { return one.second.files == 0; });
  if (held.empty() && dropped.unfinished.empty())
    return fail(no_such_history(workspace, job.table));

  if (!job.plan && !held.empty()) {
    TRY(settle_affairs(workspace, job.table));
    TRY(record(workspace, job));
  }
  for (auto& [history, copy] : held) {
    Status removed = job.plan ? Status() : table::remove_history(*history, job.table);
    if (removed && !job.plan && workspace.config.table_fed_by(job.table.text()) == nullptr)
      removed = table::remove_folder(*history,
                                     std::string(tasks::kErrorsFolder) + job.table.text() + "/");
    if (removed) dropped.copies.push_back(std::move(copy));
    if (!removed) dropped.unfinished.push_back(std::move(removed).error());
  }
  return dropped;
}

}  // namespace varve::maintain
