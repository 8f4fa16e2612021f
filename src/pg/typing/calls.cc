// Choosing among a function's signatures, and filling in its SQL.
#include <ranges>

#include "duck/sql.h"
#include "pg/typing/signatures.h"
#include "pg/typing/translator.h"
#include "pg/values/faults.h"

namespace varve::pg {
namespace {

bool is_operator(std::string_view name) {
  return name.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string_view::npos;
}

// Returns how well arguments fit, where more is better, or nothing if they do not. As in
// PostgreSQL, exact types count first, and then the preferred type of each kind. A constant of no
// type prefers text, but beside an operator it first tries the other operand's type.
std::optional<int> fit_of(const Signature& signature, const Values& arguments, bool of_operator) {
  constexpr int kExact = 100;
  if (signature.parameters.size() != arguments.size()) return std::nullopt;
  int fit = 0;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Type& own = arguments[i].type;
    const Oid wanted = signature.parameters[i];
    const bool is_open = own.oid == kUnknown;
    if (wanted == kAny || wanted == kAnyElement || wanted == kAnyArray) {
      if (wanted == kAnyArray ? !is_open && !own.is_array()
                              : wanted == kAnyElement && own.is_array() &&
                                    std::ranges::contains(signature.parameters, kAnyArray))
        return std::nullopt;
    } else if (!casts_implicitly(own, wanted)) {
      return std::nullopt;
    } else if (wanted ==
               (is_open && of_operator ? arguments[arguments.size() - 1 - i].type.oid : own.oid)) {
      fit += kExact;
    } else {
      fit += wanted == kText                                                      ? 3
             : wanted == kFloat8 || wanted == kTimestampTz || wanted == kInterval ? 1
                                                                                  : 0;
    }
  }
  return fit;
}

Error no_such_function(const std::string& name, const Values& arguments) {
  Names types;
  for (const Value& argument : arguments) types.push_back(argument.type.name());
  const bool is_known = !signatures_named(name).empty();
  const char* other = "for DuckDB's functions, SET varve.dialect = 'duckdb'";
  return duck::query_error(
      sqlstate::kUnknownFunction,
      fmt::format("the {} {}({}) does not exist, or is not supported",
                  is_operator(name) ? "operator" : "function",
                  name == "plain_like" ? "like" : printable(name), join(types)),
      is_known            ? "cast the arguments"
      : is_operator(name) ? other
                          : suggest(name, function_names(), other));
}

}  // namespace

Value Translator::call(const Expression& node) {
  const std::string& name = node.text;
  const CallClauses* clauses = node.clauses.get();
  Values arguments = values(node.parts);
  if (clauses != nullptr && clauses->is_within_group) return ordered_set_call(node, arguments);
  if (name == "make_interval") return interval_of(node, arguments);
  if (clauses != nullptr && !std::ranges::all_of(clauses->argument_names, &std::string::empty))
    return refuse("naming the arguments of " + name + "()");
  std::optional<Value> special = variadic_call(name, arguments);
  for (const auto kind : {&Translator::json_call, &Translator::typed_call,
                          &Translator::session_call, &Translator::catalog_call}) {
    if (!special) special = (this->*kind)(name, arguments);
  }
  if (special) return *std::move(special);
  if (name == "min" || name == "max")
    std::ranges::for_each(arguments, std::bind_front(&Translator::check_has_order, this));
  if (clauses == nullptr || !clauses->is_distinct || !name.ends_with("_agg") || arguments.empty())
    return resolve(name, std::move(arguments), clauses);

  // PostgreSQL finds the distinct values by sorting them, and people count on that order.
  CallClauses sorted = *clauses;
  if (sorted.order.empty() && !arguments[0].type.is_json()) sorted.order = {{node.parts[0]}};
  if (name != "json_agg" && name != "jsonb_agg")
    return resolve(name, std::move(arguments), &sorted);
  const Value all = resolve("to_jsonb", {resolve("array_agg", std::move(arguments), &sorted)});
  return cast(all, {name == "json_agg" ? kJson : kJsonb});
}

Value Translator::resolve(const std::string& name, Values arguments, const CallClauses* clauses) {
  const Signature* chosen = nullptr;
  std::optional<int> best;
  for (const Signature& one : signatures_named(name)) {
    if (const auto fit = fit_of(one, arguments, is_operator(name)); fit > best)
      std::tie(chosen, best) = std::pair(&one, fit);
  }
  if (chosen == nullptr) return status_ ? stop(no_such_function(name, arguments)) : stop({});

  Values elements;
  for (const auto& [argument, wanted] : std::views::zip(arguments, chosen->parameters)) {
    if (wanted == kAnyElement) elements.push_back(argument);
    if (wanted == kAnyArray && argument.type.is_array())
      elements.push_back({.type = argument.type.element()});
  }
  const Type element = elements.size() == 1 && elements[0].type.oid != kUnknown
                           ? elements[0].type
                           : common_type(elements);
  const auto actual = [&](const Type& type) {
    return type.oid == kAnyElement ? element : type.oid == kAnyArray ? element.array() : type;
  };
  for (auto&& [argument, wanted] : std::views::zip(arguments, chosen->parameters)) {
    const bool is_polymorphic = wanted == kAnyElement || wanted == kAnyArray;
    if (wanted != kAny)
      argument = is_polymorphic ? conform(argument, actual({wanted})) : cast(argument, {wanted});
  }

  const std::string sql = filled(*chosen, arguments, clauses);
  if (chosen->result == Signature::Digits) return from_digits(sql);
  Type type = chosen->result == Signature::Cast ? actual(chosen->type) : arguments[0].type;
  if (chosen->result == Signature::Total)
    type = {kNumeric, Type::kMostDigits, type.oid == kNumeric ? type.scale : 0};
  if (type.oid == kUnspecified) return refuse("an array of several dimensions");
  type.is_declared = false;
  Value made = typed(chosen->is_set ? "unnest(" + sql + ")" : sql, type);
  if (chosen->is_set) made.list = sql;
  if (chosen->result == Signature::Same && !arguments[0].digits.empty())
    made.digits = fmt::format("pg_calculate({}, '*', CASE WHEN {} = {} THEN '1' ELSE '-1' END)",
                              arguments[0].digits, sql, arguments[0].sql);
  return made;
}

std::string Translator::filled(const Signature& signature, const Values& arguments,
                               const CallClauses* clauses) {
  std::string open = "(", close = ")";
  const bool has_braces = signature.sql.contains('{');
  if (clauses != nullptr) {
    if (clauses->is_distinct) open += "DISTINCT ";
    close.insert(0, order_sql(clauses->order));
    if (clauses->filter) close += " FILTER (WHERE " + condition(clauses->filter) + ")";
    if (clauses->window) close += " OVER (" + window_sql(*clauses->window) + ")";
    if (!has_braces && open + close != "()")
      stop(sqlstate::kWrongType, "only an aggregate or a window function takes such a clause");
  }
  std::string sql;
  for (size_t i = 0; i < signature.sql.size(); ++i) {
    const char mark = signature.sql[i],
               next = i + 1 < signature.sql.size() ? signature.sql[i + 1] : ' ';
    if (has_braces && (mark == '{' || mark == '}')) {
      sql += mark == '{' ? open : close;
    } else if (mark == '$' && next == 'Z') {
      sql += duck::literal(context_.zone);
      ++i;
    } else if (std::string_view("$#%").contains(mark) && is_digit(next)) {
      const Value& argument = arguments[signature.sql[++i] - '1'];
      sql += mark == '$' ? argument.sql : mark == '#' ? text_of(argument) : json_of(argument);
    } else {
      sql += mark;
    }
  }
  return sql;
}

std::string Translator::order_sql(std::span<const Order> order) {
  Names keys;
  for (const Order& one : order) {
    const Value key = value(one.key);
    check_has_order(key);
    keys.push_back(key.sql + direction_sql(one));
  }
  return keys.empty() ? "" : " ORDER BY " + join(keys);
}

std::string Translator::window_sql(const Window& given) {
  Window window = given;
  const Query* query = scope_->query;
  // A window can build only on one that is named before it.
  for (size_t i = query != nullptr ? query->windows.size() : 0; i-- > 0 && !window.base.empty();) {
    if (query->windows[i].first != window.base) continue;
    Window base = query->windows[i].second;
    if (!window.order.empty()) base.order = window.order;
    if (!window.unit.empty())
      std::tie(base.unit, base.start, base.end, base.exclusion) =
          std::tie(window.unit, window.start, window.end, window.exclusion);
    window = std::move(base);
  }
  if (!window.base.empty())
    stop(sqlstate::kUnknownObject, "there is no window " + in_quotes(window.base));
  std::string sql =
      window.partition.empty() ? "" : "PARTITION BY " + join(sql_of(values(window.partition)));
  sql += order_sql(window.order);
  if (window.unit.empty()) return sql;
  const auto bound = [&](const Window::Bound& one) {
    if (!one.offset) return one.words;
    const Value offset = value(one.offset);
    const bool is_range = window.unit == "RANGE";
    return (is_range && offset.type.oid != kUnknown ? offset
                                                    : cast(offset, {is_range ? kInterval : kInt8}))
               .sql +
           " " + one.words;
  };
  return fmt::format("{} {} BETWEEN {} AND {} {}", sql, window.unit, bound(window.start),
                     bound(window.end), window.exclusion);
}

}  // namespace varve::pg
