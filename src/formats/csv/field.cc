#include "formats/csv/field.h"

#include <algorithm>

#include "base/text.h"

namespace varve::formats {
namespace {

bool is_one_field(std::string_view text, char delimiter) {
  return std::ranges::none_of(
      text, [delimiter](char c) { return c == delimiter || c == '\n' || c == '\r'; });
}

}  // namespace

std::optional<std::string_view> unquote(std::string_view field, char delimiter, char*& scratch) {
  if (field.starts_with(' ')) {
    const std::string_view rest =
        field.substr(std::min(field.find_first_not_of(' '), field.size()));
    if (!rest.starts_with('"')) return field;
    const auto value = unquote(rest, delimiter, scratch);
    return value == rest || (!value && is_one_field(field, delimiter) &&
                             std::ranges::count(rest, '"') % 2 == 0)
               ? field
               : value;
  }
  size_t quote = field.find('"', 1);
  if (quote == field.size() - 1) return field.substr(1, quote - 1);

  char* const value = scratch;
  for (size_t from = 1; quote != field.npos; quote = field.find('"', from)) {
    scratch = std::copy(field.begin() + from, field.begin() + quote, scratch);
    const std::string_view after = field.substr(quote + 1);
    if (after.starts_with('"')) {
      *scratch++ = '"';
      from = quote + 2;
      continue;
    }
    if (trim(after).empty()) return std::string_view(value, scratch);
    if (is_one_field(field, delimiter) && !trim(after).ends_with('"') && field[quote - 1] != '\\')
      return field;
    break;
  }
  return {};
}

}  // namespace varve::formats
