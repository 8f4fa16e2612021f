// Translating queries.
#include <ranges>

#include "duck/sql.h"
#include "pg/typing/translator.h"
#include "pg/values/faults.h"

namespace varve::pg {
namespace {

using enum Expression::Kind;

constexpr const char* kNoName = "?column?";

struct Title {
  std::string name = kNoName;
  bool is_firm = false;  // A cast or a CASE round the expression keeps it.
};

// Returns what PostgreSQL calls a column that has no alias.
Title title_of(const Expression& node) {
  switch (node.kind) {
    case Column:
      return {node.names.back(), true};
    case Call:
    case Field:
      return {node.text, true};
    case Subscript:
    case Slice:
      return title_of(*node.parts[0]);
    case Cast:
    case Case: {
      const Title inner = title_of(*node.parts.back());
      const KnownType* type = node.kind == Cast ? type_named(node.type->name) : nullptr;
      return inner.is_firm ? inner : Title{type != nullptr ? std::string(type->name) : "case"};
    }
    case Subquery: {
      const Query* first = node.query.get();
      while (!first->branches.empty()) first = first->branches[0].get();
      if (first->items.empty()) return {"column1", true};
      const Item& item = first->items[0];
      return {item.alias.empty() ? title_of(*item.value).name : item.alias, true};
    }
    case Exists:
      return {"exists", true};
    case Array:
      return {"array", true};
    case Row:
      return {"row", true};
    default:
      return {};
  }
}

// Returns the position of the column that a number or a bare name means, or else nothing.
std::optional<size_t> position_meant(const Expression& key, const NamedValues& columns) {
  if (key.kind == Number) return parse_integer(key.text).value_or(0) - 1;
  if (key.kind != Column || key.names.size() != 1) return std::nullopt;
  const auto found = std::ranges::find(columns, key.names[0], &NamedValue::name);
  return found == columns.end() ? std::nullopt : std::optional(found - columns.begin());
}

std::string clause(std::string_view words, const Names& parts) {
  return parts.empty() ? "" : fmt::format(" {} {}", words, join(parts));
}

Names aliased(Names selected, const NamedValues& columns) {
  for (auto&& [sql, name] : std::views::zip(selected, names_in_sql(columns))) sql += " AS " + name;
  return selected;
}

// Tells whether a condition only gives columns a few literals to equal, as a lookup by key does.
bool is_lookup(const Expression& node) {
  constexpr size_t kMostLiterals = 16;
  if (node.kind == Logic && node.text == "AND")
    return std::ranges::all_of(node.parts, [](const Node& part) { return is_lookup(*part); });
  return (node.kind == In || (node.kind == Operator && node.text == "=")) &&
         node.parts.size() <= kMostLiterals &&
         std::ranges::all_of(node.parts, [](const Node& part) {
           return part->kind == Column || part->kind == Number || part->kind == String ||
                  part->kind == Parameter;
         });
}

// Drivers list a table's columns with no ORDER BY, and count on the order of PostgreSQL's index.
std::optional<std::string> order_of_attributes(const Query& query, const Sources& sources) {
  const auto number = std::ranges::find(sources.columns, "attnum", &NamedValue::name);
  const bool is_plain =
      !query.is_distinct && query.order.empty() && query.groups.empty() &&
      std::ranges::all_of(query.items, [](const Item& item) { return item.value->kind == Column; });
  return is_plain && number != sources.columns.end() ? std::optional(number->value.sql)
                                                     : std::nullopt;
}

}  // namespace

std::string direction_sql(const Order& order) {
  return fmt::format(" {} NULLS {}", order.descends ? "DESC" : "ASC",
                     order.nulls_first ? "FIRST" : "LAST");
}

Names names_in_sql(const NamedValues& columns) {
  Names names;
  for (const NamedValue& column : columns)
    names.push_back(duck::identifier(fmt::format("{}:{}", column.name, names.size() + 1)));
  return names;
}

std::string Translator::new_alias() { return fmt::format("\"t:{}\"", ++aliases_); }

Relation Translator::query(const Query& query, std::span<const Type> wanted, Use use) {
  Inner scope(*this);
  const std::string definitions = with(query.with, scope);
  Relation made = query.kind == Query::Select   ? select(query, use)
                  : query.kind == Query::Values ? rows(query, wanted)
                                                : combination(query);
  if (query.kind != Query::Select) made.sql += order_of_columns(query, made.columns);
  made.sql = definitions + made.sql + limits(query);
  if (!wanted.empty()) made.sql = conformed(made, wanted);
  spent_ += made.sql.size();
  return made;
}

std::string Translator::with(const With& with, Scope& scope) {
  Names parts;
  for (const NamedQuery& named : with.queries) {
    const std::string alias = new_alias();
    Relation made;
    if (with.is_recursive && named.query->operation.starts_with("UNION")) {
      scope.definitions.push_back({named.name, {alias}});
      made = recursion(named, scope);
      scope.definitions.pop_back();
    }
    if (made.sql.empty()) made = query(*named.query, {}, Use::Source);
    for (auto&& [column, name] : std::views::zip(made.columns, named.columns)) column.name = name;
    parts.push_back(
        fmt::format("{}({}) AS ({})", alias, join(names_in_sql(made.columns)), made.sql));
    scope.definitions.push_back({named.name, {alias, std::move(made.columns)}});
  }
  return parts.empty()
             ? ""
             : fmt::format("WITH {}{} ", with.is_recursive ? "RECURSIVE " : "", join(parts));
}

// Its first part gives the types. It returns no SQL if the last part does not name the query after
// all.
Relation Translator::recursion(const NamedQuery& named, Scope& scope) {
  const Query& whole = *named.query;
  Query start{.kind = Query::Combination, .operation = whole.operation, .branches = whole.branches};
  start.branches.pop_back();
  const Relation first = start.branches.size() == 1 ? query(*start.branches[0]) : query(start);
  NamedValues columns;
  std::vector<Type> types;
  for (const auto& [name, value] : first.columns) {
    // A numeric may come to have any digits.
    types.push_back({.oid = value.type.oid == kUnknown ? kText : value.type.oid,
                     .members = value.type.members});
    columns.push_back({columns.size() < named.columns.size() ? named.columns[columns.size()] : name,
                       {.type = types.back()}});
  }
  scope.definitions.back().relation.columns = columns;
  const Relation next = query(*whole.branches.back());
  if (!scope.definitions.back().is_used) return {};
  if (!whole.with.queries.empty() || !whole.order.empty() || whole.limit || whole.offset)
    refuse("WITH, ORDER BY or LIMIT in a recursive query");
  for (const auto& [column, type] : std::views::zip(next.columns, types))
    coerce(column.value, type);
  return {
      fmt::format("({}) {} ({})", conformed(first, types), whole.operation, conformed(next, types)),
      std::move(columns)};
}

NamedValues Translator::items(const Query& query) {
  NamedValues all;
  for (const auto& [node, alias] : query.items) {
    if (node->kind != Star) {
      all.push_back({alias.empty() ? title_of(*node).name : alias, value(node)});
    } else if (const Range* one = node->names.empty() ? nullptr : range(node->names)) {
      all.append_range(one->columns);
    } else if (node->names.empty() && !query.from.empty()) {
      all.append_range(scope_->sources->columns);
    } else {
      stop(sqlstate::kUnknownTable, "the query has no such table for its *");
    }
    constexpr size_t kMostColumns = 32'767;
    if (all.size() > kMostColumns)
      return stop(sqlstate::kTooComplex, "the query has too many columns"), NamedValues();
  }
  return all;
}

// Here a bare name means a source's column if there is one, and else one of the query's own.
std::string Translator::group(const Node& node, const Query& query, Scope& scope) {
  if (node->kind == Grouping || node->kind == Row) {
    Names parts;
    for (const Node& part : node->parts) parts.push_back(group(part, query, scope));
    return fmt::format("{} ({})", node->text, join(parts));
  }
  const auto is_named = [&](const NamedValue& one) {
    return ascii_lower(one.name) == node->names[0];
  };
  const bool is_own =
      node->kind == Number || (node->kind == Column && node->names.size() == 1 &&
                               std::ranges::none_of(scope.sources->columns, is_named));
  const NamedValues own = is_own ? items(query) : NamedValues();
  const std::optional<size_t> position = is_own ? position_meant(*node, own) : std::nullopt;
  if (position >= own.size()) return stop(sqlstate::kUnknownColumn, "GROUP BY names no column").sql;
  const Value key = position ? own[*position].value : value(node);
  scope.groups.push_back(key.sql);
  // DuckDB takes a subquery for a group only by its position.
  return position && key.sql.contains("SELECT") ? fmt::to_string(*position + 1) : key.sql;
}

// A query that groups by a table's key may name the table's other columns. It returns those that
// are in `sql`.
Names Translator::fixed_by_keys(std::string_view sql, const Scope& scope) {
  const auto is_grouped = [&](const NamedValue& one) {
    return std::ranges::contains(scope.groups, one.value.sql);
  };
  Names fixed;
  for (const Range& range : scope.sources->ranges) {
    const auto is_grouped_name = [&](const std::string& name) {
      const auto column = std::ranges::find(range.columns, name, &NamedValue::name);
      return column != range.columns.end() && is_grouped(*column);
    };
    if (range.key.empty() || !std::ranges::all_of(range.key, is_grouped_name)) continue;
    for (const NamedValue& column : range.columns) {
      if (!is_grouped(column) && sql.contains(column.value.sql)) fixed.push_back(column.value.sql);
    }
  }
  return fixed;
}

Relation Translator::select(const Query& query, Use use) {
  const bool is_outermost = use == Use::Result;
  Sources sources;
  add_sources(query.from, sources);
  Inner scope(*this);
  scope.sources = &sources;
  scope.query = &query;
  std::string rest = sources.sql.empty() ? "" : " FROM " + sources.sql;
  if (query.where) {
    // Lookups that differ only in their keys then share a plan.
    const bool was_binding =
        std::exchange(binds_literals_, is_outermost && is_lookup(*query.where));
    rest += " WHERE " + condition(query.where);
    binds_literals_ = was_binding;
  }
  Names groups;
  for (const Node& node : query.groups) {
    const bool is_list = node->kind == Row && !node->parts.empty();
    for (const Node& part : is_list ? node->parts : Nodes{node})
      groups.push_back(group(part, query, scope));
  }
  const bool could_set = std::exchange(may_set_, is_outermost && rest.empty() && groups.empty());
  Relation made{.columns = items(query)};
  may_set_ = could_set;
  const std::string having = query.having ? " HAVING " + condition(query.having) : "";

  // A numeric's very digits are passed on, unless the query has yet to compare them.
  for (auto& [name, value] : made.columns) {
    if (use == Use::Operand || query.is_distinct || std::ranges::contains(scope.groups, value.sql))
      value.digits.clear();
  }
  const auto key_sql = [&](const Node& key) {
    const std::optional<size_t> position = position_meant(*key, made.columns);
    if (position >= made.columns.size())
      return stop(sqlstate::kUnknownColumn, "ORDER BY names no column").sql;
    const Value meant = position ? made.columns[*position].value : value(key);
    check_has_order(meant);
    return position && meant.digits.empty() ? fmt::to_string(*position + 1) : meant.sql;
  };
  Names order, distinct, selected;
  for (const Order& one : query.order) order.push_back(key_sql(one.key) + direction_sql(one));
  if (const auto key = order_of_attributes(query, sources); key && is_outermost)
    order.push_back(*key);
  for (const Node& key : query.distinct_on) distinct.push_back(key_sql(key));
  for (auto& [name, value] : made.columns) {
    selected.push_back(value.digits.empty() ? value.sql : value.digits);
    value.is_constant &= query.groups.empty();
  }
  const auto has_sets = [](const Node& node) { return node->kind == Grouping; };
  if (!groups.empty() && std::ranges::none_of(query.groups, has_sets))
    groups.append_range(
        fixed_by_keys(join(Names{join(selected), having, join(order), join(distinct)}), scope));
  rest += clause("GROUP BY", groups) + having;
  made.sql = fmt::format("SELECT {}{}{}{}",
                         !distinct.empty()   ? "DISTINCT ON (" + join(distinct) + ") "
                         : query.is_distinct ? "DISTINCT "
                                             : "",
                         selected.empty() ? "1" : join(aliased(std::move(selected), made.columns)),
                         rest, clause("ORDER BY", order));
  return made;
}

Relation Translator::rows(const Query& query, std::span<const Type> wanted) {
  std::vector<Values> by_column(query.rows[0].size());
  for (const Nodes& row : query.rows) {
    if (row.size() != by_column.size())
      return {stop(sqlstate::kSyntax, "the rows of VALUES differ in length").sql};
    for (size_t i = 0; i < row.size(); ++i) by_column[i].push_back(value(row[i]));
  }
  Relation made;
  Names rows(query.rows.size());
  for (size_t i = 0; i < by_column.size(); ++i) {
    const Type type =
        i < wanted.size() && wanted[i].oid != kUnknown ? wanted[i] : common_type(by_column[i]);
    made.columns.push_back({fmt::format("column{}", i + 1), {.type = type}});
    for (auto&& [row, one] : std::views::zip(rows, by_column[i]))
      row +=
          (i == 0 ? "(" : ", ") + conform(one, type).sql + (i + 1 == by_column.size() ? ")" : "");
  }
  made.sql = fmt::format("SELECT * FROM (VALUES {}) {}({})", join(rows), new_alias(),
                         join(names_in_sql(made.columns)));
  return made;
}

Relation Translator::combination(const Query& query) {
  std::vector<Relation> branches;
  for (const auto& branch : query.branches) {
    if (branches.emplace_back(this->query(*branch)).columns.size() != branches[0].columns.size())
      return {stop(sqlstate::kSyntax,
                   "the parts of a " + query.operation + " differ in their number of columns")
                  .sql};
  }
  Relation made;
  std::vector<Type> types;
  for (size_t i = 0; i < branches[0].columns.size(); ++i) {
    Values column;
    for (const Relation& branch : branches) column.push_back(branch.columns[i].value);
    made.columns.push_back(
        {branches[0].columns[i].name, {.type = types.emplace_back(common_type(column))}});
  }
  Names parts;
  for (const Relation& branch : branches) parts.push_back("(" + conformed(branch, types) + ")");
  made.sql = join(parts, " " + query.operation + " ");
  return made;
}

std::string Translator::order_of_columns(const Query& query, const NamedValues& columns) {
  Names keys;
  for (const Order& order : query.order) {
    const size_t position = position_meant(*order.key, columns).value_or(columns.size());
    if (position >= columns.size())
      return stop(sqlstate::kUnknownColumn, "here ORDER BY must name a column of the result").sql;
    check_has_order(columns[position].value);
    keys.push_back(fmt::to_string(position + 1) + direction_sql(order));
  }
  return clause("ORDER BY", keys);
}

std::string Translator::limits(const Query& query) {
  const auto count = [&](const char* word, const Node& node) {
    Value given = node ? value(node) : Value{.is_constant = true};
    given.is_bound = false;  // DuckDB plans a small limit better if it knows it.
    given = cast(given, {kInt8});
    return given.is_constant && !given.text ? "" : word + given.sql;
  };
  return count(" LIMIT ", query.limit) + count(" OFFSET ", query.offset);
}

// Returns SQL for the relation with its columns cast. A column keeps its type where none is given.
std::string Translator::conformed(const Relation& relation, std::span<const Type> types) {
  const Sources inner = subquery_source(relation);
  Names selected;
  bool changes = false;
  for (size_t i = 0; i < inner.columns.size(); ++i) {
    const Value& own = inner.columns[i].value;
    const bool is_open =
        relation.columns[i].value.type.oid == kUnknown && relation.columns[i].value.is_constant;
    const bool stays = i >= types.size() || types[i].oid == kUnknown;
    selected.push_back(stays ? own.sql
                             : conform(is_open ? relation.columns[i].value : own, types[i]).sql);
    changes |= selected.back() != own.sql;
  }
  if (!changes) return relation.sql;
  return fmt::format("SELECT {} FROM {}", join(aliased(std::move(selected), relation.columns)),
                     inner.sql);
}

}  // namespace varve::pg
