// Making a mark.
#include "table/mark.h"

#include <algorithm>

#include "api/keep/replication.h"
#include "base/text.h"
#include "maintain/takeover.h"
#include "replica/marks.h"
#include "table/ledger.h"

namespace varve {
namespace {

// SET takes the spaces off a name, so one that had any around it could not be asked for.
Status check_name(const std::string& name) {
  constexpr size_t kLongest = 200;
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7F; };
  if (!name.empty() && name.size() <= kLongest && is_utf8(name) && trim(name) == name &&
      std::ranges::none_of(name, is_control))
    return {};
  return fail(usage_error("bad-mark", in_quotes(name) + " cannot be a mark's name",
                          "give up to 200 bytes of text on one line, with no space at either end"));
}

// A table that the primary has lost would be pinned as empty, for good.
Status check_is_new(const table::Workspace& workspace, const config::Table& settings) {
  for (const table::Replica& replica : workspace.replicas) {
    const auto copy = table::Table::find(replica.history, settings);
    if (!copy || copy->snapshot().version < 0) continue;
    return fail(data_error(
        "diverged", "the primary has no history of " + settings.name.text() + ", but a replica has",
        "restore it first, with `varve replicate --restore-from " + replica.location.url + "`"));
  }
  return {};
}

// The mark's file comes last, so a mark that is cut short leaves its name free.
Result<MarkReceipt> make_mark(const api::State& project, const MarkRequest& request) {
  const table::Workspace& workspace = project.workspace;
  TRY(check_name(request.name));
  const Result<table::Mark> taken = replica::find_mark(workspace, request.name);
  if (taken) return fail(table::mark_exists(*taken));
  if (taken.error().code != "unknown-mark") return fail(taken.error());

  const std::vector<config::Table>& tables = workspace.config.tables;
  table::Mark mark{.name = request.name,
                   .valid_time = request.valid_time,
                   .user = table::current_user(),
                   .reason = mend_utf8(request.reason),
                   .pins = std::vector<table::Mark::Pin>(tables.size()),
                   .views = workspace.config.views};
  const auto pin = [&](size_t i) -> Status {
    table::Table table = TRY(maintain::open_for_writing(workspace, tables[i]));
    if (table.snapshot().version < 0) TRY(check_is_new(workspace, tables[i]));
    mark.pins[i] = TRY(table::pin_last_load(table, tables[i]));
    return {};
  };
  TRY(parallel_io(tables.size(), pin, std::max(core_count(), workspace.history->concurrency())));
  mark.made = workspace.clock();
  TRY(table::write_mark(*workspace.history, mark));

  MarkReceipt receipt{mark.made};
  for (const table::Mark::Pin& one : mark.pins) {
    receipt.tables.push_back(
        {one.table.text(), one.id.empty() ? std::nullopt : std::optional(one.last_load)});
  }
  for (const config::View& view : mark.views) receipt.views.push_back(view.name.text());
  receipt.copies = api::replicate_after_commit(project, {});
  return receipt;
}

}  // namespace

Result<MarkReceipt> Project::mark(const MarkRequest& request, const Control& control) const {
  return state_->call(control.stop, [&] { return make_mark(*state_, request); });
}

}  // namespace varve
