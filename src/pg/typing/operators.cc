// Comparisons, arithmetic and concatenation, whose types follow rules. Other operators have
// signatures.
#include <ranges>

#include "pg/typing/translator.h"
#include "pg/values/faults.h"

namespace varve::pg {
namespace {

constexpr const char* kDistinct = "IS DISTINCT FROM";

bool compares(std::string_view sign) {
  return std::ranges::contains(
      std::array<std::string_view, 7>{"=", "<>", "<", "<=", ">", ">=", kDistinct}, sign);
}

// DuckDB gives NULL or an infinity for a division by zero.
std::string divisor_sql(const Value& divisor) {
  if (divisor.is_constant && divisor.text && std::strtod(divisor.text->c_str(), nullptr) != 0)
    return divisor.sql;
  return fmt::format("(CASE WHEN {0} = 0 THEN error('{1}') ELSE {0} END)", divisor.sql,
                     duck::message_for_duckdb(sqlstate::kDivisionByZero, "division by zero"));
}

// A sum or a product of two decimals is a decimal, and quick. Anything else goes by its digits.
Value numeric_arithmetic(const std::string& sign, const Value& left, const Value& right) {
  const Type &a = left.type, &b = right.type;
  const bool multiplies = sign == "*";
  const int scale = multiplies ? a.scale + b.scale : std::max(a.scale, b.scale);
  if (!left.digits.empty() || !right.digits.empty() || scale > Type().scale ||
      (!multiplies && sign != "+" && sign != "-"))
    return from_digits(
        fmt::format("pg_calculate({}, '{}', {})", digits_of(left), sign, digits_of(right)));
  const int whole_a = a.precision - a.scale, whole_b = b.precision - b.scale;
  const int whole = multiplies ? whole_a + whole_b : std::max(whole_a, whole_b) + 1;
  const Type type{kNumeric, std::min(std::max(whole, 1) + scale, Type::kMostDigits), scale};
  const auto widened = [&](const Value& one) {
    return typed(one.sql, {kNumeric, type.precision, one.type.scale}).sql;
  };
  return typed(fmt::format("{} {} {}", widened(left), sign, widened(right)), type);
}

}  // namespace

void Translator::check_has_order(const Value& value) {
  if (value.type.is_json()) refuse("putting JSON in order");
}

Value Translator::operation(const Expression& node) {
  const std::string sign = node.kind == Expression::Distinct ? kDistinct : node.text;
  if (compares(sign) && node.parts.size() == 2 && node.parts[0]->kind == Expression::Row &&
      node.parts[1]->kind == Expression::Row)
    return row_comparison(sign, node.parts[0]->parts, node.parts[1]->parts);
  return apply(sign, values(node.parts));
}

Value Translator::apply(const std::string& sign, Values operands) {
  if (operands.size() == 1) return resolve(sign, std::move(operands));
  const Type &left = operands[0].type, &right = operands[1].type;
  if (compares(sign)) return comparison(sign, operands[0], operands[1]);
  const std::string kinds = {left.category(), right.category()};
  if ((kinds == "NN" || kinds == "NX" || kinds == "XN") && sign.size() == 1 &&
      std::string_view("+-*/%").contains(sign))
    return arithmetic(sign, operands[0], operands[1]);
  const bool takes_unknown =
      left.oid == kJsonb || right.oid == kJsonb || left.oid == kBytea || right.oid == kBytea;
  if (sign == "||" && !kinds.contains('A') &&
      (kinds.contains('S') || (kinds.contains('X') && !takes_unknown)))
    return {
        fmt::format("({} || {})", cast(operands[0], {kText}).sql, cast(operands[1], {kText}).sql),
        {kText}};
  if (sign.starts_with("!~"))
    return {"(NOT " + resolve(sign.substr(1), std::move(operands)).sql + ")", {kBool}};
  // With no escape to mind, DuckDB has quick ways for the usual patterns.
  if (sign == "~~" && operands[1].text && !operands[1].text->contains('\\')) {
    operands[1].is_bound = false;
    return resolve("plain_like", {operands[0], constant(operands[1], {kText})});
  }
  return resolve(sign, std::move(operands));
}

Value Translator::comparison(const std::string& sign, const Value& left, const Value& right) {
  const Values both = {left, right};
  Type type{common_type(both).oid};
  // A real is compared with any other number as a double.
  if (type.oid == kFloat4 && left.type.oid != right.type.oid && left.type.oid != kUnknown &&
      right.type.oid != kUnknown)
    type = {kFloat8};
  if (sign.size() <= 2 && sign != "=" && sign != "<>") check_has_order({.type = type});
  return {fmt::format("({} {} {})", cast(left, type).sql, sign, cast(right, type).sql), {kBool}};
}

Value Translator::row_comparison(const std::string& sign, const Nodes& left, const Nodes& right) {
  if (left.size() != right.size()) return stop(sqlstate::kSyntax, "the rows differ in length");
  const Values own = values(left), other = values(right);
  std::string sql = comparison(sign, own.back(), other.back()).sql;
  for (size_t i = own.size() - 1; i-- > 0;) {
    const auto by = [&](const std::string& one) { return comparison(one, own[i], other[i]).sql; };
    sql = sign == "=" ? fmt::format("({} AND {})", by(sign), sql)
          : sign == "<>" || sign == kDistinct
              ? fmt::format("({} OR {})", by(sign), sql)
              : fmt::format("({} OR ({} AND {}))", by(sign.substr(0, 1)), by("="), sql);
    spent_ += sql.size();
    if (!status_ || sql.size() > (size_t{1} << 20))
      return stop(sqlstate::kTooComplex, "the rows are too long");
  }
  return {std::move(sql), {kBool}};
}

Value Translator::arithmetic(const std::string& sign, const Value& left, const Value& right) {
  Type type{common_type(Values{left, right}).oid};
  if (type.oid == kFloat4 && left.type.oid != right.type.oid) type = {kFloat8};
  const Value a = cast(left, type), b = cast(right, type);
  if (type.oid == kNumeric) return numeric_arithmetic(sign, a, b);
  if (type.is_float() && sign == "%") return resolve(sign, {a, b});
  const bool divides = sign == "/" || sign == "%";
  return {fmt::format("({} {} {})", a.sql, sign == "/" && type.is_whole() ? "//" : sign,
                      divides ? divisor_sql(b) : b.sql),
          type};
}

}  // namespace varve::pg
