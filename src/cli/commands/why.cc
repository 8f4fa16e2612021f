#include <fmt/format.h>

#include <algorithm>

#include "base/origin.h"
#include "base/text.h"
#include "cli/entity_key.h"
#include "cli/terminal.h"
#include "history/explain/life.h"
#include "history/upkeep/failover.h"

namespace varve::cli {
namespace {

using history::Life;

std::string pairs_text(const config::Named<std::string>& pairs) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : pairs) parts.push_back(fmt::format("{} '{}'", name, value));
  return join(parts);
}

void detail(std::string_view label, std::string_view text) {
  if (!text.empty()) print(fmt::format("  {:<10} {}", label, printable(text)));
}

std::string cell_line(const Life::Cell& cell, Life::Change::Op op) {
  const auto value = [](const auto& text) { return text ? "'" + *text + "'" : "NULL"; };
  if (op == Life::Change::Insert) return cell.column + " = " + value(cell.after);
  if (op == Life::Change::Delete) return cell.column + " was " + value(cell.before);
  return fmt::format("{}: {} -> {}", cell.column, value(cell.before), value(cell.after));
}

std::string commit_line(const Life& life, Instant system_time) {
  const history::CommitDetail* commit = life.commit_at(system_time);
  if (commit == nullptr) return format_instant(system_time);
  return fmt::format("{} ({}{} by {}, run {}){}", format_instant(system_time),
                     commit->replayed ? "replayed " : "", commit->operation, commit->user,
                     commit->run, commit->reason.empty() ? "" : ": " + commit->reason);
}

// `options` are those last shown: they seldom change, and are shown only when they do.
void print_change(const Life& life, const Life::Change& change, std::string& options) {
  print(fmt::format("\n{}  {}{}", format_moment(change.valid_time), history::op_name(change.op),
                    change.system_to == kForever ? "" : "  (no longer believed)"));
  std::string_view label = "cells";
  for (const Life::Cell& cell : change.cells) {
    if (!origin::is_column(cell.column))
      detail(std::exchange(label, ""), cell_line(cell, change.op));
  }
  detail("from", change.record == 0 ? change.file
                                    : fmt::format("{}, record {}", change.file, change.record));
  detail("not in", join(change.lacked_by));
  detail("origin", pairs_text(change.origin));
  detail("owner", change.owner);
  detail("believed", commit_line(life, change.system_from));
  if (change.system_to != kForever) detail("until", commit_line(life, change.system_to));
  const history::CommitDetail* commit = life.commit_at(change.system_from);
  if (commit != nullptr && commit->options != options) detail("options", options = commit->options);
}

void print_life(const Life& life) {
  const size_t held = std::ranges::count(life.changes, kForever, &Life::Change::system_to);
  std::string summary = counted(held, "change");
  if (held < life.changes.size()) {
    summary += fmt::format(", and {} no longer believed", life.changes.size() - held);
  }
  if (life.changes.empty()) summary = "history has no such entity";
  if (life.erased_at) summary = "erased at " + format_instant(*life.erased_at);
  print(printable(fmt::format("{}, {}: {}", life.table.text(), pairs_text(life.key), summary)));
  std::string options;
  for (const Life::Change& change : life.changes) print_change(life, change, options);
  if (!life.faults.empty()) print("\nlet by, and kept in varve.errors");
  for (const Error& fault : life.faults) detail(fault.code, fault.text());
}

Result<Outcome> why(const Arguments& arguments) {
  const auto workspace = TRY(history::Workspace::open(arguments.folder));
  const config::Table& settings = *TRY(workspace.config.table(arguments.value("TABLE")));
  const history::Table table = TRY(history::open_for_reading(workspace, settings, warn));
  const Life life = TRY(history::life_of(workspace, settings, table, TRY(entity_key(arguments))));
  for (const Error& warning : life.warnings) warn(warning);
  arguments.has("--json") ? print(life.to_json()) : print_life(life);
  return Outcome::Done;
}

}  // namespace

Command why_command() {
  return {"why",
          "Show one entity's life: each change, and the file and run that it came from",
          {{"TABLE", Option::One, "SOURCE/TABLE", "The entity's table", true},
           {"--key", Option::Many, "COLUMN=VALUE",
            "Once for each key column; for a table with no key, any columns", true},
           json_option()},
          {"varve why acme/bonds --key isin=XS0123456789",
           "varve why acme/prices --key isin=XS0123456789 --key venue=XPAR --json"},
          why};
}

}  // namespace varve::cli
