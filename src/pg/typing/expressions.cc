// Translating expressions, other than casts, operators and calls.
#include <ranges>

#include "duck/sql.h"
#include "pg/typing/translator.h"
#include "pg/values/faults.h"
#include "pg/values/texts.h"

namespace varve::pg {
namespace {

using enum Expression::Kind;

// Some operands stand twice in their translation, so nesting them could take any time and memory.
constexpr size_t kMostSpent = size_t{256} << 20;

Value truth(std::string sql) { return {std::move(sql), {kBool}}; }

}  // namespace

Names sql_of(std::span<const Value> values) {
  return Names(std::from_range, values | std::views::transform(&Value::sql));
}

Value record_of(const NamedValues& members) {
  Names parts;
  auto types = std::make_shared<std::vector<Member>>();
  for (const auto& [name, value] : members) {
    types->push_back({name, value.type.oid == kUnknown ? Type{kText} : value.type});
    parts.push_back(fmt::format("f{} := {}", types->size(), value.sql));
  }
  return {"struct_pack(" + join(parts) + ")", {.oid = kRecord, .members = std::move(types)}};
}

// The row that an outer join does not find is NULL. It is known by all of its columns being so.
Value row_of(const Range& range) {
  Value row = record_of(range.columns);
  Names tests;
  for (const NamedValue& column : range.columns) tests.push_back(column.value.sql + " IS NOT NULL");
  if (range.is_optional)
    row.sql = fmt::format("(CASE WHEN {} THEN {} END)", join(tests, " OR "), row.sql);
  return row;
}

Values members_of(const Value& record) {
  Values members;
  for (size_t i = 0; record.type.members && i < record.type.members->size(); ++i)
    members.push_back({fmt::format("struct_extract({}, 'f{}')", record.sql, i + 1),
                       (*record.type.members)[i].type});
  return members;
}

Value Translator::value(const Node& node) {
  if (spent_ > kMostSpent) return stop(sqlstate::kTooComplex, "the statement is too complex");
  Value made = value_by_kind(*node);
  spent_ += sizeof made + made.sql.size() + made.digits.size();
  // What a query groups by must be spelled alike wherever it stands.
  for (const Scope* scope = scope_; scope != nullptr && !made.digits.empty();
       scope = scope->outer) {
    if (std::ranges::contains(scope->groups, made.sql)) made.digits.clear();
  }
  return made;
}

Values Translator::values(const Nodes& nodes) {
  Values all;
  for (const Node& node : nodes) all.push_back(value(node));
  return all;
}

std::string Translator::condition(const Node& node) { return coerce(value(node), {kBool}).sql; }

Value Translator::value_by_kind(const Expression& node) {
  switch (node.kind) {
    case Null:
      return constant({}, {});
    case Truth:
      return literal_of(node.text, kBool);
    case Number:
      return number(node.text);
    case String:
      return constant({.text = node.text, .is_bound = binds_literals_}, {});
    case Parameter:
      return parameter(node.text);
    case Column:
      return column(node.names);
    case Star:
      if (const Range* whole = node.names.empty() ? nullptr : range(node.names))
        return row_of(*whole);
      return stop(sqlstate::kSyntax, "a * cannot stand here");
    case Cast:
      return explicit_cast(node);
    case Call:
      return call(node);
    case Operator:
    case Distinct:
      return operation(node);
    case Logic: {
      Names parts;
      for (const Node& part : node.parts) parts.push_back(condition(part));
      return truth(parts.size() == 1 ? "(NOT " + parts[0] + ")"
                                     : "(" + join(parts, " " + node.text + " ") + ")");
    }
    case Test:
      return test(node);
    case In:
      return membership(node);
    case Any:
    case All:
      return node.query ? quantified_query(node) : quantified(node);
    case Case:
      return conditional(node);
    case Subquery:
    case Exists:
    case Array:
      return node.query ? subquery(node) : array_of(values(node.parts));
    case Row: {
      NamedValues members;
      for (Value& one : values(node.parts))
        members.push_back({fmt::format("f{}", members.size() + 1), std::move(one)});
      return record_of(members);
    }
    case Subscript:
    case Slice:
      return subscript(node);
    case Field:
      return field(value(node.parts[0]), node.text);
    case Grouping:
      break;
  }
  return stop(sqlstate::kSyntax, node.text + " cannot stand here");
}

Value Translator::number(const std::string& text) {
  const std::optional<int64_t> whole = parse_integer(text);
  return constant({.text = text, .is_bound = binds_literals_ && whole},
                  {!whole                           ? kNumeric
                   : std::in_range<int32_t>(*whole) ? kInt4
                                                    : kInt8});
}

Value Translator::parameter(const std::string& text) {
  const size_t number = parse_integer(text).value_or(0);
  const Argument given =
      number - 1 < context_.arguments.size() ? context_.arguments[number - 1] : Argument();
  const Type type{given.type};
  return constant({.text = given.text, .parameter = number, .is_bound = true},
                  type.category() == 'X' ? Type() : type);
}

Value Translator::test(const Expression& node) {
  const Node& operand = node.parts[0];
  if (!node.text.ends_with("NULL"))
    return truth(fmt::format("({} IS {})", condition(operand), node.text));
  const Value whole = value(operand);
  Names parts = sql_of(whole.type.oid == kRecord ? members_of(whole) : Values{whole});
  for (std::string& part : parts) part += " IS " + node.text;
  return truth("(" + join(parts, " AND ") + ")");
}

Value Translator::membership(const Expression& node) {
  if (node.parts[0]->kind == Row) {
    Names equal;
    for (const Node& row : node.parts | std::views::drop(1))
      equal.push_back(row_comparison("=", node.parts[0]->parts, row->parts).sql);
    return truth("(" + join(equal, " OR ") + ")");
  }
  Values all = values(node.parts);
  const Type type = common_type(all);
  for (Value& one : all) one = cast(one, {type.oid});
  return truth(fmt::format("({} IN ({}))", all[0].sql, join(sql_of(std::span(all).subspan(1)))));
}

Value Translator::quantified(const Expression& node) {
  const Value left = value(node.parts[0]);
  Value array = value(node.parts[1]);
  const bool is_any = node.kind == Any;
  if (array.type.oid == kUnknown) array = cast(array, Type{left.type.oid}.array());
  if (!array.type.is_array())
    return stop(sqlstate::kWrongType, "ANY and ALL need an array or a subquery");

  // DuckDB does far better with a list of constants.
  constexpr size_t kMostBound = 16;
  const Texts texts =
      array.is_constant && array.text ? array_items(*array.text).value_or(Texts()) : Texts();
  const bool is_membership = node.text == (is_any ? "=" : "<>");
  const Type type{is_membership ? common_type(Values{left, {.type = array.type.element()}}).oid
                                : kUnknown};
  if (is_membership && !texts.empty()) {
    Values items;
    for (const auto& text : texts) {
      const Value item{.text = text, .is_bound = array.is_bound && texts.size() <= kMostBound};
      items.push_back(cast(constant(item, {array.type.element().oid}), type));
    }
    return truth(fmt::format("({} {} ({}))", cast(left, type).sql, is_any ? "IN" : "NOT IN",
                             join(sql_of(items))));
  }
  // A lambda could not name columns of both a subquery and the query round it.
  if (is_membership && left.type.category() != 'U' && type.oid != kNumeric) {
    return truth(fmt::format(
        "(CASE WHEN list_contains({0}, {1}) THEN {2} WHEN len({0}) = 0 OR {1} IS NOT NULL AND "
        "list_count({0}) = len({0}) THEN NOT {2} END)",
        cast(array, type.array()).sql, cast(left, type).sql, is_any));
  }
  // Each verdict is 0 if it decides, 1 if it is NULL, and otherwise 2.
  const Value verdicts = each_of(array, [&](const Value& item) {
    return Value{fmt::format("CASE {0} WHEN {1} THEN 0 WHEN NOT {1} THEN 2 ELSE 1 END",
                             coerce(apply(node.text, {left, item}), {kBool}).sql, is_any),
                 {kInt4}};
  });
  return truth(
      fmt::format("(CASE list_min(list_append({0}, CASE WHEN {1} IS NULL THEN 1 ELSE 2 END)) WHEN "
                  "0 THEN {2} WHEN 2 THEN NOT {2} END)",
                  verdicts.sql, array.sql, is_any));
}

Value Translator::quantified_query(const Expression& node) {
  Values left = values(node.parts[0]->kind == Row ? node.parts[0]->parts : Nodes{node.parts[0]});
  const Relation relation = query(*node.query);
  if (relation.columns.size() != left.size())
    return stop(sqlstate::kSyntax, "the subquery has the wrong number of columns");
  const bool is_in = node.kind == Any && node.text == "=";
  if (!is_in && (left.size() > 1 || node.text.find_first_not_of("<=>") != std::string::npos))
    return refuse(fmt::format("{} with this subquery", node.text));
  std::vector<Type> types;
  for (auto&& [own, other] : std::views::zip(left, relation.columns))
    own = conform(own, types.emplace_back(common_type(Values{own, other.value})));
  if (left.size() == 1) {
    return truth(fmt::format("({} {} {} ({}))", left[0].sql, node.text,
                             node.kind == Any ? "ANY" : "ALL", conformed(relation, types)));
  }
  // DuckDB's own IN does not follow the rules of NULL for rows. Only a row with a NULL in it can
  // leave the answer unknown, so only those are held against all of the other side.
  const Sources rows = subquery_source({conformed(relation, types), relation.columns});
  Names equal, own_nulls, other_nulls;
  for (const auto& [own, other] : std::views::zip(left, rows.columns)) {
    equal.push_back(own.sql + " = " + other.value.sql);
    own_nulls.push_back(own.sql + " IS NULL");
    other_nulls.push_back(other.value.sql + " IS NULL");
  }
  return truth(fmt::format(
      "(CASE WHEN EXISTS (FROM {0} WHERE {1}) THEN true WHEN NOT EXISTS (FROM {0} WHERE ({2}) AND "
      "({1}) "
      "IS NULL) AND NOT EXISTS (FROM {0} WHERE ({3}) AND ({1}) IS NULL) THEN false END)",
      rows.sql, join(equal, " AND "), join(own_nulls, " OR "), join(other_nulls, " OR ")));
}

// Makes a value that is one of several, given how to spell that from SQL for each of them.
Value Translator::choice(Values options, const std::function<std::string(const Names&)>& spell) {
  const Type type = common_type(options);
  Names digits;
  bool scales_differ = false;
  for (Value& option : options) {
    const Value own = cast(option, {type.oid});
    const bool is_null = own.is_constant && !own.text;
    scales_differ |=
        type.oid == kNumeric && !is_null && (own.type.scale != type.scale || !own.digits.empty());
    digits.push_back(digits_of(own));
    option = conform(own, type);
  }
  return {spell(sql_of(options)), type, scales_differ ? spell(digits) : ""};
}

Value Translator::conditional(const Expression& node) {
  Names conditions;
  Values options;
  for (size_t i = 0; i + 1 < node.parts.size(); i += 2) {
    conditions.push_back(condition(node.parts[i]));
    options.push_back(value(node.parts[i + 1]));
  }
  options.push_back(value(node.parts.back()));
  return choice(std::move(options), [&](const Names& spelled) {
    std::string sql = "(CASE";
    for (const auto& [when, then] : std::views::zip(conditions, spelled))
      sql += fmt::format(" WHEN {} THEN {}", when, then);
    return sql + " ELSE " + spelled.back() + " END)";
  });
}

Value Translator::subquery(const Expression& node) {
  const Relation relation = query(*node.query);
  if (node.kind == Exists) return truth("(EXISTS (" + relation.sql + "))");
  if (relation.columns.size() != 1)
    return stop(sqlstate::kSyntax, "the subquery must have one column");
  const Type& own = relation.columns[0].value.type;
  const Type type = own.oid == kUnknown ? Type{kText} : own;
  if (node.kind == Subquery) return {"(" + relation.sql + ")", type};
  if (type.is_array()) return refuse("an array of several dimensions");
  return {"ARRAY(" + relation.sql + ")", type.array()};
}

Value Translator::array_of(Values items, std::optional<Type> element) {
  if (!element) element = common_type(items);
  if (element->is_array()) return refuse("an array of several dimensions");
  for (Value& item : items) item = conform(item, *element);
  return typed("[" + join(sql_of(items)) + "]", element->array());
}

// DuckDB would count a position below 0 from the end.
Value Translator::subscript(const Expression& node) {
  const Value whole = value(node.parts[0]);
  if (whole.type.oid == kJsonb && node.kind == Subscript)
    return apply("->", {whole, value(node.parts[1])});
  if (!whole.type.is_array())
    return stop(sqlstate::kWrongType, "a " + whole.type.name() + " has no subscripts");
  const bool starts_at_zero = element_of(whole.type.oid) == nullptr;
  const auto position = [&](const Node& given, int least) {
    const std::string sql = cast(value(given), {kInt8}).sql + (starts_at_zero ? " + 1" : "");
    return fmt::format("CASE WHEN {0} < {1} THEN {1} ELSE {0} END", sql, least);
  };
  if (node.kind == Subscript)
    return {fmt::format("list_extract({}, {})", whole.sql, position(node.parts[1], 0)),
            whole.type.element()};
  return {fmt::format("list_slice({}, {}, {})", whole.sql,
                      node.parts[1] ? position(node.parts[1], 1) : "1",
                      node.parts[2] ? position(node.parts[2], 0) : "-1"),
          whole.type.element().array()};
}

Value Translator::field(const Value& record, const std::string& name) {
  const Values members = members_of(record);
  for (size_t i = 0; i < members.size() && record.type.oid == kRecord; ++i) {
    if ((*record.type.members)[i].name == name) return members[i];
  }
  return stop(sqlstate::kUnknownColumn, "there is no member " + in_quotes(name));
}

}  // namespace varve::pg
