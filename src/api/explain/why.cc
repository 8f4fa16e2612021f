// The account of one entity's life.
#include <fmt/format.h>

#include <algorithm>

#include "api/print.h"
#include "api/state.h"
#include "base/origin.h"
#include "base/text.h"
#include "explain/life.h"
#include "replica/failover.h"
#include "varve/explain.h"

namespace varve {
namespace {

using explain::Life;

std::string pairs_text(const config::Named<std::string>& pairs) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : pairs) parts.push_back(fmt::format("{} '{}'", name, value));
  return join(parts);
}

void detail(const api::Printer& print, std::string_view label, std::string_view text) {
  if (!text.empty()) print(fmt::format("  {:<10} {}", label, printable(text)));
}

std::string cell_line(const Life::Cell& cell, Life::Change::Op op) {
  const auto value = [](const auto& text) { return text ? "'" + *text + "'" : "NULL"; };
  if (op == Life::Change::Insert) return cell.column + " = " + value(cell.after);
  if (op == Life::Change::Delete) return cell.column + " was " + value(cell.before);
  return fmt::format("{}: {} -> {}", cell.column, value(cell.before), value(cell.after));
}

std::string commit_line(const Life& life, Instant system_time) {
  const table::CommitDetail* commit = life.commit_at(system_time);
  if (commit == nullptr) return format_instant(system_time);
  return fmt::format("{} ({}{} by {}, run {}){}", format_instant(system_time),
                     commit->replayed ? "replayed " : "", commit->operation, commit->user,
                     commit->run, commit->reason.empty() ? "" : ": " + commit->reason);
}

// `options` are those last shown: they seldom change, and are shown only when they do.
void print_change(const api::Printer& print, const Life& life, const Life::Change& change,
                  std::string& options) {
  print(fmt::format("\n{}  {}{}", format_moment(change.valid_time), explain::op_name(change.op),
                    change.system_to == kForever ? "" : "  (no longer believed)"));
  std::string_view label = "cells";
  for (const Life::Cell& cell : change.cells) {
    if (!origin::is_column(cell.column))
      detail(print, std::exchange(label, ""), cell_line(cell, change.op));
  }
  detail(
      print, "from",
      change.record == 0 ? change.file : fmt::format("{}, record {}", change.file, change.record));
  detail(print, "not in", join(change.lacked_by));
  detail(print, "origin", pairs_text(change.origin));
  detail(print, "owner", change.owner);
  detail(print, "believed", commit_line(life, change.system_from));
  if (change.system_to != kForever) detail(print, "until", commit_line(life, change.system_to));
  const table::CommitDetail* commit = life.commit_at(change.system_from);
  if (commit != nullptr && commit->options != options)
    detail(print, "options", options = commit->options);
}

void print_life(const api::Printer& print, const Life& life) {
  const size_t held = std::ranges::count(life.changes, kForever, &Life::Change::system_to);
  std::string summary = counted(held, "change");
  if (held < life.changes.size()) {
    summary += fmt::format(", and {} no longer believed", life.changes.size() - held);
  }
  if (life.changes.empty()) summary = "history has no such entity";
  if (life.erased_at) summary = "erased at " + format_instant(*life.erased_at);
  print(printable(fmt::format("{}, {}: {}", life.table.text(), pairs_text(life.key), summary)));
  std::string options;
  for (const Life::Change& change : life.changes) print_change(print, life, change, options);
  if (!life.faults.empty()) print("\nlet by, and kept in varve.errors");
  for (const Error& fault : life.faults) detail(print, fault.code, fault.text());
}

}  // namespace

Status explain_why(const Project& project, const std::string& table, const Key& key, Printout out) {
  const api::State& state = project.state();
  return state.call({}, [&]() -> Status {
    const table::Workspace& workspace = state.workspace;
    const config::Table& settings = *TRY(workspace.config.table(table));
    const auto stored = TRY(replica::open_for_reading(workspace, settings, state.warner()));
    const Life life = TRY(explain::life_of(workspace, settings, stored, key));
    for (const Error& warning : life.warnings) state.warn(warning);
    const api::Printer print(out.file);
    out.json ? print(life.to_json()) : print_life(print, life);
    return print.finish();
  });
}

}  // namespace varve
