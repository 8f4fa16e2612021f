#include "query/diff.h"

#include <fmt/format.h>

#include "base/text.h"
#include "cli/output.h"
#include "cli/querying.h"

namespace varve::cli {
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
  for (const auto& [column, from, to] : change.cells) {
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
  for (const auto& [column, from, to] : change.cells) {
    cells.push_back(fmt::format(R"({{"column":{},"from":{},"to":{}}})", duck::json_string(column),
                                from.json(), to.json()));
  }
  return fmt::format(R"({{"op":"{}","key":{{{}}},"cells":[{}]}})", change.op, join(key, ","),
                     join(cells, ","));
}

Result<query::Diff> read_diff(const Arguments& arguments, const query::Times& fixed) {
  const bool by_system = arguments.value("--axis") == "system";
  const auto axis = by_system ? &query::Times::system : &query::Times::valid;
  if (fixed.*axis) {
    return fail(usage_error(
        "bad-argument",
        fmt::format("--from and --to set the {} time already", by_system ? "system" : "valid"),
        "choose the axis that they are on with --axis"));
  }
  query::Diff diff{arguments.value("TABLE"), fixed, fixed};
  diff.from.*axis = TRY(arguments.instant("--from"));
  diff.to.*axis = TRY(arguments.instant("--to"));
  if (!arguments.has("--limit")) return diff;
  const int64_t limit = parse_integer(arguments.value("--limit")).value_or(-1);
  if (limit < 0) {
    return fail(usage_error("bad-argument",
                            "--limit cannot be " + in_quotes(arguments.value("--limit")),
                            "give a number of rows; 0 shows only the counts"));
  }
  diff.limit = limit;
  return diff;
}

Result<Outcome> compare(const Arguments& arguments) {
  const query::Options options = TRY(query_options(arguments));
  query::Diff diff = TRY(read_diff(arguments, options.times));
  const bool json = arguments.has("--json");
  diff.take_counts = [&](const DiffCounts& counts) {
    const auto [inserted, updated, deleted] = counts;
    return write_out(
        json ? fmt::format(R"({{"table":{},"inserted":{},"updated":{},"deleted":{},"changes":[)",
                           duck::json_string(diff.table), inserted, updated, deleted)
             : fmt::format("{}: {} inserted, {} updated, {} deleted\n", diff.table,
                           format_count(inserted), format_count(updated), format_count(deleted)));
  };
  const char* separator = "\n";
  diff.take_change = [&](const RowChange& change) {
    return write_out(json ? std::exchange(separator, ",\n") + change_json(change)
                          : change_text(change));
  };
  TRY(query::run_diff(*TRY(open_session(arguments)), diff, options));
  if (json) TRY(write_out("]}\n"));
  return Outcome::Done;
}

}  // namespace

Command diff_command() {
  std::vector<Option> options = {
      {.name = "TABLE", .help = "As source/table", .required = true},
      {.name = "--from", .value = "TIME", .help = "A date or a timestamp", .required = true},
      {.name = "--to", .value = "TIME", .help = "Default: now"},
      {.name = "--axis",
       .value = "AXIS",
       .help = "The time that --from and --to are in. Default: valid",
       .choices = {"valid", "system"}},
      {.name = "--limit",
       .value = "N",
       .help = "Show at most this many rows; 0 for only the counts"},
      json_option()};
  options.append_range(querying_options());
  return {.name = "diff",
          .summary = "Show how a table differs between two times",
          .options = std::move(options),
          .examples = {"varve diff acme/bonds --from 2020-03-30 --to 2020-03-31",
                       "varve diff acme/bonds --axis system --from 2020-04-01 --valid-time "
                       "2020-03-31  # corrections to that day since"},
          .run = compare};
}

}  // namespace varve::cli
