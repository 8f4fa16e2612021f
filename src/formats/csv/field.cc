#include "formats/csv/field.h"

#include <algorithm>

#include "base/text.h"

namespace varve::formats {

std::optional<std::string_view> unquote(std::string_view field, char delimiter, char*& scratch) {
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
    const bool one_field = std::ranges::none_of(
        field, [delimiter](char c) { return c == delimiter || c == '\n' || c == '\r'; });
    if (one_field && !trim(after).ends_with('"') && field[quote - 1] != '\\') return field;
    break;
  }
  return {};
}

}  // namespace varve::formats
