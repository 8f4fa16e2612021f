#include "lake/name.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace varve::lake {
namespace {

bool all_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

// Takes text up to the first `separator`, or all of it.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

std::optional<Day> day_from(std::string_view year, std::string_view month, std::string_view day) {
  if (year.size() != 4 || month.size() != 2) return {};
  return parse_day(std::string(year).append("-").append(month).append("-").append(day));
}

std::unexpected<Error> misnamed(std::string_view key, std::string_view cause) {
  return fail(data_error("misnamed-file", fmt::format("{} (rule 1); not loaded", cause),
                         "name it <source>/YYYY/MM/DD/<table>.<version>[.<YYYYMMDDHHmmss>]"
                         ".<suffix>, or add it with `varve put`")
                  .at(std::string(key)));
}

}  // namespace

Result<FileName> FileName::parse(std::string_view key) {
  if (std::ranges::count(key, '/') != 4) return misnamed(key, "not in a day's folder");
  if (!is_utf8(key)) return misnamed(key, "the name is not UTF-8");
  std::string_view rest = key;
  FileName name{.source = std::string(take_until(rest, '/'))};
  const auto year = take_until(rest, '/'), month = take_until(rest, '/');
  const auto day = day_from(year, month, take_until(rest, '/'));
  if (name.source.empty() || !day) return misnamed(key, "its folder is not a day of the calendar");
  name.day = *day;

  if (rest.starts_with('.') || (rest.starts_with('_') && !rest.contains('.'))) {
    return fail(data_error("stray-file", "a day's folder holds only data files (rule 2)",
                           "remove it from the lake")
                    .at(std::string(key)));
  }
  name.table = take_until(rest, '.');
  const std::string_view digits = take_until(rest, '.');
  const auto version = all_digits(digits) ? parse_integer(digits) : std::nullopt;
  if (!version) return misnamed(key, "no version follows the table's name");
  name.version = *version;

  if (all_digits(rest.substr(0, rest.find('.')))) {
    const std::string_view specifier = take_until(rest, '.');
    name.time = parse_time_specifier(specifier);
    if (!name.time) return misnamed(key, in_quotes(specifier) + " is not a time as YYYYMMDDHHmmss");
  }
  if (rest.empty() || rest.starts_with('.') || rest.ends_with('.')) {
    return misnamed(key, "it has no suffix");
  }
  name.suffix = rest;
  return name;
}

std::string FileName::key() const {
  return fmt::format("{}{}.{}{}.{}", day_folder(source, day), table, version,
                     time ? "." + format_time_specifier(*time) : "", suffix);
}

std::string day_folder(std::string_view source, Day day) {
  const Date date = to_date(day);
  return fmt::format("{}/{:04}/{:02}/{:02}/", source, date.year, date.month, date.day);
}

std::optional<Instant> parse_time_specifier(std::string_view text) {
  if (text.size() != 14 || !all_digits(text)) return {};
  const auto part = [text](size_t at) { return text.substr(at, 2); };
  return parse_instant(fmt::format("{}-{}-{}T{}:{}:{}", text.substr(0, 4), part(4), part(6),
                                   part(8), part(10), part(12)));
}

std::string format_time_specifier(Instant time) {
  std::string digits = format_instant(time);
  std::erase_if(digits, [](char c) { return !is_digit(c); });
  return digits.substr(0, 14);
}

}  // namespace varve::lake
