#include "pg/values/input.h"

#include <re2/re2.h>

#include "pg/values/faults.h"
#include "pg/values/intervals.h"
#include "pg/values/json.h"
#include "pg/values/moments.h"
#include "pg/values/numeric.h"
#include "pg/values/texts.h"

namespace varve::pg {
namespace {

Result<std::string> read_whole(Oid type, std::string_view text) {
  const std::string_view digits = trim(text).substr(trim(text).starts_with('+') ? 1 : 0);
  const std::optional<int64_t> number = parse_integer(digits);
  const bool fits = number && (type == kInt2   ? std::in_range<int16_t>(*number)
                               : type == kInt4 ? std::in_range<int32_t>(*number)
                                               : true);
  if (fits) return fmt::to_string(*number);
  const bool is_whole = !digits.empty() && std::ranges::all_of(digits.substr(1), is_digit) &&
                        is_digit(digits.back()) && (is_digit(digits[0]) || digits[0] == '-');
  return bad_input(format_type(type, -1), text,
                   is_whole ? sqlstate::kOutOfRange : sqlstate::kBadText);
}

Result<std::string> read_float(Oid type, std::string_view text) {
  static const RE2 kFloat(R"((?i)[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan))");
  if (!RE2::FullMatch(trim(text), kFloat)) return bad_input(format_type(type, -1), text);
  return std::string(trim(text));
}

Result<std::string> read_bytes(std::string_view text) {
  static const RE2 kHex(R"(\s*([[:xdigit:]]{2}))"), kOctal(R"(\\([0-3][0-7][0-7]))");
  const bool is_hex = text.starts_with("\\x");
  std::string blob;
  for (std::string_view rest = text.substr(is_hex ? 2 : 0); !rest.empty();) {
    int byte = static_cast<uint8_t>(rest[0]);
    if (!is_hex && (byte != '\\' || rest.starts_with("\\\\"))) {
      rest.remove_prefix(byte == '\\' ? 2 : 1);
    } else if (is_hex ? !RE2::Consume(&rest, kHex, RE2::Hex(&byte))
                      : !RE2::Consume(&rest, kOctal, RE2::Octal(&byte))) {
      return bad_input("bytea", text);
    }
    blob += fmt::format("\\x{:02x}", byte);
  }
  return blob;
}

}  // namespace

std::optional<bool> read_truth(std::string_view text) {
  const std::string word = ascii_lower(trim(text));
  const auto starts = [&](std::string_view whole) { return whole.starts_with(word); };
  if (word.empty() || word == "o") return std::nullopt;
  if (starts("true") || starts("yes") || starts("on") || word == "1") return true;
  if (starts("false") || starts("no") || starts("off") || word == "0") return false;
  return std::nullopt;
}

Result<std::string> read_value(int64_t type, std::string_view text, std::string_view zone) {
  const auto oid = static_cast<Oid>(type);
  switch (oid) {
    case kBool:
      if (const std::optional<bool> truth = read_truth(text)) return *truth ? "true" : "false";
      return bad_input("boolean", text);
    case kInt2:
    case kInt4:
    case kInt8:
    case kOid:
      return read_whole(oid, text);
    case kFloat4:
    case kFloat8:
      return read_float(oid, text);
    case kNumeric:
      return TRY(Numeric::parse(text)).text();
    case kDate:
    case kTime:
    case kTimeTz:
    case kTimestamp:
    case kTimestampTz:
      return read_moment(oid, text, zone);
    case kInterval:
      return read_interval(text).transform(interval_for_duckdb);
    case kBytea:
      return read_bytes(text);
    case kJson:
      return json::checked(text);
    case kJsonb:
      return json::canonical(text);
    case kChar:
      return std::string(first_character(text));
    case kRegproc:
      return text == "0" ? "-" : std::string(text.substr(text.find('.') + 1));
    default:
      return std::string(text);
  }
}

}  // namespace varve::pg
