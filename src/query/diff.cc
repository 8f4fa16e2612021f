#include "query/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "base/widening.h"
#include "duck/sql.h"
#include "query/value_lists.h"

namespace varve::query {
namespace {

using duck::identifier;

struct Compared {
  std::string name;  // It is the name on the `to` side, if it has one there.
  std::string identity;
  std::string type;  // This SQL type holds the values of both sides.
  bool is_key = false;
  std::string sides[2] = {"NULL", "NULL"};  // These are its SQL on each side.
};

// Some columns of one type, which go through the query together. Only in a wide table are there
// several, for the reason that query/value_lists.h gives.
struct Bundle {
  std::vector<size_t> columns;
  bool is_list = false;
};

// The result starts with the op and the three counts; then each bundle has from, to and "differs".
constexpr size_t kFirstCell = 4;

constexpr std::string_view kRepeats = "varve: the key repeats";

std::string table_sql(const config::TableName& name, const Times& times) {
  std::string sql = identifier(name.sql_schema()) + "." + identifier(name.sql_table());
  if (!times.mark.empty()) sql += " FOR MARK " + duck::literal(times.mark);
  if (times.valid) sql += fmt::format(" FOR VALID_TIME AS OF '{}'", format_instant(*times.valid));
  if (times.system)
    sql += fmt::format(" FOR SYSTEM_TIME AS OF '{}'", format_instant(*times.system));
  return sql;
}

// Returns a type that holds the values of both, and calls them equal if they are.
std::string common_type(const std::string& a, const std::string& b) {
  if (a == b) return a;
  const auto declared = [](const std::string& name) {
    if (name == "TINYINT" || name == "SMALLINT" || name == "INTEGER") return Type{Type::Bigint};
    if (name == "FLOAT") return Type{Type::Double};
    if (name.starts_with("TIMESTAMP")) return Type{Type::Timestamp};
    return Type::parse(name == "HUGEINT" ? "decimal(38,0)" : ascii_lower(name)).value_or(Type());
  };
  const Type first = declared(a), second = declared(b);
  if (first == second || widens(second, first)) return duck::type_name(first);
  if (widens(first, second)) return duck::type_name(second);
  const auto is_number = [](Type type) {
    return type.kind == Type::Bigint || type.kind == Type::Decimal || type.kind == Type::Double;
  };
  if (!is_number(first) || !is_number(second)) return "VARCHAR";
  if (first.kind == Type::Double || second.kind == Type::Double) return "DOUBLE";
  return fmt::format("DECIMAL(38,{})", std::max(first.scale, second.scale));
}

Result<std::vector<Compared>> side_of(const Session& session, const config::TableName& name,
                                      bool is_table, const Options& options) {
  std::vector<Compared> columns;
  if (is_table) {
    for (const ResultColumn& one : TRY(session.columns(name, options))) {
      columns.push_back(
          {one.name, fmt::to_string(one.identity), duck::type_name(one.type), one.is_key});
    }
    return columns;
  }
  for (const duck::Field& one :
       TRY(session.describe("FROM " + table_sql(name, {}), options)).fields)
    columns.push_back({one.name, ascii_lower(one.name), one.type_name()});
  return columns;
}

void add_side(std::vector<Compared>& columns, std::span<const Compared> shown, size_t side) {
  std::map<std::string, size_t> positions;
  for (const Compared& column : columns) positions.emplace(column.identity, positions.size());
  for (const Compared& column : shown) {
    const auto [position, is_new] = positions.emplace(column.identity, columns.size());
    Compared& same = is_new ? columns.emplace_back(column) : columns[position->second];
    same.type = common_type(same.type, column.type);
    same.sides[side] = "r." + identifier(column.name);
  }
}

Status choose_key(const Diff& diff, std::vector<Compared>& columns) {
  std::vector<std::string> names;
  for (Compared& column : columns) {
    column.is_key &= diff.key.empty();
    if (!std::ranges::contains(column.sides, "NULL")) names.push_back(column.name);
  }
  for (const std::string& name : diff.key) {
    const auto found = std::ranges::find(columns, fold_name(name),
                                         [](const Compared& one) { return fold_name(one.name); });
    if (found == columns.end() || !std::ranges::contains(names, found->name)) {
      return fail(usage_error(
          "bad-key", fmt::format("{} has no column {} on both sides", diff.table, in_quotes(name)),
          suggest(name, names, "give --key once for each column: " + quoted_list(names))));
    }
    found->is_key = true;
  }
  return {};
}

Error with_key_explained(const Diff& diff, Error error) {
  if (!error.message.contains(kRepeats)) return error;
  return usage_error(
      "bad-key",
      fmt::format("several rows of {} have the same {}", diff.table, quoted_list(diff.key)),
      "give --key once for each of the columns that tell its rows apart");
}

std::vector<Bundle> bundles_of(std::span<const Compared> columns) {
  std::vector<Bundle> bundles;
  std::map<std::string, size_t> lists;
  for (size_t i = 0; i < columns.size(); ++i) {
    const bool is_listed = columns.size() > kWideTable && !columns[i].is_key;
    const size_t at =
        is_listed ? lists.emplace(columns[i].type, bundles.size()).first->second : bundles.size();
    if (at == bundles.size()) bundles.push_back({.is_list = is_listed});
    bundles[at].columns.push_back(i);
  }
  return bundles;
}

std::string bundle_sql(const Bundle& bundle, std::span<const Compared> columns, size_t side) {
  std::vector<std::string> values;
  for (const size_t i : bundle.columns)
    values.push_back(columns[i].sides[side] + "::" + columns[i].type);
  return bundle.is_list ? "[" + join(values) + "]" : values.front();
}

// Numbering the rows of one identity keeps the match one to one, whatever they hold.
std::string diff_sql(const std::string (&tables)[2], std::span<const Compared> columns,
                     std::span<const Bundle> bundles, const Diff& diff) {
  const bool has_key = std::ranges::any_of(columns, &Compared::is_key);
  std::vector<std::string> values[2], identity, same, cells, differs, order;
  for (size_t i = 0; i < bundles.size(); ++i) {
    for (const size_t side : {0, 1})
      values[side].push_back(fmt::format("{} AS v{}", bundle_sql(bundles[i], columns, side), i));
    differs.push_back(fmt::format("a.v{0} IS DISTINCT FROM b.v{0}", i));
    cells.push_back(fmt::format("a.v{0} AS a{0}, b.v{0} AS b{0}, {1} AS d{0}", i, differs.back()));
    if (has_key && !columns[bundles[i].columns.front()].is_key) continue;
    identity.push_back(fmt::format("v{}", i));
    same.push_back(fmt::format("a.v{0} IS NOT DISTINCT FROM b.v{0}", i));
    order.push_back(fmt::format("coalesce(a{0}, b{0})", i));
  }
  const auto side_sql = [&](size_t side) {
    std::string number = fmt::format("row_number() OVER (PARTITION BY {})", join(identity));
    if (!diff.key.empty()) number = fmt::format("if({} > 1, error('{}'), 1)", number, kRepeats);
    return fmt::format("SELECT *, {} AS n FROM (SELECT {} FROM {} r)", number, join(values[side]),
                       tables[side]);
  };
  return fmt::format(
      "WITH changes AS MATERIALIZED (SELECT CASE WHEN a.n IS NULL THEN 'insert' "
      "WHEN b.n IS NULL THEN 'delete' ELSE 'update' END AS op, {} "
      "FROM ({}) a FULL JOIN ({}) b ON {} AND a.n = b.n WHERE a.n IS NULL OR b.n IS NULL OR {}) "
      "SELECT op, counts.*, changes.* EXCLUDE (op) FROM changes, (SELECT count_if(op = 'insert'), "
      "count_if(op = 'update'), count_if(op = 'delete') FROM changes) counts ORDER BY {} LIMIT {}",
      join(cells), side_sql(0), side_sql(1), join(same, " AND "), join(differs, " OR "),
      join(order), diff.limit ? fmt::to_string(std::max<uint64_t>(*diff.limit, 1)) : "ALL");
}

RowChange change_at(const duck::Batch& batch, size_t row, std::span<const Compared> columns,
                    std::span<const Bundle> bundles) {
  RowChange change{batch.at(row, 0).text()};
  std::map<size_t, RowChange::Cell> cells;
  for (size_t b = 0; b < bundles.size(); ++b) {
    const auto value = [&](size_t part) { return batch.at(row, kFirstCell + 3 * b + part); };
    const Bundle& bundle = bundles[b];
    if (const Compared& first = columns[bundle.columns.front()]; first.is_key) {
      const duck::Value key = value(change.op == "delete" ? 0 : 1);
      change.key.push_back({first.name, key, key});
      continue;
    }
    // The list of a side that has no row is NULL, and stands for each of its values.
    const auto values = [&](size_t part) {
      return bundle.is_list && !value(part).is_null()
                 ? value(part).items()
                 : std::vector(bundle.columns.size(), value(part));
    };
    for (const auto& [i, from, to] : std::views::zip(bundle.columns, values(0), values(1))) {
      const bool differs =
          value(2).boolean() &&
          (!bundle.is_list || from.is_null() != to.is_null() || from.text() != to.text());
      cells.emplace(i, RowChange::Cell{columns[i].name, from, to, differs});
    }
  }
  change.cells.assign_range(std::views::values(cells));
  return change;
}

}  // namespace

Status run_diff(const Session& session, const Diff& diff, const Options& options) {
  const auto workspace = session.workspace();
  const config::Config& config = workspace->config;
  const config::Table* table = config.table_fed_by(diff.table);
  // To a user, an unknown table looks like a hidden one.
  const auto spelled = config::TableName::parse(diff.table);
  const config::TableName name = table != nullptr ? table->name : spelled.value_or({"-", "-"});
  const bool may_be_view = options.user || (spelled && !diff.from.mark.empty()) ||
                           std::ranges::contains(config.views, name, &config::View::name);
  if (table == nullptr && !may_be_view) TRY(config.table(diff.table));

  Options sides[] = {options, options};
  sides[0].times = diff.from;
  sides[1].times = diff.to;
  if (!diff.from.mark.empty() && diff.to.mark.empty() && !diff.to.valid) {
    TRY(session.consult(sides[0], [&](const Scope& scope) {
      sides[1].times.valid = scope.times().valid;
      return Status();
    }));
  }
  std::vector<Compared> columns;
  for (const size_t side : {1, 0})
    add_side(columns, TRY(side_of(session, name, table != nullptr, sides[side])), side);
  TRY(choose_key(diff, columns));

  // What a mark spares would otherwise look deleted, where retention has dropped its successor.
  Options exact = options;
  exact.stops_at_horizon = !diff.from.mark.empty() || !diff.to.mark.empty();
  const std::vector<Bundle> bundles = bundles_of(columns);
  bool counted = false;
  const std::string tables[] = {table_sql(name, sides[0].times), table_sql(name, sides[1].times)};
  const std::string sql = diff_sql(tables, columns, bundles, diff);
  const Answer answer = TRY((diff.run ? diff.run(sql, exact) : session.run(sql, exact))
                                .transform_error(std::bind_front(with_key_explained, diff)));
  TRY(answer.rows->for_each([&](const duck::Batch& batch, size_t row) -> Status {
    const auto count = [&](size_t i) { return static_cast<uint64_t>(batch.at(row, i).integer()); };
    if (!std::exchange(counted, true)) TRY(diff.take_counts({count(1), count(2), count(3)}));
    return diff.limit == 0 ? Status() : diff.take_change(change_at(batch, row, columns, bundles));
  }));
  return counted ? Status() : diff.take_counts({});
}

}  // namespace varve::query
