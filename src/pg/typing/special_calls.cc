// The functions that no signature describes: they take any number of arguments, or their result
// depends on an argument's value.
#include <ranges>

#include "duck/sql.h"
#include "pg/typing/translator.h"
#include "pg/values/faults.h"
#include "pg/values/intervals.h"

namespace varve::pg {
namespace {

// A part of a date or a time. In its SQL, {0} is the value.
struct Part {
  std::string_view name;
  int scale;
  std::string_view sql;
};

constexpr Part kParts[] = {{"microsecond", 0, "microsecond({0})"},
                           {"millisecond", 3, "microsecond({0}) * 0.001"},
                           {"second", 6, "microsecond({0}) * 0.000001"},
                           {"minute", 0, "minute({0})"},
                           {"hour", 0, "hour({0})"},
                           {"day", 0, "day({0})"},
                           {"week", 0, "week({0})"},
                           {"month", 0, "month({0})"},
                           {"quarter", 0, "quarter({0})"},
                           {"year", 0, "year({0})"},
                           {"decade", 0, "decade({0})"},
                           {"century", 0, "century({0})"},
                           {"millennium", 0, "millennium({0})"},
                           {"dow", 0, "dayofweek({0})"},
                           {"doy", 0, "dayofyear({0})"},
                           {"isodow", 0, "isodow({0})"},
                           {"isoyear", 0, "isoyear({0})"},
                           {"epoch", 6, "epoch_us({0}) * 0.000001"},
                           {"timezone", 0, "timezone({0})"},
                           {"timezone_hour", 0, "timezone_hour({0})"},
                           {"timezone_minute", 0, "timezone_minute({0})"}};

Value truncated(const std::string& unit, const Value& time) {
  // PostgreSQL's centuries start in a year that ends in 1.
  const int years = unit == "century" ? 100 : unit == "millennium" ? 1000 : 0;
  if (years == 0)
    return typed(fmt::format("date_trunc({}, {})", duck::literal(unit), time.sql), time.type);
  return typed(fmt::format("make_date((year({0}) - 1) // {1} * {1} + 1, 1, 1)", time.sql, years),
               time.type);
}

}  // namespace

std::optional<Value> Translator::variadic_call(const std::string& name, Values& arguments) {
  if (arguments.empty()) return std::nullopt;
  const auto spell = [&](const Names& parts) { return fmt::format("{}({})", name, join(parts)); };
  const auto texts = [&](size_t first) {
    Names all;
    for (size_t i = first; i < arguments.size(); ++i) all.push_back(text_of(arguments[i]));
    return "CAST([" + join(all) + "] AS VARCHAR[])";
  };
  if (name == "coalesce") return choice(arguments, spell);
  if (name == "greatest" || name == "least") {
    const Value chosen = choice(arguments, spell);
    check_has_order(chosen);
    return Value{chosen.sql, chosen.type};
  }
  if (name == "nullif" && arguments.size() == 2) {
    const std::string equal = comparison("=", arguments[0], arguments[1]).sql;
    const Value kept = arguments[0].type.is_whole() && arguments[1].type.is_whole()
                           ? arguments[0]
                           : cast(arguments[0], {common_type(arguments).oid});
    return choice({kept}, [&](const Names& one) {
      return fmt::format("(CASE WHEN {} THEN NULL ELSE {} END)", equal, one[0]);
    });
  }
  if (name == "concat") return Value{fmt::format("pg_join({}, '')", texts(0)), {kText}};
  if (name == "concat_ws")
    return Value{fmt::format("pg_join({}, {})", texts(1), coerce(arguments[0], {kText}).sql),
                 {kText}};
  if (name == "format")
    return Value{fmt::format("pg_format({}, {})", coerce(arguments[0], {kText}).sql, texts(1)),
                 {kText}};
  if (name == "num_nonnulls") return typed(fmt::format("list_count({})", texts(0)), {kInt4});
  if (name == "num_nulls")
    return typed(fmt::format("{} - list_count({})", arguments.size(), texts(0)), {kInt4});
  if (name == "grouping") return typed(spell(sql_of(arguments)), {kInt4});
  return std::nullopt;
}

std::optional<Value> Translator::json_call(const std::string& name, const Values& arguments) {
  if (!name.starts_with("json_") && !name.starts_with("jsonb_")) return std::nullopt;
  const Type type{name.starts_with("jsonb") ? kJsonb : kJson};
  const std::string_view what = std::string_view(name).substr(name.find('_') + 1);
  if ((what == "extract_path" || what == "extract_path_text") && arguments.size() > 1) {
    return resolve(what.ends_with("text") ? "#>>" : "#>",
                   {coerce(arguments[0], type),
                    array_of({arguments.begin() + 1, arguments.end()}, Type{kText})});
  }
  const bool is_object = what == "build_object" && arguments.size() % 2 == 0;
  if (!is_object && what != "build_array") return std::nullopt;
  Names parts;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string key =
        !is_object
            ? ""
            : fmt::format("pg_json_quote(coalesce({}, error('a key cannot be NULL'))) || ' : ' || ",
                          text_of(arguments[i++]));
    parts.push_back(key + json_of(arguments[i]));
  }
  const std::string sql = fmt::format("('{}' || pg_join([{}], ', ') || '{}')",
                                      is_object ? '{' : '[', join(parts), is_object ? '}' : ']');
  return cast({sql, {kJson}}, type);
}

std::optional<Value> Translator::typed_call(const std::string& name, const Values& arguments) {
  const size_t count = arguments.size();
  if (name == "extract" || name == "date_part" || name == "date_trunc")
    return time_part(name, arguments);
  if (name == "mod" && count == 2) return apply("%", arguments);
  if (name == "pg_typeof" && count == 1) {
    // The argument stays, as it may be an aggregate.
    return typed(fmt::format("CASE WHEN {0} IS NULL THEN {1} ELSE {1} END", arguments[0].sql,
                             arguments[0].type.oid),
                 {kRegtype});
  }
  // With a known number of places, the result is a plain decimal.
  if (name == "round" && count == 2 && arguments[1].type.is_whole() &&
      casts_implicitly(arguments[0].type, kNumeric)) {
    const int64_t places = arguments[1].text.and_then(parse_integer).value_or(-1);
    if (places < 0 || places > Type().scale) return std::nullopt;
    Value rounded = cast(cast(arguments[0], {kNumeric}),
                         {kNumeric, Type::kMostDigits, static_cast<int>(places), true});
    rounded.type.is_declared = false;
    return rounded;
  }
  const KnownType* type = count == 1 ? type_named(name) : nullptr;
  if (type != nullptr && type->name == name && type->oid != kRecord)
    return cast(arguments[0], {type->oid});
  return std::nullopt;
}

Value Translator::time_part(const std::string& name, const Values& arguments) {
  const bool truncates = name == "date_trunc", has_zone = truncates && arguments.size() == 3;
  const Type& given = arguments.size() == 2 || has_zone ? arguments[1].type : Type{kBool};
  if (given.category() != 'D' && given.category() != 'X' && (given.oid != kInterval || truncates))
    return resolve(name, arguments);
  const std::string word = ascii_lower(text_argument(arguments, 0).value_or("day"));
  const std::string unit(unit_named(word).empty() ? word : unit_named(word));
  const auto* part = std::ranges::find(kParts, unit, &Part::name);
  if (part == std::end(kParts)) return refuse("the unit " + in_quotes(word));
  if (truncates) {
    const Value time =
        coerce(arguments[1], {given.oid == kTimestamp && !has_zone ? kTimestamp : kTimestampTz});
    if (unit != "quarter" && unit_named(unit).empty())
      return refuse("truncating to " + in_quotes(word));
    if (!has_zone) return truncated(unit, time);
    return resolve("timezone",
                   {arguments[2], truncated(unit, resolve("timezone", {arguments[2], time}))});
  }
  const Value time = given.oid == kUnknown ? cast(arguments[1], {kTimestampTz}) : arguments[1];
  const int scale = given.oid == kDate ? 0 : part->scale;
  const Value exact = typed(given.oid == kInterval ? fmt::format("pg_interval_part({}, {})",
                                                                 duck::literal(unit), time.sql)
                                                   : fmt::format(fmt::runtime(part->sql), time.sql),
                            {kNumeric, unit == "epoch" ? 24 : 18, scale});
  return name == "extract" ? exact : cast(exact, {kFloat8});
}

Value Translator::ordered_set_call(const Expression& node, const Values& arguments) {
  const CallClauses& clauses = *node.clauses;
  const bool interpolates = node.text == "percentile_cont";
  const bool is_percentile =
      (interpolates || node.text == "percentile_disc") && arguments.size() == 1;
  if (clauses.order.size() != 1 || clauses.window ||
      (!is_percentile && (node.text != "mode" || !arguments.empty())))
    return refuse(node.text + "() WITHIN GROUP");
  Value key = value(clauses.order[0].key);
  check_has_order(key);
  if (interpolates) key = coerce(key, {kFloat8});
  const bool has_several = is_percentile && arguments[0].type.is_array();
  Value fraction = is_percentile ? arguments[0] : Value{""};
  fraction.is_bound = false;
  if (fraction.is_constant) fraction = constant(fraction, fraction.type);
  if (is_percentile)
    fraction = coerce(fraction, has_several ? Type{kFloat8}.array() : Type{kFloat8});
  return typed(
      fmt::format("{}({}) WITHIN GROUP (ORDER BY {}{}){}", node.text, fraction.sql, key.sql,
                  direction_sql(clauses.order[0]),
                  clauses.filter ? " FILTER (WHERE " + condition(clauses.filter) + ")" : ""),
      has_several ? key.type.array() : key.type);
}

Value Translator::interval_of(const Expression& node, const Values& arguments) {
  constexpr std::string_view kNames[] = {"years", "months", "weeks", "days",
                                         "hours", "mins",   "secs"};
  Names parts = {"INTERVAL 0 DAY"};
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& own = node.clauses->argument_names[i];
    const std::string_view name = !own.empty() ? own : i < std::size(kNames) ? kNames[i] : "";
    if (!std::ranges::contains(kNames, name)) return resolve(node.text, arguments);
    parts.push_back(fmt::format("to_{}s({})", unit_named(name),
                                coerce(arguments[i], {name == "secs" ? kFloat8 : kInt4}).sql));
  }
  return {"(" + join(parts, " + ") + ")", {kInterval}};
}

}  // namespace varve::pg
