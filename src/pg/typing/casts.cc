// Constants, and turning a value of one type into another.
#include <ranges>

#include "duck/sql.h"
#include "pg/typing/translator.h"
#include "pg/values/faults.h"
#include "pg/values/input.h"
#include "pg/values/numeric.h"
#include "pg/values/texts.h"

namespace varve::pg {
namespace {

using duck::literal;

// Each type turns by itself into any that is later in its row.
constexpr Oid kWidenings[][6] = {{kInt2, kInt4, kInt8, kNumeric, kFloat4, kFloat8},
                                 {kDate, kTimestamp, kTimestampTz},
                                 {kTime, kInterval},
                                 {kTime, kTimeTz}};

constexpr std::pair<std::string_view, std::string_view> kClockWords[] = {
    {"now", "now()"},
    {"today", "current_date"},
    {"tomorrow", "current_date + 1"},
    {"yesterday", "current_date - 1"}};

bool is_reference(Oid type) {
  return type == kRegclass || type == kRegtype || type == kRegnamespace;
}
bool is_vector(Oid type) { return type == kInt2Vector || type == kOidVector; }

int digits_in(const Type& whole) { return whole.oid == kInt2 ? 5 : whole.oid == kInt4 ? 10 : 19; }

std::string invoked(std::string_view function, const Names& arguments) {
  return fmt::format("{}({})", function, join(arguments));
}

}  // namespace

bool casts_implicitly(const Type& from, Oid to) {
  const char own = from.category(), other = Type{to}.category();
  if (from.oid == to || from.oid == kUnknown) return true;
  if (own == 'A')
    return element_of(to) != nullptr && casts_implicitly(from.element(), element_of(to)->oid);
  if (own == 'S') return other == 'S' && to != kChar && to != kRegproc ? true : to == kRegclass;
  if (own == 'O' || from.is_whole()) {
    if (other == 'O' || to == kRegproc) return true;
  }
  return std::ranges::any_of(kWidenings, [&](const auto& row) {
    return std::ranges::contains(std::ranges::find(row, from.oid), std::end(row), to);
  });
}

Value typed(const std::string& sql, const Type& type) {
  return {fmt::format("CAST({} AS {})", sql, type.duck_name()), type};
}

Value from_digits(std::string digits) {
  Value value = typed(digits, {kNumeric});
  value.digits = std::move(digits);
  return value;
}

std::string digits_of(const Value& numeric) {
  return numeric.digits.empty() ? typed(numeric.sql, {kText}).sql : numeric.digits;
}

Value each_of(const Value& array, const std::function<Value(const Value&)>& change) {
  const Value item = change({"item", array.type.element()});
  return {item.sql == "item"
              ? array.sql
              : fmt::format("list_transform({}, lambda item: {})", array.sql, item.sql),
          item.type.array()};
}

Value Translator::literal_of(std::string text, Oid type) {
  return constant({.text = std::move(text)}, {type});
}

// Reads the text of `given` as a value of the type. One of no type is spelled as text, for now.
Value Translator::constant(const Value& given, Type type) {
  const size_t i = given.parameter - 1;
  if (type.oid != kUnknown && i < inferred_.size() && inferred_[i] == kUnspecified)
    inferred_[i] = is_reference(type.oid) || type.oid == kRegproc ? kText : type.oid;
  Value made{.is_constant = true,
             .text = given.text,
             .parameter = given.parameter,
             .is_bound = given.is_bound};
  std::optional<std::string> spelled;
  if (given.text && type.is_array()) return array_constant(given, type);
  for (const auto& [word, sql] : kClockWords) {
    if (type.category() == 'D' && given.text && ascii_lower(trim(*given.text)) == word)
      return cast(word == "now" ? Value{std::string(sql), {kTimestampTz}}
                                : typed(std::string(sql), {kDate}),
                  type);
  }
  if (given.text && is_reference(type.oid)) {
    spelled =
        oid_named(type.oid, *given.text).transform([](Oid oid) { return fmt::to_string(oid); });
    if (!spelled)
      return stop(type.oid == kRegclass ? sqlstate::kUnknownTable : sqlstate::kUnknownObject,
                  "there is no " + in_quotes(*given.text));
  } else if (given.text) {
    spelled = unless_failed(read_value(type.oid, *given.text, context_.zone));
  }
  if (type.oid == kNumeric && !type.is_declared) {
    const Numeric number = Numeric::parse(spelled.value_or("0")).value_or(Numeric());
    type.scale = number.scale;
    type.precision = std::max(number.whole_digits(), 1) + number.scale;
    if (type.precision > Type::kMostDigits)
      return from_digits(typed(literal(*spelled), {kText}).sql);
  }
  // Without a text it is the same in every run, so a NULL is never bound.
  std::string sql = spelled ? literal(*spelled) : "NULL";
  if (given.is_bound && spelled && type.oid != kUnknown)
    sql = fmt::format(
        "${}", bound_.try_emplace({spelled, type.duck_name()}, bound_.size() + 1).first->second);
  made.sql = typed(sql, type).sql;
  made.type = std::move(type);
  return made;
}

Value Translator::array_constant(const Value& given, const Type& type) {
  Values items;
  const Texts texts =
      is_vector(type.oid) ? split_text(*given.text, " ") : unless_failed(array_items(*given.text));
  for (const auto& text : texts) items.push_back(constant({.text = text}, type.element()));
  const bool is_open = type.element().oid == kNumeric && !type.is_declared && !items.empty();
  Value made = array_of(std::move(items), is_open ? std::nullopt : std::optional(type.element()));
  made.type.oid = type.oid;
  made.is_constant = true;
  made.text = given.text;
  made.is_bound = given.is_bound;
  return made;
}

Value Translator::explicit_cast(const Expression& node) {
  const TypeName& name = *node.type;
  const int64_t size = name.modifiers.empty() ? -1 : name.modifiers[0];
  const bool is_short_array = name.name.starts_with('_');
  const KnownType* known = type_named(std::string_view(name.name).substr(is_short_array ? 1 : 0));
  if (known == nullptr || known->oid == kRecord)
    return stop(sqlstate::kUnknownObject,
                "the type " + in_quotes(name.name) + " does not exist, or is not supported");
  Type type{known->oid};
  if (type.oid == kNumeric && size >= 0) {
    const int64_t scale = name.modifiers.size() > 1 ? name.modifiers[1] : 0;
    if (scale < 0 || scale > size || scale >= Type::kMostDigits)
      return refuse("a numeric of this scale");
    type = {kNumeric, static_cast<int>(std::min<int64_t>(size, Type::kMostDigits)),
            static_cast<int>(scale), true};
  }
  if (type.oid == kBpchar && size > 1) return refuse("char(n), which pads its text,");
  const Node& operand = node.parts[0];
  if (name.is_array || is_short_array) {
    if (size >= 0 && type.oid != kNumeric) return refuse("a length for an array's items");
    if (operand->kind != Expression::Array || operand->query)
      return cast(value(operand), type.array());
    Values items = values(operand->parts);
    for (Value& item : items) item = cast(item, type);
    return array_of(items, items.empty() ? std::optional(type) : std::nullopt);
  }
  if (!name.unit.empty()) {
    if (operand->kind != Expression::String || !parse_integer(trim(operand->text)))
      return refuse("this interval with a field");
    return literal_of(operand->text + " " + name.unit, kInterval);
  }
  Value made = cast(value(operand), type);
  if (size < 0 || type.category() == 'N') return made;
  if (type.category() == 'S') return {invoked("left", {made.sql, fmt::to_string(size)}), type};
  if (size >= 6) return made;
  if (type.oid != kTimestamp && type.oid != kTimestampTz)
    return refuse("a precision for " + type.name());
  return {
      invoked(
          type.oid == kTimestamp ? "make_timestamp" : "make_timestamptz",
          {typed(fmt::format("round(CAST(epoch_us({}) AS DECIMAL(20, 0)), {})", made.sql, size - 6),
                 {kInt8})
               .sql}),
      type};
}

// Does any cast that PostgreSQL has. A numeric keeps its digits, unless the type declares them.
Value Translator::cast(const Value& value, const Type& type) {
  const Type& own = value.type;
  const char from = own.category(), to = type.category();
  if (own.oid == type.oid && !type.is_declared) return value;
  if (value.is_constant && (own.oid == kUnknown || from == 'S' ||
                            (own.is_whole() && (to == 'N' || to == 'O' || type.oid == kRegproc)))) {
    const Value read = constant(value, {type.oid});
    return type.is_declared ? cast(read, type) : read;
  }
  if (to == 'S') {
    const Value text = own.oid == kBool ? typed(value.sql, type) : Value{text_of(value), type};
    return type.oid == kChar ? Value{invoked("left", {text.sql, "1"}), type} : text;
  }
  if (from == 'S' || own.oid == kUnknown) return cast_from_text(value, type);
  if (from == 'A' && to == 'A')
    return each_of(value, [&](const Value& item) { return cast(item, type.element()); });
  if (own.is_json() && type.is_json())
    return {type.oid == kJson ? value.sql : invoked("pg_jsonb", {value.sql}), type};
  if (own.oid == kJsonb && (to == 'N' || to == 'B')) {
    const std::string text =
        invoked("pg_json_scalar", {value.sql, to == 'N' ? "'number'" : "'boolean'"});
    return to == 'N' ? cast(from_digits(text), type) : typed(text, type);
  }
  if (from == 'N' && type.oid == kNumeric) return cast_to_numeric(value, type);
  // DuckDB's own way from a decimal of many digits to a double is not exact.
  if (own.oid == kNumeric && type.is_float() && own.scale > 9) return typed(digits_of(value), type);
  if (!value.digits.empty() && type.is_whole())
    return typed(invoked("pg_round", {value.digits, "0", "0"}), type);
  if (own.oid == kTime && type.oid == kInterval)
    return {invoked("to_microseconds", {invoked("epoch_us", {value.sql})}), type};
  if (own.oid == kInterval && type.oid == kTime)
    return {"(TIME '00:00' + " + value.sql + ")", type};
  if (own.oid == kTimestampTz && type.oid == kTime) return cast(cast(value, {kTimestamp}), type);
  const auto is_id = [](const Type& one) { return one.category() == 'O' || one.is_whole(); };
  const bool counts_truth = std::minmax({own.oid, type.oid}) == std::pair(kBool, kInt4);
  if ((from == to && (to == 'N' || to == 'D')) || (is_id(own) && is_id(type)) || counts_truth)
    return typed(value.sql, type);
  return stop(sqlstate::kWrongType,
              fmt::format("{} cannot be cast to {}", own.name(), type.name()));
}

Value Translator::cast_from_text(const Value& value, const Type& type) {
  if (type.is_array()) {
    const Value items{is_vector(type.oid) ? invoked("pg_split", {value.sql, "' '"})
                                          : invoked("pg_array_items", {value.sql}),
                      {kTextArray}};
    Value made = each_of(items, [&](const Value& item) { return cast(item, type.element()); });
    made.type.oid = type.oid;
    return made;
  }
  if (is_reference(type.oid)) return object_named(value, type.oid);
  const std::string read =
      invoked("pg_input", {fmt::to_string(type.oid), value.sql, literal(context_.zone)});
  return type.oid == kNumeric ? cast(from_digits(read), type) : typed(read, type);
}

Value Translator::cast_to_numeric(const Value& value, const Type& type) {
  if (value.type.is_float())
    return cast(from_digits(invoked("pg_float_digits", {typed(value.sql, {kFloat8}).sql,
                                                        value.type.oid == kFloat4 ? "6" : "15"})),
                type);
  if (!type.is_declared) return typed(value.sql, {kNumeric, digits_in(value.type), 0});
  return typed(value.digits.empty()
                   ? value.sql
                   : invoked("pg_round", {value.digits, fmt::to_string(type.scale), "0"}),
               type);
}

Value Translator::coerce(const Value& value, const Type& type) {
  if (casts_implicitly(value.type, type.oid)) return cast(value, {type.oid});
  return stop(sqlstate::kWrongType, fmt::format("a value of the type {} stands where {} is needed",
                                                value.type.name(), type.name()));
}

// Casts a value so that DuckDB, too, has it in exactly this type.
Value Translator::conform(const Value& value, const Type& type) {
  const Value made = cast(value, type);
  return made.type.duck_name() == type.duck_name() ? Value{made.sql, type} : typed(made.sql, type);
}

Type Translator::common_type(std::span<const Value> values) {
  Type common;
  for (const Value& value : values) {
    const Type& own = value.type;
    if (own.category() == 'S' && common.category() == 'S' && own.oid != common.oid) {
      common = {kText};
    } else if (casts_implicitly(own, common.oid) &&
               (common.oid != kUnknown || own.oid == kUnknown)) {
      continue;
    } else if (casts_implicitly(common, own.oid)) {
      common = own;
    } else {
      stop(sqlstate::kWrongType,
           fmt::format("the types {} and {} do not go together", common.name(), own.name()));
    }
  }
  if (common.oid == kUnknown) return {kText};
  if (common.oid != kNumeric && !(common.is_array() && common.element().oid == kNumeric))
    return common;
  int whole_digits = 1, scale = 0;
  for (const Value& value : values) {
    const Type own = cast(value, {common.oid}).type;
    whole_digits = std::max(whole_digits, own.precision - own.scale);
    scale = std::max(scale, own.scale);
  }
  return {common.oid, std::min(whole_digits + scale, Type::kMostDigits), scale};
}

// Returns SQL for the value as PostgreSQL shows it.
std::string Translator::text_of(const Value& value) {
  const auto as_text = [&](const Value& one) { return Value{text_of(one), {kText}}; };
  const Type& type = value.type;
  if (is_vector(type.oid)) return invoked("array_to_string", {value.sql, "' '"});
  if (type.is_array()) return invoked("pg_array_text", {each_of(value, as_text).sql});
  switch (type.oid) {
    case kUnknown:
      return cast(value, {kText}).sql;
    case kBool:
      return invoked("left", {typed(value.sql, {kText}).sql, "1"});
    case kFloat4:
    case kFloat8:
      return invoked("pg_float_text",
                     {typed(value.sql, {kFloat8}).sql, fmt::to_string(type.oid == kFloat4)});
    case kNumeric:
      return digits_of(type.precision > type.scale ? value : typed(value.sql, type));
    case kInterval:
      return invoked("pg_interval_text", {value.sql});
    case kBytea:
      return fmt::format("('\\x' || lower(hex({})))", value.sql);
    case kRegtype:
      return invoked("pg_format_type", {value.sql, "-1"});
    case kRegclass:
    case kRegnamespace:
      return invoked(
          "coalesce",
          {look_up(value, [&](const Object& one) { return literal(name_of(one)); }),
           fmt::format("CASE {0} WHEN 0 THEN '-' ELSE CAST({0} AS VARCHAR) END", value.sql)});
    case kRecord:
      return fmt::format(
          "CASE WHEN {} IS NOT NULL THEN pg_record_text({}) END", value.sql,
          array_of(Values(std::from_range, members_of(value) | std::views::transform(as_text)))
              .sql);
    default:
      return type.duck_name() == "VARCHAR" ? value.sql : typed(value.sql, {kText}).sql;
  }
}

// Returns SQL for the value as to_json() gives it, but with JSON's null for NULL.
std::string Translator::json_of(const Value& value) {
  const Type& type = value.type;
  std::string sql;
  if (type.is_array()) {
    const Value items =
        each_of(value, [&](const Value& item) { return Value{json_of(item), {kText}}; });
    sql = fmt::format("'[' || array_to_string({}, ',') || ']'", items.sql);
  } else if (type.oid == kRecord) {
    Names parts;
    for (const auto& [member, one] : std::views::zip(*type.members, members_of(value)))
      parts.push_back(literal(duck::json_string(member.name) + ":") + " || " + json_of(one));
    sql = fmt::format("CASE WHEN {} IS NOT NULL THEN '{{' || concat_ws(',', {}) || '}}' END",
                      value.sql, join(parts));
  } else if (type.is_float()) {
    sql = fmt::format("CASE WHEN isfinite({0}) THEN {1} ELSE pg_json_quote({1}) END", value.sql,
                      text_of(value));
  } else if (type.oid == kTimestamp || type.oid == kTimestampTz) {
    sql = fmt::format(
        R"(pg_json_quote(regexp_replace(replace({}, ' ', 'T'), '(T.*[-+]\d\d)$', '\1:00')))",
        text_of(value));
  } else {
    const bool is_bare = type.is_json() || type.category() == 'N' || type.oid == kBool;
    sql = is_bare ? cast(value, {kText}).sql : invoked("pg_json_quote", {text_of(value)});
  }
  return invoked("coalesce", {sql, "'null'"});
}

}  // namespace varve::pg
