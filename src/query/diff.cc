#include "query/diff.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/widening.h"
#include "duck/sql.h"

namespace varve::query {
namespace {

using duck::identifier;

struct Compared {
  ResultColumn column;  // It has its name on the `to` side, if it has one there.
  std::string sides[2] = {"NULL", "NULL"};  // These are its SQL on each side.
};

// The result starts with the op and the three counts; then each column has from, to and "differs".
constexpr size_t kFirstCell = 4;

std::string table_sql(const config::Table& table, const Times& times) {
  std::string sql = identifier(table.name.sql_schema()) + "." + identifier(table.name.sql_table());
  if (times.valid) sql += fmt::format(" FOR VALID_TIME AS OF '{}'", format_instant(*times.valid));
  if (times.system)
    sql += fmt::format(" FOR SYSTEM_TIME AS OF '{}'", format_instant(*times.system));
  return sql;
}

// Returns a type that holds the values of both, and calls them equal if they are.
Type common_type(Type a, Type b) {
  if (a == b || widens(b, a)) return a;
  return widens(a, b) ? b : Type{};
}

void add_side(std::vector<Compared>& columns, std::span<const ResultColumn> shown, size_t side) {
  for (const ResultColumn& column : shown) {
    auto same = std::ranges::find(columns, column.identity,
                                  [](const Compared& one) { return one.column.identity; });
    if (same == columns.end()) same = columns.insert(same, {column});
    same->column.type = common_type(same->column.type, column.type);
    same->sides[side] = "r." + identifier(column.name);
  }
}

// Numbering the rows of one identity keeps the match one to one, whatever they hold.
std::string diff_sql(const std::string (&tables)[2], const std::vector<Compared>& columns,
                     std::optional<uint64_t> limit) {
  const bool has_key =
      std::ranges::any_of(columns, [](const Compared& one) { return one.column.is_key; });
  std::vector<std::string> values[2], identity, same, cells, differs, order;
  for (size_t i = 0; i < columns.size(); ++i) {
    for (const size_t side : {0, 1}) {
      values[side].push_back(fmt::format("{}::{} AS v{}", columns[i].sides[side],
                                         duck::type_name(columns[i].column.type), i));
    }
    differs.push_back(fmt::format("a.v{0} IS DISTINCT FROM b.v{0}", i));
    cells.push_back(fmt::format("a.v{0} AS a{0}, b.v{0} AS b{0}, {1} AS d{0}", i, differs.back()));
    if (has_key && !columns[i].column.is_key) continue;
    identity.push_back(fmt::format("v{}", i));
    same.push_back(fmt::format("a.v{0} IS NOT DISTINCT FROM b.v{0}", i));
    order.push_back(fmt::format("coalesce(a{0}, b{0})", i));
  }
  const auto side_sql = [&](size_t side) {
    return fmt::format(
        "SELECT *, row_number() OVER (PARTITION BY {}) AS n FROM (SELECT {} FROM {} r)",
        join(identity), join(values[side]), tables[side]);
  };
  return fmt::format(
      "WITH changes AS MATERIALIZED (SELECT CASE WHEN a.n IS NULL THEN 'insert' "
      "WHEN b.n IS NULL THEN 'delete' ELSE 'update' END AS op, {} "
      "FROM ({}) a FULL JOIN ({}) b ON {} AND a.n = b.n WHERE a.n IS NULL OR b.n IS NULL OR {}) "
      "SELECT op, counts.*, changes.* EXCLUDE (op) FROM changes, (SELECT count_if(op = 'insert'), "
      "count_if(op = 'update'), count_if(op = 'delete') FROM changes) counts ORDER BY {} LIMIT {}",
      join(cells), side_sql(0), side_sql(1), join(same, " AND "), join(differs, " OR "),
      join(order), limit ? fmt::to_string(std::max<uint64_t>(*limit, 1)) : "ALL");
}

RowChange change_at(const duck::Batch& batch, size_t row, const std::vector<Compared>& columns) {
  RowChange change{batch.at(row, 0).text()};
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto value = [&](size_t part) { return batch.at(row, kFirstCell + 3 * i + part); };
    if (columns[i].column.is_key) {
      const duck::Value key = value(change.op == "delete" ? 0 : 1);
      change.key.push_back({columns[i].column.name, key, key});
    } else if (value(2).boolean()) {
      change.cells.push_back({columns[i].column.name, value(0), value(1)});
    }
  }
  return change;
}

}  // namespace

Status run_diff(const Session& session, const Diff& diff, const Options& options) {
  const auto workspace = session.workspace();
  const config::Config& config = workspace->config;
  const auto found = config.table(diff.table);
  if (!found && !options.user) return fail(found.error());
  const config::Table unknown{.name = config::TableName::parse(diff.table).value_or({"-", "-"})};
  // To a user, an unknown table looks like a hidden one.
  const config::Table& table = found ? **found : unknown;

  const std::string tables[] = {table_sql(table, diff.from), table_sql(table, diff.to)};
  std::vector<Compared> columns;
  for (const size_t side : {1, 0}) {
    Options then = options;
    then.times = side == 0 ? diff.from : diff.to;
    add_side(columns, TRY(session.columns(table.name, then)), side);
  }

  bool counted = false;
  const Answer answer = TRY(session.run(diff_sql(tables, columns, diff.limit), options));
  TRY(answer.rows->for_each([&](const duck::Batch& batch, size_t row) -> Status {
    const auto count = [&](size_t i) { return static_cast<uint64_t>(batch.at(row, i).integer()); };
    if (!std::exchange(counted, true)) TRY(diff.take_counts({count(1), count(2), count(3)}));
    return diff.limit == 0 ? Status() : diff.take_change(change_at(batch, row, columns));
  }));
  return counted ? Status() : diff.take_counts({});
}

}  // namespace varve::query
