#include "pg/values/numeric.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "pg/values/faults.h"

namespace varve::pg {
namespace {

constexpr int kMostDigits = 2000;
constexpr int kSignificant = 16;  // A result that is not exact has at least so many digits.
constexpr int kGroup = 4;         // PostgreSQL counts digits in groups of this size.

std::unexpected<Error> overflow() { return fault(sqlstate::kOutOfRange, "a numeric is too large"); }

Numeric normal(Numeric number) {
  number.digits.erase(0, number.digits.find_first_not_of('0'));
  number.is_negative &= !number.digits.empty();
  return number;
}

Numeric with_scale(Numeric number, int scale) {
  number.digits.append(scale - std::exchange(number.scale, scale), '0');
  return normal(std::move(number));
}

// `places` has the lowest digit first, and each may be negative or over 9. The whole is not
// negative.
std::string carried(const std::vector<int>& places) {
  std::string digits;
  for (int carry = 0; const int place : places) {
    const int digit = ((place + carry) % 10 + 10) % 10;
    carry = (place + carry - digit) / 10;
    digits += static_cast<char>('0' + digit);
  }
  std::ranges::reverse(digits);
  return digits;
}

int digit_at(const Numeric& number, size_t place) {
  return place < number.digits.size() ? number.digits[number.digits.size() - 1 - place] - '0' : 0;
}

Numeric add(Numeric a, Numeric b) {
  const int scale = std::max(a.scale, b.scale);
  a = with_scale(std::move(a), scale);
  b = with_scale(std::move(b), scale);
  if (a.digits.size() == b.digits.size() ? a.digits < b.digits : a.digits.size() < b.digits.size())
    std::swap(a, b);
  std::vector<int> places(a.digits.size() + 1);
  for (size_t i = 0; i < places.size(); ++i)
    places[i] = digit_at(a, i) + (a.is_negative == b.is_negative ? 1 : -1) * digit_at(b, i);
  return normal({a.is_negative, carried(places), scale});
}

Numeric negated(Numeric number) {
  number.is_negative = !number.is_negative;
  return normal(std::move(number));
}

Result<Numeric> multiply(const Numeric& a, const Numeric& b) {
  std::vector<int> places(a.digits.size() + b.digits.size());
  if (places.size() > kMostDigits || a.scale + b.scale > kMostDigits) return overflow();
  for (size_t i = 0; i < a.digits.size(); ++i) {
    for (size_t j = 0; j < b.digits.size(); ++j) places[i + j] += digit_at(a, i) * digit_at(b, j);
  }
  return normal({a.is_negative != b.is_negative, carried(places), a.scale + b.scale});
}

// Returns the place of the first group of digits, where 0 is the one before the point, and its
// value.
std::pair<int, int64_t> first_group(const Numeric& number) {
  if (number.digits.empty()) return {0, 0};
  const int top = number.whole_digits() - 1;
  const int place = top >= 0 ? top / kGroup : (top + 1) / kGroup - 1;
  std::string group = number.digits;
  group.resize(top - place * kGroup + 1, '0');
  return {place, *parse_integer(group)};
}

int scale_of_quotient(const Numeric& a, const Numeric& b) {
  const auto [a_place, a_group] = first_group(a);
  const auto [b_place, b_group] = first_group(b);
  const int place = a_place - b_place - (a_group <= b_group ? 1 : 0);
  return std::max({kSignificant - place * kGroup, a.scale, b.scale});
}

Result<Numeric> divide(const Numeric& a, const Numeric& b, int scale, Numeric::Rounding rounding) {
  if (b.digits.empty()) return fault(sqlstate::kDivisionByZero, "division by zero");
  const std::string_view significant(b.digits.data(), b.digits.find_last_not_of('0') + 1);
  if (significant.size() > 37) return unsupported("a divisor of over 37 digits");
  unsigned __int128 divisor = 0, rest = 0;
  for (const char c : significant) divisor = divisor * 10 + (c - '0');
  const int shift = a.scale - b.scale + static_cast<int>(b.digits.size() - significant.size());
  Numeric quotient{a.is_negative != b.is_negative, a.digits, std::max(shift, scale + 1)};
  quotient.digits.append(quotient.scale - shift, '0');
  for (char& c : quotient.digits) {
    rest = rest * 10 + (c - '0');
    for (c = '0'; rest >= divisor; rest -= divisor) ++c;
  }
  return normal(std::move(quotient)).rounded(scale, rounding);
}

long double approximate(const Numeric& number) {
  return std::strtold(
      fmt::format("{}{}e-{}", number.is_negative ? "-0" : "0", number.digits, number.scale).c_str(),
      nullptr);
}

int magnitude(long double value) {
  return value == 0 ? 0 : static_cast<int>(std::log10(std::abs(value)));
}

Result<Numeric> inexact(long double value, int scale) {
  if (std::isnan(value)) return fault(sqlstate::kBadArgument, "the result is not a real number");
  if (std::isinf(value)) return overflow();
  return TRY(Numeric::parse(fmt::format("{:.18e}", value))).rounded(scale);
}

Result<Numeric> power(const Numeric& base, const Numeric& exponent) {
  constexpr int64_t kLargestExact = 200;
  const long double estimate = std::pow(approximate(base), approximate(exponent));
  if (!std::isfinite(estimate)) return inexact(estimate, 0);
  const int scale = std::max({kSignificant - magnitude(estimate), base.scale, exponent.scale});
  const std::optional<int64_t> times = parse_integer(exponent.trimmed().text());
  if (!times || *times > kLargestExact || *times < 0) return inexact(estimate, scale);
  Numeric product{.digits = "1"};
  for (int64_t i = 0; i < *times; ++i)
    product = TRY(multiply(product, base)).rounded(scale + 2 * kSignificant);
  return product.rounded(scale);
}

Result<Numeric> operate(const Numeric& a, char operation, const Numeric& b) {
  switch (operation) {
    case '+':
      return add(a, b);
    case '-':
      return add(a, negated(b));
    case '*':
      return multiply(a, b);
    case '/':
      return divide(a, b, scale_of_quotient(a, b), Numeric::Nearest);
    case '%':
      return add(a, negated(TRY(multiply(TRY(divide(a, b, 0, Numeric::TowardZero)), b))));
    default:
      return power(a, b);
  }
}

}  // namespace

Result<Numeric> Numeric::parse(std::string_view text) {
  std::string_view rest = trim(text);
  Numeric number{.is_negative = rest.starts_with('-')};
  if (number.is_negative || rest.starts_with('+')) rest.remove_prefix(1);
  const size_t end = std::min(rest.find_first_of("eE"), rest.size());
  const size_t point = std::min(rest.find('.'), end);
  const std::string_view fraction = point < end ? rest.substr(point + 1, end - point - 1) : "";
  number.digits.append(rest.substr(0, point)).append(fraction);
  std::string_view power = end < rest.size() ? rest.substr(end + 1) : "0";
  if (power.starts_with('+')) power.remove_prefix(1);
  const std::optional<int64_t> exponent = parse_integer(power);
  if (!exponent || number.digits.empty() || !std::ranges::all_of(number.digits, is_digit)) {
    const std::string word = ascii_lower(rest);
    const bool is_special = word == "nan" || word == "inf" || word == "infinity";
    return is_special ? unsupported("a numeric that is not finite") : bad_input("numeric", text);
  }
  if (number.digits.size() > kMostDigits || *exponent > kMostDigits || *exponent < -kMostDigits)
    return overflow();
  number.scale = static_cast<int>(std::ssize(fraction) - *exponent);
  return with_scale(number, std::max(number.scale, 0));
}

std::string Numeric::text() const {
  std::string text = std::string(std::max(1 - whole_digits(), 0), '0') + digits;
  if (scale > 0) text.insert(text.size() - scale, ".");
  return is_negative ? "-" + text : text;
}

Numeric Numeric::rounded(int places, Rounding rounding) const {
  if (places >= scale) return with_scale(*this, places);
  const size_t dropped = scale - places;
  const size_t kept = digits.size() - std::min(dropped, digits.size());
  const bool loses = digits.find_first_not_of('0', kept) != std::string::npos;
  const bool grows = rounding == Nearest ? digit_at(*this, dropped - 1) >= 5
                                         : loses && rounding == (is_negative ? Down : Up);
  const Numeric cut = normal({is_negative, digits.substr(0, kept), places});
  return with_scale(grows ? add(cut, {is_negative, "1", places}) : cut, std::max(places, 0));
}

Numeric Numeric::trimmed() const {
  int places = scale;
  while (places > 0 && digit_at(*this, scale - places) == 0) --places;
  return rounded(places);
}

Result<std::string> calculate(std::string_view left, std::string_view operation,
                              std::string_view right) {
  const char sign = operation.empty() ? '+' : operation[0];
  return TRY(operate(TRY(Numeric::parse(left)), sign, TRY(Numeric::parse(right)))).text();
}

Result<std::string> apply_function(std::string_view name, std::string_view argument) {
  const Numeric number = TRY(Numeric::parse(argument));
  const long double x = approximate(number);
  if (name == "sqrt") {
    const int scale = kSignificant - 1 - first_group(number).first * kGroup / 2;
    return TRY(inexact(std::sqrt(x), std::max(scale, number.scale))).text();
  }
  const long double y = name == "exp" ? std::exp(x) : name == "ln" ? std::log(x) : std::log10(x);
  const int scale = std::isfinite(y) ? kSignificant - magnitude(y) : 0;
  return TRY(inexact(y, std::max(scale, number.scale))).text();
}

Result<std::string> round_numeric(std::string_view text, int64_t places, int64_t rounding) {
  return TRY(Numeric::parse(text))
      .rounded(static_cast<int>(std::clamp<int64_t>(places, -kMostDigits, kMostDigits)),
               static_cast<Numeric::Rounding>(rounding))
      .text();
}

Result<std::string> float_as_numeric(double value, int64_t digits) {
  return TRY(Numeric::parse(fmt::format("{:.{}g}", value, std::clamp<int64_t>(digits, 1, 17))))
      .text();
}

std::string float_text(double value, bool is_real) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  char room[32];
  const auto form = std::chars_format::scientific;
  char* const end = is_real
                        ? std::to_chars(room, std::end(room), static_cast<float>(value), form).ptr
                        : std::to_chars(room, std::end(room), value, form).ptr;
  const std::string_view scientific(room, end);
  const double size = std::abs(value);
  if (value == 0) return std::signbit(value) ? "-0" : "0";
  if (size < (is_real ? 1e-4F : 1e-4) || size >= (is_real ? 1e6 : 1e15))
    return std::string(scientific);
  return Numeric::parse(scientific)->text();
}

}  // namespace varve::pg
