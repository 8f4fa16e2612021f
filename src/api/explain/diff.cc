// The account of how a table differs between two times.
#include "query/diff.h"

#include <fmt/format.h>

#include "api/print.h"
#include "api/state.h"
#include "base/text.h"
#include "varve/explain.h"

namespace varve {
namespace {

using query::DiffCounts;
using query::RowChange;

std::string shown(const duck::Value& value) {
  if (value.is_null()) return "NULL";
  const std::string text = printable(value.text());
  return value.field().kind == duck::Kind::Text ? "'" + text + "'" : text;
}

std::string change_text(const RowChange& change) {
  const bool is_update = change.op == "update";
  const bool is_insert = change.op == "insert";
  std::vector<std::string> named;
  for (const auto& cell : change.key)
    named.push_back(printable(cell.column) + "=" + shown(cell.to));
  std::string cells;
  for (const auto& [column, from, to, differs] : change.cells) {
    if (!differs) continue;
    if (is_update) {
      cells += fmt::format("    {}: {} -> {}\n", printable(column), shown(from), shown(to));
    } else {
      named.push_back(printable(column) + "=" + shown(is_insert ? to : from));
    }
  }
  return fmt::format("{} {}\n{}", is_update ? '~' : is_insert ? '+' : '-', join(named, " "), cells);
}

std::string change_json(const RowChange& change) {
  std::vector<std::string> key;
  key.reserve(change.key.size());
  for (const auto& cell : change.key) {
    key.push_back(duck::json_string(cell.column) + ":" + cell.to.json());
  }
  std::vector<std::string> cells;
  cells.reserve(change.cells.size());
  for (const auto& [column, from, to, differs] : change.cells) {
    if (!differs) continue;
    cells.push_back(fmt::format(R"({{"column":{},"from":{},"to":{}}})", duck::json_string(column),
                                from.json(), to.json()));
  }
  return fmt::format(R"({{"op":"{}","key":{{{}}},"cells":[{}]}})", change.op, join(key, ","),
                     join(cells, ","));
}

Status print_diff(const api::State& project, const DiffRequest& request, Printout out,
                  const Control& control) {
  query::Diff diff{request.table, api::times_of(request.from), api::times_of(request.to),
                   request.key, request.limit};
  const bool json = out.json;
  uint64_t printed = 0, total = 0;
  diff.take_counts = [&](const DiffCounts& counts) {
    const auto [inserted, updated, deleted] = counts;
    total = inserted + updated + deleted;
    return api::write_bytes(
        out.file,
        json ? fmt::format(R"({{"table":{},"inserted":{},"updated":{},"deleted":{},"changes":[)",
                           duck::json_string(diff.table), inserted, updated, deleted)
             : fmt::format("{}: {} inserted, {} updated, {} deleted\n", diff.table,
                           format_count(inserted), format_count(updated), format_count(deleted)));
  };
  const char* separator = "\n";
  diff.take_change = [&](const RowChange& change) {
    if (control.progress)
      control.progress({request.table, Progress::Unit::Items, ++printed, total});
    return api::write_bytes(out.file, json ? std::exchange(separator, ",\n") + change_json(change)
                                           : change_text(change));
  };
  TRY(query::run_diff(*TRY(project.session(request.from)), diff,
                      {.user = request.from.user, .stop = control.stop}));
  return json ? api::write_bytes(out.file, "]}\n") : Status();
}

}  // namespace

Status explain_diff(const Project& project, const DiffRequest& request, Printout out,
                    const Control& control) {
  const api::State& state = project.state();
  return state.call({}, [&] { return print_diff(state, request, out, control); });
}

}  // namespace varve
