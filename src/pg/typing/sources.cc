// Translating what a query selects from, and finding its columns by name.
#include <ranges>

#include "duck/sql.h"
#include "pg/typing/translator.h"
#include "pg/values/faults.h"

namespace varve::pg {
namespace {

using duck::identifier;

// A lake's columns often have capitals. PostgreSQL would want those in quotes, and this does not.
std::vector<size_t> positions_named(const NamedValues& columns, const std::string& name) {
  std::vector<size_t> exact, loose;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].name == name) exact.push_back(i);
    if (columns[i].name.size() == name.size() && ascii_lower(columns[i].name) == name)
      loose.push_back(i);
  }
  return exact.empty() ? loose : exact;
}

bool is_stored_as_it_is(const Table::Column& column) {
  const duck::Kind kind = column.stored.kind;
  return kind == duck::Kind::Decimal || kind == duck::Kind::TimestampTz ||
         column.stored.type_name() == column.type.duck_name();
}

}  // namespace

void Sources::add(Sources other, std::string_view separator) {
  sql.append(sql.empty() || other.sql.empty() ? "" : separator).append(other.sql);
  ranges.append_range(other.ranges | std::views::as_rvalue);
  columns.append_range(other.columns | std::views::as_rvalue);
}

void Translator::add_sources(std::span<const Source> sources, Sources& all) {
  constexpr size_t kMostSources = 1000;
  if (sources.size() > kMostSources)
    return void(stop(sqlstate::kTooComplex, "the query has too many tables"));
  for (const Source& one : sources) all.add(source(one, all), ", ");
}

// A function, or a LATERAL subquery, can name the sources `before` it.
Sources Translator::source(const Source& source, const Sources& before) {
  if (source.kind == Source::Join) {
    Sources chain = this->source(source.sides[0], before);
    for (size_t i = 1; i < source.sides.size() && status_; ++i) {
      if (i == 1) chain.sql.insert(0, "(");
      chain = joined(std::move(chain), source.sides[i], before);
      if (i + 1 == source.sides.size()) chain.sql += ")";
    }
    return source.alias.empty() ? chain : named(std::move(chain), source, "");
  }
  Inner scope(*this);
  if (source.kind != Source::Subquery || source.is_lateral) scope.sources = &before;
  if (source.kind == Source::Table) return table(source);
  if (source.kind == Source::Function) return function_source(source);
  return named(subquery_source(query(*source.query, {}, Use::Source)), source, "");
}

// Makes the sources one range, which has the source's alias or else `name`.
Sources Translator::named(Sources sources, const Source& source, const std::string& name) {
  if (source.column_aliases.size() > sources.columns.size())
    stop(sqlstate::kUnknownColumn,
         in_quotes(source.alias) + " has fewer columns than names for them");
  for (auto&& [column, alias] : std::views::zip(sources.columns, source.column_aliases))
    column.name = alias;
  sources.ranges = {{source.alias.empty() ? name : source.alias, sources.columns}};
  return sources;
}

Sources Translator::subquery_source(const Relation& relation) {
  const std::string alias = new_alias();
  // A definition's SQL is its name.
  Sources made{fmt::format(
      "{} AS {}", relation.sql.starts_with('"') ? relation.sql : "(" + relation.sql + ")", alias)};
  for (const auto& [column, name] :
       std::views::zip(relation.columns, names_in_sql(relation.columns))) {
    const Type& type = column.value.type;
    const Value plain{fmt::format("{}.{}", alias, name), type.oid == kUnknown ? Type{kText} : type};
    made.columns.push_back(
        {column.name, column.value.digits.empty() ? plain : from_digits(plain.sql)});
  }
  return made;
}

Sources Translator::table(const Source& source) {
  for (const Scope* scope = scope_; scope != nullptr && source.names.size() == 1;
       scope = scope->outer) {
    const auto found =
        std::ranges::find_last(scope->definitions, source.names[0], &Scope::Definition::name);
    if (found.empty()) continue;
    if (!source.times.empty()) stop(sqlstate::kSyntax, "only a table takes a temporal clause");
    found.front().is_used = true;
    return named(subquery_source(found.front().relation), source, source.names[0]);
  }
  const bool keeps_columns = std::ranges::all_of(
      source.times, [](const TemporalClause& one) { return one.start == "FOR VALID_TIME AS OF"; });
  const std::string clauses = temporal_clauses(source, false);
  const Table table = unless_failed(
      context_.table(source.names, keeps_columns ? "" : temporal_clauses(source, true)));
  Sources made = stored_table(source, table, clauses);
  // A time that depends on another table's row can give several versions of a key.
  if (keeps_columns && !clauses.contains("\"t:") && source.column_aliases.empty())
    made.ranges[0].key = table.key;
  return made;
}

// With `as_nulls`, the SQL can stand alone, since a time that needs the rest of the query is NULL.
std::string Translator::temporal_clauses(const Source& source, bool as_nulls) {
  const auto time = [&](const Node& node, Oid wanted) -> std::string {
    Value given = value(node);
    // A time with no zone is left for the clause to read, as one in UTC.
    if (given.type.oid == kUnknown) {
      if (given.parameter - 1 < inferred_.size() && inferred_[given.parameter - 1] == kUnspecified)
        inferred_[given.parameter - 1] = wanted;
      return given.text ? duck::literal(*given.text) : "NULL";
    }
    given.is_bound = false;
    if (given.is_constant) return constant(given, given.type).sql;
    const bool needs_rest = given.sql.contains("\"t:") || given.sql.contains('$');
    return as_nulls && needs_rest ? "NULL" : "(" + given.sql + ")";
  };
  std::string sql;
  for (const auto& [start, first, middle, second] : source.times)
    sql += fmt::format(" {} {} {} {}", start,
                       first ? time(first, start == "FOR MARK" ? kText : kTimestampTz) : "", middle,
                       second ? time(second, kTimestampTz) : "");
  return sql;
}

Sources Translator::stored_table(const Source& source, const Table& table,
                                 const std::string& clauses) {
  const std::string alias = new_alias();
  Sources made{fmt::format("{}.{}{} AS {}", identifier(table.schema), identifier(table.name),
                           clauses, alias)};
  for (const Table::Column& column : table.columns) {
    Value value{alias + "." + identifier(column.stored.name), column.type};
    if (column.stored.kind == duck::Kind::Text && column.type.is_array()) {
      value = cast({value.sql, {kText}}, column.type);
    } else if (!is_stored_as_it_is(column)) {
      const bool is_nested = column.type.oid == kJson && column.stored.kind != duck::Kind::Json;
      value = typed(is_nested ? "to_json(" + value.sql + ")" : value.sql, column.type);
    }
    made.columns.push_back({column.stored.name, std::move(value)});
  }
  spent_ += made.columns.size() * sizeof(NamedValue);
  return named(std::move(made), source, source.names.back());
}

Sources Translator::function_source(const Source& source) {
  const Expression& node = *source.call;
  Values results;
  if (node.text == "unnest" && node.parts.size() > 1) {
    for (const Node& part : node.parts) results.push_back(resolve(node.text, {value(part)}));
  } else {
    results.push_back(value(source.call));
  }
  const bool is_scalar = results.size() == 1 && !results[0].type.members;
  Relation relation;
  Names lengths;
  for (const Value& result : results) {
    const std::string name = is_scalar && !source.alias.empty() ? source.alias : node.text;
    if (!result.type.members) relation.columns.push_back({name, result});
    for (size_t i = 0; result.type.members && i < result.type.members->size(); ++i)
      relation.columns.push_back({(*result.type.members)[i].name, members_of(result)[i]});
    lengths.push_back(result.list.empty() ? "1" : "len(" + result.list + ")");
  }
  if (is_scalar && node.text.contains("_array_elements")) relation.columns[0].name = "value";
  if (source.has_ordinality) {
    relation.columns.push_back(
        {"ordinality",
         {fmt::format("unnest(generate_series(1, greatest({})))", join(lengths)), {kInt8}}});
  }
  Names selected = names_in_sql(relation.columns);
  for (auto&& [sql, column] : std::views::zip(selected, relation.columns))
    sql.insert(0, (column.value.digits.empty() ? column.value.sql : column.value.digits) + " AS ");
  relation.sql = "SELECT " + join(selected);
  // As a table, a long series need not be held in memory.
  const Value& first = results[0];
  if (first.list.starts_with("generate_series(") && first.type.is_whole() &&
      !source.has_ordinality && !first.list.contains("\"t:")) {
    relation.sql = fmt::format("SELECT {} AS {} FROM {}", typed("generate_series", first.type).sql,
                               names_in_sql(relation.columns)[0], first.list);
  }
  Sources made = named(subquery_source(relation), source, node.text);
  made.ranges[0].is_scalar = is_scalar && !source.has_ordinality;
  return made;
}

Sources Translator::joined(Sources left, const Source& side, const Sources& before) {
  Sources visible = before;
  visible.add(left, "");
  spent_ += visible.sql.size() + visible.columns.size() * sizeof(NamedValue);
  Sources right = source(side.sides[0], visible);
  Names shared = side.shared, conditions;
  for (size_t i = 0; side.is_natural && i < left.columns.size(); ++i) {
    if (!positions_named(right.columns, left.columns[i].name).empty())
      shared.push_back(left.columns[i].name);
  }
  const auto take = [&](NamedValues& columns, const std::string& name) {
    const std::vector<size_t> found = positions_named(columns, name);
    if (found.size() != 1)
      return stop(sqlstate::kUnknownColumn,
                  "each side of the join needs one column " + in_quotes(name));
    Value taken = std::move(columns[found[0]].value);
    columns.erase(columns.begin() + static_cast<ptrdiff_t>(found[0]));
    return taken;
  };
  NamedValues merged;
  for (const std::string& name : shared) {
    Values both = {take(left.columns, name), take(right.columns, name)};
    conditions.push_back(comparison("=", both[0], both[1]).sql);
    const Value one = cast(both[side.join == "RIGHT" ? 1 : 0], common_type(both));
    merged.push_back({name, side.join == "FULL" ? *variadic_call("coalesce", both) : one});
  }
  left.columns.insert_range(left.columns.begin(), merged);
  for (Range& one : left.ranges) one.is_optional |= side.join == "RIGHT" || side.join == "FULL";
  for (Range& one : right.ranges) one.is_optional |= side.join == "LEFT" || side.join == "FULL";
  left.add(std::move(right), " " + side.join + " JOIN ");
  Inner scope(*this);
  scope.sources = &left;
  if (side.condition) conditions.push_back(condition(side.condition));
  if (side.join != "CROSS")
    left.sql += " ON " + (conditions.empty() ? "true" : join(conditions, " AND "));
  return left;
}

// A table's name may have its schema and its database before it.
const Range* Translator::range(const Names& names) {
  for (const Scope* scope = scope_; scope != nullptr; scope = scope->outer) {
    if (scope->sources == nullptr) continue;
    const std::vector<Range>& all = scope->sources->ranges;
    const auto count = std::ranges::count(all, names.back(), &Range::name);
    if (count > 1)
      stop(sqlstate::kAmbiguous,
           "two tables are called " + in_quotes(names.back()) + "; give them aliases");
    if (count > 0) return &*std::ranges::find(all, names.back(), &Range::name);
  }
  return nullptr;
}

Value Translator::column(const Names& names) {
  const std::string& name = names.back();
  const Range* own = names.size() > 1 ? range({names.begin(), names.end() - 1}) : nullptr;
  if (names.size() > 1 && own == nullptr)
    return stop(sqlstate::kUnknownTable,
                "the query has no table " + in_quotes(names[names.size() - 2]));
  std::vector<const NamedValues*> places;
  if (own != nullptr) places.push_back(&own->columns);
  for (const Scope* scope = scope_; scope != nullptr && own == nullptr; scope = scope->outer) {
    if (scope->sources != nullptr) places.push_back(&scope->sources->columns);
  }
  for (const NamedValues* columns : places) {
    spent_ += columns->size();
    const std::vector<size_t> found = positions_named(*columns, name);
    if (found.size() > 1)
      return stop(sqlstate::kAmbiguous, "the column " + in_quotes(name) + " is ambiguous");
    if (!found.empty()) return (*columns)[found[0]].value;
  }
  if (const Range* whole = own == nullptr ? range(names) : nullptr)
    return whole->is_scalar ? whole->columns[0].value : row_of(*whole);
  Names known;
  for (const NamedValues* columns : places)
    known.append_range(*columns | std::views::transform(&NamedValue::name));
  if (!status_) return stop({});
  return stop(duck::query_error(
      sqlstate::kUnknownColumn, "there is no column " + in_quotes(name),
      suggest(name, known, "\\d source.table, or information_schema, shows the columns")));
}

}  // namespace varve::pg
