#include "pg/values/texts.h"

#include <re2/re2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <cmath>

#include "pg/values/faults.h"

namespace varve::pg {
namespace {

constexpr std::string_view kReserved =
    " all analyse analyze and any array as asc asymmetric authorization binary both case cast check"
    " collate collation column concurrently constraint create cross current_catalog current_date"
    " current_role current_schema current_time current_timestamp current_user default deferrable "
    "desc"
    " distinct do else end except false fetch for foreign freeze from full grant group having "
    "ilike in"
    " initially inner intersect into is isnull join lateral leading left like limit localtime"
    " localtimestamp natural not notnull null offset on only or order outer overlaps placing "
    "primary"
    " references returning right select session_user similar some symmetric table tablesample then "
    "to"
    " trailing true union unique user using variadic verbose when where window with ";

// These may name a column as they are, but PostgreSQL quotes them all the same.
constexpr std::string_view kQuotedToo =
    " between bigint bit boolean char character coalesce dec decimal exists extract float greatest"
    " grouping inout int integer interval least national nchar none normalize nullif numeric out"
    " overlay position precision real row setof smallint substring time timestamp treat trim values"
    " varchar ";

constexpr int64_t kWidestField = 1 << 20;

// Puts text in quotes, and `escape` before each of `special`. With no escape, it doubles them.
std::string enclosed(std::string_view text, char quote, std::string_view special, char escape = 0) {
  std::string result(1, quote);
  for (const char c : text) {
    if (special.contains(c)) result += escape != 0 ? escape : c;
    result += c;
  }
  return result + quote;
}

Result<std::string> formatted(char kind, const std::optional<std::string>& value) {
  if (kind == 's') return value.value_or("");
  if (kind == 'L') return value ? quote_literal(*value) : "NULL";
  if (!value) return fault(sqlstate::kBadArgument, "NULL cannot be a name in format()");
  return quote_ident(*value);
}

}  // namespace

std::string ascii_upper(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return result;
}

std::string_view first_character(std::string_view text) {
  size_t size = 1;
  while (size < text.size() && (text[size] & 0xC0) == 0x80) ++size;
  return text.substr(0, size);
}

Result<std::string> substring(std::string_view text, int64_t first, int64_t count) {
  if (count < 0) return fault(sqlstate::kBadArgument, "a substring cannot have a negative length");
  std::string part;
  for (int64_t at = 1; !text.empty() && at < Int128{first} + count; ++at) {
    if (at >= first) part += first_character(text);
    text.remove_prefix(first_character(text).size());
  }
  return part;
}

std::string reversed(std::string_view text) {
  std::string result;
  return icu::UnicodeString::fromUTF8(text).reverse().toUTF8String(result);
}

std::string initcap(std::string_view text) {
  const auto given = icu::UnicodeString::fromUTF8(text);
  icu::UnicodeString changed;
  bool in_word = false;
  for (int32_t i = 0; i < given.length(); i = given.moveIndex32(i, 1)) {
    const UChar32 c = given.char32At(i);
    changed.append(std::exchange(in_word, u_isalnum(c)) ? u_tolower(c) : u_toupper(c));
  }
  std::string result;
  return changed.toUTF8String(result);
}

Texts split_text(std::string_view text, std::string_view separator) {
  Texts pieces;
  if (text.empty()) return pieces;
  for (size_t end = 0; !separator.empty() && (end = text.find(separator)) != std::string_view::npos;
       text.remove_prefix(end + separator.size()))
    pieces.emplace_back(text.substr(0, end));
  pieces.emplace_back(text);
  return pieces;
}

Result<std::string> split_part(std::string_view text, std::string_view separator,
                               int64_t position) {
  if (position == 0) return fault(sqlstate::kBadArgument, "split_part() counts from 1");
  const Texts pieces = split_text(text, separator);
  const int64_t at = position > 0 ? position - 1 : std::ssize(pieces) + position;
  return at >= 0 && at < std::ssize(pieces) ? *pieces[at] : "";
}

std::string join_texts(const Texts& items, std::string_view separator) {
  std::vector<std::string> present;
  for (const auto& item : items) {
    if (item) present.push_back(*item);
  }
  return join(present, separator);
}

std::string like_escape(std::string_view pattern, std::string_view escape) {
  std::string usual;
  for (; !pattern.empty(); pattern.remove_prefix(1)) {
    const bool is_escaped = !escape.empty() && pattern.starts_with(escape) && pattern != escape;
    if (is_escaped) pattern.remove_prefix(escape.size());
    usual.append(is_escaped || pattern[0] == '\\' ? "\\" : "") += pattern[0];
  }
  return usual;
}

std::string size_text(int64_t bytes) {
  constexpr std::string_view kUnits[] = {"bytes", "kB", "MB", "GB", "TB", "PB"};
  size_t unit = 0;
  double size = static_cast<double>(bytes);
  for (; std::abs(std::round(size)) >= 10 * 1024 && unit + 1 < std::size(kUnits); ++unit)
    size /= 1024;
  return fmt::format("{} {}", std::llround(size), kUnits[unit]);
}

Texts reserved_words(std::string_view start) {
  Texts words = split_text(trim(kReserved), " ");
  std::erase_if(words, [&](const auto& word) { return !word->starts_with(start); });
  return words;
}

bool is_reserved(std::string_view word) { return kReserved.contains(fmt::format(" {} ", word)); }

std::string quote_ident(std::string_view name) {
  const bool is_plain =
      !name.empty() && !is_digit(name[0]) &&
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == std::string_view::npos &&
      !is_reserved(name) && !kQuotedToo.contains(fmt::format(" {} ", name));
  return is_plain ? std::string(name) : enclosed(name, '"', "\"");
}

std::string quote_literal(std::string_view text) {
  return (text.contains('\\') ? "E" : "") + enclosed(text, '\'', "'\\");
}

Result<std::string> format_text(std::string_view pattern, const Texts& arguments) {
  static const RE2 kField(R"(%(?:([1-9]\d*)\$)?(-?)(\d*)([sIL]))");
  std::string result, position, left, width, kind;
  for (size_t next = 0; !pattern.empty();) {
    if (pattern[0] != '%' || pattern.starts_with("%%")) {
      result += pattern[0];
      pattern.remove_prefix(pattern[0] == '%' ? 2 : 1);
      continue;
    }
    if (!RE2::Consume(&pattern, kField, &position, &left, &width, &kind))
      return unsupported(fmt::format("the field {} of format()", in_quotes(pattern.substr(0, 3))));
    next = position.empty() ? next + 1 : parse_integer(position).value_or(0);
    if (next - 1 >= arguments.size())
      return fault(sqlstate::kBadArgument, "format() has too few arguments");
    const std::string text = TRY(formatted(kind[0], arguments[next - 1]));
    const int64_t blanks = std::min(parse_integer(width).value_or(0), kWidestField) -
                           std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
    const std::string padding(std::max<int64_t>(blanks, 0), ' ');
    result += left.empty() ? padding + text : text + padding;
  }
  return result;
}

std::string array_text(const Texts& items) {
  std::vector<std::string> texts;
  for (const auto& item : items) {
    const bool is_plain = item && !item->empty() && ascii_lower(*item) != "null" &&
                          item->find_first_of("{},\"\\ \t\n\r\v\f") == std::string::npos;
    texts.push_back(!item ? "NULL" : is_plain ? *item : enclosed(*item, '"', "\"\\", '\\'));
  }
  return "{" + join(texts, ",") + "}";
}

Result<Texts> array_items(std::string_view text) {
  text = trim(text);
  if (!text.starts_with('{') || !text.ends_with('}')) return bad_input("array", text);
  Texts items;
  if (trim(text.substr(1)) == "}") return items;
  std::string item;
  bool inside = false, quoted = false;
  for (size_t i = 1; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\' && i + 2 < text.size()) {
      item += text[++i];
    } else if (c == '"') {
      if (!quoted) item.clear();
      inside = !inside;
      quoted = true;
    } else if (!inside && (c == ',' || i + 1 == text.size())) {
      const std::string spelled(quoted ? item : trim(item));
      const bool is_null = !quoted && ascii_lower(spelled) == "null";
      items.push_back(is_null ? std::nullopt : std::optional(spelled));
      item.clear();
      quoted = false;
    } else if (!inside && (c == '{' || c == '}')) {
      return unsupported("an array of several dimensions");
    } else if (inside || !quoted) {
      item += c;
    }
  }
  if (inside) return bad_input("array", text);
  return items;
}

std::string record_text(const Texts& members) {
  std::vector<std::string> texts;
  for (const auto& one : members) {
    const bool is_plain =
        !one || (!one->empty() && one->find_first_of("(),\"\\ \t\n\r\v\f") == std::string::npos);
    texts.push_back(is_plain ? one.value_or("") : enclosed(*one, '"', "\"\\"));
  }
  return "(" + join(texts, ",") + ")";
}

}  // namespace varve::pg
